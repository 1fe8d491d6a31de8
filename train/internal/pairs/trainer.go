package pairs

import (
	"context"
	"fmt"
	"slices"

	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/optimiser"
	"github.com/weftgraph/weft/train/internal/task"
)

// A Trainer is an encoder that learns. Each epoch takes the training events in another random order.
type Trainer struct {
	*Encoder
	// selected lists the training events that have an example. It is nil if all have.
	selected []int32
	examples plan.Span

	accumulator *encoder.Accumulator
	events      []int32   // this rank's, of a step
	chunks      [][]piece // of those
	lossScale   float32
	pairs       int64
}

// NewTrainer returns a trainer.
func NewTrainer(e *Encoder) *Trainer {
	t := &Trainer{Encoder: e, examples: e.spans[task.Training]}
	chunkBytes := e.network.groupBytes(e.pairsAtOnce(), e.settings.Width)
	t.accumulator = encoder.NewAccumulator(e.Rank, e.params, e.tape, e.ring, t.forwardChunk, int(chunkBytes))
	if e.addsDummies = encoder.TakesDummies(e.Device()); e.addsDummies {
		e.Stream.Repeat()
	}
	if selective, ok := e.task.(task.Selective); ok {
		for event := t.examples.From; event < t.examples.To; event++ {
			if selective.HasExample(task.Training, event) {
				t.selected = append(t.selected, int32(event))
			}
		}
		t.examples = plan.Span{To: len(t.selected)}
	}
	return t
}

// Steps implements [encoder.Trainer].
func (t *Trainer) Steps(int) int { return t.examples.Batches(t.settings.Batch) }

// Learn implements [encoder.Trainer].
func (t *Trainer) Learn(epoch, step int, loss kernels.Matrix, o *optimiser.Optimiser) {
	world := t.World()
	defer world.Enter(world.Enter("sample"))
	key := random.Seed(t.settings.Seed).For("training").At(epoch)
	batch := plan.Span{To: t.examples.Len()}.Batch(step, t.settings.Batch)
	t.takeEvents(key.For("order"), t.Plan().Share(batch, world.Rank()))
	pieces := t.sample(task.Batch{Split: task.Training, Key: key}, t.events)

	world.Enter("train")
	t.chunks = slices.AppendSeq(t.chunks[:0], t.groups(pieces))
	t.lossScale = 1 / float32(batch.Len())
	t.accumulator.Run(len(t.chunks), loss, o.GradientReady)
}

// forwardChunk is the accumulator's [encoder.Forward].
func (t *Trainer) forwardChunk(chunk int, tape *nn.Tape, loss kernels.Matrix) {
	predictions, targets := t.forward(tape, t.task, t.chunks[chunk], true)
	t.task.Loss(tape, loss, predictions, targets, t.lossScale)
	t.pairs += int64(t.gathered.pairs)
}

// takeEvents finds the events at some places of an order.
func (t *Trainer) takeEvents(order random.Key, places plan.Span) {
	t.events = t.events[:0]
	for place := places.From; place < places.To; place++ {
		event := int32(t.examples.From + order.Permute(place, t.examples.Len()))
		if t.selected != nil {
			event = t.selected[event]
		}
		t.events = append(t.events, event)
	}
}

// Suspend implements [encoder.Trainer].
func (t *Trainer) Suspend(int) (encoder.State, bool) { return nil, true }

// Resume implements [encoder.Trainer]. A step depends on no other.
func (t *Trainer) Resume(int, int, encoder.State) {}

// Plan implements [encoder.Trainer]. There is nothing to decide.
func (t *Trainer) Plan() plan.Plan { return plan.Plan{Ranks: t.World().Size()} }

// Replan implements [encoder.Trainer].
func (t *Trainer) Replan(context.Context) (string, error) { return "", nil }

// Tallies implements [encoder.Trainer].
func (t *Trainer) Tallies() map[string]int64 { return map[string]int64{"pairs": t.pairs} }

// Describe implements [encoder.Trainer].
func (t *Trainer) Describe() string {
	return fmt.Sprintf("%s with %d parameters; %d nodes; events split by time into %d, %d and %d",
		t.settings.Model, t.params.Weights().Cols(), t.stream.Nodes,
		t.spans[task.Training].Len(), t.spans[task.Validation].Len(), t.spans[task.Test].Len())
}
