package model

import (
	"fmt"

	"github.com/weftgraph/weft/nn"
)

func init() { RegisterSnapshot("gat-lstm", newGATLSTM, "heads") }

// newGATLSTM is an LSTM on ReLU of the graph attention (Veličković et al. 2018) of x·W + b.
func newGATLSTM(s *SnapshotSetup) Snapshot {
	return Stack(s, Chain(s, 1, func(name string, in int) Network {
		linear, attend := nn.NewGlorot(s.Params, name, in, s.Width), graphAttention(s.Params, name, s.Width, s.Heads)
		return func(g *nn.Graph, x nn.Tensor) nn.Tensor { return attend(g, linear.Apply(x)).ReLU() }
	}), s.Width)
}

// graphAttention gives each head a share z of the width:
//
//	α_uv = softmax_u LeakyReLU(a·z_u + a′·z_v)    out_v = Σ_u α_uv·z_u
func graphAttention(p *nn.Params, name string, width, heads int) Network {
	share, ends := width/heads, make([]*nn.Linear, heads)
	for head := range ends {
		ends[head] = nn.NewProjection(p, fmt.Sprint(name, ".head", head+1), share, 2)
	}
	return func(g *nn.Graph, all nn.Tensor) (out nn.Tensor) {
		for head, score := range ends {
			z := all.Cols(head*share, (head+1)*share)
			out = nn.Join(out, g.Attend(z, score.Apply(z)))
		}
		return out
	}
}
