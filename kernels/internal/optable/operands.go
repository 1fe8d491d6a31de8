// Package optable is the one table of cases by which every back end is tested and timed.
// Only tests import it.
package optable

import (
	"math"
	"slices"

	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/kernels"
)

// guard surrounds every operand: a NaN, so that reading it spoils a result, with a payload that no
// arithmetic produces, so that overwriting it shows.
var guard = math.Float32frombits(0x7fc5a5a5)

// A bench lays one case's operands out on one device, with the same seeded values on all devices.
type bench struct {
	stream   *kernels.Stream
	arena    *kernels.Arena
	key      random.Key
	dense    bool // no guard columns between rows, as in real use
	exact    bool // devices may not differ by rounding
	operands []*operand

	ops               []kernels.Op
	forward, backward []func()
	slopes            [][2]*operand // an input and its gradient
	seeds             [][2]*operand // an output and its gradient
	products          int           // multiply-adds in matrix products
}

// An operand is a matrix inside a frame of guards.
type operand struct {
	kernels.Matrix
	frame   kernels.Matrix
	initial []float32 // of the frame
	margin  int       // guard columns on each side; there is also a guard row above and below
}

func (b *bench) draw() random.Key {
	b.key = b.key.At(0)
	return b.key
}

// filled returns a matrix of the given values.
func (b *bench) filled(rows, cols, margin int, value func() float32) *operand {
	if b.dense {
		margin = 0
	}
	o := &operand{frame: b.arena.Matrix(rows+2, cols+2*margin), margin: margin}
	o.Matrix = o.frame.RowRange(1, rows+1).ColRange(margin, margin+cols)
	o.initial = slices.Repeat([]float32{guard}, o.frame.Rows()*o.frame.Cols())
	o.each(func(at int) { o.initial[at] = value() })
	kernels.Upload(b.stream, o.frame, o.initial)
	b.operands = append(b.operands, o)
	return o
}

// each visits the places of the matrix in its frame.
func (o *operand) each(visit func(at int)) {
	for i := range o.Rows() {
		for j := range o.Cols() {
			visit((i+1)*o.frame.Cols() + o.margin + j)
		}
	}
}

// normal stays away from zero, where ReLU has no slope to measure.
func (b *bench) normal() float32 {
	x := b.draw().Normal()
	return float32(x + math.Copysign(0.1, x))
}

func (b *bench) in(rows, cols int) *operand { return b.filled(rows, cols, 3, b.normal) }

// out starts as guards, so an element that is read or left unwritten shows.
func (b *bench) out(rows, cols int) *operand {
	return b.filled(rows, cols, 3, func() float32 { return guard })
}

// integers is out for an operation that writes integers. The frame holds their bits.
func (b *bench) integers(rows, cols int) kernels.View[int32] {
	start := b.arena.Mark()
	o := b.out(rows, cols)
	b.arena.Release(start)
	frame := kernels.Take[int32](b.arena, o.frame.Rows(), o.frame.Cols())
	return frame.RowRange(1, rows+1).ColRange(o.margin, o.margin+cols)
}

// variable returns an input and the place for its gradient, which finite differences will check.
func (b *bench) variable(rows, cols int) (x, dx kernels.Matrix) {
	pair := [2]*operand{b.in(rows, cols), b.out(rows, cols)}
	b.slopes = append(b.slopes, pair)
	return pair[0].Matrix, pair[1].Matrix
}

// result returns an output and a random gradient of it.
func (b *bench) result(rows, cols int) (y, dy kernels.Matrix) {
	pair := [2]*operand{b.out(rows, cols), b.in(rows, cols)}
	b.seeds = append(b.seeds, pair)
	return pair[0].Matrix, pair[1].Matrix
}

// zeroed makes the latest variable's gradient start from zero, for an operation that adds to it.
func (b *bench) zeroed() {
	o := b.slopes[len(b.slopes)-1][1]
	o.each(func(at int) { o.initial[at] = 0 })
	kernels.Upload(b.stream, o.frame, o.initial)
}

func upload[T kernels.Element](b *bench, values []T, cols int) kernels.View[T] {
	view := kernels.Take[T](b.arena, len(values)/cols, cols)
	kernels.Upload(b.stream, view, values)
	return view
}

func (b *bench) index(values []int32) kernels.Index { return upload(b, values, 1) }

// picks returns n row numbers below limit, skewed so that some repeat often and some never occur.
func (b *bench) picks(n, limit int) []int32 {
	picks := make([]int32, n)
	for i := range picks {
		u := b.draw().Float()
		picks[i] = int32(u * u * float64(limit))
	}
	return picks
}

// inverse lists, for each row below limit, the places at which picks holds it.
func inverse(picks []int32, limit int) (starts, places []int32) {
	lists := make([][]int32, limit)
	for place, pick := range picks {
		lists[pick] = append(lists[pick], int32(place))
	}
	starts = []int32{0}
	for _, list := range lists {
		places = append(places, list...)
		starts = append(starts, int32(len(places)))
	}
	return starts, places
}

func (b *bench) invert(picks []int32, limit int) (starts, places kernels.Index) {
	offsets, order := inverse(picks, limit)
	return b.index(offsets), b.index(order)
}

func forward[O kernels.Op](b *bench, op O) {
	b.forward = append(b.forward, func() { kernels.Run(b.stream, op) })
	b.ops = append(b.ops, op)
}

func backward[O kernels.Op](b *bench, op O) {
	b.backward = append(b.backward, func() { kernels.Run(b.stream, op) })
	b.ops = append(b.ops, op)
}

func run(steps []func()) {
	for _, step := range steps {
		step()
	}
}

func (b *bench) read(o *operand) []float32 {
	values := make([]float32, len(o.initial))
	kernels.Download(b.stream, values, o.frame)
	return values
}
