package nn

import "github.com/weftgraph/weft/kernels"

// The gates of recurrent cells, for cells that do more than a linear map before them.
// In all of them an absent state is zero, as at a sequence's start.

func sameShape(what string, a, b Tensor) {
	if !b.absent() && (a.rows() != b.rows() || a.cols() != b.cols()) {
		mismatch(what, a, b)
	}
}

// Reset returns σ(gate)⊙state.
func Reset(gate, state Tensor) Tensor {
	if state.absent() {
		return state
	}
	return Blend(gate, state, Tensor{})
}

// Blend returns σ(gate)⊙state + (1 − σ(gate))⊙tanh(candidate).
func Blend(gate, state, candidate Tensor) Tensor {
	sameShape("Blend", gate, state)
	sameShape("Blend", gate, candidate)
	t := gate.tape
	s := blendStep{gate: gate.plain(), state: state.plain(), candidate: candidate.plain(), out: t.output(gate.rows(), gate.cols(), gate, state, candidate)}
	s.op = kernels.Blend{
		Out: s.out.value, Open: t.Matrix(gate.rows(), gate.cols()), Fresh: t.Matrix(gate.rows(), candidate.cols()),
		Gate: s.gate.value, State: s.state.value, Candidate: s.candidate.value,
	}
	kernels.Run(t.stream, s.op)
	record(t, s)
	return s.out
}

type blendStep struct {
	out, gate, state, candidate Tensor
	op                          kernels.Blend
}

func (s *blendStep) backward(t *Tape) {
	g, ok := s.out.grad()
	if !ok {
		return
	}
	op := kernels.BlendGrad{Forward: s.op, DOut: g, DGate: s.op.Open, DCandidate: s.op.Fresh}
	if s.state.learns() {
		op.DState, op.Accumulate = s.state.sinkOver(s.out)
	}
	kernels.Run(t.stream, op)
	s.gate.receive(op.DGate, false)
	s.candidate.receive(op.DCandidate, false)
}

// LSTM returns an LSTM's next output and cell. Gates holds the blocks i, f, g and o side by side:
//
//	cell′ = σ(f)⊙cell + σ(i)⊙tanh(g)    out = σ(o)⊙tanh(cell′)
func LSTM(gates, cell Tensor) (out, next Tensor) {
	t, rows, width := gates.tape, gates.rows(), gates.cols()/4
	s := lstmStep{gates: gates.plain(), before: cell.plain(), out: t.output(rows, width, gates, cell), cell: t.output(rows, width, gates, cell)}
	if sameShape("LSTM's cell", s.out, cell); gates.cols()%4 != 0 {
		mismatch("LSTM's gates", gates, shape{rows, 4 * width})
	}
	s.op = kernels.LSTM{Out: s.out.value, Cell: s.cell.value, Gates: t.Matrix(rows, 4*width), In: s.gates.value, Before: s.before.value}
	kernels.Run(t.stream, s.op)
	record(t, s)
	return s.out, s.cell
}

type lstmStep struct {
	out, cell, gates, before Tensor
	op                       kernels.LSTM
}

func (s *lstmStep) backward(t *Tape) {
	dOut, hasOut := s.out.grad()
	dCell, hasCell := s.cell.grad()
	if !hasOut && !hasCell {
		return
	}
	op := kernels.LSTMGrad{Forward: s.op, DIn: s.op.Gates, DOut: dOut, DCell: dCell}
	if s.before.learns() {
		op.DBefore = t.Matrix(s.out.rows(), s.out.cols())
	}
	kernels.Run(t.stream, op)
	s.gates.receive(op.DIn, false)
	s.before.receive(op.DBefore, false)
}

// Top returns the k rows of x that score highest, best first, each times the tanh of its score.
// If x has fewer rows, the rest are zeros.
func (x Tensor) Top(k int, scores Tensor) Tensor {
	if scores.rows() != x.rows() || scores.cols() != 1 || !scores.learns() && x.learns() {
		mismatch("Top takes a learned score for each row", x, scores)
	}
	t := x.tape
	s := topStep{x: x.plain(), scores: scores.plain(), out: t.output(k, x.cols(), scores)}
	s.op = kernels.TopRows{Out: s.out.value, In: s.x.value, Scores: s.scores.value, Picks: kernels.Take[int32](t.arena, k, 1)}
	kernels.Run(t.stream, s.op)
	record(t, s)
	return s.out
}

type topStep struct {
	out, x, scores Tensor
	op             kernels.TopRows
}

func (s *topStep) backward(t *Tape) {
	if g, ok := s.out.grad(); ok {
		op := kernels.TopRowsGrad{Forward: s.op, DOut: g, DScores: s.scores.zeroedSink()}
		if s.x.learns() {
			op.DIn = s.x.zeroedSink()
		}
		kernels.Run(t.stream, op)
	}
}
