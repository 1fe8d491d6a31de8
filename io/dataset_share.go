package io

import (
	"fmt"
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io/internal/hdf5"
)

// ReadStream returns a dataset's events with all their features, in one pass over the shards.
func (d *Dataset) ReadStream() (*graph.Events, error) {
	if d.Kind != "events" {
		return nil, fmt.Errorf("%s holds %s, not events", d.dir, d.Kind)
	}
	e := &graph.Events{Src: make([]int32, d.Events), Dst: make([]int32, d.Events), Time: make([]int64, d.Events)}
	if err := d.fillEvents(e, d.edgeFeatureReader(e, 0, 1)); err != nil {
		return nil, err
	}
	return e, d.fillNodeFeatures(e)
}

// FillEvents reads the ends and times of a stream into a place that has room for them.
func (d *Dataset) FillEvents(e *graph.Events) error {
	return d.fillEvents(e, func(*hdf5.File, int, int) {})
}

// fillEvents also passes each shard to more.
func (d *Dataset) fillEvents(e *graph.Events, more func(f *hdf5.File, from, to int)) error {
	e.Nodes, e.TicksPerSecond = d.Nodes, d.TicksPerSecond
	err := d.readTable("events", func(f *hdf5.File, from, to int) {
		hdf5.Fill(f, "src", e.Src[from:to])
		hdf5.Fill(f, "dst", e.Dst[from:to])
		hdf5.Fill(f, "time", e.Time[from:to])
		more(f, from, to)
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
func (d *Dataset) FillFeatures(e *graph.Events, rank, ranks int) error {
	e.TicksPerSecond = d.TicksPerSecond
	if read := d.edgeFeatureReader(e, rank, ranks); d.EdgeFeatures > 0 {
		if err := d.readTable("events", read); err != nil {
			return err
		}
	}
	return d.fillNodeFeatures(e)
}

// edgeFeatureReader makes room for a rank's share of the edge features, and returns what adds a shard's to it.
func (d *Dataset) edgeFeatureReader(e *graph.Events, rank, ranks int) func(f *hdf5.File, from, to int) {
	e.EdgeFeatures = graph.Features{Width: d.EdgeFeatures, Values: make([]float32, 0, (d.Events/ranks+1)*d.EdgeFeatures)}
	shard := graph.Features{Width: d.EdgeFeatures}
	return func(f *hdf5.File, from, to int) {
		shard.Values = slices.Grow(shard.Values[:0], (to-from)*shard.Width)[:(to-from)*shard.Width]
		readFeatures(f, shard, 0, to-from)
		for event := from + (rank-from%ranks+ranks)%ranks; event < to; event += ranks {
			e.EdgeFeatures.Values = append(e.EdgeFeatures.Values, shard.Row(event-from)...)
		}
	}
}

func (d *Dataset) fillNodeFeatures(e *graph.Events) error {
	e.NodeFeatures = graph.Features{Width: d.NodeFeatures, Values: make([]float32, d.Nodes*d.NodeFeatures)}
	if d.NodeFeatures == 0 {
		return nil
	}
	return d.readTable("nodes", func(f *hdf5.File, from, to int) { readFeatures(f, e.NodeFeatures, from, to) })
}
