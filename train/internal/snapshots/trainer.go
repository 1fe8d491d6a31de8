package snapshots

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/optimiser"
	"github.com/weftgraph/weft/train/internal/settings"
	"github.com/weftgraph/weft/train/internal/snapshots/cache"
	"github.com/weftgraph/weft/train/internal/task"
)

// A Trainer is an encoder that learns, by a schedule. It keeps only the shards of its own windows.
type Trainer struct {
	*Encoder
	plan     plan.Plan
	schedule plan.Schedule // of the present epoch
	loader   *cache.Loader
	resuming bool // whether the next step is the first, in the middle of an epoch

	accumulator *encoder.Accumulator
	step        stepWindows // that it is adding up

	counts    [][]float64 // of the work in each training window
	stopwatch stopwatch

	planning      time.Duration
	trainingBytes int64 // read until the end of the first epoch
}

// stepWindows are a rank's windows of a step, and the number that all ranks have.
type stepWindows struct {
	own   []int
	total int
}

// NewTrainer sets a rank up, with a plan to follow or nil to make one. All ranks call it together.
func NewTrainer(ctx context.Context, rank encoder.Rank, data Data, s settings.Settings, given *plan.Plan) (*Trainer, error) {
	e, err := newEncoder(rank, data, s)
	if err != nil {
		return nil, err
	}
	e.hold(e.block(task.Training))
	e.trainingNodes = e.findTrainingNodes(data.Task.OfNodes)
	if e.statistics == nil {
		if e.statistics, err = e.measure(data.Task); err != nil {
			return nil, err
		}
	}
	e.adopt(data.Task)
	if err := e.build(data.Task); err != nil {
		return nil, err
	}
	t := &Trainer{Encoder: e, loader: cache.NewLoader(rank.World(), e.store)}
	chunkBytes, _ := e.shape.chunkBytes(data.Dataset.Manifest, s, rank.World().Size(), rank.Device())
	t.accumulator = encoder.NewAccumulator(rank, e.params, e.tape, e.ring, t.forwardChunk, int(chunkBytes))
	start := time.Now()
	if given != nil && given.Windows != nil {
		err = t.takePlan(*given)
	} else {
		err = t.makePlan(ctx)
	}
	if err != nil {
		return nil, err
	}
	t.planning = time.Since(start)
	t.holdScheduled()
	t.resetCache()
	return t, nil
}

// holdScheduled keeps the shards of this rank's windows in the second epoch, since a first one that is timed may have others.
func (t *Trainer) holdScheduled() { t.hold(slices.Concat(t.ownWindows(t.scheduleOf(2))...)) }

// follow turns to an epoch's schedule.
func (t *Trainer) follow(epoch int) {
	t.schedule = t.scheduleOf(epoch)
	t.trainingSteps = t.ownWindows(t.schedule)
}

// Steps implements [encoder.Trainer].
func (t *Trainer) Steps(epoch int) int {
	return t.nodeBatches(task.Training) * len(t.plan.Windows.StepsOf(epoch))
}

// Learn implements [encoder.Trainer]. A step's loss is the mean over its windows.
func (t *Trainer) Learn(epoch, step int, loss kernels.Matrix, o *optimiser.Optimiser) {
	world := t.World()
	defer world.Enter(world.Enter("train"))
	if step == 0 {
		t.follow(epoch)
	}
	batch, at := step/len(t.schedule), step%len(t.schedule)
	if at == 0 || t.resuming {
		t.resuming = false
		t.focusOn(task.Training, epoch, batch)
		after := slices.Concat(t.heldOutSteps(task.Validation), t.ownWindows(t.scheduleOf(epoch+1)))
		t.prepareCache(t.trainingSteps, after)
		t.loader.Start(t.shardsOf(t.trainingSteps[at:]), t.settings.Prefetches())
	}
	t.loader.Deliver()

	windows, total := t.trainingSteps[at], 0
	for _, ofRank := range t.schedule[at] {
		total += len(ofRank)
	}
	// A run that follows a profiled plan keeps the order of sums that the profiled epoch had.
	if t.profiling() || epoch == 1 && t.plan.Windows.Profile != nil {
		t.timeEach(windows, func(window int) { t.learn([]int{window}, total, loss, nil) })
	} else {
		t.learn(windows, total, loss, o.GradientReady)
	}
	if step == t.Steps(epoch)-1 && t.trainingBytes == 0 {
		t.trainingBytes = t.store.BytesRead
	}
}

// learn adds the gradients of this rank's windows of a step that has total windows on all ranks.
func (t *Trainer) learn(windows []int, total int, loss kernels.Matrix, gradientReady func(*nn.Param)) {
	t.step = stepWindows{own: windows, total: total}
	t.accumulator.Run(plan.Span{To: len(windows)}.Batches(t.chunkSize()), loss, gradientReady)
	t.aggregates.DropFetched()
}

// forwardChunk is the accumulator's [encoder.Forward].
func (t *Trainer) forwardChunk(chunk int, tape *nn.Tape, loss kernels.Matrix) {
	own := t.tape
	t.tape = tape
	defer func() { t.tape = own }()

	span := plan.Span{To: len(t.step.own)}.Batch(chunk, t.chunkSize())
	examples := t.sample(t.step.own[span.From:span.To])
	if len(examples) == 0 {
		return
	}
	predictions := t.forward(examples)
	first, from, to := 0, 0, 0 // the windows that weigh alike go together, and these are their rows
	for i := range examples {
		scale := t.scaleOf(&examples[i])
		to += examples[i].Rows
		if i+1 < len(examples) && t.scaleOf(&examples[i+1]) == scale {
			continue
		}
		rows := predictions.Rows(from, to)
		targets := t.stager.Targets(t.ring.BatchUpload, examples[first:i+1])
		t.ring.Send()
		t.task.Loss(tape, loss, rows, targets, scale)
		first, from = i+1, to
	}
}

// scaleOf weighs a mini-batch as its share of its window, so an epoch's mean loss is that of whole windows.
func (t *Trainer) scaleOf(e *task.Examples) float32 {
	return float32(t.nodeBatches(task.Training)*e.Count) / float32(e.Total*t.step.total) / float32(max(e.Terms, 1))
}

// shardsOf returns the shards that each of some steps reads.
func (t *Trainer) shardsOf(steps [][]int) [][]int {
	shards, length := make([][]int, len(steps)), t.dataset.ShardLength
	for i, windows := range steps {
		for _, window := range windows {
			span := t.spanOf(window)
			for shard := span.From / length; shard <= (span.To-1)/length; shard++ {
				shards[i] = append(shards[i], shard)
			}
		}
	}
	return shards
}

// Suspend implements [encoder.Trainer]. Windows leave no state, but a profile is of a whole epoch.
func (t *Trainer) Suspend(int) (encoder.State, bool) { return nil, !t.profiling() }

// Resume implements [encoder.Trainer].
func (t *Trainer) Resume(epoch, _ int, _ encoder.State) {
	t.follow(epoch)
	t.resuming = true
}

// Close implements [encoder.Encoder].
func (t *Trainer) Close() { t.loader.Stop() }

// Plan implements [encoder.Trainer].
func (t *Trainer) Plan() plan.Plan { return t.plan }

// Tallies implements [encoder.Trainer].
func (t *Trainer) Tallies() map[string]int64 {
	counts := t.aggregates.Counts
	return map[string]int64{
		"cache_hits":              counts.Hits,
		"cache_misses":            counts.Misses,
		"aggregates_patched":      counts.Patched,
		"aggregates_from_scratch": counts.FromScratch,
		"aggregates_fallen_back":  counts.FallenBack,
		"rows_computed":           t.rowsComputed,
		"training_bytes_read":     t.trainingBytes,
		"planning_microseconds":   t.planning.Microseconds(),
	}
}

// Describe implements [encoder.Trainer].
func (t *Trainer) Describe() string {
	text := fmt.Sprintf("%s with %d parameters, for %s; %d nodes; windows split by time into %d, %d and %d",
		t.settings.Model, t.params.Weights().Cols(), t.settings.Task, t.dataset.Nodes,
		len(t.windows[task.Training]), len(t.windows[task.Validation]), len(t.windows[task.Test]))
	text += t.describeSignal()
	if t.plan.Ranks > 1 {
		text += "\n" + t.describeSchedule()
	}
	if t.settings.Batch < t.plan.Ranks && t.plan.Windows.Method == "psg" {
		text += fmt.Sprintf("; only %d of the %d ranks work in each step, so raise --batch", t.settings.Batch, t.plan.Ranks)
	}
	return text
}
