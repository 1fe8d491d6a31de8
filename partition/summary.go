package partition

import (
	"maps"
	"math"
	"slices"

	"github.com/weftgraph/weft/internal/random"
)

// A summary is the graph of a refinement's clusters, as far as it fits. It holds the only edges
// that are in memory: coarser levels are lists of its vertices, and use its edges.
type summary struct {
	masses  []mass
	owners  []int32
	starts  []int32
	arcs    []arc
	balance *balance
	ties    *ties
}

type arc struct {
	to     int32
	weight float32
}

// summarise numbers the clusters from zero, and adds up the edges between them. Whenever those get
// too many, the lighter half is forgotten.
func (r *refinement) summarise() (*summary, error) {
	s, numbers := &summary{balance: newBalance(r), ties: r.ties}, slices.Repeat([]int32{-1}, r.Nodes)
	for node := range int32(r.Nodes) {
		label := &r.nodes[node].label
		if numbers[*label] < 0 {
			numbers[*label], s.masses, s.owners = int32(len(s.masses)), append(s.masses, mass{}), append(s.owners, r.owners[node])
		}
		*label = numbers[*label]
		s.masses[*label].add(r.massOf(node), 1)
	}
	weights := map[[2]int32]float32{}
	err := r.EachNode(func(node int32, neighbours []int32) {
		later, _ := slices.BinarySearch(neighbours, node)
		r.tie(node, neighbours[later:])
		for _, other := range r.ties.labels {
			if own := r.nodes[node].label; other != own {
				if len(weights) >= r.mostEdges() {
					forgetLighterHalf(weights)
				}
				weights[[2]int32{min(own, other), max(own, other)}] += r.ties.weights[other]
			}
		}
	})
	s.index(weights)
	return s, err
}

// forgetLighterHalf tells equal weights apart by a hash, so that no order of the map matters.
func forgetLighterHalf(weights map[[2]int32]float32) {
	rank := func(ends [2]int32, weight float32) uint64 {
		return uint64(math.Float32bits(weight))<<32 | uint64(random.Lane(uint32(ends[0]), uint32(ends[1])))
	}
	var ranks []uint64
	for ends, weight := range weights {
		if len(weights) < 1<<12 || uint8(rank(ends, weight)) < 8 { // a sample
			ranks = append(ranks, rank(ends, weight))
		}
	}
	slices.Sort(ranks)
	maps.DeleteFunc(weights, func(ends [2]int32, weight float32) bool {
		return len(ranks) == 0 || rank(ends, weight) <= ranks[len(ranks)/2]
	})
}

func (s *summary) index(weights map[[2]int32]float32) {
	s.starts, s.arcs = make([]int32, len(s.masses)+2), make([]arc, 2*len(weights))
	for ends := range weights {
		s.starts[ends[0]+2]++
		s.starts[ends[1]+2]++
	}
	for i := range s.masses {
		s.starts[i+2] += s.starts[i+1]
	}
	for ends, weight := range weights {
		for i, end := range ends {
			s.arcs[s.starts[end+1]] = arc{ends[1-i], weight}
			s.starts[end+1]++
		}
	}
	for vertex := range int32(len(s.masses)) {
		slices.SortFunc(s.arcsOf(vertex), func(a, b arc) int { return int(a.to - b.to) })
	}
}

func (s *summary) arcsOf(vertex int32) []arc { return s.arcs[s.starts[vertex]:s.starts[vertex+1]] }

// A level gathers a summary's vertices into groups.
type level struct {
	groupOf         []int32
	starts, members []int32
}

// newLevel numbers some labels of the vertices from zero, in place.
func newLevel(labels []int32) *level {
	l, numbers := &level{groupOf: labels, starts: []int32{0, 0}, members: make([]int32, len(labels))}, make([]int32, len(labels))
	for vertex, label := range labels {
		if numbers[label] == 0 {
			numbers[label], l.starts = int32(len(l.starts)-1), append(l.starts, 0)
		}
		labels[vertex] = numbers[label] - 1
		l.starts[labels[vertex]+2]++
	}
	for i := 2; i < len(l.starts); i++ {
		l.starts[i] += l.starts[i-1]
	}
	for vertex, group := range labels {
		l.members[l.starts[group+1]] = int32(vertex)
		l.starts[group+1]++
	}
	return l
}

func (l *level) groups() int            { return len(l.starts) - 2 }
func (l *level) of(group int32) []int32 { return l.members[l.starts[group]:l.starts[group+1]] }

// tie adds up the edges that leave a group by a label of their other ends, and returns the group's mass.
func (s *summary) tie(l *level, group int32, label func(vertex int32) int32) (m mass) {
	s.ties.reset()
	for _, vertex := range l.of(group) {
		m.add(s.masses[vertex], 1)
		for _, a := range s.arcsOf(vertex) {
			if l.groupOf[a.to] != group {
				s.ties.add(label(a.to), a.weight)
			}
		}
	}
	return m
}

// coarsen gathers a level's groups into larger ones, within their parts if asked.
func (s *summary) coarsen(l *level, most mass, withinParts bool, key random.Key) *level {
	joined := singletons(l.groups())
	label := func(vertex int32) int32 { return joined[l.groupOf[vertex]] }
	g := newGrouping(l.groups(), func(group int32) mass { return s.tie(l, group, label) }, most)
	for group := int32(0); withinParts && int(group) < l.groups(); group++ {
		g.owners = append(g.owners, s.owners[l.of(group)[0]])
	}
	for pass := range 3 {
		for group := range int32(l.groups()) {
			joined[group] = g.join(group, joined[group], s.tie(l, group, label), s.ties, key.At(pass))
		}
	}
	labels := make([]int32, len(s.masses))
	for vertex := range labels {
		labels[vertex] = label(int32(vertex))
	}
	return newLevel(labels)
}

// anneal moves a level's groups between parts, with less noise and stricter balance in each sweep.
// A group starts in its first member's part.
func (s *summary) anneal(l *level, sweeps int, heat float64, key random.Key) {
	b := s.balance
	clear(b.loads)
	for vertex, group := range l.groupOf {
		s.owners[vertex] = s.owners[l.of(group)[0]]
		b.loads[s.owners[vertex]].add(s.masses[vertex], 1)
	}
	owner := func(vertex int32) int32 { return s.owners[vertex] }
	for sweep := range sweeps {
		done := float64(sweep+1) / float64(sweeps)
		b.stiffness = 0.3 * math.Pow(20, done)
		for group := range int32(l.groups()) {
			members := l.of(group)
			part := b.move(s.owners[members[0]], s.tie(l, group, owner), s.ties, heat*(1-done), key.At(sweep).At(int(group)))
			for _, vertex := range members {
				s.owners[vertex] = part
			}
		}
	}
}

// cost is the weight of the edges between parts, plus the charges, after anneal.
func (s *summary) cost() (cost float64) {
	for vertex, owner := range s.owners {
		for _, a := range s.arcsOf(int32(vertex)) {
			if s.owners[a.to] != owner {
				cost += float64(a.weight) / 2
			}
		}
	}
	for _, load := range s.balance.loads {
		cost += s.balance.charge(load)
	}
	return cost
}

// partition improves the owners by rounds that coarsen the summary and anneal each level on the way back,
// and keeps those that help. With regroup, the first rounds gather vertices across the present parts.
func (s *summary) partition(key random.Key, regroup bool) {
	const work = 5e5 // of arcs and vertices, over all rounds, for each sweep
	size := len(s.arcs) + len(s.masses)
	rounds, sweeps := min(max(work/size, 1), 16), min(max(10*work/size, 4), 12)
	finest := newLevel(singletons(len(s.masses)))
	s.anneal(finest, 1, 0, key)
	best, least := slices.Clone(s.owners), s.cost()
	for round := range rounds {
		key, levels := key.At(round), []*level{finest}
		for _, share := range []int64{32, 12, 4} {
			levels = append(levels, s.coarsen(levels[len(levels)-1], s.balance.most.over(share), !regroup || 2*round >= rounds, key.At(int(share))))
		}
		for i, l := range slices.Backward(levels) {
			s.anneal(l, sweeps, 0.5, key.At(i))
		}
		if cost := s.cost(); cost < least {
			least = cost
			copy(best, s.owners)
		}
		copy(s.owners, best)
	}
}
