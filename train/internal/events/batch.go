package events

import (
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/workload"
)

// A batch is all that one rank's step needs and that does not depend on any state.
// A "place" is a position in nodes.
type batch struct {
	share plan.Span // this rank's events

	nodes  []int32   // the distinct nodes to read, grouped by owner
	wanted [][]int32 // their rows, by owner

	distinctRoots []int32 // places
	roots         []int32 // into distinctRoots: the sources, the destinations, then the negatives
	dropoutKeys   []uint32
	slotStarts    []int32
	neighbours    []int32 // places
	slotEvents    []int32
	ages          []int64

	sources []int32 // each pair's source among the roots: true pairs, then false ones
	pairs   []float32

	mail     mail
	incoming [][]int32 // the rows that this rank owns and will be sent, by sender
}

// mail lists the rows that this rank writes, grouped by owner.
type mail struct {
	to, from []int32 // places
	events   []int32
	times    []int64
	ones     []float32
	counts   []int // by owner
}

// A delivery is an event as mail to one of its ends.
type delivery struct{ node, event int32 }

// A sampler makes batches, each in the memory of the last.
type sampler struct {
	stream   *graph.Events
	history  *graph.History
	settings workload.Settings
	plan     plan.Plan
	rank     int
	logSpan  float64

	trainingKey, heldOutKey random.Key
	// negative draws the false destination of an event.
	negative func(key random.Key, event int) int32

	batch     batch
	place     *workload.Marks
	rootNodes []int32
	horizons  []int
	byOwner   [][]int32
	outgoing  [][]delivery
	rootOf    []int32
	unseen    []int32
}

func newSampler(stream *graph.Events, training int, settings workload.Settings, p plan.Plan, rank int, logSpan float64) *sampler {
	seed := random.Seed(settings.Seed)
	s := &sampler{
		stream: stream, history: graph.NewHistory(stream),
		settings: settings, plan: p, rank: rank, logSpan: logSpan,
		trainingKey: seed.For("training"), heldOutKey: seed.For("held out"),
		place: workload.NewMarks(stream.Nodes), byOwner: make([][]int32, p.Ranks), outgoing: make([][]delivery, p.Ranks),
		batch: batch{wanted: make([][]int32, p.Ranks), incoming: make([][]int32, p.Ranks)},
	}
	early, all := stream.Destinations(training), stream.Destinations(stream.Len())
	s.negative = func(key random.Key, event int) int32 {
		pool := all
		if event < training { // so that no later event changes what is learned
			pool = early
		}
		return pool[key.At(event).At(0).Below(len(pool))]
	}
	return s
}

func (s *sampler) epochKey(epoch int) random.Key { return s.trainingKey.At(epoch) }

func emptyEach[T any](lists [][]T) {
	for i := range lists {
		lists[i] = lists[i][:0]
	}
}

// sample returns this rank's part of the batch of the given events.
func (s *sampler) sample(span plan.Span, key random.Key) *batch {
	s.batch.share = s.plan.Share(span, s.rank)
	s.findDeliveries(span)
	s.findRoots(key)
	s.findNeighbours()
	s.placeNodes(span.From)
	s.addressMail()
	s.describePairs()
	return &s.batch
}

// findDeliveries gives each endpoint of the whole batch its last event. Sender and owner both
// work this out, in the same order, so the rows travel without ids.
func (s *sampler) findDeliveries(span plan.Span) {
	s.place.Reset()
	emptyEach(s.outgoing)
	emptyEach(s.batch.incoming)
	for sender := s.plan.Ranks - 1; sender >= 0; sender-- {
		share := s.plan.Share(span, sender)
		for event := share.To - 1; event >= share.From; event-- {
			for _, node := range [2]int32{s.stream.Dst[event], s.stream.Src[event]} {
				if !s.place.Add(node) {
					continue
				}
				owner, row := s.plan.Home(node)
				if sender == s.rank {
					s.outgoing[owner] = append(s.outgoing[owner], delivery{node, int32(event)})
				}
				if owner == s.rank {
					s.batch.incoming[sender] = append(s.batch.incoming[sender], row)
				}
			}
		}
	}
}

func (s *sampler) findRoots(key random.Key) {
	b, share := &s.batch, s.batch.share
	s.rootNodes = append(append(s.rootNodes[:0], s.stream.Src[share.From:share.To]...), s.stream.Dst[share.From:share.To]...)
	s.horizons, b.dropoutKeys = s.horizons[:0], b.dropoutKeys[:0]
	for event := share.From; event < share.To; event++ {
		s.rootNodes, s.horizons = append(s.rootNodes, s.negative(key, event)), append(s.horizons, s.stream.Earlier(event))
	}
	for role := range 3 {
		for event := share.From; event < share.To; event++ {
			b.dropoutKeys = append(b.dropoutKeys, uint32(key.At(event).At(1+role)))
		}
	}
}

// findNeighbours fills each root's slots, latest event first. It leaves nodes in neighbours, for placeNodes.
func (s *sampler) findNeighbours() {
	b := &s.batch
	b.slotStarts, b.neighbours, b.slotEvents, b.ages = append(b.slotStarts[:0], 0), b.neighbours[:0], b.slotEvents[:0], b.ages[:0]
	for root, node := range s.rootNodes {
		i := root % b.share.Len()
		past, now := s.history.Of(node, s.horizons[i]), s.stream.Time[b.share.From+i]
		for _, event := range slices.Backward(past[max(len(past)-s.settings.Neighbours, 0):]) {
			b.neighbours = append(b.neighbours, s.stream.Other(event, node))
			b.slotEvents, b.ages = append(b.slotEvents, event), append(b.ages, now-s.stream.Time[event])
		}
		b.slotStarts = append(b.slotStarts, int32(len(b.neighbours)))
	}
}

// placeNodes lists the distinct nodes in the order in which their rows will arrive. Nodes with no
// event before the batch have rows of zeros, so unless features tell them apart, one stands for all.
func (s *sampler) placeNodes(start int) {
	b := &s.batch
	s.unseen = s.unseen[:0]
	s.place.Reset()
	emptyEach(s.byOwner)
	emptyEach(b.wanted)
	for _, list := range [2][]int32{s.rootNodes, b.neighbours} {
		for _, node := range list {
			if !s.place.Add(node) {
				continue
			}
			if s.stream.NodeFeatures.Width == 0 && !s.history.Seen(node, start) {
				if s.unseen = append(s.unseen, node); len(s.unseen) > 1 {
					continue
				}
			}
			owner, row := s.plan.Home(node)
			s.byOwner[owner], b.wanted[owner] = append(s.byOwner[owner], node), append(b.wanted[owner], row)
		}
	}
	b.nodes, s.rootOf = b.nodes[:0], s.rootOf[:0]
	for _, owned := range s.byOwner {
		for _, node := range owned {
			s.place.Set(node, len(b.nodes))
			b.nodes, s.rootOf = append(b.nodes, node), append(s.rootOf, -1)
		}
	}
	for _, node := range s.unseen {
		s.place.Set(node, int(s.place.Get(s.unseen[0])))
	}
	for slot, node := range b.neighbours {
		b.neighbours[slot] = s.place.Get(node)
	}
	b.distinctRoots, b.roots = b.distinctRoots[:0], b.roots[:0]
	for _, node := range s.rootNodes {
		place := s.place.Get(node)
		if s.rootOf[place] < 0 {
			s.rootOf[place], b.distinctRoots = int32(len(b.distinctRoots)), append(b.distinctRoots, place)
		}
		b.roots = append(b.roots, s.rootOf[place])
	}
}

func (s *sampler) addressMail() {
	m := &s.batch.mail
	*m = mail{m.to[:0], m.from[:0], m.events[:0], m.times[:0], m.ones[:0], m.counts[:0]}
	for _, deliveries := range s.outgoing {
		m.counts = append(m.counts, len(deliveries))
		for _, d := range deliveries {
			m.to, m.from = append(m.to, s.place.Get(d.node)), append(m.from, s.place.Get(s.stream.Other(d.event, d.node)))
			m.events, m.times = append(m.events, d.event), append(m.times, s.stream.Time[d.event]-s.stream.Time[0])
			m.ones = append(m.ones, 1)
		}
	}
}

func (s *sampler) describePairs() {
	b, events := &s.batch, s.batch.share.Len()
	b.sources, b.pairs = b.sources[:0], b.pairs[:0]
	for pair, dst := range s.rootNodes[events:] {
		i := pair % events
		if b.sources = append(b.sources, int32(i)); s.settings.PairFeatures {
			b.pairs = s.history.AppendPair(b.pairs, s.rootNodes[i], dst, s.stream.Time[b.share.From+i], s.horizons[i], s.logSpan)
		}
	}
}
