package model

import "github.com/weftgraph/weft/nn"

// The two models of Manessi et al. (2020).

func init() {
	RegisterSnapshot("wd-gcn", newWDGCN, "aggregate")
	RegisterSnapshot("cd-gcn", newCDGCN, "aggregate")
}

// newWDGCN is an LSTM on two graph convolutions.
func newWDGCN(s *SnapshotSetup) Snapshot { return Stack(s, convolutions(s, 2), s.Width) }

// newCDGCN lets the LSTM see a node's own features too: LSTM(x ‖ ReLU(Âx·W + b)).
func newCDGCN(s *SnapshotSetup) Snapshot {
	convolve := convolutions(s, 1)
	return Stack(s, func(g *nn.Graph, x nn.Tensor) nn.Tensor { return nn.Join(x, convolve(g, x)) }, s.Features+s.Width)
}
