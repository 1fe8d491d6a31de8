// Package events trains and evaluates a model of an event stream.
//
// Every rank holds the stream and its index. A batch is cut among the ranks, and each node's row
// lives on its owner. In a step, a rank
//
//  1. samples its events' roots and neighbours, and lists the distinct nodes (batch.go);
//  2. reads their rows from the owners, once each (state.go);
//  3. has the model update them, and sends each endpoint's new row to its owner;
//  4. has the model embed and score, and takes the loss backward;
//  5. stores the new rows that it was sent.
//
// All ranks read before any stores, and a node's row is written by the one rank that holds its
// last event of the batch. So any number of ranks computes what one would.
package events

import (
	"context"
	"fmt"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/model"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/workload"
)

// A Workload is one rank's part of the training.
type Workload struct {
	workload.Rank
	settings   workload.Settings
	plan       plan.Plan
	stream     *graph.Events
	training   plan.Span
	heldOut    [2]plan.Span // by workload.Split
	statistics Statistics

	model  model.Event
	params *nn.Params
	tape   *nn.Tape

	sampler *sampler
	state   *state
	roots   model.Roots
	mail    model.Deliveries

	edgeFeatures, nodeFeatures kernels.Matrix
	logits                     kernels.Matrix // this rank's, of the split being replayed

	flights *workload.Flights
}

// New sets a rank up. It takes the stream's features over. Without statistics, it measures them
// on the training split.
func New(rank workload.Rank, stream *graph.Events, settings workload.Settings, statistics *Statistics) (*Workload, error) {
	entry, err := model.Find(settings.Model, true)
	if err != nil {
		return nil, err
	}
	val, test, err := stream.Split()
	if err != nil {
		return nil, err
	}
	if !entry.Heeds("neighbours") {
		settings.Neighbours = 0
	}
	if statistics == nil {
		statistics = measure(stream, val)
	}
	world, device := rank.Team.World(), rank.Stream.Device()
	w := &Workload{
		Rank: rank, settings: settings, plan: plan.ForEvents(world.Size()), stream: stream, statistics: *statistics,
		training: plan.Span{To: val}, heldOut: [2]plan.Span{{From: val, To: test}, {From: test, To: stream.Len()}},
		params: nn.NewParams(rank.Stream, settings.Seed), flights: workload.NewFlights(rank.Stream),
	}
	w.edgeFeatures = w.place(stream.EdgeFeatures, statistics.Edges)
	w.nodeFeatures = w.place(stream.NodeFeatures, statistics.Nodes)
	stream.EdgeFeatures.Values, stream.NodeFeatures.Values = nil, nil

	setup := &model.EventSetup{
		Params: w.params, Width: settings.Width, Heads: settings.Heads, Dropout: settings.Dropout,
		NodeFeatures: stream.NodeFeatures.Width, EdgeFeatures: stream.EdgeFeatures.Width, TicksPerSecond: stream.TicksPerSecond,
	}
	if settings.PairFeatures {
		setup.PairFeatures = graph.PairFeatures
	}
	w.model = entry.Event(setup)
	w.params.Place()
	w.tape = nn.NewTape(w.params)

	w.sampler = newSampler(stream, val, settings, w.plan, world.Rank(), statistics.LogSpan)
	w.state = newState(rank, w.plan.Owned(world.Rank(), stream.Nodes), setup.RowWidth())
	w.logits = kernels.Alloc[float32](device, 2*w.longestShare(w.training, w.heldOut[0], w.heldOut[1]), 1)
	return w, nil
}

// place puts a table on the device, standardised.
func (w *Workload) place(f graph.Features, by *Scaler) kernels.Matrix {
	if f.Width == 0 {
		return kernels.Matrix{}
	}
	by.apply(f)
	m := kernels.Alloc[float32](w.Stream.Device(), len(f.Values)/f.Width, f.Width)
	kernels.Upload(w.Stream, m, f.Values)
	return m
}

// Plan implements workload.Workload.
func (w *Workload) Plan() plan.Plan { return w.plan }

// Params implements workload.Workload.
func (w *Workload) Params() *nn.Params { return w.params }

// Statistics implements workload.Workload.
func (w *Workload) Statistics() any { return w.statistics }

// Tallies implements workload.Workload.
func (w *Workload) Tallies() map[string]int64 {
	return map[string]int64{"state_bytes": w.state.learningBytes}
}

// Steps implements workload.Workload.
func (w *Workload) Steps(int) int { return w.training.Batches(w.settings.Batch) }

// Replan implements workload.Workload.
func (w *Workload) Replan(context.Context) (string, error) { return "", nil }

// Describe implements workload.Workload.
func (w *Workload) Describe() string {
	return fmt.Sprintf("%s with %d parameters; %d nodes; events split by time into %d, %d and %d",
		w.settings.Model, w.params.Weights().Cols(), w.stream.Nodes, w.training.Len(), w.heldOut[0].Len(), w.heldOut[1].Len())
}

// Learn implements workload.Workload.
func (w *Workload) Learn(epoch, step int, loss kernels.Matrix) {
	if step == 0 {
		w.state.clear()
	}
	span := w.training.Batch(step, w.settings.Batch)
	w.run(span, w.sampler.epochKey(epoch), true, func(logits nn.Tensor, events int) {
		w.differentiate(loss, logits, events, span)
	})
}

// differentiate divides by the whole batch's size, so that the ranks' gradients add up to its mean.
func (w *Workload) differentiate(loss kernels.Matrix, logits nn.Tensor, events int, batch plan.Span) {
	w.tape.Logistic(loss, logits, events, 1/float32(batch.Len()))
	w.tape.Backward(nil)
}

// run takes one batch through the model and advances the state. It passes use the logits of this
// rank's events, followed by those of their negatives.
func (w *Workload) run(span plan.Span, key random.Key, learning bool, use func(logits nn.Tensor, events int)) {
	b := w.sampler.sample(span, key)
	w.flights.Next()
	w.tape.Begin(learning)
	w.state.request(b, w.flights.Feed)
	sources, pairs := w.load(b, w.flights.Feed)
	w.flights.Send()

	rows := w.tape.Constant(w.state.read(w.tape))
	state := w.model.Update(rows)
	w.state.send(w.tape, w.model.Mail(rows, w.tape.Constant(state.Matrix()), &w.mail).Matrix())
	z, events := w.model.Embed(state, &w.roots), b.share.Len()
	use(w.model.Score(z.Rows(0, events).Expand(sources), z.Rows(events, 3*events), pairs), events)
	w.state.store(learning)
}

// load feeds a batch to the model's inputs. It returns each pair's source and features.
func (w *Workload) load(b *batch, feed *nn.Feed) (sources nn.Index, pairs nn.Tensor) {
	lookup := func(table kernels.Matrix, rows []int32) nn.Tensor {
		if table.Cols() == 0 {
			return nn.Tensor{}
		}
		return w.tape.Constant(table).Expand(feed.Lookup(rows, table.Rows()))
	}
	nodes := len(b.nodes)
	w.roots = model.Roots{
		NodeFeatures: lookup(w.nodeFeatures, b.nodes),
		Distinct:     feed.Index(b.distinctRoots, nodes),
		Which:        feed.Index(b.roots, len(b.distinctRoots)),
		Slots:        feed.Segments(b.slotStarts, b.dropoutKeys),
		Neighbours:   feed.Index(b.neighbours, nodes),
		Ages:         w.tape.Constant(feed.Times(b.ages)),
		EdgeFeatures: lookup(w.edgeFeatures, b.slotEvents),
	}
	w.mail = model.Deliveries{
		To:           feed.Lookup(b.mail.to, nodes),
		From:         feed.Lookup(b.mail.from, nodes),
		Times:        w.tape.Constant(feed.Times(b.mail.times)),
		EdgeFeatures: lookup(w.edgeFeatures, b.mail.events),
		Ones:         w.tape.Constant(feed.Floats(b.mail.ones, 1)),
	}
	if w.settings.PairFeatures {
		pairs = w.tape.Constant(feed.Floats(b.pairs, graph.PairFeatures))
	}
	return feed.Index(b.sources, b.share.Len()), pairs
}
