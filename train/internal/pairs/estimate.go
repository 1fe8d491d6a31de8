package pairs

import (
	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/settings"
	"github.com/weftgraph/weft/train/internal/streams"
)

// Estimate returns the footprint of training, if an event has up to so many pairs.
func Estimate(m io.Manifest, pairsOfEvent int, s settings.Settings, ranks int, onHost bool) encoder.Footprint {
	params := nn.NewParams(nil, 0)
	n := newNetwork(params, shapeOf(&graph.Events{
		EdgeFeatures: graph.Features{Width: m.EdgeFeatures},
		NodeFeatures: graph.Features{Width: m.NodeFeatures},
		Types:        len(streams.TypeNames(m, s)),
	}), s.Width)

	group := pairsOnGPU
	if onHost {
		group = pairsOnHost
	}
	described := float64(min(s.Batch, m.Events)) / float64(ranks) * float64(pairsOfEvent)
	return encoder.Footprint{Weights: encoder.CountWeights(params), Uses: []encoder.Use{
		{What: "a step", Bytes: n.groupBytes(group, s.Width), Fix: "lower --width"},
		{What: "describing a batch", Bytes: 4 * described * float64(n.candidate), Fix: "lower --batch", OnHost: true},
		{What: "the nodes' features", Bytes: 4 * float64(m.Nodes) * float64(m.NodeFeatures), Fix: "import fewer", OnHost: true},
		// The ranks of a host share these.
		{What: "the events", Bytes: float64(streams.SharedBytes(m, s) / ranks), Fix: "import fewer", OnHost: true},
	}}
}

// groupBytes returns what the tensors of so many pairs take.
func (s shape) groupBytes(pairs, width int) float64 {
	const vectorsAPair = 8 // activations and gradients, of the model's width
	return 4 * float64(pairs) * float64(vectorsAPair*width+s.candidate)
}
