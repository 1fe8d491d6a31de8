package optable

import (
	"math"

	k "github.com/weftgraph/weft/kernels"
)

// The cases whose every bit is the same on all back ends.

// Roots, events for each, nodes, and events in all.
var samples = [][]int{{0, 3, 2, 5}, {3, 0, 2, 5}, {4, 2, 3, 0}, {1, 1, 1, 1}, {37, 10, 40, 90}, {70, 45, 5, 700}}

func recent(b *bench, size []int) {
	roots, most, nodes, count := size[0], size[1], size[2], size[3]
	offsets, events := inverse(b.picks(2*count, nodes), nodes)
	for i := range events {
		events[i] /= 2 // an event has two ends
	}
	starts, asking, horizons := make([]int64, len(offsets)), make([]int32, roots), make([]int32, roots)
	for i, offset := range offsets {
		starts[i] = int64(offset)
	}
	for i := range roots {
		asking[i], horizons[i] = int32(b.draw().Below(nodes)), int32(b.draw().Below(count+2))
	}
	b.exact = true
	forward(b, k.Recent{Out: b.integers(roots, most), Starts: upload(b, starts, 1), Events: b.index(events), Nodes: b.index(asking), Horizons: b.index(horizons)})
}

func dropout(b *bench, size []int) {
	rows, cols := size[0], size[1]
	keys := make([]uint32, rows)
	for i := range keys {
		keys[i] = uint32(b.draw())
	}
	x, dx := b.variable(rows, cols)
	y, dy := b.result(rows, cols)
	op := k.Dropout{Out: y, In: x, Keys: upload(b, keys, 1), Salt: uint32(b.draw()), Share: 0.3}
	b.exact = true
	forward(b, op)
	if !b.dense { // a column without margins, as the weights of edges are
		column := func() k.Matrix {
			return b.filled(rows, 1, 0, func() float32 { return float32(b.draw().Float()) }).Matrix
		}
		forward(b, k.Dropout{Out: column(), In: column(), Keys: op.Keys, Salt: op.Salt, Share: op.Share})
	}
	op.Out, op.In = dx, dy
	backward(b, op)
	if b.dense {
		return
	}
	for _, op.Share = range []float32{0, 0.9, 1} {
		op.In = b.in(rows, cols).Matrix
		op.Out = op.In
		backward(b, op)
	}
}

// half takes floats of any bits, among them ties, NaNs, infinities and denormals, there and back.
func half(b *bench, size []int) {
	n := size[0]
	edges := []uint32{0, 0x3f800000, 0x7f7f0000, 0x7f800000, 0x7fff0000}
	x := b.filled(1, n, 3, func() float32 {
		bits := uint32(b.draw())
		if b.draw().Below(2) == 0 {
			bits = bits&0x8000ffff | edges[b.draw().Below(len(edges))]
		}
		if b.draw().Below(2) == 0 {
			bits &^= 0x7fff
		}
		return math.Float32frombits(bits)
	})
	words := b.out(1, (n+1)/2).Matrix
	b.exact = true
	forward(b, k.Narrow{Out: words, In: x.Matrix})
	forward(b, k.Widen{Out: b.out(1, n).Matrix, In: words})
}
