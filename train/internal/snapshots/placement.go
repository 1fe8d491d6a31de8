package snapshots

import (
	"slices"

	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/workload"
)

// Which windows and shards a rank has. The plan deals the training windows. Those of the other
// splits, and those that a rank counts and measures before there is a plan, go by equal blocks.

// block returns this rank's equal share of a split's windows.
func (w *Workload) block(split workload.Split) []int {
	block := w.plan.Block(len(w.windows[split]), w.Team.World().Rank())
	return w.windows[split][block.From:block.To]
}

// ownSnapshots returns this rank's share of the snapshots that training windows read.
func (w *Workload) ownSnapshots() plan.Span {
	all := w.windows[training]
	start := func(i int) int {
		if i == len(all) {
			return all[i-1]
		}
		return all[i] - w.settings.Window
	}
	block := w.plan.Block(len(all), w.Team.World().Rank())
	return plan.Span{From: start(block.From), To: start(block.To)}
}

// scheduleOf returns an epoch's steps. A balanced schedule has them shuffled, and PSG keeps a changing graph
// in time order, where each window is a small change from the last. The windows of a fixed graph cost
// alike, and nothing to jump between, so they trade places as far as the placement allows.
func (w *Workload) scheduleOf(epoch int) plan.Schedule {
	key, steps, psg := w.key(training, epoch).For("order"), slices.Clone(w.plan.Windows.StepsOf(epoch)), w.plan.Windows.Method == "psg"
	switch fixed := w.store.dataset.FixedGraph; {
	case fixed && psg && w.plan.Placement == "block":
		return w.plan.Schedule(len(w.windows[training]), w.plan.Windows.Batch, new(uint64(key)))
	case fixed:
		return traded(key, steps, w.plan.Placement == "block")
	case !psg:
		random.Shuffle(key, steps)
	}
	return steps
}

// traded shuffles the windows among a schedule's places, or among each rank's.
func traded(key random.Key, steps plan.Schedule, byRank bool) plan.Schedule {
	pools := make([][]int, len(steps[0]))
	pool := func(rank int) *[]int { return &pools[map[bool]int{true: rank}[byRank]] }
	for _, step := range steps {
		for rank, windows := range step {
			*pool(rank) = append(*pool(rank), windows...)
		}
	}
	for i, windows := range pools {
		random.Shuffle(key.At(i), windows)
	}
	for i, step := range steps {
		steps[i] = nil
		for rank, windows := range step {
			steps[i], *pool(rank) = append(steps[i], (*pool(rank))[:len(windows)]), (*pool(rank))[len(windows):]
		}
	}
	return steps
}

// mine returns this rank's windows of each step.
func (w *Workload) mine(schedule plan.Schedule) (steps [][]int) {
	for _, step := range schedule {
		var windows []int
		for _, i := range step[w.Team.World().Rank()] {
			windows = append(windows, w.windows[training][i])
		}
		steps = append(steps, windows)
	}
	return steps
}

// heldOut returns this rank's windows of a split, in steps.
func (w *Workload) heldOut(split workload.Split) [][]int {
	return slices.Collect(slices.Chunk(w.block(split), w.settings.Batch))
}

// settle takes this rank's training windows of an epoch as its own.
func (w *Workload) settle(epoch int) { w.hold(slices.Concat(w.mine(w.scheduleOf(epoch))...)) }

// spanOf returns the snapshots that a window and its task read.
func (w *Workload) spanOf(window int) plan.Span {
	after := map[string]int{"links": 1, "forecast": w.settings.Horizon}[w.settings.Task]
	return plan.Span{From: window - w.settings.Window, To: window + after}
}

// shardsOf returns the shards that each of some steps reads.
func (w *Workload) shardsOf(steps [][]int) [][]int {
	shards, length := make([][]int, len(steps)), w.store.dataset.ShardLength
	for i, windows := range steps {
		for _, window := range windows {
			span := w.spanOf(window)
			for shard := span.From / length; shard <= (span.To-1)/length; shard++ {
				shards[i] = append(shards[i], shard)
			}
		}
	}
	return shards
}

// hold decides which shards stay in memory, given this rank's training windows, and drops the others.
// With --borders fetch, only those stay in which one of its windows starts.
func (w *Workload) hold(windows []int) {
	dataset := w.store.dataset
	w.reads, w.store.keeps = make([]bool, dataset.Snapshots), map[int]bool{}
	for _, window := range slices.Concat(windows, w.block(workload.Validation), w.block(workload.Test)) {
		span := w.spanOf(window)
		for t := span.From; t < span.To; t++ {
			if w.reads[t] = true; t == span.From || w.settings.Borders == "overlap" {
				w.store.keeps[t/dataset.ShardLength] = true
			}
		}
	}
	for shard, held := range w.store.loaded {
		held.kept = held.kept && w.store.keeps[shard]
	}
	w.store.dropFetched()
}

// snapshotsHeld bounds the snapshots that this rank aggregates.
func (w *Workload) snapshotsHeld() (count int) {
	for _, read := range w.reads {
		if read {
			count++
		}
	}
	return count
}
