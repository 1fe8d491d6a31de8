// Package pairs is the encoder behind --model walks. It gives a vector for each pair of a source and a
// candidate, from what walks through the past say of them, and none for single nodes.
//
// It keeps no state. So events are learned from in any order, ranks exchange only gradients, and a query
// about any time can be answered at once. For each batch, a rank
//
//  1. has its task sample each event's examples, and describes them, on all threads (describe.go);
//  2. takes them through the network and the task's head, a cache's worth at a time (forward.go).
package pairs

import (
	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/workers"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/settings"
	"github.com/weftgraph/weft/train/internal/streams"
	"github.com/weftgraph/weft/train/internal/task"
	"github.com/weftgraph/weft/train/internal/walk"
)

// An Encoder is one rank's copy of the model, on the whole stream.
type Encoder struct {
	encoder.Rank
	settings   settings.Settings
	data       streams.Data
	index      *walk.Index
	stream     *graph.Events
	spans      task.Spans
	statistics *streams.Statistics

	network *network
	task    task.Task
	params  *nn.Params
	tape    *nn.Tape
	ring    *encoder.StagingRing

	describer   describer
	threads     *workers.Pool[*thread]
	pieces      []piece
	gathered    gathered
	addsDummies bool // whether training steps are padded to a few shapes
}

// Open returns an encoder. All ranks call it together.
func Open(rank encoder.Rank, data streams.Data, s settings.Settings) (*Encoder, error) {
	stream := data.Index.Events
	e := &Encoder{
		Rank:       rank,
		settings:   s,
		data:       data,
		index:      data.Index,
		stream:     stream,
		spans:      data.Tasks.Spans,
		statistics: data.Statistics,
		params:     nn.NewParams(rank.Stream, s.Seed),
		ring:       encoder.NewStagingRing(rank.Stream),
		threads:    workers.NewPool(func() *thread { return &thread{Walker: data.Index.NewWalker()} }),
	}
	if e.statistics == nil {
		e.statistics = data.Measure(rank.World())
	}
	if err := e.statistics.Check(data, rank); err != nil {
		return nil, err
	}
	e.describer = newDescriber(stream, e.statistics)
	e.network = newNetwork(e.params, shapeOf(stream), s.Width)

	forTasks := data.ForTasks(rank, e.params, e.statistics)
	forTasks.OfPairs, forTasks.Width = true, e.network.width
	if !s.JudgesEvents() {
		forTasks.Score = linkHead(e.params, e.network.width)
	}
	e.task = data.Tasks.Make(forTasks)[0]
	e.params.Place()
	e.tape = nn.NewTape(e.params)
	return e, nil
}

// Params implements [encoder.Encoder].
func (e *Encoder) Params() *nn.Params { return e.params }

// Statistics implements [encoder.Encoder].
func (e *Encoder) Statistics() any { return e.statistics }

// Task implements [encoder.Encoder].
func (e *Encoder) Task() task.Task { return e.task }

// Protocol implements [encoder.Encoder].
func (e *Encoder) Protocol() string { return e.task.Protocol() }

// Rewind implements [encoder.Encoder]. There is no state to make.
func (e *Encoder) Rewind(task.Split) {}

// Predict implements [encoder.Encoder].
func (e *Encoder) Predict(split task.Split, visit func(task.Targets, []float32)) {
	const eventsAtOnce = 1024
	world := e.World()
	share := plan.Plan{Ranks: world.Size()}.Share(e.spans[split], world.Rank())
	var events []int32
	var values []float32
	for from := share.From; from < share.To; from += eventsAtOnce {
		events = events[:0]
		for event := from; event < min(from+eventsAtOnce, share.To); event++ {
			events = append(events, int32(event))
		}
		pieces := e.sample(e.heldOut(split), events)
		for group := range e.groups(pieces) {
			predictions := e.infer(e.task, group)
			_, outputs := predictions.Shape()
			values = encoder.Download(e.Stream, values[:0], predictions)
			rest := values
			for i := range group {
				targets := group[i].examples.Targets
				visit(targets, rest[:targets.Rows*outputs])
				rest = rest[targets.Rows*outputs:]
			}
		}
		e.Report("scoring", from+len(events)-share.From, share.Len())
	}
}

func (e *Encoder) heldOut(split task.Split) task.Batch {
	return task.Batch{Split: split, Key: encoder.HeldOutKey(e.settings.Seed)}
}

// Examples implements [encoder.Encoder].
func (e *Encoder) Examples(split task.Split, visit func(*task.Examples)) {
	encoder.EachChunk(e.Rank, e.task, e.heldOut(split), e.spans[split], visit)
}

// Close implements [encoder.Encoder]. Nothing runs ahead.
func (e *Encoder) Close() {}
