package graph

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestDeltasUnfoldToTheirSnapshots(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		nodes := 1 + r.IntN(5)
		weights, features := make([]float32, nodes*nodes), make([]float32, nodes) // by destination, then source
		var deltas []Delta
		var wantWeights, wantFeatures [][]float32
		for range 6 {
			var d Delta
			for at, old := range weights {
				if r.IntN(4) > 0 {
					continue
				}
				src, dst := int32(at%nodes), int32(at/nodes)
				if old > 0 {
					d.Removed = append(d.Removed, Edge{src, dst, old})
				}
				if weights[at] = float32(r.IntN(3)); weights[at] > 0 {
					d.Added = append(d.Added, Edge{src, dst, weights[at]})
				}
			}
			for node := range features {
				if r.IntN(3) == 0 {
					features[node] = float32(r.IntN(3))
					d.Changed, d.Features = append(d.Changed, int32(node)), append(d.Features, features[node])
				}
			}
			deltas = append(deltas, d)
			wantWeights, wantFeatures = append(wantWeights, slices.Clone(weights)), append(wantFeatures, slices.Clone(features))
		}
		stretch := Unfold(nodes, 1, deltas, nil)
		for i, s := range stretch.Snapshots {
			for dst := range nodes {
				want, got, degree := wantWeights[i][dst*nodes:][:nodes], make([]float32, nodes), float32(0)
				want[dst] = max(want[dst], 1)
				sources, weights := s.Into(int32(dst))
				for j, src := range sources {
					got[src], degree = got[src]+weights[j], degree+weights[j]
				}
				if !slices.Equal(got, want) || !slices.IsSorted(sources) || s.Degrees[dst] != degree || stretch.Features.Values[s.Rows[dst]] != wantFeatures[i][dst] {
					t.Fatalf("snapshot %d, node %d: got %v, want %v, of %v", i, dst, got, want, deltas)
				}
			}
		}
		if first := stretch.Snapshots[0].Topology; Unfold(nodes, 1, deltas, first).Snapshots[0].Topology != first {
			t.Fatal("an equal graph is not shared")
		}
	}
}

func TestGeneratedSeriesFollowsItsRecipe(t *testing.T) {
	for _, directed := range []bool{false, true} {
		r := SeriesRecipe{Nodes: 200, Edges: 1000, Snapshots: 10, Features: 3, Classes: 8, Skew: 0.5, Churn: 0.1, FeatureChurn: 0.05, Directed: directed, Weighted: true}
		deltas, labels := GenerateSeries(r)
		if again, _ := GenerateSeries(r); !reflect.DeepEqual(again, deltas) {
			t.Fatal("one seed gave two series")
		}
		var edges []Edge
		for i, d := range deltas {
			edges = d.Apply(edges)
			pairs := slices.CompactFunc(slices.Clone(edges), func(a, b Edge) bool { return CompareEdges(a, b) == 0 })
			if len(pairs) != r.Edges || !slices.IsSortedFunc(edges, CompareEdges) || i > 0 && (len(d.Added) != 100 || len(d.Changed) != 10) {
				t.Fatalf("snapshot %d has %d edges, %d new, and %d changed nodes", i, len(pairs), len(d.Added), len(d.Changed))
			}
		}
		inside, mutual := 0, 0
		for _, e := range edges {
			if labels[e.Src] == labels[e.Dst] {
				inside++
			}
			if slices.Contains(edges, Edge{e.Dst, e.Src, e.Weight}) {
				mutual++
			}
		}
		if inside < 700 || (mutual == r.Edges) == directed {
			t.Errorf("directed %t: %d edges are inside a class, and %d mutual", directed, inside, mutual)
		}
	}
}

func TestSkewMakesHubs(t *testing.T) {
	largest := func(skew float64) int {
		deltas, _ := GenerateSeries(SeriesRecipe{Nodes: 1000, Edges: 6000, Snapshots: 1, Skew: skew})
		degrees := make([]int, 1000)
		for _, e := range deltas[0].Added {
			degrees[e.Dst]++
		}
		return slices.Max(degrees)
	}
	if flat, steep := largest(0), largest(1); steep < 3*flat {
		t.Errorf("the largest degree is %d without skew, and %d with it", flat, steep)
	}
}

func TestAFullGraphHasNoRoomToChurn(t *testing.T) {
	deltas, _ := GenerateSeries(SeriesRecipe{Nodes: 4, Edges: 100, Snapshots: 2, Churn: 1, Skew: 4})
	if len(deltas[0].Added) != 12 || len(deltas[1].Added) != 0 {
		t.Errorf("got %v", deltas)
	}
}

func TestGeneratedSignalHasAPeriodAndGaps(t *testing.T) {
	deltas, _ := GenerateSeries(SeriesRecipe{Nodes: 50, Edges: 300, Snapshots: 60, Signal: true, Missing: 0.1})
	var last, period, missing float64
	for i := 12; i < len(deltas); i++ {
		for node, x := range deltas[i].Features {
			a, b := float64(x-deltas[i-1].Features[node]), float64(x-deltas[i-12].Features[node])
			if math.IsNaN(float64(x)) {
				missing += 1.0 / (48 * 50)
			} else if !math.IsNaN(a + b) {
				last, period = last+a*a, period+b*b
			}
		}
	}
	if period >= last || math.Abs(missing-0.1) > 0.03 {
		t.Errorf("squared errors: %.0f by the last value, %.0f by the period; %.2f missing", last, period, missing)
	}
}
