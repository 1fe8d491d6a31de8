package nn

import "github.com/weftgraph/weft/kernels"

// A Ring treats each row of a constant as so many items side by side, such as a node's latest mails.
type Ring struct {
	length int
	stream *kernels.Stream
	all    Segments // for the most rows so far
}

// NewRing returns a ring of the given length.
func NewRing(p *Params, length int) *Ring { return &Ring{length: length, stream: p.stream} }

// Push returns the ring with a new first item, made of some parts, and without its last.
func (r *Ring) Push(ring Tensor, parts ...Tensor) Tensor {
	var all [len(kernels.Join{}.Parts)]Tensor
	all[copy(all[:], parts)] = ring.Cols(0, ring.cols()-ring.cols()/r.length)
	return Join(all[:]...)
}

// Items returns a row for each item of each ring.
func (r *Ring) Items(ring Tensor) Tensor {
	if ring.learns() || ring.cols()%r.length != 0 {
		mismatch("a constant ring", ring, shape{ring.rows(), r.length})
	}
	dense := ring.tape.Matrix(ring.rows(), ring.cols())
	kernels.Run(ring.tape.stream, kernels.Join{Out: dense, Parts: [8]kernels.Source{ring.source()}})
	return ring.tape.Constant(dense.Reshape(ring.rows()*r.length, ring.cols()/r.length))
}

// Firsts returns, for each item, the first of its ring.
func (r *Ring) Firsts(ring Tensor) Tensor {
	return ring.Cols(0, ring.cols()/r.length).Expand(Index{picks: r.Slots(ring).roots, limit: ring.rows()})
}

// Slots gives each ring its items, for an [Attention] without dropout.
func (r *Ring) Slots(ring Tensor) Segments {
	rows := ring.rows()
	if r.all.starts.Rows() <= rows {
		r.grow(max(2*rows, 4096))
	}
	return Segments{starts: r.all.starts.RowRange(0, rows+1), roots: r.all.roots.RowRange(0, rows*r.length), keys: r.all.keys.RowRange(0, rows)}
}

func (r *Ring) grow(rows int) {
	starts, roots := make([]int32, rows+1), make([]int32, rows*r.length)
	for i := range starts {
		starts[i] = int32(i * r.length)
	}
	for i := range roots {
		roots[i] = int32(i / r.length)
	}
	r.all = Segments{kernels.Keep(r.stream, starts, 1), kernels.Keep(r.stream, roots, 1), kernels.Keep(r.stream, make([]uint32, rows), 1)}
}
