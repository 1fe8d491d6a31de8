package io

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"hash"
	"unsafe"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/scratch"
	"github.com/weftgraph/weft/io/internal/hdf5"
)

// Describe returns the manifest that the events would have, without its shards.
func (s *EventSet) Describe() Manifest { return s.columns().describe() }

func (e *eventColumns) describe() Manifest {
	s, events, h := e.rest, e.time.Len(), sha256.New()
	fmt.Fprintln(h, events, s.Nodes, s.TicksPerSecond, e.features.Width, s.NodeFeatures.Width, len(s.IDs.Sides))
	digestColumn(h, e.src)
	digestColumn(h, e.dst)
	digestColumn(h, e.time)
	digestColumn(h, e.features)
	digest(h, s.NodeFeatures.Values)
	s.IDs.digest(h)
	first := e.time.Rows(0, 1)[0]
	return Manifest{
		Stamp: datasetFormat.stamp(), Kind: "events", Nodes: s.Nodes, Events: events,
		TimeSpanSeconds: s.Seconds(e.time.Rows(events-1, events)[0] - first), TicksPerSecond: s.TicksPerSecond,
		Bipartite: s.IDs.Sides != nil, EdgeFeatures: e.features.Width, NodeFeatures: s.NodeFeatures.Width,
		Classes: s.NodeLabels.Classes, EventClasses: s.EventLabels.Classes, LabelFingerprint: e.labelFingerprint(), SkippedRows: s.skipped, Reading: s.how,
		Fingerprint: fmt.Sprintf("%x", h.Sum(nil)),
	}
}

func digestColumn[T hdf5.Element](h hash.Hash, c *scratch.Column[T]) {
	c.Each(func(_ int, values []T) { digest(h, values) })
}

// digest hashes values as they lie in memory, which is little-endian wherever weft runs.
func digest[T hdf5.Element](h hash.Hash, values []T) {
	h.Write(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0)))))
}

// packNames joins names, because HDF5 does not checksum strings of varying length.
func packNames(names []string) (text []byte, ends []int64) {
	for _, name := range names {
		text = append(text, name...)
		ends = append(ends, int64(len(text)))
	}
	return text, ends
}

func (ids IDs) digest(h hash.Hash) {
	text, ends := packNames(ids.Names)
	digest(h, ids.Sides)
	digest(h, text)
	digest(h, ends)
}

func (ids IDs) write(f *hdf5.File, from, to int) {
	text, ends := packNames(ids.Names[from:to])
	hdf5.Write(f, "id_text", text, 0)
	hdf5.Write(f, "id_ends", ends, 0)
	if ids.Sides != nil {
		hdf5.Write(f, "side", ids.Sides[from:to], 0)
	}
}

// Save writes the events as a dataset.
func (s *EventSet) Save(ctx context.Context, dir string, force bool) (*Dataset, error) {
	d := &Dataset{dir: dir}
	return d.write(force, func(dir string) error { return s.columns().write(ctx, &d.Manifest, dir) })
}

// write puts the shards in a folder, and fills their manifest.
func (e *eventColumns) write(ctx context.Context, m *Manifest, dir string) error {
	*m = e.describe()
	s := e.rest
	err := m.writeTable(ctx, dir, "events", m.Events, 16+4*m.EdgeFeatures, func(f *hdf5.File, from, to int) {
		hdf5.Write(f, "src", e.src.Rows(from, to), 0)
		hdf5.Write(f, "dst", e.dst.Rows(from, to), 0)
		hdf5.Write(f, "time", e.time.Rows(from, to), 0)
		writeFeatures(f, graph.Features{Width: m.EdgeFeatures, Values: e.features.Rows(from, to)}, 0, to-from)
		f.Refuse(e.space.Err())
	})
	if err == nil {
		err = m.writeTable(ctx, dir, labelTable, e.labels.Len(), 4, func(f *hdf5.File, from, to int) {
			hdf5.Write(f, "label", e.labels.Rows(from, to), 0)
		})
	}
	if err = cmp.Or(e.space.Err(), err); err != nil {
		return err
	}
	return m.writeTable(ctx, dir, "nodes", s.Nodes, 24+4*m.NodeFeatures, func(f *hdf5.File, from, to int) {
		s.IDs.write(f, from, to)
		s.NodeLabels.write(f, from, to)
		writeFeatures(f, s.NodeFeatures, from, to)
	})
}

func writeFeatures(f *hdf5.File, features graph.Features, from, to int) {
	if w := features.Width; w > 0 {
		hdf5.Write(f, "features", features.Values[from*w:to*w], w)
	}
}

func readFeatures(f *hdf5.File, features graph.Features, from, to int) {
	if w := features.Width; w > 0 {
		hdf5.Fill(f, "features", features.Values[from*w:to*w])
	}
}

// ReadEvents returns a dataset's events and ids.
func (d *Dataset) ReadEvents() (*EventSet, error) {
	stream, err := d.ReadStream()
	if err != nil {
		return nil, err
	}
	s := &EventSet{Events: stream, skipped: d.SkippedRows, how: d.Reading}
	if s.IDs, err = d.ReadIDs(); err == nil {
		err = d.fillLabels(s)
	}
	if err == nil && s.Describe().Fingerprint != d.Fingerprint {
		err = d.inconsistent()
	}
	return s, err
}
