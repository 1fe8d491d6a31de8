package snapshots

import (
	"slices"

	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/model"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/settings"
	"github.com/weftgraph/weft/train/internal/snapshots/cache"
	"github.com/weftgraph/weft/train/internal/task"
)

// A pass is sequence-first: one mini-batch of nodes goes through all its windows before the
// next begins, so that consecutive windows find that batch's aggregates in the cache.

// The rows that a chunk of windows should have in one step: on a CPU few enough to stay in its
// caches and enough to share among threads, but where windows share their work, or on a GPU, as many as fit easily.
const (
	cacheRows = 1024
	manyRows  = 1 << 16
)

// chunkSize returns how many windows run through the model together.
func chunkSize(layout model.Layout, nodes int, device *kernels.Device) int {
	rows := manyRows
	if layout == model.Whole {
		rows = 0
	} else if device.IsHost() && (layout == model.Integrated || layout == model.AtOnce) {
		rows = cacheRows
	}
	return max(rows/nodes, 1)
}

func (e *Encoder) chunkSize() int { return chunkSize(e.model.Layout, len(e.universe), e.Device()) }

// nodesOf returns the nodes that exist for a split.
func (e *Encoder) nodesOf(split task.Split) []int32 {
	if split == task.Training {
		return e.trainingNodes
	}
	return e.allNodes
}

func (e *Encoder) nodeBatches(split task.Split) int {
	if e.settings.NodeBatch == 0 {
		return 1
	}
	return plan.Span{To: len(e.nodesOf(split))}.Batches(e.settings.NodeBatch)
}

// key names the random numbers of a pass. The held-out splits have epoch 0.
func (e *Encoder) key(split task.Split, epoch int) random.Key {
	return random.Seed(e.settings.Seed).For("windows").At(int(split)).At(epoch)
}

func (e *Encoder) focusOnAllNodes(split task.Split, epoch int) {
	e.universe = e.nodesOf(split)
	e.focus = task.Batch{Split: split, Key: e.key(split, epoch).For("negatives"), Nodes: e.universe}
}

// focusOn turns to one split and one mini-batch. Nodes are dealt to batches at random.
func (e *Encoder) focusOn(split task.Split, epoch, batch int) {
	e.focusOnAllNodes(split, epoch)
	if e.settings.NodeBatch == 0 {
		return
	}
	key, batches := e.key(split, epoch), e.nodeBatches(split)
	dealer := key.For("batches")
	holds := func(node int32) bool { return dealer.At(int(node)).Below(batches) == batch }
	e.focus.Holds = holds
	e.focus.Nodes = slices.DeleteFunc(slices.Clone(e.universe), func(node int32) bool { return !holds(node) })
	e.messages.Key = key.For("neighbours").At(batch)
}

// prepareCache readies the cache for some steps' windows under the present focus, and tells it what
// comes after them. For a mini-batch it starts afresh, with the nodes that those steps will reach.
func (e *Encoder) prepareCache(steps, after [][]int) {
	if e.settings.NodeBatch == 0 {
		e.aggregates.Foresee(e.accesses(slices.Concat(steps, after)))
		return
	}
	var wanted cache.Wanted
	for _, windows := range steps {
		for chunk := range slices.Chunk(windows, e.chunkSize()) {
			for piece := range e.arrange(e.sample(chunk)).pieces {
				wanted.Add(e.store, piece)
			}
		}
		e.store.DropFetched()
	}
	if wanted.Any() {
		e.aggregates.Reset(wanted, e.heldSnapshots, e.cacheBytes)
		e.aggregates.Foresee(e.accesses(steps))
	}
}

// accesses lists the aggregates that some steps will ask for.
func (e *Encoder) accesses(steps [][]int) (snapshots []int) {
	for _, windows := range steps {
		for chunk := range slices.Chunk(windows, e.chunkSize()) {
			snapshots = append(snapshots, e.snapshotsRead(len(chunk), func(i int) int { return chunk[i] })...)
			for ahead := 0; e.settings.Decoder && ahead < e.ahead; ahead++ {
				for _, window := range chunk {
					snapshots = append(snapshots, window-1+ahead)
				}
			}
		}
	}
	return snapshots
}

// sample begins a chunk. It returns the examples of each of its windows that has any under the present focus.
func (e *Encoder) sample(windows []int) []task.Examples {
	e.chunk.clear()
	for len(e.chunk.examples) < len(windows) {
		e.chunk.examples = append(e.chunk.examples, task.Examples{})
	}
	batch, count := e.focus, 0
	for _, batch.Horizon = range windows {
		examples := &e.chunk.examples[count]
		e.head.Sample(batch, examples)
		if examples.Rows > 0 {
			count++
		}
	}
	return e.chunk.examples[:count]
}

func windowOf(examples *task.Examples) int { return int(examples.Roots[0].Horizon) }

// infer takes windows through the model and the head, a chunk at a time. It passes use each
// chunk's examples by window, and their predictions.
func (e *Encoder) infer(windows []int, use func(examples []task.Examples, predictions nn.Tensor)) {
	for chunk := range slices.Chunk(windows, e.chunkSize()) {
		if examples := e.sample(chunk); len(examples) > 0 {
			e.ring.Next()
			e.tape.Begin(e.focus.Split == task.Training)
			use(examples, e.forward(examples))
		}
	}
	e.aggregates.DropFetched()
}

// forward returns the predictions for a chunk's examples, one window below the other. The tape must have begun.
func (e *Encoder) forward(examples []task.Examples) nn.Tensor {
	clear(e.state)
	layout := e.arrange(examples)
	steps := e.stage(layout)
	if e.model.Layout == model.AtOnce {
		steps[len(steps)-1].Past = e.stagePast(layout.steps[len(steps)-1].pieces)
	}
	vectors := e.model.Run(steps, e.state)
	e.chunk.unstaged = e.chunk.unstaged[:0] // the decoder's frames are others
	if e.settings.Decoder && e.head == e.task {
		return e.decode(examples)
	}
	return e.head.Apply(e.inputs(examples, layout, vectors))
}

func pastWidth(about io.Manifest, context int, s settings.Settings) int {
	return (1+s.Window)*about.NodeFeatures + context
}

// stagePast has the task describe the windows that end with some pieces, which have all nodes.
func (e *Encoder) stagePast(pieces []cache.Piece) model.Past {
	nodes, width := len(e.universe), pastWidth(e.dataset.Manifest, e.context, e.settings)
	rows := e.chunk.floats.Take(len(pieces) * nodes * width)
	for i, p := range pieces {
		e.task.(task.Historian).FillPast(rows[i*nodes*width:][:nodes*width], p.T+1, p.Nodes)
	}
	defer e.ring.Send()
	return cutPast(e.tape.Constant(e.ring.Floats(rows, width)), nodes, e.dataset.Manifest, e.settings)
}

func cutPast(all nn.Tensor, nodes int, about io.Manifest, s settings.Settings) model.Past {
	_, width := all.Shape()
	last, lags := about.NodeFeatures, pastWidth(about, 0, s)
	return model.Past{Nodes: nodes, Last: all.Cols(0, last), Changes: all.Cols(last, lags), Context: all.Cols(lags, width)}
}

// inputs picks the head's from the model's results.
func (e *Encoder) inputs(examples []task.Examples, l layout, vectors nn.Tensor) task.Inputs {
	in := task.Inputs{Roots: e.pick(vectors, l.roots)}
	if examples[0].OfPairs {
		in.Partners = e.pick(vectors, l.partners)
	}
	for i := range examples {
		e.head.AddFeatures(&examples[i])
	}
	if examples[0].FeatureWidth > 0 {
		in.Features = e.tape.Constant(e.stager.Features(e.ring.BatchUpload, examples))
		e.ring.Send()
	}
	return in
}

// pick returns rows of x, any of them any number of times.
func (e *Encoder) pick(x nn.Tensor, picks []int32) nn.Tensor {
	rows, _ := x.Shape()
	if isIdentity(picks, rows) {
		return x
	}
	index := e.ring.Index(picks, rows)
	e.ring.Send()
	return x.Expand(index)
}

func isIdentity(picks []int32, rows int) bool {
	for i, pick := range picks {
		if int(pick) != i {
			return false
		}
	}
	return len(picks) == rows
}

// decode runs the decoder on from the model's states, over all nodes, and returns [rows, steps ahead].
// In training it is fed the true snapshots, whose aggregates it shares with later windows. Otherwise
// it is fed its own values, with the window's last graph and other features.
func (e *Encoder) decode(examples []task.Examples) (predictions nn.Tensor) {
	learning := e.focus.Split == task.Training
	base := e.tape.Constant(e.stager.Base(e.ring.BatchUpload, examples))
	e.ring.Send()
	steps := e.chunk.steps.Take(1)
	step := &steps[0]
	var previous nn.Tensor // [rows, 1], less the base
	for ahead := range e.ahead {
		if ahead == 0 || learning {
			f := e.newFrame(len(examples))
			for i := range examples {
				f.pieces[i] = cache.Piece{T: windowOf(&examples[i]) - 1 + ahead, Nodes: e.universe}
			}
			step.Graph = f.graph()
			step.Features = step.Graph.Features()
		} else {
			step.Features = nn.Join(nn.Sum(base, previous), step.Graph.Features().Cols(1, e.dataset.NodeFeatures))
		}
		next := e.head.Apply(task.Inputs{Roots: e.decoder.Run(steps, e.state)})
		if e.settings.Change && !learning {
			next = nn.Sum(previous, next)
		}
		previous = next
		predictions = nn.Join(predictions, next)
	}
	return predictions
}
