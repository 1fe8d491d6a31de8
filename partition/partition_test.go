package partition

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io"
)

func fileOf(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "edges.txt")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func partitioned(t *testing.T, options io.StaticOptions) (*io.Dataset, []int32) {
	t.Helper()
	dataset, err := Run(t.Context(), Job{StaticOptions: options, Output: filepath.Join(t.TempDir(), "parts")})
	if err != nil {
		t.Fatal(err)
	}
	owners, err := dataset.ReadOwners()
	if err != nil {
		t.Fatal(err)
	}
	return dataset, owners
}

// try runs a method on a triangle with a tail and an isolated node. A failure must leave nothing behind.
func try(ctx context.Context, t *testing.T, method Method) error {
	Register("trial", method)
	defer delete(methods, "trial")
	dir, edges := t.TempDir(), fileOf(t, "a b\nc a\nb a\ne e\nb c\nc d\na c\n")
	_, err := Run(ctx, Job{StaticOptions: io.StaticOptions{Edges: edges, Parts: 2, Method: "trial"}, Output: filepath.Join(dir, "parts")})
	if left, _ := os.ReadDir(dir); err != nil && len(left) > 0 {
		t.Errorf("%v is left after: %v", left, err)
	}
	return err
}

func TestAMethodSeesDistinctEdgesInTheFilesOrder(t *testing.T) {
	var seen string
	err := try(t.Context(), t, func(s *Stream, _ int, _ uint64) ([]int32, error) {
		seen = fmt.Sprint(s.Nodes, s.Edges, s.Degrees)
		return make([]int32, s.Nodes), errors.Join(
			s.EachEdge(func(u, v int32) { seen += fmt.Sprintf(" %d-%d", u, v) }),
			s.EachNode(func(node int32, neighbours []int32) { seen += fmt.Sprintf(" %d%v", node, neighbours) }))
	})
	if want := "5 4 [2 2 3 0 1] 0-1 2-0 1-2 2-4 0[1 2] 1[0 2] 2[0 1 4] 3[] 4[2]"; err != nil || seen != want {
		t.Errorf("got %s, %v", seen, err)
	}
}

func TestWrongOwnersAreRefused(t *testing.T) {
	for want, owners := range map[string][]int32{"returned 2 owners for 5 nodes": {0, 1}, "node 3 to part 2 of 2": {0, 1, 0, 2, 0}, "node 0 to part -1": {-1, 1, 0, 1, 0}} {
		if err := try(t.Context(), t, func(*Stream, int, uint64) ([]int32, error) { return owners, nil }); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAnInterruptionEndsPassesAndTheJobEvenIfTheMethodGoesOn(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := try(ctx, t, func(s *Stream, _ int, _ uint64) ([]int32, error) {
		cancel()
		if s.EachEdge(func(_, _ int32) { t.Error("an edge was visited") }) == nil {
			t.Error("the pass did not fail")
		}
		return make([]int32, s.Nodes), nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestEveryMethodReplicatesLessThanChance(t *testing.T) {
	edges := filepath.Join(t.TempDir(), "edges.bin")
	if err := io.GenerateStatic(t.Context(), graph.StaticRecipe{Nodes: 3000, Edges: 6000, Mixing: 0.05}, edges, "", "", false); err != nil {
		t.Fatal(err)
	}
	chance, owners := partitioned(t, io.StaticOptions{Edges: edges, Parts: 4, Method: "random"})
	if _, others := partitioned(t, io.StaticOptions{Edges: edges, Parts: 4, Method: "random", Seed: 1}); slices.Equal(owners, others) {
		t.Error("the seed does not change random's owners")
	}
	for _, method := range slices.DeleteFunc(Methods(), func(name string) bool { return name == "random" }) {
		if d, _ := partitioned(t, io.StaticOptions{Edges: edges, Parts: 4, Method: method}); d.ReplicationFactor > 0.96*chance.ReplicationFactor {
			t.Errorf("%s has %.2f, and random %.2f", method, d.ReplicationFactor, chance.ReplicationFactor)
		}
	}
}

func TestNewNodesJoinTheirNeighboursWithinBalance(t *testing.T) {
	var path, tail, star string
	for i := range 399 {
		path += fmt.Sprintln(i, i+1)
		star += fmt.Sprintln(0, 1000+i)
	}
	tail = "c b\nb a\na 7\nx y\n" // nodes 400 to 404; c is three hops from the nearest owner
	old, kept := partitioned(t, io.StaticOptions{Edges: fileOf(t, path), Parts: 4, Method: "random", Hops: 2})
	grown, owners := partitioned(t, io.StaticOptions{Edges: fileOf(t, tail), Extend: old})
	if !slices.Equal(owners[:400], kept) || !slices.Equal(owners[400:403], slices.Repeat(kept[7:8], 3)) || owners[403] != owners[404] || grown.Hops != 2 || grown.Edges != 403 {
		t.Errorf("node 7 is in part %d, and the new ones in %v of %+v", kept[7], owners[400:], grown.Manifest)
	}
	if grown, _ = partitioned(t, io.StaticOptions{Edges: fileOf(t, star), Extend: old}); grown.NodeBalance > 1.05 || grown.Parts[kept[0]].Owned != 209 {
		t.Errorf("around a hub the parts are %+v", grown.Parts)
	}
}
