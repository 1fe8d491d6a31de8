package encoder

import (
	"math"
	"slices"
	"testing"

	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/internal/testkit/ranktest"
	"github.com/weftgraph/weft/internal/workers"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/spmd"
)

// accumulate fits a small network to rows in chunks of the given sizes, twice over, and returns the gradients and then the loss.
func accumulate(t *testing.T, threads int, sizes []int) (result []float32) {
	const width = 24
	defer workers.Use(workers.Threads())
	workers.Use(threads)
	ranktest.OnRanks(t, 1, "", func(team *spmd.Team) {
		rank := NewRank(team)
		params := nn.NewParams(rank.Stream, 1)
		first, second := nn.NewLinear(params, "first", width, width), nn.NewLinear(params, "second", width, width)
		params.Place()
		ring := NewStagingRing(rank.Stream)
		key, drawn, calls := random.Seed(2), 0, 0
		forward := func(chunk int, tape *nn.Tape, loss kernels.Matrix) {
			if chunk != calls%len(sizes) {
				t.Errorf("call %d is for chunk %d", calls, chunk)
			}
			calls++
			values := make([]float32, sizes[chunk]*width)
			for i := range values {
				values[i] = float32(key.At(drawn).Float())
				drawn++
			}
			x := ring.Floats(values, width)
			ring.Send()
			tape.Squared(loss, second.Apply(first.Apply(tape.Constant(x)).Tanh()), x, 1e-3)
		}
		a := NewAccumulator(rank, params, nn.NewTape(params), ring, forward, 1<<20)
		loss := kernels.Keep(rank.Stream, []float32{0}, 1)
		for range 2 {
			a.Run(len(sizes), loss, nil)
		}
		result = append(Values(rank.Stream, params.Grads()), Values(rank.Stream, loss)...)
	})
	return result
}

func TestChunksAddUpToTheWholeWithTheSameBitsOnAnyThreads(t *testing.T) {
	sizes := []int{3000, 5, 0, 40, 1, 700, 254} // others finish while the first runs
	want := accumulate(t, 1, sizes)
	for i, whole := range accumulate(t, 1, []int{4000}) {
		if math.Abs(float64(want[i]-whole)) > 1e-4*(1+math.Abs(float64(whole))) {
			t.Fatalf("value %d is %v in chunks, and %v at once", i, want[i], whole)
		}
	}
	for _, threads := range []int{2, 3, 8, 32} {
		if !slices.Equal(accumulate(t, threads, sizes), want) {
			t.Errorf("%d threads give other bits than one", threads)
		}
	}
}
