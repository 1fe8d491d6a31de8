package nn

import (
	"math"

	"github.com/weftgraph/weft/kernels"
)

// Linear is y = x·Wᵀ + b. W is out × in and starts uniform in ±1/√in, as in PyTorch.
type Linear struct{ weight, bias *Param }

// NewLinear adds the parameters name.weight and name.bias.
func NewLinear(p *Params, name string, in, out int) *Linear {
	return newLinear(p, name, in, out, 1/math.Sqrt(float64(in)))
}

func newLinear(p *Params, name string, in, out int, bound float64) *Linear {
	return &Linear{p.uniform(name+".weight", out, in, bound), p.uniform(name+".bias", 1, out, bound)}
}

// NewProjection returns a linear layer without a bias. With no inputs it has no parameter, and its result is absent.
func NewProjection(p *Params, name string, in, out int) *Linear {
	if in == 0 {
		return &Linear{}
	}
	return &Linear{weight: p.uniform(name+".weight", out, in, 1/math.Sqrt(float64(in)))}
}

// Apply returns the layer's output for up to eight parts side by side, which it never joins:
// each meets its own columns of W, and an expanded part does so before it is expanded.
func (l *Linear) Apply(parts ...Tensor) Tensor {
	var list [8]Tensor
	count := present("Linear", list[:], parts)
	if l.weight == nil {
		return Tensor{}
	}
	width := 0
	for _, x := range list[:count] {
		width += x.cols()
	}
	if width != l.weight.cols {
		mismatch("Linear", shape{list[0].rows(), width}, l.weight)
	}
	t := list[0].tape
	weight, bias := t.use(l.weight), Tensor{}
	if l.bias != nil {
		bias = t.use(l.bias)
	}
	var plain, expanded Tensor // the sums of the products so far
	at := 0
	for _, x := range list[:count] {
		s := productStep{x: x.distinct(), weight: weight.Cols(at, at+x.cols()), bias: bias}
		if x.index.invertible() {
			expanded = Sum(expanded, s.run().Expand(x.index))
		} else {
			s.x, s.out = x.plain(), plain
			plain = s.run()
		}
		at, bias = at+x.cols(), Tensor{}
	}
	return Sum(plain, expanded)
}

// productStep is out = x·weightᵀ + bias, or is added to out if there is one already.
type productStep struct{ out, x, weight, bias Tensor }

func (s productStep) run() Tensor {
	t := s.x.tape
	op := kernels.MatMul{A: s.x.value, B: s.weight.value, Bias: s.bias.value, TransB: true, Accumulate: !s.out.absent()}
	if s.out.absent() {
		s.out = t.output(s.x.rows(), s.weight.rows(), s.weight)
	}
	op.C = s.out.value
	kernels.Run(t.stream, op)
	record(t, s)
	return s.out
}

func (s productStep) backward(t *Tape) {
	g, ok := s.out.grad()
	if !ok {
		return
	}
	if s.x.learns() {
		op := kernels.MatMul{A: g, B: s.weight.value}
		op.C, op.Accumulate = s.x.sink()
		kernels.Run(t.stream, op)
	}
	dWeight, _ := s.weight.sink()
	kernels.Run(t.stream, kernels.MatMul{C: dWeight, A: g, B: s.x.value, TransA: true, Accumulate: true})
	if s.bias.learns() {
		dBias, _ := s.bias.sink()
		kernels.Run(t.stream, kernels.ColumnSum{Out: dBias, In: g})
	}
}
