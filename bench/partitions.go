package main

import (
	"fmt"
	"slices"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/partition"
)

func partitions(b *bench) table {
	t := newTable("Method", "Cora, 4", "Cora, 16", "Facebook, 4", "Facebook, 16", "Slashdot, 4", "Slashdot, 16")
	own := slices.DeleteFunc(partition.Methods(), func(name string) bool { return name == metisName })
	for _, method := range append(own, metisName) {
		row := []string{code(method)}
		for _, edges := range []string{coraEdges, facebookEdges, slashdotEdges} {
			for _, parts := range []int{4, 16} {
				m, _ := b.cut(edges, method, parts)
				row = append(row, fmt.Sprintf("%.2f (%.2f, %.2f)", m.ReplicationFactor, m.NodeBalance, m.EdgeBalance))
			}
		}
		t.add(row...)
	}
	return t
}

// huge times weft on 20 and on 2 edges a node, and METIS on the smaller graph.
func huge(b *bench) table {
	const nodes, parts, edges = 5_000_000, 16, "$SCRATCH/edges.txt"
	t := newTable("Method", "Edges", "Seconds", "Peak MiB", "Replication factor")
	for _, graph := range []struct {
		degree  int
		methods []string
	}{{20, []string{partition.DefaultMethod}}, {2, []string{partition.DefaultMethod, metisName}}} {
		b.run(b.weft(fmt.Sprintf("generate static --nodes %d --edges %d --force -o %s", nodes, graph.degree*nodes, edges)), nil)
		for _, method := range graph.methods {
			var seconds series
			var m io.Manifest
			var took cost
			for range b.rounds {
				m, took = b.cut(edges, method, parts)
				seconds.add(took.seconds)
			}
			t.add(code(method), fmt.Sprint(m.Edges), figure(seconds.median()), mebibytes(took.peak), fmt.Sprintf("%.2f", m.ReplicationFactor))
		}
	}
	return t
}

// cut partitions a file on one core.
func (b *bench) cut(edges, method string, parts int) (m io.Manifest, took cost) {
	if method == metisName {
		return b.cutByMetis(edges, parts)
	}
	took = b.run(b.weft(fmt.Sprintf("partition %s --parts %d --method %s --force -o $SCRATCH/parts", edges, parts, method)).on(1), &m)
	return m, took
}
