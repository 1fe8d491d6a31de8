package nn

import "github.com/weftgraph/weft/kernels"

// How gradients gather. No buffer is cleared and then added to if that can be helped: a node's
// first contribution becomes its gradient, and only later ones are sums.

func (x Tensor) learns() bool { return x.node != 0 }

// grad returns the gradient of an operation's output, if any reached it.
func (x Tensor) grad() (kernels.Matrix, bool) {
	g := x.tape.nodes[x.node].grad
	return g, g.Cols() > 0
}

// spentGradient returns memory for a pointwise operation's result from its output's gradient: that
// gradient itself, which is in the cache and has no further use, unless other nodes hold it too.
func (x Tensor) spentGradient() kernels.Matrix {
	n := x.tape.nodes[x.node]
	if n.borrowed {
		return x.tape.Matrix(n.rows, n.cols)
	}
	return n.grad
}

func (x Tensor) whole() bool {
	n := x.tape.nodes[x.node]
	return x.value.Rows() == n.rows && x.value.Cols() == n.cols
}

// sink returns where a kernel should put its contribution to the gradient of x's own rows, and
// whether it must add to what is there.
func (x Tensor) sink() (to kernels.Matrix, accumulate bool) {
	t := x.tape
	n := &t.nodes[x.node]
	old, started := x.grad()
	if !started || n.borrowed {
		n.grad, n.borrowed = t.Matrix(n.rows, n.cols), false
		if !started && x.whole() {
			return n.grad, false
		}
		kernels.Run(t.stream, kernels.Sum{Out: n.grad, Terms: [4]kernels.Source{{In: old}}, Scales: [4]float32{1}})
	}
	return n.grad.RowRange(x.row, x.row+x.value.Rows()).ColRange(x.col, x.col+x.value.Cols()), true
}

// sinkOver is sink for a pointwise operation with an output of x's shape. A first contribution takes the place of that output's gradient.
func (x Tensor) sinkOver(out Tensor) (to kernels.Matrix, accumulate bool) {
	if _, started := x.grad(); started || !x.whole() {
		return x.sink()
	}
	to = out.spentGradient()
	x.tape.nodes[x.node].grad = to
	return to, false
}

// zeroedSink is sink for a kernel that can only add.
func (x Tensor) zeroedSink() kernels.Matrix {
	to, accumulate := x.sink()
	if !accumulate {
		kernels.Run(x.tape.stream, kernels.Sum{Out: to})
	}
	return to
}

// receive adds g, which has x's shape as seen through its index, to x's gradient. If g is
// shared, other nodes hold it too.
func (x Tensor) receive(g kernels.Matrix, shared bool) {
	if !x.learns() {
		return
	}
	t := x.tape
	if x.expanded() {
		op := kernels.SegmentSum{In: g, By: kernels.Sparse{Starts: x.index.starts, Rows: x.index.places}}
		op.Out, op.Accumulate = x.sink()
		kernels.Run(t.stream, op)
		return
	}
	if _, started := x.grad(); !started && x.whole() {
		t.nodes[x.node].grad, t.nodes[x.node].borrowed = g, shared
		return
	}
	to, _ := x.sink()
	kernels.Run(t.stream, kernels.Sum{Out: to, Terms: [4]kernels.Source{{In: to}, {In: g}}, Scales: [4]float32{1, 1}})
}

// receiveFrom is receive for a kernel that writes a dense matrix. A node's first contribution is written
// in place, even to only some of its rows, so the tape's memory does not depend on how many those are.
func (x Tensor) receiveFrom(write func(g kernels.Matrix)) {
	if _, started := x.grad(); !started && x.learns() && !x.expanded() && x.cols() == x.tape.nodes[x.node].cols {
		g, _ := x.sink()
		write(g)
		return
	}
	g := x.tape.Matrix(x.Shape())
	write(g)
	x.receive(g, false)
}
