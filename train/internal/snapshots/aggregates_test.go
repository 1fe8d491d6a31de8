package snapshots

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/workload"
	"github.com/weftgraph/weft/train/internal/worktest"
)

// denseAggregate is the definition of each aggregator, on a dense matrix of weights by destination.
func denseAggregate(name string, weights [][]float64, x [][]float64) (out []float32) {
	degrees := make([]float64, len(weights))
	weight := func(v, u int) float64 {
		if u == v && weights[v][u] == 0 {
			return 1
		}
		return weights[v][u]
	}
	for v := range weights {
		for u := range weights {
			degrees[v] += weight(v, u)
		}
	}
	for v := range weights {
		for j := range x[v] {
			var terms []float64
			sum := 0.0
			for u := range weights {
				if term := weight(v, u) * x[u][j]; weight(v, u) > 0 {
					terms = append(terms, term)
					sum += term / map[string]float64{"sym": math.Sqrt(degrees[u] * degrees[v]), "mean": degrees[v], "sum": 1, "max": 1, "min": 1}[name]
				}
			}
			if extreme, ok := map[string]float64{"max": slices.Max(terms), "min": slices.Min(terms)}[name]; ok {
				sum = extreme
			}
			out = append(out, float32(sum))
		}
	}
	return out
}

// Edges, loops, weights and features change at random, by a little or by a lot. Snapshots are
// asked for in any order, from a small cache.
func TestIncrementalAggregatesMatchTheirDefinition(t *testing.T) {
	const nodes, width, length = 24, 3, 8
	recipe := changing
	recipe.Nodes, recipe.Edges, recipe.Features = nodes, 30, width
	dataset := generate(t, recipe)
	for _, name := range []string{"sym", "sum", "mean", "max", "min"} {
		s := settingsFor("gcrn-m1", "links")
		s.Aggregate = name
		onRanks(t, 1, dataset, s, func(w *Workload) {
			w.statistics.Mean, w.statistics.Deviation = make([]float64, width), slices.Repeat([]float64{1}, width)
			for seed := range uint64(60) {
				r := rand.New(rand.NewPCG(seed, 1))
				deltas, want := randomDeltas(r, name, nodes, width, length)
				w.store.recent, w.store.loaded = nil, map[int]*stretch{0: {Stretch: graph.Unfold(nodes, width, deltas, nil), kept: true, factors: map[*graph.Topology]*factors{}}}
				w.aggregates.reset(nil, 1+r.IntN(4), math.MaxInt)
				for range 20 {
					at := r.IntN(length)
					w.flights.Next()
					w.tape.Begin(false)
					g := (&frame{w: w, pieces: []piece{{at, w.everyNode}}}).graph()
					if d := worktest.Distance(workload.Values(w.Stream, g.Aggregate(g.Features()).Matrix()), want[at]); d > 2e-6 {
						panic(fmt.Sprintf("seed %d, snapshot %d: relative error %.2g", seed, at, d))
					}
				}
			}
			if a := w.aggregates; a.patched < a.misses/2 || a.fellBack == 0 || a.hits == 0 {
				t.Errorf("%s: some way went untested: %v", name, w.Tallies())
			}
		})
	}
}

func randomDeltas(r *rand.Rand, aggregator string, nodes, width, length int) (deltas []graph.Delta, want [][]float32) {
	weights, x := make([][]float64, nodes), make([][]float64, nodes)
	for v := range nodes {
		weights[v], x[v] = make([]float64, nodes), make([]float64, width)
	}
	for at := range length {
		var d graph.Delta
		rate := []float64{0, 0.004, 0.004, 0.01, 0.2}[r.IntN(5)]
		if at == 0 {
			rate = 0.4
		}
		for v := range nodes {
			for u, old := range weights[v] {
				if r.Float64() >= rate {
					continue
				}
				if old > 0 {
					d.Removed = append(d.Removed, graph.Edge{Src: int32(u), Dst: int32(v), Weight: float32(old)})
				}
				if weights[v][u] = []float64{0, 0, 0, 0, 0.25, 1, 1.75, 1 << 24}[r.IntN(7+r.IntN(9)/8)]; weights[v][u] > 0 {
					d.Added = append(d.Added, graph.Edge{Src: int32(u), Dst: int32(v), Weight: float32(weights[v][u])})
				}
			}
			if r.Float64() < 2*rate+0.01 {
				d.Changed = append(d.Changed, int32(v))
				scale := float32(min(r.IntN(6), 1)) // sometimes back to zero
				for j := range x[v] {
					d.Features = append(d.Features, scale*float32(r.NormFloat64()))
					x[v][j] = float64(d.Features[len(d.Features)-1])
				}
			}
		}
		deltas, want = append(deltas, d), append(want, denseAggregate(aggregator, weights, x))
	}
	return deltas, want
}

// BenchmarkIncremental aggregates a shard's snapshots both ways in turn, and reports how many times
// faster a patch is: when its change is known, as in every epoch but the first, and when it must be found.
func BenchmarkIncremental(b *testing.B) {
	dataset := generate(b, graph.SeriesRecipe{Nodes: 50_000, Edges: 1_000_000, Snapshots: 8, Features: 128, Churn: 0.01, FeatureChurn: 0.01})
	for _, name := range []string{"sum", "mean", "sym", "max"} {
		b.Run(name, func(b *testing.B) {
			s := settingsFor("gcrn-m1", "links")
			s.Aggregate = name
			onRanks(b, 1, dataset, s, func(w *Workload) {
				pass := func(fallBack float64) float64 {
					w.aggregates.fallBack, w.aggregates.cache = fallBack, plan.NewCache(2)
					w.aggregates.cache.Foresee([]int{0, 1, 0, 2, 1, 3, 2, 4, 3, 5, 4, 6, 5, 7, 6})
					w.flights.Next()
					w.aggregates.of(0)
					start := time.Now()
					for t := 1; t < 8; t++ { // each copies the one before, which is still wanted
						w.flights.Next()
						w.aggregates.of(t)
						w.aggregates.of(t - 1)
					}
					return time.Since(start).Seconds() / 7
				}
				var known, found []float64
				for pass(0); b.Loop(); {
					_, held := w.store.at(0)
					clear(held.part.changes)
					scratch := pass(0)
					found, known = append(found, scratch/pass(s.FallBack)), append(known, scratch/pass(s.FallBack))
				}
				b.ReportMetric(slices.Sorted(slices.Values(known))[len(known)/2], "x-known")
				b.ReportMetric(slices.Sorted(slices.Values(found))[len(found)/2], "x-found")
			})
		})
	}
}
