package nn

import "github.com/weftgraph/weft/kernels"

// strips is the tape's state while a function runs strip by strip.
type strips struct {
	planning, filling bool
	whole             []kernels.Matrix // what the function took for all rows, in order
	next              int
	from, total       int // the strip's first row, and all rows
}

// InStrips returns f of a constant, where f treats each row alone. It computes the rows from
// cuts[i] up to cuts[i+1] after arrive(i), so later ones may still be on their way.
//
// The cuts change no bit of the result or of a gradient. First f goes on the tape for all rows, with
// nothing run. Then it runs on each strip, into that strip's part of the same memory. So the
// backward pass sees one operation on all rows, and adds them up in one order.
func (t *Tape) InStrips(in kernels.Matrix, cuts []int, arrive func(strip int), f func(Tensor) Tensor) Tensor {
	if len(cuts) == 2 {
		arrive(0)
		return f(t.Constant(in))
	}
	s, stream := &t.strips, t.stream
	s.planning, s.whole, s.total, t.stream = true, s.whole[:0], in.Rows(), nil
	out := f(t.Constant(in))
	s.planning, t.stream = false, stream
	nodes := len(t.nodes)
	for strip, from := range cuts[:len(cuts)-1] {
		if arrive(strip); from < cuts[strip+1] {
			s.filling, s.next, s.from = true, 0, from
			f(t.Constant(in.RowRange(from, cuts[strip+1])))
			s.filling, t.nodes = false, t.nodes[:nodes]
		}
	}
	return out
}

// part returns the strip's share of the next matrix, along whichever side grows with the rows.
func (s *strips) part(rows, cols int) kernels.Matrix {
	whole := s.whole[s.next]
	switch s.next++; {
	case rows < whole.Rows():
		from := whole.Rows() / s.total * s.from
		return whole.RowRange(from, from+rows)
	case cols < whole.Cols():
		from := whole.Cols() / s.total * s.from
		return whole.ColRange(from, from+cols)
	}
	return whole
}
