package snapshots

import (
	"math"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/model"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/settings"
	"github.com/weftgraph/weft/train/internal/task"
)

// Estimate returns the footprint of training on a series. It supposes that a window reaches every node that it can.
func Estimate(m io.Manifest, s settings.Settings, ranks int, device *kernels.Device) (encoder.Footprint, error) {
	shape := probe(m, s)
	if shape.layout == model.AtOnce && (s.Task != "forecast" || s.NodeBatch > 0 || s.Decoder) {
		way := "leave out --node-batch and --decoder"
		if s.Task != "forecast" {
			way = "use --task forecast, or another --model"
		}
		return encoder.Footprint{}, usage.Errorf("--model %s only forecasts, of all nodes and steps at once; %s", s.Model, way)
	}
	if shape.layout == model.Whole && s.NodeBatch > 0 {
		return encoder.Footprint{}, usage.Errorf("--model %s ranks all nodes against each other, so it cannot take them a few at a time; "+
			"leave out --node-batch", s.Model)
	}
	cache, err := cacheBytes(s, m, device.FreeBytes())
	if err != nil {
		return encoder.Footprint{}, err
	}
	ofChunk, fix := shape.chunkBytes(m, s, ranks, device)
	return encoder.Footprint{Weights: countWeights(m, s) + s.Width*s.Width*2, Uses: []encoder.Use{ // with a head for links
		{What: "a step's windows", Bytes: ofChunk, Fix: fix},
		{What: "cached aggregates", Bytes: min(float64(cache), allAggregates(m)), Fix: "lower --cache-size"},
	}}, nil
}

// countWeights counts those of the model and any decoder.
func countWeights(m io.Manifest, s settings.Settings) int {
	params := nn.NewParams(nil, 0)
	Declare(params, m, s)
	return encoder.CountWeights(params)
}

// chunkBytes returns what a chunk's tensors take, and the way to need less.
func (shape modelShape) chunkBytes(m io.Manifest, s settings.Settings, ranks int, device *kernels.Device) (bytes float64, fix string) {
	rows, degree := float64(m.Nodes), 1+float64(m.Edges)/float64(m.Nodes)
	fix = "lower --window or --width"
	if s.Decoder {
		fix = "lower --window, --horizon or --width"
	}
	switch {
	case s.NodeBatch > 0:
		if shape.layout == model.Integrated {
			shape.hops *= s.Window
		}
		degree = min(degree, float64(s.Fanout+1))
		rows = min(rows, float64(s.NodeBatch)*math.Pow(degree, float64(shape.hops)))
		fix = "lower --window or --width, or else --node-batch or --fanout"
	case shape.layout == model.Stacked && s.Reuse && !s.Decoder: // any other reaches most nodes from a few
		fix += ", or train on some nodes at a time with --node-batch"
	}
	rows *= float64(min(chunkSize(shape.layout, m.Nodes, device), (s.Batch-1)/ranks+1))

	steps := float64(s.Window)
	if s.Decoder {
		steps += float64(s.Horizon)
	}
	if shape.layout == model.AtOnce {
		steps, shape.floats = 2, shape.floats+shape.squares*m.Nodes // for the gradients
	}
	const wordsAnEdge = 4
	words := rows * (steps*(float64(shape.floats)+wordsAnEdge*degree) + 2*float64(m.NodeFeatures))
	if shape.layout == model.LastOnly || shape.layout == model.Whole {
		words += 4 * steps * float64(countWeights(m, s)) // such a model's state is its weights, anew in each step
	}
	return 4 * words, fix
}

// usualContext stands for the width of a past's context where only sizes matter.
const usualContext = 16

// OnlyForecasts reports whether the model takes whole windows at once.
func OnlyForecasts(s settings.Settings) bool {
	return probe(io.Manifest{Nodes: 1, NodeFeatures: 1}, s).layout == model.AtOnce
}

func allAggregates(m io.Manifest) float64 {
	return 4 * float64(m.Snapshots) * float64(m.Nodes) * float64(m.NodeFeatures)
}

// cacheBytes reads --cache-size, whose percentages are of all snapshots' aggregates.
func cacheBytes(s settings.Settings, m io.Manifest, free int) (int, error) {
	return settings.CacheBytes(s, allAggregates(m), free)
}

// A modelShape is what the encoder needs to know of a model.
type modelShape struct {
	layout  model.Layout
	hops    int // how many edges away a node can matter, within one snapshot
	floats  int // that a node takes up in each snapshot, with its gradients
	squares int // that it takes up more for each node of its window
	asks
}

// asks are what a model has asked of its graphs, beside features and edges.
type asks struct{ tellsNodesApart, reverses bool }

// probe finds any model's shape from two narrow copies of it, since its floats grow in step with its width.
func probe(about io.Manifest, s settings.Settings) modelShape {
	width := s.Width
	s.Width = s.Heads
	shape := probeAsSet(about, 1, s)
	shape.squares = probeAsSet(about, 2, s).floats - shape.floats
	s.Width *= 2
	growth := probeAsSet(about, 1, s).floats - shape.floats
	shape.floats += growth * (width - s.Heads) / s.Heads
	return shape
}

// probeAsSet runs a model on two snapshots of no rows. If it takes windows at once, it is told that each has so many nodes.
func probeAsSet(about io.Manifest, nodes int, s settings.Settings) modelShape {
	device := kernels.Plain()
	defer device.Close()
	params := nn.NewParams(device.NewStream(), 0)
	m, setup := buildModel(params, about, usualContext, s)
	params.Place()
	tape, upload := nn.NewTape(params), nn.NewBatchUpload(device)
	tape.Begin(true)
	var asked asks
	frames, steps := make([]emptyFrame, 2), make([]model.Step, 2)
	for i := range steps {
		frames[i] = emptyFrame{asks: &asked, upload: upload, nodes: about.Nodes}
		steps[i].Graph = tape.Graph(&frames[i], 0, about.NodeFeatures, setup.Aggregator.Reduce, true)
		steps[i].Features = steps[i].Graph.Features()
		steps[i].Past = cutPast(tape.Constant(upload.Floats(nil, pastWidth(about, usualContext, s))), nodes, about, s)
	}
	m.Run(steps, make([]model.State, m.Layers))
	// The floats of two steps stand for those of one with its gradients.
	return modelShape{layout: m.Layout, hops: max(frames[0].passes, frames[1].passes), floats: tape.EmptyColumns(), asks: asked}
}

// An emptyFrame counts the passes over its edges. No message goes further than there are passes.
type emptyFrame struct {
	*asks
	upload        *nn.BatchUpload
	nodes, passes int
}

func (*emptyFrame) Features(kernels.Matrix)           {}
func (*emptyFrame) AggregatedFeatures(kernels.Matrix) {}

func (f *emptyFrame) Adjacency() *nn.Adjacency {
	f.passes++
	return f.upload.Adjacency([]int32{0}, nil, nil)
}

func (f *emptyFrame) ReverseAdjacency() *nn.Adjacency {
	f.reverses = true
	return f.Adjacency()
}

func (f *emptyFrame) NodeIDs() nn.Index {
	f.tellsNodesApart = true
	return f.upload.Index(nil, f.nodes)
}

func (f *emptyFrame) Keys() nn.Keys {
	f.tellsNodesApart = true
	return f.upload.Keys(nil)
}

func (f *emptyFrame) Calendar() kernels.Matrix {
	return f.upload.Floats(nil, task.CalendarWidth)
}
