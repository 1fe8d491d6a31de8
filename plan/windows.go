package plan

import "github.com/weftgraph/weft/internal/random"

// ForSnapshots plans the training of snapshots. Each rank gets a block of consecutive windows, so
// that it reads few shards, and its windows overlap.
func ForSnapshots(ranks int) Plan { return Plan{Ranks: ranks, Placement: "block"} }

// Block returns the windows of a rank, out of so many.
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
			schedule = append(schedule, make([][]int, p.Ranks))
		}
		rank, step := turn%p.Ranks, schedule[len(schedule)-1]
		step[rank] = append(step[rank], order[p.Block(windows, rank).From+turn/p.Ranks])
	}
	return schedule
}
