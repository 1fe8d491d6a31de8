package events

import (
	"slices"

	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/spmd"
)

// A batch's rows come in three flights, each an all-to-all. A rank asks for all that it gets, steps ahead.
const (
	// storedRows come from their owners' tables.
	storedRows = iota
	// freshRows come from the mail of the batch lag before: all that this rank holds, and, when rows are
	// fetched a step early, all that it reads, since their owners do not have them yet.
	freshRows
	featureRows
	flights
	atHome = flights
)

// strips is how many parts a batch's places are cut into. A micro-batch is one or more of them.
const strips = 8

// An order is the rows that one rank wants of another in one flight, strip by strip.
type order struct {
	ends [strips + 1]int32
	rows []int32
}

// A ref is one row of an order, or else of the rank's own table.
type ref struct{ flight, rank, at int32 }

// A route says where a batch's rows come from, and where those go that arrive to be held.
type route struct {
	flights [flights]flight
	swapper *spmd.Swapper[int32] // of the orders

	read     []ref // for each place
	kept     []ref
	keptRows []int32
	features []ref // for each distinct event, which levels and mail number

	occurrences int // rows that would travel if every occurrence of a node elsewhere were one
}

func (r *route) order(flight int, rank, row int32) ref {
	o := &r.flights[flight].wanted[rank]
	o.rows = append(o.rows, row)
	return ref{int32(flight), rank, int32(len(o.rows) - 1)}
}

// endStrip counts all that has been ordered as needed by the end of a strip.
func (r *route) endStrip(strip int) {
	for flight := range r.flights {
		for rank := range r.flights[flight].wanted {
			o := &r.flights[flight].wanted[rank]
			o.ends[strip+1] = int32(len(o.rows))
		}
	}
}

// heldAt returns a node's row in this rank's table, or −1. Row 0 stays blank.
func (s *sampler) heldAt(node int32) int32 {
	switch {
	case s.replicated:
		return 1 + node
	case int(s.homes.Rank[node]) == s.rank:
		return 1 + s.homes.Row[node]
	}
	return -1
}

func (s *sampler) findRoute(b *batch, arriving []write) {
	r := &b.route
	r.read, r.kept, r.keptRows = r.read[:0], r.kept[:0], r.keptRows[:0]
	for flight := range r.flights {
		r.flights[flight].clear(s.ranks())
	}
	s.marks.Reset()
	for i := 0; s.pass.ahead && i < len(arriving); i++ {
		s.marks.Add(arriving[i].node)
	}
	s.refs = slices.Grow(s.refs[:0], len(arriving))[:len(arriving)]
	for i := range s.refs {
		s.refs[i].flight = atHome
	}
	for strip := range strips {
		for _, node := range b.nodes[len(b.nodes)*strip/strips : len(b.nodes)*(strip+1)/strips] {
			from := ref{flight: atHome, at: s.heldAt(node)}
			if i := s.marks.Get(node); i >= 0 {
				s.refs[i] = r.order(freshRows, arriving[i].writer, arriving[i].position)
				from = s.refs[i]
			} else if s.blank(b, node) {
				from.at = 0
			} else if from.at < 0 {
				from = r.order(storedRows, s.homes.Rank[node], 1+s.homes.Row[node])
			}
			r.read = append(r.read, from)
		}
		r.endStrip(strip)
	}
	for i, w := range arriving {
		if row := s.heldAt(w.node); row >= 0 {
			if s.refs[i].flight == atHome {
				s.refs[i] = r.order(freshRows, w.writer, w.position)
			}
			r.kept, r.keptRows = append(r.kept, s.refs[i]), append(r.keptRows, row)
		}
	}
	s.routeFeatures(b)
	r.endStrip(strips - 1)
	s.countOccurrences(b)
}

// routeFeatures numbers the batch's distinct events, whose features are owned by event modulo ranks.
func (s *sampler) routeFeatures(b *batch) {
	if b.features = b.features[:0]; s.byEvent == nil {
		return
	}
	s.byEvent.Reset()
	number := func(events []int32) {
		for i, event := range events {
			if s.byEvent.Add(event) {
				owner, row := plan.Plan{Ranks: s.ranks()}.Home(event)
				if owner == s.rank {
					b.features = append(b.features, ref{flight: atHome, at: row})
				} else {
					b.features = append(b.features, b.order(featureRows, int32(owner), row))
				}
			}
			events[i] = s.byEvent.Get(event)
		}
	}
	for i := range b.levels {
		number(b.levels[i].slotEvents)
	}
	number(b.mail.events)
}

func (s *sampler) countOccurrences(b *batch) {
	if b.occurrences = 0; s.ranks() == 1 || s.needs.rowWidth == 0 {
		return
	}
	count := func(node int32) {
		if int(s.homes.Rank[node]) != s.rank {
			b.occurrences++
		}
	}
	last := &b.levels[len(b.levels)-1]
	for _, r := range last.roots {
		count(r.node)
	}
	for _, place := range last.neighbours {
		count(b.nodes[place])
	}
	for _, r := range b.levels[0].roots[:2*len(b.events)] { // their writes
		count(r.node)
	}
}

// ask starts to send the orders.
func (r *route) ask(world *spmd.World) {
	if r.swapper == nil {
		r.swapper = spmd.NewSwapper[int32](world)
	}
	r.swapper.Wait() // the slot's last orders, if nothing needed them
	for rank, message := range r.swapper.Send {
		message = message[:0]
		for flight := range r.flights {
			o := &r.flights[flight].wanted[rank]
			message = append(append(message, o.ends[:]...), o.rows...)
		}
		r.swapper.Send[rank] = message
	}
	r.swapper.Start()
}

// hear waits for the other ranks' orders.
func (r *route) hear() {
	r.swapper.Wait()
	for rank, message := range r.swapper.Recv {
		for flight := range r.flights {
			o := &r.flights[flight].asked[rank]
			message = message[copy(o.ends[:], message):]
			o.rows, message = message[:o.ends[strips]], message[o.ends[strips]:]
		}
	}
}
