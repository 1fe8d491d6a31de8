package plan

import "github.com/weftgraph/weft/internal/random"

// ForSnapshots begins a plan for snapshots, in which each rank has a block of consecutive windows,
// so that it reads few shards.
func ForSnapshots(ranks int) Plan { return Plan{Ranks: ranks, Placement: "block"} }

// Windows are a run's schedule, and the costs that it was made for.
type Windows struct {
	Solution
	Batch     int       `json:"batch"`
	Costs     []float64 `json:"costs"` // in seconds: measured if there is a profile, or else of a nominal core
	AllReduce float64   `json:"allreduce"`
	Profile   *Profile  `json:"profile,omitempty"`
	// FirstSteps are those of the epoch that was profiled.
	FirstSteps Schedule `json:"first_steps,omitempty"`
}

// StepsOf returns the steps of an epoch, counted from 1.
func (w *Windows) StepsOf(epoch int) Schedule {
	if epoch == 1 && w.FirstSteps != nil {
		return w.FirstSteps
	}
	return w.Steps
}

// Problem returns the problem that the plan's Windows answer.
func (p Plan) Problem() Problem {
	return Problem{Costs: p.Windows.Costs, AllReduce: p.Windows.AllReduce, Ranks: p.Ranks, Batch: p.Windows.Batch, Blocks: p.Placement == "block"}
}

// Block returns a rank's equal share of so many windows.
func (p Plan) Block(windows, rank int) Span {
	start := func(rank int) int { return rank*(windows/p.Ranks) + min(rank, windows%p.Ranks) }
	return Span{start(rank), start(rank + 1)}
}

// A Schedule lists, for each step and each rank, the windows to train on.
type Schedule [][][]int

// Schedule fills steps of batch windows by drawing from the ranks' blocks in turn, so no rank has
// more than ⌈batch/ranks⌉ in a step. Blocks are taken in time order, or shuffled if there is a seed.
func (p Plan) Schedule(windows, batch int, seed *uint64) Schedule {
	order := make([]int, windows)
	for i := range order {
		order[i] = i
	}
	for rank := 0; seed != nil && rank < p.Ranks; rank++ {
		block := p.Block(windows, rank)
		for i := block.From; i < block.To; i++ {
			j := i + random.Seed(*seed).At(i).Below(block.To-i)
			order[i], order[j] = order[j], order[i]
		}
	}
	var schedule Schedule
	for turn := range windows {
		if turn%batch == 0 {
			schedule = append(schedule, blank(1, p.Ranks)...)
		}
		rank, step := turn%p.Ranks, schedule[len(schedule)-1]
		step[rank] = append(step[rank], order[p.Block(windows, rank).From+turn/p.Ranks])
	}
	return schedule
}
