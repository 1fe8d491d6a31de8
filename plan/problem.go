package plan

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// A Problem is to deal windows to steps and ranks. A step lasts as long as its slowest rank, and
// then an all-reduce, and the sum over the steps is to be least. It is the problem of DyGNeX.
type Problem struct {
	Costs     []float64 // of the windows, in time order
	AllReduce float64   // in the same unit
	Ranks     int
	// Batch gives a rank up to ⌈Batch/Ranks⌉ windows in a step. Zero stands for 2·Ranks.
	Batch int
	// Blocks keeps each rank's windows consecutive.
	Blocks bool
}

// mostRanks bounds the memory of a step's slots.
const mostRanks = 1 << 20

func isCost(x float64) bool { return x >= 0 && !math.IsInf(x, 0) }

// Check returns an error unless the problem's other methods can be used.
func (p Problem) Check() error {
	if len(p.Costs) == 0 {
		return errors.New("there are no costs; give one for each window")
	}
	for i, cost := range p.Costs {
		if !isCost(cost) {
			return fmt.Errorf("window %d costs %v; make it a finite number, at least 0", i, cost)
		}
	}
	switch {
	case !isCost(p.AllReduce):
		return fmt.Errorf("the all-reduce costs %v; make it a finite number, at least 0", p.AllReduce)
	case p.Ranks < 1 || p.Ranks > mostRanks:
		return fmt.Errorf("there are %d ranks; make them from 1 to %d", p.Ranks, mostRanks)
	case p.Batch < 0:
		return fmt.Errorf("the batch is %d; make it at least 1", p.Batch)
	case !isCost((p.work() + p.AllReduce*float64(len(p.Costs))) * float64(p.Ranks)):
		return errors.New("the costs are too large to add up; give them in a larger unit")
	}
	return nil
}

func (p Problem) batch() int {
	if p.Batch == 0 {
		return 2 * p.Ranks
	}
	return p.Batch
}

// slot returns the most windows that a rank takes in a step.
func (p Problem) slot() int { return min(ceilDiv(p.batch(), p.Ranks), len(p.Costs)) }

func (p Problem) fewestSteps() int { return ceilDiv(len(p.Costs), p.slot()*p.Ranks) }

func ceilDiv(a, b int) int { return (a-1)/b + 1 }

func (p Problem) work() (sum float64) {
	for _, cost := range p.Costs {
		sum += cost
	}
	return sum
}

// Load returns the cost of some windows.
func (p Problem) Load(windows []int) (sum float64) {
	for _, window := range windows {
		sum += p.Costs[window]
	}
	return sum
}

// An Estimate is a schedule's simulated epoch.
type Estimate struct {
	EpochSeconds float64 `json:"epoch_seconds"` // in the costs' unit
	// LowerBound is max(Σ cost/ranks, the greatest cost), plus the all-reduces of the fewest steps.
	LowerBound float64 `json:"lower_bound"`
	// Efficiency is the share of the ranks' time that goes to windows.
	Efficiency float64 `json:"efficiency"`
	// Imbalance is the steps' greatest loads over their mean loads. It is 1 when no rank waits.
	Imbalance float64 `json:"imbalance"`
}

// Simulate plays a schedule through.
func (p Problem) Simulate(s Schedule) Estimate {
	slowest, even := 0.0, p.work()/float64(p.Ranks)
	for _, step := range s {
		slowest += p.peak(step)
	}
	e := Estimate{
		EpochSeconds: slowest + p.AllReduce*float64(len(s)), Efficiency: 1, Imbalance: 1,
		LowerBound: max(even, slices.Max(p.Costs)) + p.AllReduce*float64(p.fewestSteps()),
	}
	if e.EpochSeconds > 0 {
		e.Efficiency = even / e.EpochSeconds
	}
	if even > 0 {
		e.Imbalance = slowest / even
	}
	return e
}

func (p Problem) peak(step [][]int) (load float64) {
	for _, windows := range step {
		load = max(load, p.Load(windows))
	}
	return load
}

// best returns the shortest schedule. A later one must win by more than rounding.
func (p Problem) best(schedules ...Schedule) (best Schedule) {
	least := math.Inf(1)
	for _, s := range schedules {
		if seconds := p.Simulate(s).EpochSeconds; seconds < least*(1-1e-12) {
			best, least = s, seconds
		}
	}
	return best
}

// Verify returns an error unless a schedule has each window once, in steps that have some work
// and overfill no rank.
func (p Problem) Verify(s Schedule) error {
	seen := make([]bool, len(p.Costs))
	for i, step := range s {
		if len(step) != p.Ranks {
			return fmt.Errorf("step %d is for %d ranks, not %d", i, len(step), p.Ranks)
		}
		if isIdle(step) {
			return fmt.Errorf("step %d has no window", i)
		}
		for rank, windows := range step {
			if len(windows) > p.slot() {
				return fmt.Errorf("step %d gives rank %d %d windows, but the batch allows %d", i, rank, len(windows), p.slot())
			}
			for _, window := range windows {
				if window < 0 || window >= len(seen) || seen[window] {
					return fmt.Errorf("step %d has window %d, which is repeated or not one of the %d", i, window, len(seen))
				}
				seen[window] = true
			}
		}
	}
	if window := slices.Index(seen, false); window >= 0 {
		return fmt.Errorf("no step has window %d of the %d", window, len(seen))
	}
	return nil
}

func isIdle(step [][]int) bool {
	return !slices.ContainsFunc(step, func(windows []int) bool { return len(windows) > 0 })
}

// blank returns so many steps without windows. Its lists are not nil, so that JSON has [] for an idle rank.
func blank(steps, ranks int) Schedule {
	s := make(Schedule, steps)
	for i := range s {
		s[i] = slices.Repeat([][]int{{}}, ranks)
	}
	return s
}

// PSG is the baseline, which heeds no cost: each step takes the next Batch windows in time, or
// with Blocks the next from each of equal blocks.
func (p Problem) PSG() Schedule {
	if p.Blocks {
		return Plan{Ranks: p.Ranks}.Schedule(len(p.Costs), p.batch(), nil)
	}
	s := blank(ceilDiv(len(p.Costs), p.batch()), p.Ranks)
	for window := range p.Costs {
		slot := &s[window/p.batch()][window%p.Ranks]
		*slot = append(*slot, window)
	}
	return s
}
