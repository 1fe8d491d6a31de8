package io

import (
	"context"
	"errors"
	"fmt"
	"hash"
	"math"
	"path/filepath"
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io/internal/hdf5"
)

const snapshotTable = "snapshots"

func (m *Manifest) isSeries() bool { return m.Kind == "snapshots" || m.Kind == "signal" }

func (m *Manifest) snapshotShards() []shard {
	return slices.DeleteFunc(slices.Clone(m.Shards), func(s shard) bool { return s.Table != snapshotTable })
}

// seriesAgrees reports whether the shards are cut as the manifest says.
func (m *Manifest) seriesAgrees() bool {
	left := m.Snapshots
	for _, s := range m.snapshotShards() {
		if s.Rows < 1 || s.Rows != min(left, m.ShardLength) {
			return false
		}
		left -= s.Rows
	}
	links := m.Kind == "signal" && m.Links == nil || m.Kind == "snapshots" && len(m.Links) == m.Snapshots
	return left == 0 && links && min(m.Snapshots, m.Nodes, m.NodeFeatures) > 0 && m.Edges >= 0
}

// Save writes the series as a dataset. Every shard opens with a full snapshot, so that it can be read alone.
func (s *Series) Save(ctx context.Context, dir string, force bool) (*Dataset, error) {
	d := &Dataset{s.Describe(), dir}
	return d.write(force, func(scratch string) error {
		now, next := newFrame(d.Nodes, s.width), 0
		err := d.writeShards(ctx, scratch, snapshotTable, d.Snapshots, d.ShardLength, func(f *hdf5.File, from, to int) {
			for ; next <= from; next++ {
				now.apply(&s.deltas[next])
			}
			deltas := slices.Clone(s.deltas[from:to])
			deltas[0] = newFrame(d.Nodes, s.width).become(now.edges, now.features.Values)
			deltas[0].Links = s.deltas[from].Links
			packDeltas(deltas).write(f, s.width)
		})
		if err != nil {
			return err
		}
		return d.writeTable(ctx, scratch, "nodes", d.Nodes, 28, func(f *hdf5.File, from, to int) {
			s.ids.write(f, from, to)
			if s.classes != nil {
				hdf5.Write(f, "label", s.labels[from:to], 0)
			}
		})
	})
}

// ReadDeltas reads one shard of a series, which holds the snapshots from shard·ShardLength on.
// The first delta is a full snapshot. It also returns the size of the file.
func (d *Dataset) ReadDeltas(shard int) (deltas []graph.Delta, bytes int64, err error) {
	if !d.isSeries() {
		return nil, 0, fmt.Errorf("%s holds %s, not snapshots or a signal", d.dir, d.Kind)
	}
	shards := d.snapshotShards()
	if shard < 0 || shard >= len(shards) {
		return nil, 0, fmt.Errorf("%s has %d shards of snapshots, and no shard %d", d.dir, len(shards), shard)
	}
	image, err := d.readShard(shards[shard])
	if err != nil {
		return nil, 0, err
	}
	var p packedDeltas
	if err = hdf5.Decode(image, p.read); err == nil {
		deltas, err = p.unpack(shards[shard].Rows, d.NodeFeatures)
	}
	for i, edges := 0, 0; err == nil && i < len(deltas); i++ {
		at := shard*d.ShardLength + i
		if err = d.check(at, &deltas[i], edges); err != nil {
			err = fmt.Errorf("snapshot %d: %w", at, err)
		}
		edges += len(deltas[i].Added) - len(deltas[i].Removed)
	}
	if err != nil {
		return nil, 0, damaged(filepath.Join(d.dir, shards[shard].File), err)
	}
	return deltas, int64(len(image)), nil
}

// check holds a snapshot's delta, which applies to so many edges, to what its readers rely on.
func (m *Manifest) check(snapshot int, d *graph.Delta, edges int) error {
	outside := func(node int32) bool { return node < 0 || int(node) >= m.Nodes }
	for _, list := range [][]graph.Edge{d.Removed, d.Added} {
		for i, e := range list {
			if outside(e.Src) || outside(e.Dst) || !isWeight(e.Weight) || i > 0 && graph.CompareEdges(list[i-1], e) >= 0 {
				return fmt.Errorf("the edge %v is out of range or out of order", e)
			}
		}
	}
	for i, node := range d.Changed {
		if outside(node) || i > 0 && d.Changed[i-1] >= node {
			return fmt.Errorf("the changed node %d is out of range or out of order", node)
		}
	}
	switch {
	case len(d.Removed) > edges || edges-len(d.Removed)+len(d.Added) > m.Edges:
		return errors.New("its number of edges is out of range")
	case m.Links != nil && len(d.Links) != m.Links[snapshot]:
		return errors.New("its number of links is not the manifest's")
	case slices.ContainsFunc(d.Links, func(l graph.Link) bool { return outside(l.Src) || outside(l.Dst) }):
		return errors.New("a link is out of range")
	}
	return nil
}

func isWeight(x float32) bool { return x > 0 && x <= math.MaxFloat32 }

// ReadLabels returns each node's place in Classes, or -1 if it has no label.
func (d *Dataset) ReadLabels() ([]int32, error) {
	labels := slices.Repeat([]int32{-1}, d.Nodes)
	if len(d.Classes) == 0 {
		return labels, nil
	}
	if err := d.readTable("nodes", func(f *hdf5.File, from, to int) { hdf5.Fill(f, "label", labels[from:to]) }); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(labels, func(class int32) bool { return class < -1 || int(class) >= len(d.Classes) }) {
		return nil, d.inconsistent()
	}
	return labels, nil
}

// ReadSides returns each node's side in a bipartite dataset: 0 for a source, 1 for a destination.
func (d *Dataset) ReadSides() ([]uint8, error) {
	sides := make([]uint8, d.Nodes)
	return sides, d.readTable("nodes", func(f *hdf5.File, from, to int) { hdf5.Fill(f, "side", sides[from:to]) })
}

// packedDeltas are the arrays of a shard: the lists of all its deltas, end to end.
type packedDeltas struct {
	counts         []int64 // for each delta: removed, added, changed, links
	removed, added packedEdges
	changed        []int32
	features       []float32
	links          []int32 // source, destination
}

type packedEdges struct {
	ends    []int32 // source, destination
	weights []float32
}

func (p *packedEdges) add(edges []graph.Edge) {
	p.ends, p.weights = slices.Grow(p.ends, 2*len(edges)), slices.Grow(p.weights, len(edges))
	for _, e := range edges {
		p.ends, p.weights = append(p.ends, e.Src, e.Dst), append(p.weights, e.Weight)
	}
}

func (p *packedEdges) take(count int) (edges []graph.Edge) {
	edges = slices.Grow(edges, count)
	for i := range count {
		edges = append(edges, graph.Edge{Src: p.ends[2*i], Dst: p.ends[2*i+1], Weight: p.weights[i]})
	}
	p.ends, p.weights = p.ends[2*count:], p.weights[count:]
	return edges
}

func packDeltas(deltas []graph.Delta) *packedDeltas {
	p := new(packedDeltas)
	for _, d := range deltas {
		p.counts = append(p.counts, int64(len(d.Removed)), int64(len(d.Added)), int64(len(d.Changed)), int64(len(d.Links)))
		p.removed.add(d.Removed)
		p.added.add(d.Added)
		p.changed, p.features = append(p.changed, d.Changed...), append(p.features, d.Features...)
		for _, link := range d.Links {
			p.links = append(p.links, link.Src, link.Dst)
		}
	}
	return p
}

// unpack uses the arrays up.
func (p *packedDeltas) unpack(count, width int) ([]graph.Delta, error) {
	mismatch := errors.New("its counts do not agree with its arrays")
	left := [4]int{len(p.removed.weights), len(p.added.weights), len(p.changed), len(p.links) / 2}
	if len(p.counts) != 4*count || len(p.removed.ends) != 2*left[0] || len(p.added.ends) != 2*left[1] || len(p.features)/width != left[2] {
		return nil, mismatch
	}
	for i, n := range p.counts {
		if left[i%4] -= int(n); n < 0 || left[i%4] < 0 {
			return nil, mismatch
		}
	}
	if left != [4]int{} {
		return nil, mismatch
	}
	deltas := make([]graph.Delta, count)
	for i := range deltas {
		d, counts := &deltas[i], p.counts[4*i:]
		d.Removed, d.Added = p.removed.take(int(counts[0])), p.added.take(int(counts[1]))
		if n := int(counts[2]); n > 0 {
			d.Changed, d.Features = slices.Clip(p.changed[:n]), slices.Clip(p.features[:n*width])
			p.changed, p.features = p.changed[n:], p.features[n*width:]
		}
		for range counts[3] {
			d.Links, p.links = append(d.Links, graph.Link{Src: p.links[0], Dst: p.links[1]}), p.links[2:]
		}
	}
	return deltas, nil
}

func (p *packedDeltas) write(f *hdf5.File, width int) {
	hdf5.Write(f, "counts", p.counts, 4)
	hdf5.Write(f, "removed", p.removed.ends, 2)
	hdf5.Write(f, "removed_weight", p.removed.weights, 0)
	hdf5.Write(f, "added", p.added.ends, 2)
	hdf5.Write(f, "added_weight", p.added.weights, 0)
	hdf5.Write(f, "changed", p.changed, 0)
	hdf5.Write(f, "features", p.features, width)
	hdf5.Write(f, "links", p.links, 2)
}

func (p *packedDeltas) read(f *hdf5.File) {
	p.counts, p.links = hdf5.Read[int64](f, "counts"), hdf5.Read[int32](f, "links")
	p.removed = packedEdges{hdf5.Read[int32](f, "removed"), hdf5.Read[float32](f, "removed_weight")}
	p.added = packedEdges{hdf5.Read[int32](f, "added"), hdf5.Read[float32](f, "added_weight")}
	p.changed, p.features = hdf5.Read[int32](f, "changed"), hdf5.Read[float32](f, "features")
}

func (p *packedDeltas) digest(h hash.Hash) {
	digest(h, p.counts)
	for _, list := range [][]int32{p.removed.ends, p.added.ends, p.changed, p.links} {
		digest(h, list)
	}
	for _, list := range [][]float32{p.removed.weights, p.added.weights, p.features} {
		digest(h, list)
	}
}
