// Package events is the encoder of event streams into vectors of nodes.
//
// Every host holds the stream and its index. A batch's events are dealt to the ranks, and each node's
// row of state is held by its owner, or by all. For each batch, a rank
//
//  1. samples its examples and their neighbourhoods, and lists the distinct nodes (package sample);
//  2. works out where each node's row is, and requests it (package memory);
//  3. reads those rows, once each, and has the model update them (step.go);
//  4. sends the new rows to the ranks that hold them or read them next;
//  5. has the model embed, and passes the vectors to the tasks.
//
// The first two need no state, and run ahead. A node's row is written by the one rank that has its
// last event of the batch, so any number of ranks computes what one would.
//
// An [Encoder] does that much. A [Trainer] adds the plan and the backward pass, and a [Replay] answers
// queries between two batches.
package events

import (
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/hostmemory"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/internal/workers"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/model"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/events/memory"
	"github.com/weftgraph/weft/train/internal/events/sample"
	"github.com/weftgraph/weft/train/internal/settings"
	"github.com/weftgraph/weft/train/internal/streams"
	"github.com/weftgraph/weft/train/internal/task"
	"github.com/weftgraph/weft/train/internal/walk"
)

// An Encoder is one rank's part of a model on a stream.
type Encoder struct {
	encoder.Rank
	settings   settings.Settings
	index      *walk.Index
	stream     *graph.Events
	spans      task.Spans
	statistics *streams.Statistics
	// What a second encoder of the stream is made from. The shape has the features' widths as they are stored.
	data     streams.Data
	shape    graph.Events
	forTasks task.Stream

	model        model.Event
	tasks        []task.Task
	params       *nn.Params
	tape         *nn.Tape
	nodeFeatures kernels.Matrix // [nodes, features]
	edgeShare    []float32      // this rank's edge features, until they are on the device

	sampler     *sample.Sampler
	router      *memory.Router
	memory      *memory.Memory
	pass        memory.Pass
	slots       []*memory.Batch
	batches     *spmd.Pipeline[*memory.Batch]
	addsDummies bool // whether batches are padded to a few shapes

	ring        *encoder.StagingRing
	inputs      inputs
	predictions kernels.Matrix // [1, floats], on their way to the host
	stages      stageClock
	linkIdle    func() // may be nil
}

// Open returns an encoder for scoring, with each node's state on its owner. All ranks call it together.
func Open(rank encoder.Rank, data streams.Data, s settings.Settings) (*Encoder, error) {
	e, err := newEncoder(rank, data, s)
	if err != nil {
		return nil, err
	}
	e.follow(plan.ForEvents(rank.World().Size()))
	e.allocate(1)
	return e, nil
}

// newEncoder makes the model and the sampler. Batches can be sampled after follow, and run after allocate.
func newEncoder(rank encoder.Rank, data streams.Data, s settings.Settings) (*Encoder, error) {
	stream := data.Index.Events
	shape := *stream
	shape.EdgeFeatures.Values, shape.NodeFeatures.Values = nil, nil
	e, needs, err := withModel(rank, data, shape, s)
	if err != nil {
		return nil, err
	}
	if e.statistics == nil {
		e.statistics = data.Measure(rank.World())
		if needs.Idle || s.Mitigation < 1 {
			e.statistics.MeasureGaps(rank.World(), data.Index.History, e.spans[task.Training].To)
		}
	}
	if err := e.statistics.Check(data, rank); err != nil {
		return nil, err
	}
	e.forTasks = data.ForTasks(rank, e.params, e.statistics)
	own := e.ownEdgeFeatures(data.HasAllFeatures)
	e.edgeShare = append(own.Values, make([]float32, data.Spare*own.Width)...)
	stream.EdgeFeatures = graph.Features{Width: own.Width}
	e.addTasksAndSampler(needs)
	if f := stream.NodeFeatures; f.Width > 0 {
		e.nodeFeatures = kernels.Keep(e.Stream, e.statistics.Nodes.Apply(f.Values), f.Width)
		stream.NodeFeatures.Values = nil
	}
	return e, nil
}

// withModel returns an encoder that has only its model, and what that needs.
func withModel(rank encoder.Rank, data streams.Data, shape graph.Events, s settings.Settings) (*Encoder, sample.Needs, error) {
	e := &Encoder{
		Rank:       rank,
		settings:   s,
		index:      data.Index,
		stream:     data.Index.Events,
		spans:      data.Tasks.Spans,
		statistics: data.Statistics,
		data:       data,
		shape:      shape,
		params:     nn.NewParams(rank.Stream, s.Seed),
		ring:       encoder.NewStagingRing(rank.Stream),
		stages:     stageClock{Rank: rank},
	}
	m, needs, err := buildModel(e.params, &e.shape, data.OwnNodes, s)
	e.model = m
	needs.Neighbours = min(needs.Neighbours, longestPast(data.Index.History)+2*data.Spare)
	return e, needs, err
}

func (e *Encoder) addTasksAndSampler(needs sample.Needs) {
	s, world := e.settings, e.World()
	forTasks := e.forTasks
	forTasks.Params, forTasks.Width, forTasks.Score = e.params, s.Width, e.model.Score
	e.tasks = e.data.Tasks.Make(forTasks)
	e.params.Place()
	e.tape = nn.NewTape(e.params)
	e.inputs = inputs{roots: make([]model.Roots, needs.Layers), tasks: make([]taskInputs, len(e.tasks))}

	e.sampler = sample.New(sample.Config{
		History:    e.index.History,
		Tasks:      e.tasks,
		Needs:      needs,
		Spare:      e.data.Spare,
		Roles:      int(task.Negative) + e.data.Tasks.Negatives,
		Uniform:    s.Sample == "uniform",
		IdleScaler: e.statistics.Idle,
		Mitigation: s.Mitigation,
		LongGap:    e.statistics.LongGap,
		Rank:       world.Rank(),
		Ranks:      world.Size(),
	})
	if s.SampleOn == "device" && e.data.Spare == 0 && !e.Device().IsHost() && needs.Neighbours > 0 {
		e.sampler.UseDevice(e.Device())
	}
	e.router = memory.NewRouter(&e.sampler.Config)
}

// ownEdgeFeatures returns this rank's share of them as the model sees it: standardised, and with each event's type.
func (e *Encoder) ownEdgeFeatures(hasAll bool) graph.Features {
	given, world := e.stream.EdgeFeatures, e.World()
	if !hasAll && e.stream.Types == 0 {
		e.statistics.Edges.Apply(given.Values)
		return given
	}
	own := graph.Features{Width: given.Width + task.TypeWidth(e.stream.Types)}
	for event := world.Rank(); event < e.stream.Len(); event += world.Size() {
		row := event
		if !hasAll {
			row /= world.Size()
		}
		own.Values = e.appendEdgeFeatures(own.Values, given.Row(row), event)
	}
	return own
}

func (e *Encoder) appendEdgeFeatures(to, imported []float32, event int) []float32 {
	return task.AppendType(e.statistics.Edges.Append(to, imported), e.index.TypeOf(event), e.stream.Types)
}

func longestPast(history *graph.History) (events int) {
	for node := range int32(history.Events.Nodes) {
		events = max(events, len(history.Of(node, history.Events.Len())))
	}
	return events
}

// follow takes a plan's owners and exchange.
func (e *Encoder) follow(p plan.Plan) {
	e.sampler.Homes = p.Homes(e.stream.Nodes)
	e.router.Replicated = p.State != nil && p.State.Exchange == "replicate"
}

// allocate moves the edge features to the device, and makes room for the state under lags up to a limit.
func (e *Encoder) allocate(lag int) {
	samplers := slices.Min(spmd.AllGatherObject(e.World(), e.countSamplers())) // since a host's ranks take turns
	for range lag + 2 + 2*samplers {                                           // a step holds the first, and each sampler may be two batches further
		e.slots = append(e.slots, e.newBatch())
	}
	e.sampler.TakeTurns(e.World(), e.settings.Batch, len(e.slots))
	e.batches = spmd.NewPipeline(e.World(), memory.SampleStage, e.slots, e.route)
	sampling := []func(int, *memory.Batch){e.sampleBy(e.sampler)}
	for len(sampling) < samplers {
		sampling = append(sampling, e.sampleBy(e.sampler.Twin()))
	}
	e.batches.PrepareBy(sampling)

	if e.addsDummies = encoder.TakesDummies(e.Device()) && e.sampler.WorthDummies(e.settings.Batch); e.addsDummies {
		e.Stream.Repeat()
	}

	hooks := memory.Hooks{Batch: e.batches.Item, Enter: e.stages.enter, LinkIdle: e.useIdleLink}
	e.memory = memory.New(e.Rank, e.router, hooks, e.edgeShare, e.settings.Batch, lag)
	e.edgeShare = nil
	if s := e.settings; s.SplitUpdates && s.Staleness == "1" && !s.LateGradients {
		e.memory.SplitUpdates(e.tape, e.model.Update, minSaving)
	}
	if e.settings.Pipeline && e.World().Size() > 1 {
		e.memory.MicroBatches = max(e.settings.MicroBatches, 1)
	}
}

// minSaving is the multiply-adds that a split of the updates must spare each rank, to outweigh its copies and waits.
// Only tests change it.
var minSaving = 4_000_000

// On the CPU, one sampler keeps up with the kernels of so many threads. A GPU leaves all of them to the samplers.
const threadsOfSampler = 4

// countSamplers returns how many batches are sampled side by side. A sampler's scratch grows with the stream,
// so all but the first take at most a sixteenth of the rank's memory.
func (e *Encoder) countSamplers() int {
	most := min(8, 1+hostmemory.Own().Bytes/16/max(e.sampler.ScratchBytes(), 1))
	switch {
	case !e.settings.Prefetches() || e.settings.SampleOn == "device" && !e.Device().IsHost():
		return 1
	case e.Device().IsHost():
		return min(max(workers.Threads()/threadsOfSampler, 1), most)
	}
	return min(workers.Threads(), most)
}

func (e *Encoder) sampleBy(sampler *sample.Sampler) func(number int, b *memory.Batch) {
	return func(number int, b *memory.Batch) { sampler.Sample(e.pass.Pass, number, &b.Batch) }
}

// route adds a batch's dummies last, so that none is requested from another rank.
func (e *Encoder) route(number int, b *memory.Batch) {
	e.router.Route(number, b)
	if e.addsDummies {
		e.sampler.AddDummies(&b.Batch, e.pass.BatchSize)
	}
}

func (e *Encoder) newBatch() *memory.Batch { return &memory.Batch{Batch: e.sampler.NewBatch()} }

// buildModel makes the model that the settings name, and says what it needs.
func buildModel(params *nn.Params, stream *graph.Events, nodes int, s settings.Settings) (model.Event, sample.Needs, error) {
	entry, err := model.Find(s.Model, true)
	if err != nil {
		return nil, sample.Needs{}, err
	}
	setup := &model.EventSetup{
		Params:         params,
		Width:          s.Width,
		Heads:          s.Heads,
		Dropout:        s.Dropout,
		Layers:         s.Layers,
		Neighbours:     s.Neighbours,
		Options:        settings.Options(s),
		NodeIDs:        nodes + 1,
		NodeFeatures:   stream.NodeFeatures.Width,
		EdgeFeatures:   stream.EdgeFeatures.Width + task.TypeWidth(stream.Types),
		PairFeatures:   task.TypeWidth(stream.Types), // of the link that is asked about
		TicksPerSecond: stream.TicksPerSecond,
	}
	if s.PairFeatures {
		setup.PairFeatures += graph.PairFeatures
	}
	m := entry.Event(setup)
	needs := sample.Needs{
		RowWidth: setup.RowWidth(),
		Layers:   max(setup.Layers, 1),
		Idle:     setup.WantsIdle,
		NodeIDs:  setup.WantsNodeIDs,
		Calendar: setup.WantsCalendar,
		Keys:     setup.WantsKeys,
	}
	if setup.WantsPadding {
		needs.Padded = s.Neighbours
	}
	if setup.WantsPadding && s.Neighbours == 0 {
		return nil, needs, usage.Errorf("--model %s reads only its neighbours; make --neighbours at least 1", s.Model)
	}
	switch {
	case !entry.Heeds("neighbours"):
	case setup.MailsNeighbours:
		needs.Recipients = s.Neighbours
	default:
		needs.Neighbours = s.Neighbours
	}
	return m, needs, nil
}

// Declare adds the parameters of the model, without its tasks'.
func Declare(params *nn.Params, m io.Manifest, s settings.Settings) {
	_, _, _ = buildModel(params, shapeOf(m, s), m.Nodes, s) // opening the encoder reports any error
}

// shapeOf returns a stream that has no events, but a dataset's widths.
func shapeOf(m io.Manifest, s settings.Settings) *graph.Events {
	return &graph.Events{
		TicksPerSecond: m.TicksPerSecond,
		EdgeFeatures:   graph.Features{Width: m.EdgeFeatures},
		NodeFeatures:   graph.Features{Width: m.NodeFeatures},
		Types:          len(streams.TypeNames(m, s)),
	}
}

// Check refuses those of the given flags that the model turns out to have no use for.
func Check(stream *graph.Events, s settings.Settings, given []string) error {
	device := kernels.Plain()
	defer device.Close()
	_, needs, err := buildModel(nn.NewParams(device.NewStream(), 0), stream, stream.Nodes, s)
	for _, flag := range given {
		ofState := flag == "staleness" && s.Staleness != "1" || flag == "mitigation" || flag == "split-updates"
		ofNeighbours := flag == "sample" || flag == "sample-on"
		if ofState && needs.RowWidth == 0 || ofNeighbours && needs.Neighbours == 0 {
			return usage.Errorf("--%s does not apply to --model %s as it is set; leave it out", flag, s.Model)
		}
	}
	return err
}

// Params implements [encoder.Encoder].
func (e *Encoder) Params() *nn.Params { return e.params }

// Statistics implements [encoder.Encoder].
func (e *Encoder) Statistics() any { return e.statistics }

// Task implements [encoder.Encoder].
func (e *Encoder) Task() task.Task { return e.tasks[len(e.tasks)-1] }

// Close implements [encoder.Encoder].
func (e *Encoder) Close() { e.batches.Stop() }
