package events

import (
	"slices"

	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/kernels"
)

// A root's roles in its event.
const (
	asSource int32 = iota
	asDestination
	asNegative
	roles
)

// A root is a node to embed at the time of an event, of which it is the source, the destination or the negative.
type root struct {
	node, event int32
	horizon     int32
	role        int32
	time        int64
}

// A level is one layer's roots and their slots. The last picks from the batch's places, and any other
// from the next level's roots, which are its own and then its distinct neighbours.
type level struct {
	roots           []root
	distinct, which []int32
	dropoutKeys     []uint32
	slotStarts      []int32
	neighbours      []int32
	slotEvents      []int32 // which the route turns into rows of features
	ages            []int64
}

func (s *sampler) rootAt(event, role int32) root {
	r := root{node: s.stream.Src[event], event: event, horizon: int32(s.stream.Earlier(int(event))), role: role, time: s.stream.Time[event]}
	switch role {
	case asDestination:
		r.node = s.stream.Dst[event]
	case asNegative:
		r.node = s.negative(s.pass.key, int(event))
	}
	return r
}

// keyOf names a root's random numbers, which are the same on any rank.
func (s *sampler) keyOf(r root, depth int) random.Key {
	return s.pass.key.At(int(r.event)).At(1 + int(r.role) + int(roles)*depth)
}

func (s *sampler) findRoots(b *batch) {
	if b.levels == nil {
		b.levels = make([]level, s.needs.layers)
	}
	top := &b.levels[0]
	top.roots = top.roots[:0]
	for role := range roles {
		for _, event := range b.events {
			top.roots = append(top.roots, s.rootAt(event, role))
		}
	}
}

// mergeUnknown keeps one of the negatives that have no past, since no model can tell them apart.
func (s *sampler) mergeUnknown(b *batch) {
	if b.targets = b.targets[:0]; s.stream.NodeFeatures.Width > 0 || s.needs.idle {
		return
	}
	roots, events, unknown := b.levels[0].roots, len(b.events), -1
	kept := roots[:events]
	for _, r := range roots[events:] {
		at := len(kept)
		if r.role == asNegative && !s.history.Seen(r.node, max(int(r.horizon), b.span.From)) {
			if unknown < 0 {
				unknown = at
			}
			at = unknown
		}
		if b.targets = append(b.targets, int32(at-events)); at == len(kept) {
			kept = append(kept, r)
		}
	}
	if b.levels[0].roots = kept; len(kept) == len(roots) {
		b.targets = b.targets[:0]
	}
}

// findLevels starts from the first level's roots, and lists the batch's nodes.
func (s *sampler) findLevels(b *batch) {
	s.place.Reset()
	if b.nodes, s.standIn = b.nodes[:0], -1; s.needs.idle {
		s.describeIdle(b)
	}
	for depth := range b.levels {
		l := &b.levels[depth]
		if s.findSlots(l, depth); depth+1 < len(b.levels) {
			s.descend(l, &b.levels[depth+1])
		} else {
			s.ground(l, b)
		}
	}
}

// findSlots leaves nodes in neighbours.
func (s *sampler) findSlots(l *level, depth int) {
	most := s.needs.slots
	if s.picked = s.picked[:0]; s.settings.Sample == "uniform" {
		s.picked = s.uniform(s.picked, l.roots, depth)
	} else if most > 0 {
		s.picked = s.recent(s.picked, l.roots)
	}
	l.slotStarts, l.neighbours, l.slotEvents, l.ages, l.dropoutKeys = append(l.slotStarts[:0], 0), l.neighbours[:0], l.slotEvents[:0], l.ages[:0], l.dropoutKeys[:0]
	for i, r := range l.roots {
		for _, event := range s.picked[i*most:][:most] {
			if event < 0 {
				break
			}
			l.neighbours = append(l.neighbours, s.stream.Other(event, r.node))
			l.slotEvents, l.ages = append(l.slotEvents, event), append(l.ages, r.time-s.stream.Time[event])
		}
		l.slotStarts, l.dropoutKeys = append(l.slotStarts, int32(len(l.neighbours))), append(l.dropoutKeys, uint32(s.keyOf(r, depth)))
	}
}

func (s *sampler) appendLatest(to, past []int32) []int32 {
	for i := range s.needs.slots {
		if to = append(to, -1); i < len(past) {
			to[len(to)-1] = past[len(past)-1-i]
		}
	}
	return to
}

func (s *sampler) recentOnHost(to []int32, roots []root) []int32 {
	for _, r := range roots {
		to = s.appendLatest(to, s.history.Of(r.node, int(r.horizon)))
	}
	return to
}

// uniform is like recent, but draws from a long past evenly.
func (s *sampler) uniform(to []int32, roots []root, depth int) []int32 {
	for _, r := range roots {
		if past := s.history.Of(r.node, int(r.horizon)); len(past) <= s.needs.slots {
			to = s.appendLatest(to, past)
		} else {
			to = s.keyOf(r, depth).At(0).Draw(to, past, s.needs.slots)
		}
	}
	return to
}

// recentOn returns the sampler of recent events that runs on a device, with a stream of its own and a copy of the index.
func (s *sampler) recentOn(device *kernels.Device) func(to []int32, roots []root) []int32 {
	stream, most := device.NewStream(), s.needs.slots
	offsets, events := s.history.Lists()
	starts := make([]int64, len(offsets))
	for i, offset := range offsets {
		starts[i] = int64(offset)
	}
	op, chunk := kernels.Recent{Starts: kernels.Keep(stream, starts, 1), Events: kernels.Keep(stream, events, 1)}, max(1<<18/most, 1)
	questions, answers := kernels.Alloc[int32](device, 2*chunk, 1), kernels.Alloc[int32](device, chunk, most)
	var words []int32
	return func(to []int32, roots []root) []int32 {
		for some := range slices.Chunk(roots, chunk) {
			n := len(some)
			words = slices.Grow(words[:0], 2*n)[:2*n]
			for i, r := range some {
				words[i], words[n+i] = r.node, r.horizon
			}
			kernels.Upload(stream, questions.RowRange(0, 2*n), words)
			op.Out, op.Nodes, op.Horizons = answers.RowRange(0, n), questions.RowRange(0, n), questions.RowRange(n, 2*n)
			kernels.Run(stream, op)
			to = slices.Grow(to, n*most)[:len(to)+n*most]
			kernels.Download(stream, to[len(to)-n*most:], op.Out)
		}
		return to
	}
}

// descend gives the level below a root for each of a level's roots, and for each end of an event that fills a slot.
func (s *sampler) descend(l, below *level) {
	s.ends.Reset()
	below.roots, l.distinct = append(below.roots[:0], l.roots...), l.distinct[:0]
	for i, r := range l.roots {
		if l.distinct = append(l.distinct, int32(i)); r.role != asNegative {
			s.ends.Add(2*r.event + r.role)
			s.ends.Set(2*r.event+r.role, i)
		}
	}
	for slot, event := range l.slotEvents {
		role := asSource
		if l.neighbours[slot] != s.stream.Src[event] {
			role = asDestination
		}
		if s.ends.Add(2*event + role) {
			s.ends.Set(2*event+role, len(below.roots))
			below.roots = append(below.roots, s.rootAt(event, role))
		}
		l.neighbours[slot] = s.ends.Get(2*event + role)
	}
}

// ground turns the last level's nodes into places. Those of the roots come first.
func (s *sampler) ground(l *level, b *batch) {
	l.which, l.distinct = l.which[:0], l.distinct[:0]
	for _, r := range l.roots {
		l.which = append(l.which, s.placeOf(b, r.node))
	}
	for place := range b.nodes {
		l.distinct = append(l.distinct, int32(place))
	}
	for slot, node := range l.neighbours {
		l.neighbours[slot] = s.placeOf(b, node)
	}
}
