package snapshots

import (
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/task"
)

// heldOutSteps returns this rank's windows of a split, in steps.
func (e *Encoder) heldOutSteps(split task.Split) [][]int {
	return slices.Collect(slices.Chunk(e.block(split), e.settings.Batch))
}

// Rewind implements [encoder.Encoder]. Windows leave no state.
func (e *Encoder) Rewind(task.Split) {}

// Predict implements [encoder.Encoder].
func (e *Encoder) Predict(split task.Split, visit func(task.Targets, []float32)) {
	var values []float32
	download := func(examples []task.Examples, predictions nn.Tensor) {
		_, outputs := predictions.Shape()
		values = encoder.Download(e.Stream, values[:0], predictions)
		rest := values
		for i := range examples {
			size := examples[i].Rows * outputs
			visit(examples[i].Targets, rest[:size])
			rest = rest[size:]
		}
	}
	steps := e.heldOutSteps(split)
	for batch := range e.nodeBatches(split) {
		e.focusOn(split, 0, batch)
		e.prepareCache(steps, e.trainingSteps)
		for step, windows := range steps {
			e.infer(windows, download)
			e.Report("scoring", batch*len(steps)+step+1, e.nodeBatches(split)*len(steps))
		}
	}
}

// Examples implements [encoder.Encoder].
func (e *Encoder) Examples(split task.Split, visit func(*task.Examples)) {
	e.focusOnAllNodes(split, 0)
	for window := range slices.Chunk(e.block(split), 1) {
		if examples := e.sample(window); len(examples) > 0 {
			visit(&examples[0])
		}
	}
}

// At returns the model after the first so many snapshots, on a rank that is alone.
func (e *Encoder) At(snapshots int) encoder.View {
	return encoder.View{
		Horizon: snapshots,
		Tasks:   []task.Task{e.task},
		ByNode:  func(head task.Head) graph.Features { return e.byNode(head, snapshots) },
		Stream:  e.Stream,
		Tape:    e.tape,
		Ring:    e.ring,
	}
}

// HeldOutKey returns the key of the negatives that a split's links are judged against.
func (e *Encoder) HeldOutKey(split task.Split) random.Key { return e.key(split, 0).For("negatives") }

// NewLinkScorer returns a function that appends the logits of some queries' links, each from the snapshots
// before its time. It is fast if they come in time order.
func (e *Encoder) NewLinkScorer() func(to []float32, queries []task.Query) []float32 {
	const pairsAtOnce = 4096
	var at *task.Predictions
	snapshot := int64(-1)
	return func(to []float32, queries []task.Query) []float32 {
		var src, dst []int32
		flush := func() {
			if len(src) > 0 {
				to = append(to, at.Links(src, dst)...)
			}
			src, dst = src[:0], dst[:0]
		}
		for _, q := range queries {
			if q.Time != snapshot {
				flush()
				at, snapshot = e.At(int(q.Time)).Predictions(), q.Time
			}
			for _, node := range q.Dsts {
				src, dst = append(src, q.Src), append(dst, node)
				if len(src) == pairsAtOnce {
					flush()
				}
			}
		}
		flush()
		return to
	}
}

// byNode returns a head's predictions from one window.
func (e *Encoder) byNode(head task.Head, window int) (table graph.Features) {
	e.head = head
	defer func() { e.head = e.task }()
	fill := func(examples []task.Examples, predictions nn.Tensor) {
		if table.Values == nil {
			_, table.Width = predictions.Shape()
			table.Values = make([]float32, e.dataset.Nodes*table.Width)
		}
		values := encoder.Download(e.Stream, nil, predictions)
		for i, root := range examples[0].Roots {
			copy(table.Row(int(root.Node)), values[i*table.Width:])
		}
	}
	for batch := range e.nodeBatches(task.Test) {
		e.focusOn(task.Test, 0, batch)
		e.focus.Split = task.Unknown
		e.prepareCache([][]int{{window}}, nil)
		e.infer([]int{window}, fill)
		e.Report("embedding", batch+1, e.nodeBatches(task.Test))
	}
	return table
}
