package model

import "github.com/weftgraph/weft/nn"

func init() { RegisterSnapshot("tgcn", newTGCN, "aggregate") }

// newTGCN is T-GCN (Zhao et al. 2019): a GRU whose gates see the neighbourhood.
//
//	r, u = σ(Â[x‖h]·W + b)    c = tanh(Â[x‖r⊙h]·W + b)    h′ = u⊙h + (1−u)⊙c
func newTGCN(s *SnapshotSetup) Snapshot {
	return Integrate(s, func(name string, in int) Cell {
		reset := nn.NewGlorot(s.Params, name+".reset", in+s.Width, s.Width)
		update := nn.NewGlorot(s.Params, name+".update", in+s.Width, s.Width)
		candidate := nn.NewGlorot(s.Params, name+".candidate", in+s.Width, s.Width)
		return func(g *nn.Graph, x nn.Tensor, state State) State {
			h, ax, ah := state.H, g.Aggregate(x), g.Aggregate(state.H)
			c := candidate.Apply(ax, g.Aggregate(nn.Reset(reset.Apply(ax, ah), h)))
			return State{H: nn.Blend(update.Apply(ax, ah), h, c)}
		}
	})
}
