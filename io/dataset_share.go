package io

import (
	"fmt"
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io/internal/hdf5"
)

// ReadShare returns a dataset's events as one of some ranks needs them: without ids, and with the
// edge features of only those events whose number modulo the ranks is its own, one below the other.
func (d *Dataset) ReadShare(rank, ranks int) (*graph.Events, error) {
	if d.Kind != "events" {
		return nil, fmt.Errorf("%s holds %s, not events", d.dir, d.Kind)
	}
	e := &graph.Events{
		Nodes: d.Nodes, TicksPerSecond: d.TicksPerSecond,
		Src: make([]int32, d.Events), Dst: make([]int32, d.Events), Time: make([]int64, d.Events),
		EdgeFeatures: graph.Features{Width: d.EdgeFeatures, Values: make([]float32, 0, (d.Events/ranks+1)*d.EdgeFeatures)},
		NodeFeatures: graph.Features{Width: d.NodeFeatures, Values: make([]float32, d.Nodes*d.NodeFeatures)},
	}
	shard := graph.Features{Width: d.EdgeFeatures}
	err := d.readTable("events", func(f *hdf5.File, from, to int) {
		hdf5.Fill(f, "src", e.Src[from:to])
		hdf5.Fill(f, "dst", e.Dst[from:to])
		hdf5.Fill(f, "time", e.Time[from:to])
		shard.Values = slices.Grow(shard.Values[:0], (to-from)*shard.Width)[:(to-from)*shard.Width]
		readFeatures(f, shard, 0, to-from)
		for event := from + (rank-from%ranks+ranks)%ranks; shard.Width > 0 && event < to; event += ranks {
			e.EdgeFeatures.Values = append(e.EdgeFeatures.Values, shard.Row(event-from)...)
		}
	})
	if err == nil && d.NodeFeatures > 0 {
		err = d.readTable("nodes", func(f *hdf5.File, from, to int) { readFeatures(f, e.NodeFeatures, from, to) })
	}
	outside := func(node int32) bool { return node < 0 || int(node) >= d.Nodes }
	if err == nil && (e.Len() == 0 || e.TicksPerSecond < 1 || e.Seconds(e.Time[e.Len()-1]-e.Time[0]) != d.TimeSpanSeconds ||
		!slices.IsSorted(e.Time) || slices.ContainsFunc(e.Src, outside) || slices.ContainsFunc(e.Dst, outside)) {
		err = d.inconsistent()
	}
	return e, err
}
