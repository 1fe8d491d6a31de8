package model

import (
	"fmt"

	"github.com/weftgraph/weft/nn"
)

func init() { RegisterSnapshot("gat-lstm", newGATLSTM, "heads") }

// newGATLSTM is an LSTM on graph attention (Veličković et al. 2018). Each head has a share of the width:
//
//	z = x·W + b    α_uv = softmax_u LeakyReLU(a·z_u + a′·z_v)    out_v = ReLU(Σ_u α_uv·z_u)
func newGATLSTM(s *SnapshotSetup) Snapshot {
	share := s.Width / s.Heads
	return Stack(s, Chain(s, 1, func(name string, in int) Network {
		linear, ends := nn.NewGlorot(s.Params, name, in, s.Width), make([]*nn.Linear, s.Heads)
		for head := range ends {
			ends[head] = nn.NewProjection(s.Params, fmt.Sprint(name, ".head", head+1), share, 2)
		}
		return func(g *nn.Graph, x nn.Tensor) (out nn.Tensor) {
			all := linear.Apply(x)
			for head, score := range ends {
				z := all.Cols(head*share, (head+1)*share)
				out = nn.Join(out, g.Attend(z, score.Apply(z)))
			}
			return out.ReLU()
		}
	}), s.Width)
}
