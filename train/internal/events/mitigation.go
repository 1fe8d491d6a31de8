package events

import (
	"cmp"
	"slices"
)

// MSPipe's mitigation of stale state. A root that has been idle for unusually long when its batch begins
// is embedded from λ·s + (1−λ)·the mean state of the active nodes that share most neighbours with it.

const (
	mostSimilar = 5
	lookBack    = 20 // the latest events of a node whose partners count as its neighbours
)

// A mixing makes states of the batch's: the first as they are, and one more for each idle root.
type mixing struct {
	starts, places []int32
	weights        []float32
	nodes          []int32 // whose state each is
}

// similars is scratch.
type similars struct {
	partners, others []int32
	ranked           []similar
	idle             []idleRoot
}

type similar struct{ node, shared int32 }

type idleRoot struct {
	place, count int32
	similar      [mostSimilar]int32 // places
}

// partnersOf appends a node's distinct latest partners.
func (s *sampler) partnersOf(to []int32, node int32, horizon int) []int32 {
	past, from := s.history.Of(node, horizon), len(to)
	for _, event := range past[max(len(past)-lookBack, 0):] {
		if other := s.stream.Other(event, node); !slices.Contains(to[from:], other) {
			to = append(to, other)
		}
	}
	return to
}

func (s *sampler) isIdle(b *batch, node int32) bool {
	return s.stream.Time[b.span.From]-s.idleSince(node, b.span.From) > s.statistics.LongGap
}

// similarTo ranks the active nodes that share neighbours with a node.
func (s *sampler) similarTo(b *batch, node int32) []similar {
	x := &s.similars
	x.partners, x.others, x.ranked = s.partnersOf(x.partners[:0], node, b.span.From), x.others[:0], x.ranked[:0]
	for _, partner := range x.partners {
		x.others = s.partnersOf(x.others, partner, b.span.From)
	}
	s.marks.Reset()
	for _, other := range x.others {
		if s.marks.Add(other) {
			x.ranked = append(x.ranked, similar{node: other})
		}
		x.ranked[s.marks.Get(other)].shared++
	}
	x.ranked = slices.DeleteFunc(x.ranked, func(c similar) bool { return s.isIdle(b, c.node) })
	slices.SortFunc(x.ranked, func(p, q similar) int { return int(cmp.Or(q.shared-p.shared, p.node-q.node)) })
	return x.ranked[:min(len(x.ranked), mostSimilar)]
}

func (s *sampler) mitigate(b *batch) {
	m, x, own := &b.mixing, &s.similars, float32(s.settings.Mitigation)
	*m, x.idle = mixing{m.starts[:0], m.places[:0], m.weights[:0], m.nodes[:0]}, x.idle[:0]
	if s.pass.lag == 1 || own == 1 {
		return
	}
	distinct := b.levels[len(b.levels)-1].distinct
	for _, place := range distinct {
		if node := b.nodes[place]; !s.blank(b, node) && s.isIdle(b, node) {
			r := idleRoot{place: place}
			for _, c := range s.similarTo(b, node) {
				r.similar[r.count], r.count = s.placeOf(b, c.node), r.count+1
			}
			if r.count > 0 {
				x.idle = append(x.idle, r)
			}
		}
	}
	begin := func(place int32, weight float32) {
		m.starts, m.nodes = append(m.starts, int32(len(m.places))), append(m.nodes, b.nodes[place])
		m.places, m.weights = append(m.places, place), append(m.weights, weight)
	}
	for place := range b.nodes {
		begin(int32(place), 1)
	}
	for _, r := range x.idle {
		distinct[r.place] = int32(len(m.nodes))
		begin(r.place, own)
		for _, place := range r.similar[:r.count] {
			m.places, m.weights = append(m.places, place), append(m.weights, (1-own)/float32(r.count))
		}
	}
	m.starts = append(m.starts, int32(len(m.places)))
}
