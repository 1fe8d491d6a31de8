package model

import "github.com/weftgraph/weft/nn"

func init() { RegisterEvent("tgn", newTGN, "heads", "neighbours", "dropout") }

// tgn is the Temporal Graph Network of Rossi et al. (2020), with pair features in its scorer.
// A node's row holds its state and its last event, as mail that the state has not yet absorbed.
// Absorbing it inside the next batch is what lets the updater learn.
type tgn struct {
	last, before, state, partner, features, hasMail Field

	time                       *nn.TimeCode
	updater                    *nn.GRU
	fromNode                   *nn.Linear
	attention                  *nn.Attention
	merge                      *nn.Linear
	fromSrc, fromDst, fromPair *nn.Linear
	decide                     *nn.Linear
}

func newTGN(s *EventSetup) Event {
	p, width, mail := s.Params, s.Width, 2*s.Width+s.EdgeFeatures
	return &tgn{
		last: s.Time(), before: s.Time(), state: s.Floats(width),
		partner: s.Floats(width), features: s.Floats(s.EdgeFeatures), hasMail: s.Floats(1),

		time:      nn.NewTimeCode(p, width, s.TicksPerSecond),
		updater:   nn.NewGRU(p, "updater", mail, width),
		fromNode:  nn.NewProjection(p, "from_node", s.NodeFeatures, width),
		attention: nn.NewAttention(p, "attention", width, mail, s.Heads, s.Dropout),
		merge:     nn.NewLinear(p, "merge", 2*width, width),
		fromSrc:   nn.NewLinear(p, "from_src", width, width),
		fromDst:   nn.NewProjection(p, "from_dst", width, width),
		fromPair:  nn.NewProjection(p, "from_pair", s.PairFeatures, width),
		decide:    nn.NewLinear(p, "decide", width, 1),
	}
}

// Update absorbs each node's mail.
//
//	s′ = GRU(partner ‖ φ(last − before) ‖ features, s)
func (m *tgn) Update(rows nn.Tensor) nn.Tensor {
	gap := m.time.Between(m.before.Of(rows), m.last.Of(rows))
	return m.updater.Step(m.state.Of(rows), m.hasMail.Of(rows), m.partner.Of(rows), gap, m.features.Of(rows))
}

// Embed lets each root attend over its latest events.
//
//	h = s′ + N·node features    a = Attention(h; hⱼ ‖ φ(ageⱼ) ‖ featuresⱼ)    z = LayerNorm(ReLU(W[a ‖ h]))
func (m *tgn) Embed(state nn.Tensor, roots *Roots) nn.Tensor {
	h := nn.Sum(state, m.fromNode.Apply(roots.NodeFeatures))
	own := roots.Own(h)
	attended := m.attention.Apply(own, roots.Slots, h.Expand(roots.Neighbours), m.time.Of(roots.Ages), roots.EdgeFeatures)
	return m.merge.Apply(attended, own).ReLU().LayerNorm()
}

// Score is w·ReLU(A·z_src + B·z_dst + C·pair).
func (m *tgn) Score(src, dst, pair nn.Tensor) nn.Tensor {
	return m.decide.Apply(nn.Sum(m.fromSrc.Apply(src), m.fromDst.Apply(dst), m.fromPair.Apply(pair)).ReLU())
}

// Mail keeps the recipient's new state, and the event as its next mail.
func (m *tgn) Mail(rows, state nn.Tensor, d *Deliveries) nn.Tensor {
	return nn.Join(d.Times, m.last.Of(rows).Expand(d.To), state.Expand(d.To), state.Expand(d.From), d.EdgeFeatures, d.Ones)
}
