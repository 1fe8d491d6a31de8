package model

import "github.com/weftgraph/weft/nn"

// A scorer is the Score of every event model here.
type scorer struct{ fromSrc, fromDst, fromPair, decide *nn.Linear }

func newScorer(s *EventSetup) scorer {
	p, width := s.Params, s.Width
	return scorer{
		fromSrc:  nn.NewLinear(p, "from_src", width, width),
		fromDst:  nn.NewProjection(p, "from_dst", width, width),
		fromPair: nn.NewProjection(p, "from_pair", s.PairFeatures, width),
		decide:   nn.NewLinear(p, "decide", width, 1),
	}
}

// Score is w·ReLU(A·z_src + B·z_dst + C·pair).
func (m scorer) Score(src, dst, pair nn.Tensor) nn.Tensor {
	return m.decide.Apply(nn.Sum(m.fromSrc.Apply(src), m.fromDst.Apply(dst), m.fromPair.Apply(pair)).ReLU())
}
