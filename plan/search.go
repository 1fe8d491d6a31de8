package plan

import (
	"cmp"
	"slices"

	"github.com/weftgraph/weft/internal/random"
)

// The local search stops by a count, never by the clock. A move looks at the slots of two steps.
const (
	searchWork     = 20_000_000 // slots looked at
	movesPerWindow = 2000
)

// A search moves and swaps windows between slots. A slot is numbered step·ranks + rank.
type search struct {
	Problem
	slots  [][]int
	slotOf []int
	loads  []float64
	steps  []float64 // what each costs; nothing if it is idle
}

// improve accepts any move that costs less than a threshold, which falls to zero. Where there are
// too few moves to settle again, it is zero from the start.
func (p Problem) improve(start Schedule, work int) Schedule {
	s := newSearch(p, start)
	n := len(p.Costs)
	moves, heat := min(work/(p.Ranks+p.slot()+8), movesPerWindow*n), 0.0
	if moves >= 200*n {
		heat = 0.03 * p.work() / float64(n)
	}
	alike := p.longestFirst(Span{To: n})
	if p.Blocks {
		slices.SortStableFunc(alike, func(a, b int) int { return cmp.Compare(s.slotOf[a]%p.Ranks, s.slotOf[b]%p.Ranks) })
	}
	for move := range moves {
		key := random.Seed(0).At(move)
		at := key.At(0).Below(n)
		a, b, to := alike[at], -1, key.At(1).Below(len(s.slots))
		if p.Blocks {
			to += s.slotOf[a]%p.Ranks - to%p.Ranks
		}
		if near := at + 1 + key.At(2).Below(6); move%2 == 0 && near < n {
			b, to = alike[near], s.slotOf[alike[near]]
		} else if place := key.At(2).Below(p.slot()); place < len(s.slots[to]) {
			b = s.slots[to][place]
		}
		if from := s.slotOf[a]; from != to && (!p.Blocks || from%p.Ranks == to%p.Ranks) {
			cooled := max(1-1.1*float64(move)/float64(moves), 0)
			s.try(a, b, to, heat*cooled*cooled*key.At(3).Float())
		}
	}
	for _, windows := range s.slots {
		slices.Sort(windows)
	}
	return p.best(start, slices.DeleteFunc(slices.Collect(slices.Chunk(s.slots, p.Ranks)), isIdle))
}

func newSearch(p Problem, start Schedule) *search {
	s := &search{Problem: p, slotOf: make([]int, len(p.Costs))}
	for i, step := range slices.Concat(start, blank(1, p.Ranks)) {
		for _, windows := range step {
			for _, window := range windows {
				s.slotOf[window] = len(s.slots)
			}
			s.slots, s.loads = append(s.slots, append([]int{}, windows...)), append(s.loads, p.Load(windows))
		}
		s.steps = append(s.steps, s.cost(i))
	}
	return s
}

func (s *search) cost(step int) float64 {
	peak := 0.0
	for _, load := range s.loads[step*s.Ranks:][:s.Ranks] {
		if load > peak {
			peak = load
		}
	}
	if peak == 0 && isIdle(s.slots[step*s.Ranks:][:s.Ranks]) {
		return 0
	}
	return peak + s.AllReduce
}

// try puts window a into a slot, and window b, unless it is −1, into a's.
func (s *search) try(a, b, to int, threshold float64) {
	from := s.slotOf[a]
	s.exchange(a, b, to)
	i, j := from/s.Ranks, to/s.Ranks
	first, second := s.cost(i), s.cost(j)
	change := first - s.steps[i]
	if i != j {
		change += second - s.steps[j]
	}
	if change > threshold {
		s.exchange(a, b, from)
		return
	}
	s.steps[i], s.steps[j] = first, second
}

func (s *search) exchange(a, b, to int) {
	from := s.slotOf[a]
	at := slices.Index(s.slots[from], a)
	if b < 0 {
		s.slots[from], s.slots[to] = slices.Delete(s.slots[from], at, at+1), append(s.slots[to], a)
	} else {
		s.slots[from][at], s.slots[to][slices.Index(s.slots[to], b)], s.slotOf[b] = b, a, from
	}
	s.slotOf[a], s.loads[from], s.loads[to] = to, s.Load(s.slots[from]), s.Load(s.slots[to])
}
