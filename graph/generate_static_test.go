package graph

import (
	"slices"
	"testing"
)

func TestAStaticGraphHasExactlyItsEdges(t *testing.T) {
	for _, r := range []StaticRecipe{{Nodes: 2, Edges: 1}, {Nodes: 40, Edges: 780}, {Nodes: 40, Edges: 700}, {Nodes: 100, Edges: 7}, {Nodes: 1000, Edges: 4321, Classes: 3}} {
		edges, rows := map[[2]int32]bool{}, 0
		for u, v := range r.Pairs() {
			if rows++; u != v && min(u, v) >= 0 && int(max(u, v)) < r.Nodes {
				edges[[2]int32{min(u, v), max(u, v)}] = true
			}
		}
		if rows != r.Edges || len(edges) != r.Edges {
			t.Errorf("%+v has %d rows and %d good edges", r, rows, len(edges))
		}
	}
}

func TestAStaticGraphHasHubsAndClassesToLearn(t *testing.T) {
	r := StaticRecipe{Nodes: 5000, Edges: 25_000, Features: 16, Classes: 4, Mixing: 0.1}
	var classes []int32
	var rows [][]float32
	for class, row := range r.Rows() {
		classes, rows = append(classes, class), append(rows, slices.Clone(row))
	}
	degrees, alike, product := make([]int, r.Nodes), 0, float32(0)
	for u, v := range r.Pairs() {
		degrees[u]++
		if degrees[v]++; classes[u] == classes[v] {
			alike++
		}
		for i, x := range rows[u] {
			product += x * rows[v][i] / float32(r.Edges)
		}
	}
	if slices.Min(degrees) == 0 || slices.Max(degrees) < 200 || alike < r.Edges*8/10 || product < 1 {
		t.Errorf("degrees go from %d to %d; %d edges are within a class; the features of ends have a mean product of %v", slices.Min(degrees), slices.Max(degrees), alike, product)
	}
}
