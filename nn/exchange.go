package nn

import "github.com/weftgraph/weft/kernels"

// An Exchange moves rows outside the tape, as a collective does, and moves their gradients back the same way.
// Only weft implements it.
type Exchange interface {
	Forward(out, in kernels.Matrix)
	Backward(dIn, dOut kernels.Matrix)
}

// Exchanged returns the rows that an exchange gives for x's. If x learns, the backward pass always calls the
// exchange, even if no gradient has reached this rank's rows, since other ranks wait for it.
func (x Tensor) Exchanged(rows int, by Exchange) Tensor {
	s := exchangeStep{in: x.plain(), out: x.tape.output(rows, x.cols(), x), by: by}
	by.Forward(s.out.value, s.in.value)
	if x.learns() {
		record(x.tape, s)
	}
	return s.out
}

type exchangeStep struct {
	out, in Tensor
	by      Exchange
}

func (s *exchangeStep) backward(*Tape) {
	dOut := s.out.zeroedSink() // dense, and zeros if nothing has reached it
	s.in.receiveFrom(func(dIn kernels.Matrix) { s.by.Backward(dIn, dOut) })
}
