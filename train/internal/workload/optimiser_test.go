package workload_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/train/internal/workload"
	"github.com/weftgraph/weft/train/internal/worktest"
)

const size, steps = 30_001, 4

func newParams(stream *kernels.Stream) *nn.Params {
	params := nn.NewParams(stream, 0)
	for i := range 3 {
		params.Uniform(fmt.Sprint(i), 1, size, 1)
	}
	params.Place()
	return params
}

// gradient depends on the weights, so that it matters when each is applied.
func gradient(stream *kernels.Stream, params *nn.Params, step, rank int) []float32 {
	g := workload.Values(stream, params.Weights())
	for i := range g {
		g[i] += float32(random.Seed(1).At(step).At(rank).At(i).Float())
	}
	return g
}

// plain sums two ranks' gradients on the host, and applies each so many steps late.
func plain(stream *kernels.Stream, late int) []float32 {
	params := newParams(stream)
	adam, queue := nn.NewAdam(params, 0.1), [][]float32{}
	for step := range steps + late {
		sum := gradient(stream, params, step, 0)
		for i, x := range gradient(stream, params, step, 1) {
			sum[i] += x
		}
		if queue = append(queue, sum); step >= late {
			kernels.Upload(stream, params.Grads(), queue[step-late])
			adam.Step()
		}
	}
	return workload.Values(stream, params.Weights())
}

func TestOptimiserEqualsThePlainDefinition(t *testing.T) {
	for _, s := range []workload.Settings{{}, {Buckets: true}, {LateGradients: true}, {Buckets: true, HalfGradients: true}, {LateGradients: true, HalfGradients: true}} {
		s.Pipeline, s.LearningRate = true, 0.1
		worktest.OnRanks(t, 2, "jitter=100us", func(rank workload.Rank) {
			params, world := newParams(rank.Stream), rank.Team.World()
			o := workload.NewOptimiser(rank, params, s)
			for step := range steps {
				kernels.Upload(rank.Stream, params.Grads(), gradient(rank.Stream, params, step, world.Rank()))
				for _, i := range [][]int{{1, 2, 0}, {}}[(step+world.Rank())%2] { // a rank without work has no backward pass
					o.Done(params.List()[i])
				}
				o.Step()
			}
			o.Drain()
			got, want := workload.Values(rank.Stream, params.Weights()), plain(rank.Stream, map[bool]int{true: 1}[s.LateGradients])
			if slices.Equal(got, want) == s.HalfGradients || worktest.Distance(got, want) > 0.01 {
				t.Errorf("%+v: relative error %.2g", s, worktest.Distance(got, want))
			}
			if floats := float64(world.BytesSent()) / (3 * size * steps); int(floats+0.5) != map[bool]int{true: 2, false: 4}[s.HalfGradients] {
				t.Errorf("%+v: %.2f bytes a float", s, floats)
			}
		})
	}
}
