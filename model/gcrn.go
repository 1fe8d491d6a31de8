package model

import "github.com/weftgraph/weft/nn"

func init() {
	RegisterSnapshot("gcrn-m1", newGCRNM1, "aggregate")
	RegisterSnapshot("gcrn-m2", newGCRNM2, "aggregate")
}

// convolutions returns layers of ReLU(Âx·W + b). Aggregating comes first, so that the features'
// aggregate does not depend on any weight, and can be kept.
func convolutions(s *SnapshotSetup, usual int) Network {
	return Chain(s, usual, func(name string, in int) Network {
		linear := nn.NewGlorot(s.Params, name, in, s.Width)
		return func(g *nn.Graph, x nn.Tensor) nn.Tensor { return linear.Apply(g.Aggregate(x)).ReLU() }
	})
}

// newGCRNM1 is the first model of Seo et al. (2018): LSTM(ReLU(Âx·W + b)).
func newGCRNM1(s *SnapshotSetup) Snapshot { return Stack(s, convolutions(s, 1), s.Width) }

// newGCRNM2 is their second, without peepholes: an LSTM whose four gates are Â[x‖h]·W + b.
func newGCRNM2(s *SnapshotSetup) Snapshot {
	return Integrate(s, func(name string, in int) Cell {
		gates := nn.NewGlorot(s.Params, name+".gates", in+s.Width, 4*s.Width)
		return func(g *nn.Graph, x nn.Tensor, state State) State {
			h, c := nn.LSTM(gates.Apply(g.Aggregate(x), g.Aggregate(state.H)), state.C)
			return State{h, c}
		}
	})
}
