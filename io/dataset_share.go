package io

import (
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io/internal/hdf5"
)

// FillEvents reads the ends and times of a stream into a place that has room for them.
func (d *Dataset) FillEvents(e *graph.Events) error {
	e.Nodes, e.TicksPerSecond = d.Nodes, d.TicksPerSecond
	err := d.readTable("events", func(f *hdf5.File, from, to int) {
		hdf5.Fill(f, "src", e.Src[from:to])
		hdf5.Fill(f, "dst", e.Dst[from:to])
		hdf5.Fill(f, "time", e.Time[from:to])
	})
	outside := func(node int32) bool { return node < 0 || int(node) >= d.Nodes }
	if err == nil && (e.Len() == 0 || e.TicksPerSecond < 1 || e.Seconds(e.Time[e.Len()-1]-e.Time[0]) != d.TimeSpanSeconds ||
		!slices.IsSorted(e.Time) || slices.ContainsFunc(e.Src, outside) || slices.ContainsFunc(e.Dst, outside)) {
		err = d.inconsistent()
	}
	return err
}

// FillFeatures gives a stream its unit and its features, as one of some ranks needs them: of the edges', only
// those of the events whose number modulo the ranks is its own, one below the other.
func (d *Dataset) FillFeatures(e *graph.Events, rank, ranks int) (err error) {
	e.TicksPerSecond = d.TicksPerSecond
	e.EdgeFeatures = graph.Features{Width: d.EdgeFeatures, Values: make([]float32, 0, (d.Events/ranks+1)*d.EdgeFeatures)}
	e.NodeFeatures = graph.Features{Width: d.NodeFeatures, Values: make([]float32, d.Nodes*d.NodeFeatures)}
	if shard := (graph.Features{Width: d.EdgeFeatures}); shard.Width > 0 {
		err = d.readTable("events", func(f *hdf5.File, from, to int) {
			shard.Values = slices.Grow(shard.Values[:0], (to-from)*shard.Width)[:(to-from)*shard.Width]
			readFeatures(f, shard, 0, to-from)
			for event := from + (rank-from%ranks+ranks)%ranks; event < to; event += ranks {
				e.EdgeFeatures.Values = append(e.EdgeFeatures.Values, shard.Row(event-from)...)
			}
		})
	}
	if err == nil && d.NodeFeatures > 0 {
		err = d.readTable("nodes", func(f *hdf5.File, from, to int) { readFeatures(f, e.NodeFeatures, from, to) })
	}
	return err
}
