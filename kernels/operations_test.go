package kernels_test

import (
	"testing"

	"github.com/weftgraph/weft/kernels"
)

func TestOnlyProductsCountAsOperations(t *testing.T) {
	device := plain(t)
	stream, arena := device.NewStream(), device.NewArena()
	a, c := arena.Matrix(3, 5), arena.Matrix(5, 7)
	kernels.Run(stream, kernels.MatMul{C: c, A: a, B: arena.Matrix(3, 7), TransA: true})
	kernels.Run(stream, kernels.Sum{Out: c})
	by := kernels.Sparse{Starts: kernels.Keep(stream, []int32{0, 1, 1, 4}, 1), Rows: kernels.Keep(stream, []int32{0, 1, 2, 4}, 1)}
	kernels.Run(stream, kernels.SegmentSum{Out: arena.Matrix(3, 7), In: c, By: by})
	if got, want := device.Operations(), int64(2*3*5*7+2*4*7); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}
