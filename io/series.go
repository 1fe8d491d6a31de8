package io

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"

	"github.com/weftgraph/weft/graph"
)

// MaxSnapshots bounds a series, since its shards are numbered with five digits.
const MaxSnapshots = 1_000_000

// A Series is a graph's snapshots, or a signal on a graph, with its users' ids. It is held as deltas.
type Series struct {
	signal, directed bool
	width            int     // of a node's features
	seconds          float64 // the time that it spans, or zero if that is unknown
	deltas           []graph.Delta
	ids              IDs
	labels           []int32 // nil, or each node's place in classes, or -1
	classes          []string
	skipped          int // bad rows
}

// Describe returns the manifest that the series would have, without its shards.
func (s *Series) Describe() Manifest {
	m := Manifest{
		Stamp: datasetFormat.stamp(), Kind: "snapshots", Nodes: len(s.ids.Names), NodeFeatures: s.width,
		TimeSpanSeconds: s.seconds, Bipartite: s.ids.Sides != nil, Directed: s.directed, Classes: s.classes,
		Snapshots: len(s.deltas), ShardLength: max(8, min(64, len(s.deltas)/16)), FixedGraph: true, SkippedRows: s.skipped,
	}
	if s.signal {
		m.Kind = "signal"
	}
	h := sha256.New()
	fmt.Fprintf(h, "%s %d %d %d %t %t %q\n", m.Kind, m.Nodes, m.Snapshots, s.width, s.directed, m.Bipartite, s.classes)
	edges := 0
	for i, d := range s.deltas {
		edges += len(d.Added) - len(d.Removed)
		m.Edges, m.FixedGraph = max(m.Edges, edges), m.FixedGraph && (i == 0 || len(d.Added)+len(d.Removed) == 0)
		if !s.signal {
			m.Links = append(m.Links, len(d.Links))
		}
		packDeltas(s.deltas[i : i+1]).digest(h)
	}
	digest(h, s.labels)
	s.ids.digest(h)
	m.Fingerprint = fmt.Sprintf("%x", h.Sum(nil))
	return m
}

// A frame is one snapshot in full, as it stands while a series is built or replayed.
type frame struct {
	edges    []graph.Edge
	features graph.Features
}

func newFrame(nodes, width int) *frame {
	return &frame{features: graph.Features{Width: width, Values: make([]float32, nodes*width)}}
}

// apply moves on by a delta.
func (f *frame) apply(d *graph.Delta) {
	if len(d.Removed)+len(d.Added) > 0 {
		f.edges = d.Apply(f.edges)
	}
	for i, node := range d.Changed {
		copy(f.features.Row(int(node)), d.Features[i*f.features.Width:])
	}
}

// become moves on to the given snapshot, and returns the delta that does so. It keeps the edges,
// which are in the order of graph.CompareEdges, and copies the features.
func (f *frame) become(edges []graph.Edge, features []float32) (d graph.Delta) {
	old := f.edges
	for _, edge := range edges {
		for ; len(old) > 0 && old[0] != edge && graph.CompareEdges(old[0], edge) <= 0; old = old[1:] {
			d.Removed = append(d.Removed, old[0])
		}
		if len(old) > 0 && old[0] == edge {
			old = old[1:]
		} else {
			d.Added = append(d.Added, edge)
		}
	}
	d.Removed, f.edges = append(d.Removed, old...), edges
	same := func(a, b float32) bool { return a == b || isMissing(a) && isMissing(b) }
	for node, width := 0, f.features.Width; node*width < len(features); node++ {
		if row := features[node*width:][:width]; !slices.EqualFunc(row, f.features.Row(node), same) {
			d.Changed, d.Features = append(d.Changed, int32(node)), append(d.Features, row...)
			copy(f.features.Row(node), row)
		}
	}
	return d
}

func isMissing(x float32) bool { return math.IsNaN(float64(x)) }
