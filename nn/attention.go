package nn

import (
	"fmt"
	"math"

	"github.com/weftgraph/weft/kernels"
)

// Attention is multi-head attention of each root over its own slots. A root has one query q, so
//
//	q·(Wₖx) = (Wₖᵀq)·x    and    Σ α·(Wᵥx) = Wᵥ(Σ α·x)
//
// and the key and value maps apply once a root rather than once a slot.
type Attention struct {
	query      *Linear
	key, value *Param
	heads      int
	dropout    float32
}

// NewAttention adds name.query, name.key and name.value. Roots and the result have the given
// width, which the heads share equally. Dropout applies to the attention weights.
func NewAttention(p *Params, name string, width, slotWidth, heads int, dropout float64) *Attention {
	if width%heads != 0 {
		panic(fmt.Sprintf("nn: %d heads cannot share a width of %d", heads, width))
	}
	return &Attention{
		query: NewLinear(p, name+".query", width, width),
		key:   NewProjection(p, name+".key", slotWidth, width).weight,
		value: NewProjection(p, name+".value", slotWidth, width).weight,
		heads: heads, dropout: float32(dropout),
	}
}

// Apply returns what each root gathers from its slots, which hold up to three parts side by side.
// Parts are read in place through their indices. Only the first may take a gradient.
func (a *Attention) Apply(roots Tensor, slots Segments, parts ...Tensor) Tensor {
	t := roots.tape
	var list [len(kernels.Attend{}.Parts)]Tensor
	present("Attention", list[:], parts)
	if list[1].learns() || list[2].learns() {
		panic("nn: only the first part of Attention may take a gradient; Join the others to it")
	}
	filled := shape{list[0].rows(), list[0].cols() + list[1].cols() + list[2].cols()}
	if want := (shape{slots.roots.Rows(), a.key.cols}); filled != want {
		mismatch("Attention's slots", filled, want)
	}
	if roots.rows() != slots.keys.Rows() {
		mismatch("Attention's roots", roots, shape{slots.keys.Rows(), a.key.rows})
	}

	query := a.query.Apply(roots)
	s := attendStep{first: list[0], slots: slots}
	s.probes = headStep{x: query.distinct(), weight: t.use(a.key), heads: a.heads}.run()
	s.probes.index = query.index
	s.out = t.output(roots.rows(), s.probes.cols(), s.probes)
	s.op = kernels.Attend{
		Out: s.out.value, Weights: t.Matrix(a.heads, slots.roots.Rows()), Probes: s.probes.source(),
		Parts:  [3]kernels.Source{list[0].source(), list[1].source(), list[2].source()},
		Starts: slots.starts, Keys: slots.keys, Scale: float32(1 / math.Sqrt(float64(a.key.rows/a.heads))),
	}
	if t.learning {
		s.op.Dropout = a.dropout
	}
	kernels.Run(t.stream, s.op)
	record(t, s)
	return headStep{x: s.out, weight: t.use(a.value), heads: a.heads, transposed: true}.run()
}

type attendStep struct {
	out, probes, first Tensor
	slots              Segments
	op                 kernels.Attend
}

func (s *attendStep) backward(t *Tape) {
	g, ok := s.out.grad()
	if !ok {
		return
	}
	heads, slots := s.op.Weights.Rows(), s.op.Weights.Cols()
	// The output has just been read for the last time, so the probes' gradient takes its place in the cache.
	grad := kernels.AttendGrad{
		Forward: s.op, DOut: g, DProbes: s.op.Out, Kept: t.Matrix(heads, slots), DScores: t.Matrix(heads, slots),
	}
	kernels.Run(t.stream, grad)
	s.probes.receive(grad.DProbes, false)
	if s.first.learns() {
		spread := kernels.AttendSpread{Grad: grad, Starts: s.first.index.starts, Slots: s.first.index.places, Roots: s.slots.roots}
		spread.DIn, spread.Accumulate = s.first.sink()
		kernels.Run(t.stream, spread)
	}
}

// headStep multiplies each head's columns of x by that head's rows of the weight, or by their transpose.
type headStep struct {
	out, x, weight Tensor
	heads          int
	transposed     bool
}

// across returns the first head's columns of m, and the distance to the next head's. down does so for rows.
func (s headStep) across(m kernels.Matrix) (kernels.Matrix, int) {
	return m.ColRange(0, m.Cols()/s.heads), m.Cols() / s.heads
}

func (s headStep) down(m kernels.Matrix) (kernels.Matrix, int) {
	return m.RowRange(0, m.Rows()/s.heads), m.Rows() / s.heads * m.Stride()
}

func (s headStep) multiply(out, x kernels.Matrix, transposed, accumulate bool) {
	op := kernels.MatMul{Batch: s.heads, TransB: transposed, Accumulate: accumulate}
	op.C, op.StepC = s.across(out)
	op.A, op.StepA = s.across(x)
	op.B, op.StepB = s.down(s.weight.value)
	kernels.Run(s.x.tape.stream, op)
}

func (s headStep) run() Tensor {
	cols := s.heads * s.weight.cols()
	if s.transposed {
		cols = s.weight.rows()
	}
	s.out = s.x.tape.output(s.x.rows(), cols, s.weight)
	s.multiply(s.out.value, s.x.value, s.transposed, false)
	record(s.x.tape, s)
	return s.out
}

func (s headStep) backward(t *Tape) {
	g, ok := s.out.grad()
	if !ok {
		return
	}
	dx, accumulate := s.x.sink()
	s.multiply(dx, g, !s.transposed, accumulate)
	narrow, wide := s.x.value, g
	if s.transposed {
		narrow, wide = wide, narrow
	}
	dWeight, _ := s.weight.sink()
	op := kernels.MatMul{Batch: s.heads, TransA: true, Accumulate: true}
	op.C, op.StepC = s.down(dWeight)
	op.A, op.StepA = s.across(narrow)
	op.B, op.StepB = s.across(wide)
	kernels.Run(t.stream, op)
}
