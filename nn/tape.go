// Package nn is what models are written with: tensors on a tape, layers, losses and Adam.
// It knows no rank and no file, and never reads a number that is on the device.
//
// A model uses [Tensor], [Batch], the layers and [Params]. The trainer also uses [Tape], [BatchUpload] and [Adam].
// A mismatch of shapes is a programmer's error, and panics with both shapes.
package nn

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/weftgraph/weft/internal/slab"
	"github.com/weftgraph/weft/kernels"
)

// A Tape runs one step's operations on a stream and remembers how to take them backward.
// Its tensors live until the next [Tape.Begin].
type Tape struct {
	stream   *kernels.Stream
	arena    *kernels.Arena
	params   *Params
	grads    kernels.Matrix // [1, weights], unless they are the parameters' own
	learning bool
	nodes    []node // node 0 stands for every constant
	steps    []step
	done     func(*Param)

	slabs map[reflect.Type]interface{ Clear() }
	known []aggregate

	strips       strips
	emptyColumns int
}

// A node is a value whose gradient is wanted.
type node struct {
	rows, cols int
	grad       kernels.Matrix // absent until something contributes to it
	borrowed   bool           // grad is also another node's, so it must not be written
}

// A step is an operation that can pass its output's gradient on to its inputs.
type step interface{ backward(t *Tape) }

// NewTape returns a tape for models with the given parameters, on their stream.
func NewTape(params *Params) *Tape {
	return &Tape{stream: params.stream, arena: params.stream.Device().NewArena(), params: params, slabs: map[reflect.Type]interface{ Clear() }{}}
}

// Redirect has later steps run on another stream, and add the parameters' gradients to a row like [Params.Grads].
// It is for the trainer, whose threads each have a tape.
func (t *Tape) Redirect(stream *kernels.Stream, grads kernels.Matrix) {
	t.stream, t.grads = stream, grads
}

// Begin forgets the last step. Dropout and gradients happen only when learning.
func (t *Tape) Begin(learning bool) {
	t.arena.Release(kernels.Mark{})
	for _, kept := range t.slabs {
		kept.Clear()
	}
	t.learning, t.nodes, t.steps, t.known = learning, append(t.nodes[:0], node{}), t.steps[:0], t.known[:0]
	t.params.tape = t
	for _, p := range t.params.list {
		p.node = 0
	}
}

// Matrix returns memory that lives as long as the step's tensors.
func (t *Tape) Matrix(rows, cols int) kernels.Matrix {
	if rows == 0 {
		t.emptyColumns += cols
	}
	if t.strips.filling {
		return t.strips.part(rows, cols)
	}
	m := t.arena.Matrix(rows, cols)
	if t.strips.planning {
		t.strips.whole = append(t.strips.whole, m)
	}
	return m
}

// EmptyColumns adds up the widths of the matrices with no rows that the tape has made. After a
// step on no nodes, that is the number of floats which each node would have taken.
func (t *Tape) EmptyColumns() int { return t.emptyColumns }

// Constant returns a tensor that takes no gradient.
func (t *Tape) Constant(m kernels.Matrix) Tensor { return Tensor{tape: t, value: m} }

// Backward adds the loss's gradient to those of the parameters. If done is not nil, it is called
// for every parameter as soon as the stream has been given all the work on its gradient. The
// order depends on the model alone, so it is the same on a rank with no rows.
func (t *Tape) Backward(done func(*Param)) {
	t.done = done
	for _, p := range t.params.list {
		if p.node == 0 {
			firstUse{p}.backward(t)
		}
	}
	for _, s := range slices.Backward(t.steps) {
		s.backward(t)
	}
}

// firstUse stands on the tape before every use of a parameter, so backward reaches it after all of them.
type firstUse struct{ param *Param }

func (s firstUse) backward(t *Tape) {
	if t.done != nil {
		t.done(s.param)
	}
}

// use returns a parameter as a tensor.
func (t *Tape) use(p *Param) Tensor {
	if t.learning && p.node == 0 {
		p.node = len(t.nodes)
		t.nodes = append(t.nodes, node{rows: p.rows, cols: p.cols, grad: p.in(cmp.Or(t.grads, t.params.grads))})
		record(t, firstUse{p})
	}
	return Tensor{tape: t, value: p.in(t.params.weights), node: p.node}
}

// output returns a new tensor, which takes a gradient if any input does.
func (t *Tape) output(rows, cols int, inputs ...Tensor) Tensor {
	return t.tensorOf(t.Matrix(rows, cols), inputs...)
}

// tensorOf is output for memory that there is already.
func (t *Tape) tensorOf(m kernels.Matrix, inputs ...Tensor) Tensor {
	out := t.Constant(m)
	for _, x := range inputs {
		if x.learns() {
			out.node = len(t.nodes)
			t.nodes = append(t.nodes, node{rows: m.Rows(), cols: m.Cols()})
			break
		}
	}
	return out
}

// record appends a step.
func record[S any, P interface {
	*S
	step
}](t *Tape, s S) {
	if t.learning && !t.strips.filling {
		t.steps = append(t.steps, P(keep(t, s)))
	}
}

// keep returns a copy of a value that lives as long as the step's tensors. A steady loop thus makes no garbage.
func keep[T any](t *Tape, value T) *T {
	kept, ok := t.slabs[reflect.TypeFor[T]()].(*slab.Slab[T])
	if !ok {
		kept = new(slab.Slab[T])
		t.slabs[reflect.TypeFor[T]()] = kept
	}
	return kept.New(value)
}
