// Package partitiontest is the conformance suite that every method passes. Only tests import it.
package partitiontest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/partition"
)

// shapes are graphs on which methods go wrong. A loop stands for an isolated node.
var shapes = []struct {
	name  string
	parts []int
	edges func(add func(u, v int))
}{
	{"one edge", []int{1, 2}, func(add func(u, v int)) { add(0, 1) }},
	{"star", []int{4}, each(200, func(i int) (int, int) { return 0, i + 1 })},
	{"path", []int{7}, each(300, func(i int) (int, int) { return i, i + 1 })},
	{"clique", []int{3, 12}, each(144, func(i int) (int, int) { return i / 12, i % 12 })},
	{"pairs", []int{3}, each(100, func(i int) (int, int) { return 2 * i, 2*i + 1 })},
	{"mostly isolated", []int{4}, each(200, func(i int) (int, int) { return i, max(i, 5) })},
	{"communities", []int{5, 33}, func(add func(u, v int)) {
		for u, v := range (graph.StaticRecipe{Nodes: 1500, Edges: 6000, Mixing: 0.1}).Pairs() {
			add(int(u), int(v))
		}
	}},
}

func each(count int, edge func(i int) (u, v int)) func(add func(u, v int)) {
	return func(add func(u, v int)) {
		for i := range count {
			add(edge(i))
		}
	}
}

// Conform holds a registered method, on graphs of awkward shapes, to its contract: every node has
// one owner, no part owns more than its capacity, and the same seed gives the same owners.
func Conform(t *testing.T, method string) {
	for _, shape := range shapes {
		var text []byte
		shape.edges(func(u, v int) { text = fmt.Appendln(text, u, v) })
		edges := filepath.Join(t.TempDir(), "edges.txt")
		if err := os.WriteFile(edges, text, 0o644); err != nil {
			t.Fatal(err)
		}
		for i, parts := range shape.parts {
			t.Run(fmt.Sprintf("%s in %d", shape.name, parts), func(t *testing.T) {
				options := io.StaticOptions{Edges: edges, Parts: parts, Method: method, Seed: 3}
				owners, sizes := ownersBy(t, options), make([]int, parts)
				for _, owner := range owners {
					sizes[owner]++
				}
				if capacity := (&partition.Stream{Nodes: len(owners)}).Capacity(parts); slices.Max(sizes) > capacity {
					t.Errorf("the parts own %v nodes, but their capacity is %d", sizes, capacity)
				}
				if i == 0 && !slices.Equal(owners, ownersBy(t, options)) {
					t.Error("a second run with the same seed chose other owners")
				}
			})
		}
	}
}

func ownersBy(t *testing.T, options io.StaticOptions) []int32 {
	dataset, err := partition.Run(t.Context(), partition.Job{StaticOptions: options, Output: filepath.Join(t.TempDir(), "parts")})
	if err != nil {
		t.Fatal(err)
	}
	owners, err := dataset.ReadOwners()
	if err != nil {
		t.Fatal(err)
	}
	return owners
}
