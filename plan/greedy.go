package plan

import (
	"cmp"
	"slices"
	"sort"
)

// Greedy builds a few schedules in O(n log n), and improves the best by a local search of a fixed
// number of moves. It is never worse than [Problem.PSG], at this batch or a smaller one.
func (p Problem) Greedy() Schedule {
	single := p
	single.Batch = min(p.batch(), p.Ranks)
	baseline := p.best(p.PSG(), single.PSG())
	if !p.Blocks {
		order := p.longestFirst(Span{To: len(p.Costs)})
		return p.best(baseline, p.improve(p.best(baseline, p.anchored(order), p.foldedRuns(order), p.foldedWhole(order), p.shortTail(order)), searchWork))
	}
	// Blocks of equal cost need more steps than blocks of equal length, so some blends are tried.
	found, mean := []Schedule{baseline}, p.work()/float64(len(p.Costs))
	surcharges := []float64{0, mean / 2, 2 * mean, 1e6 * mean}
	for _, surcharge := range surcharges {
		found = append(found, p.improve(p.levelled(p.blocks(surcharge)), searchWork/len(surcharges)))
	}
	return p.best(found...)
}

func (p Problem) longestFirst(windows Span) []int {
	order := make([]int, windows.Len())
	for i := range order {
		order[i] = windows.From + i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Costs[b], p.Costs[a]) })
	return order
}

// fold deals sorted windows to slots there and back, so that the longest meets the shortest.
func fold(order []int, slots int) [][]int {
	dealt := slices.Repeat([][]int{{}}, slots)
	for i, window := range order {
		slot := i % slots
		if i/slots%2 == 1 {
			slot = slots - 1 - slot
		}
		dealt[slot] = append(dealt[slot], window)
	}
	return dealt
}

func (p Problem) heaviestFirst(slots [][]int) [][]int {
	slices.SortStableFunc(slots, func(a, b []int) int { return cmp.Compare(p.Load(b), p.Load(a)) })
	return slots
}

// foldedRuns makes each step of windows of about one cost.
func (p Problem) foldedRuns(order []int) (s Schedule) {
	for run := range slices.Chunk(order, p.slot()*p.Ranks) {
		s = append(s, fold(run, p.Ranks))
	}
	return s
}

// foldedWhole fills all slots at once, and makes each step of slots of about one load.
func (p Problem) foldedWhole(order []int) Schedule {
	steps := ceilDiv(len(order), p.slot()*p.Ranks)
	return slices.Collect(slices.Chunk(p.heaviestFirst(fold(order, steps*p.Ranks)), p.Ranks))
}

// shortTail is foldedWhole for the full steps. In the last, the ranks that get one window more
// take the shortest of all, and the others take windows that match their load.
func (p Problem) shortTail(order []int) Schedule {
	tail := len(order) % (p.slot() * p.Ranks)
	each, more := tail/p.Ranks, tail%p.Ranks
	if each == 0 || more == 0 || tail == len(order) {
		return p.foldedWhole(order)
	}
	cut := len(order) - more*(each+1)
	step, others := fold(order[cut:], more), each*(p.Ranks-more)
	from := min(newPool(p.Costs, order).within(p.peak(step)/float64(each)), cut-others)
	step = append(step, fold(order[from:from+others], p.Ranks-more)...)
	return append(p.foldedWhole(slices.Concat(order[:from], order[from+others:cut])), step)
}

// anchored starts each step with the longest window left and the shortest as partners, and gives
// each other rank the windows that come nearest that load from below.
func (p Problem) anchored(order []int) (s Schedule) {
	left := newPool(p.Costs, order)
	for left.first(0) < len(order) {
		step := blank(1, p.Ranks)[0]
		step[0] = []int{left.take(left.first(0))}
		for last := left.last(); len(step[0]) < p.slot() && last >= 0; last = left.last() {
			step[0] = append(step[0], left.take(last))
		}
		for rank := 1; rank < p.Ranks; rank++ {
			for room := p.Load(step[0]); len(step[rank]) < p.slot(); {
				at := left.within(room)
				if at == len(order) {
					break
				}
				step[rank], room = append(step[rank], left.take(at)), room-p.Costs[order[at]]
			}
		}
		s = append(s, step)
	}
	return s
}

// A pool holds the windows not yet dealt, by their place in an order of falling cost.
type pool struct {
	costs []float64
	order []int
	next  []int // a place itself if it is free, or else a later one
	end   int   // no place from here on is free
}

func newPool(costs []float64, order []int) *pool {
	left := &pool{costs: costs, order: order, next: make([]int, len(order)+1), end: len(order)}
	for at := range left.next {
		left.next[at] = at
	}
	return left
}

// first returns the first free place from a given one, or the number of places.
func (p *pool) first(at int) int {
	for p.next[at] != at {
		p.next[at] = p.next[p.next[at]]
		at = p.next[at]
	}
	return at
}

// last returns the last free place, or −1.
func (p *pool) last() int {
	for p.end > 0 && p.next[p.end-1] != p.end-1 {
		p.end--
	}
	return p.end - 1
}

func (p *pool) within(cost float64) int {
	return p.first(sort.Search(len(p.order), func(at int) bool { return p.costs[p.order[at]] <= cost }))
}

func (p *pool) take(at int) int {
	p.next[at] = at + 1
	return p.order[at]
}

// blocks cuts the windows into consecutive blocks of about one cost, counting a surcharge on each window.
func (p Problem) blocks(surcharge float64) []Span {
	blocks, total := make([]Span, p.Ranks), p.work()+surcharge*float64(len(p.Costs))
	at, sum := 0, 0.0
	for rank := range blocks {
		blocks[rank].From = at
		for end := total * float64(rank+1) / float64(p.Ranks); at < len(p.Costs) && (rank == p.Ranks-1 || sum+(p.Costs[at]+surcharge)/2 <= end); at++ {
			sum += p.Costs[at] + surcharge
		}
		blocks[rank].To = at
	}
	return blocks
}

// levelled spreads each block over the steps, with all ranks' heaviest slots in the first.
func (p Problem) levelled(blocks []Span) Schedule {
	longest := slices.MaxFunc(blocks, func(a, b Span) int { return cmp.Compare(a.Len(), b.Len()) })
	s := blank(ceilDiv(longest.Len(), p.slot()), p.Ranks)
	for rank, block := range blocks {
		for step, windows := range p.heaviestFirst(fold(p.longestFirst(block), len(s))) {
			s[step][rank] = windows
		}
	}
	return s
}
