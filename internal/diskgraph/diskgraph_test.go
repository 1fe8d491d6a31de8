package diskgraph

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/internal/scratch"
)

func TestBuildAgreesWithASetOfEdges(t *testing.T) {
	defer func(room int64) { leastRoom = room }(leastRoom)
	// Small rooms give many buckets, and hubs that overflow theirs. The last lists are longer than a block.
	for seed, c := range []struct{ nodes, rows, room int }{{2, 1, 8}, {5, 400, 8}, {300, 500, 16}, {300, 20_000, 64}, {300, 20_000, 1 << 20}, {50_000, 150_000, 40_000}} {
		leastRoom = int64(c.room)
		dir := t.TempDir()
		space := scratch.New(t.Context(), dir)
		defer space.Close()
		pairs, given, lists := space.File(), map[[2]int32]bool{}, make([][]int32, c.nodes)
		var want, got [][2]int32
		var bothWays int64
		for i := range c.rows {
			key := random.Seed(uint64(seed)).At(i)
			u := int32(key.At(0).Below(c.nodes) * key.At(1).Below(2))
			v := (u + 1 + int32(key.At(2).Below(c.nodes-1))) % int32(c.nodes)
			if key.At(3).Below(4) == 0 {
				u, v = v, u
			}
			pairs.Put(u)
			pairs.Put(v)
			switch {
			case given[[2]int32{u, v}]:
			case given[[2]int32{v, u}]:
				bothWays++
			default:
				want, lists[u], lists[v] = append(want, [2]int32{u, v}), append(lists[u], v), append(lists[v], u)
			}
			given[[2]int32{u, v}] = true
		}
		g, err := Build(space, pairs, c.nodes, func(_, _ int) {})
		if err != nil {
			t.Fatal(err)
		}
		if err := g.EachEdge(func(u, v int32) { got = append(got, [2]int32{u, v}) }); err != nil || !slices.Equal(got, want) || g.Edges != int64(len(want)) || g.BothWays != bothWays {
			t.Errorf("%v: got %d edges, %d both ways, %v; want %d and %d, in order", c, len(got), g.BothWays, err, len(want), bothWays)
		}
		next := int32(0)
		err = g.EachNode(func(node int32, neighbours []int32) {
			if slices.Sort(lists[next]); node != next || !slices.Equal(neighbours, lists[next]) || int(g.Degrees[node]) != len(neighbours) {
				t.Fatalf("%v: node %d has %v, but node %d should have %v", c, node, neighbours, next, lists[next])
			}
			next++
		})
		if named, _ := os.ReadDir(dir); err != nil || int(next) != c.nodes || len(named) > 0 {
			t.Errorf("%v: visited %d nodes, with the files %v: %v", c, next, named, err)
		}
	}
}

func TestAFailedDiskIsAnError(t *testing.T) {
	space := scratch.New(t.Context(), t.TempDir()+"/gone")
	pairs := space.File()
	pairs.Put(0)
	pairs.Put(1)
	if _, err := Build(space, pairs, 2, func(_, _ int) {}); err == nil || !strings.Contains(err.Error(), "cannot keep scratch files") {
		t.Errorf("got %v", err)
	}
}
