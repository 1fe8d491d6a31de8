package io

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/usage"
)

// SnapshotOptions say how to make snapshots. Each is the flag of the same name.
type SnapshotOptions struct {
	Columns, TimeUnit             string
	Count                         int
	Every                         string
	Life                          int
	Bipartite, Directed, Weighted bool
	NodeFeatures, Labels          string
	TimeFormat, TimeZone          string
	SkipBadRows                   bool
	// SharedIDs is --bipartite=false, which overrules a layout whose sides have separate ids.
	SharedIDs bool
}

// ImportSnapshots cuts a file of events, or reads a folder of edge lists, and tells note what it understood.
// There may be several files or folders, which run on from one to the next.
// events, and otherwise each is a snapshot's edge list.
func ImportSnapshots(ctx context.Context, paths []string, o SnapshotOptions, note func(string)) (*Series, error) {
	path := nameOf(paths)
	if IsDataset(path) {
		return nil, fmt.Errorf("%s is a dataset already; give a file of events, or a folder of edge lists", path)
	}
	// Events in the two directions add up. A list that names both directions means one edge.
	read, opposite := cutEvents, sum
	if len(paths) == 1 && isFolder(path) || len(paths) > 1 && o.Count == 0 && o.Every == "" {
		read, opposite = readEdgeLists, larger
	}
	ids := newNumbering(o.Bipartite)
	in, err := read(ctx, paths, o, ids, note)
	if err != nil {
		return nil, err
	}
	if in.weighted && o.Weighted {
		return nil, usage.Errorf("--weighted counts rows, but a column of %s gives the weights; leave one of them out", path)
	}
	repeated := sum
	if !in.weighted && !o.Weighted {
		repeated, opposite = larger, larger // of ones
	}
	s := &Series{directed: o.Directed, seconds: in.seconds, ids: ids.IDs, skipped: in.skipped}
	if o.Labels != "" {
		if s.labels, s.classes, err = readLabels(ctx, o.Labels, ids, note); err != nil {
			return nil, err
		}
	}
	given, err := openSnapshotFeatures(o.NodeFeatures, in)
	if err != nil {
		return nil, err
	}
	var now *frame
	for t := range in.pairs {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err := given.moveTo(ctx, t, ids, note); err != nil {
			return nil, err
		}
		in.pairs[t] = distinct(in.pairs[t], repeated)
		edges := distinct(slices.Concat(in.pairs[max(t+1-max(o.Life, 1), 0):t+1]...), repeated)
		features := sideBySide(logDegrees(len(ids.Names), edges), given.Features, len(ids.Names))
		if !o.Directed {
			edges = bothWays(edges, opposite)
		}
		if err := checkWeights(edges); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if t == 0 {
			s.width, now = features.Width, newFrame(len(ids.Names), features.Width)
		}
		d := now.become(edges, features.Values)
		for _, pair := range in.pairs[t] {
			d.Links = append(d.Links, graph.Link{Src: pair.Src, Dst: pair.Dst})
		}
		s.deltas = append(s.deltas, d)
	}
	if empty := len(slices.DeleteFunc(in.pairs, func(pairs []graph.Edge) bool { return len(pairs) > 0 })); empty > 0 {
		note(fmt.Sprintf("%s: snapshots without a link of their own: %d of %d", path, empty, len(s.deltas)))
	}
	return s, nil
}

// logDegrees returns log(1 + degree) for each node's outgoing edges, and for its incoming ones.
func logDegrees(nodes int, edges []graph.Edge) graph.Features {
	degrees := make([]int32, 2*nodes)
	for _, e := range edges {
		degrees[2*int(e.Src)]++
		degrees[2*int(e.Dst)+1]++
	}
	f := graph.Features{Width: 2, Values: make([]float32, 2*nodes)}
	for i, degree := range degrees {
		f.Values[i] = float32(math.Log1p(float64(degree)))
	}
	return f
}

// snapshotFeatures follows --node-features through a series: no file, one for all snapshots, or one for each.
type snapshotFeatures struct {
	graph.Features
	files []string
}

func openSnapshotFeatures(path string, in intervals) (f snapshotFeatures, err error) {
	if !isFolder(path) {
		if path != "" {
			f.files = []string{path}
		}
		return f, nil
	}
	if f.files, err = filesOf(path); err != nil {
		return f, err
	}
	if len(f.files) != len(in.pairs) {
		return f, fmt.Errorf("%s has %d files for %d snapshots; it needs one for each, or give --node-features one file for all", path, len(f.files), len(in.pairs))
	}
	stem := func(path string) string {
		name := strings.TrimSuffix(filepath.Base(path), ".gz")
		return strings.TrimSuffix(name, filepath.Ext(name))
	}
	places := map[string]int{}
	for t, file := range in.files {
		places[stem(file)] = t
	}
	for t, file := range f.files {
		if place, named := places[stem(file)]; named && place != t {
			return f, fmt.Errorf("%s is named like %s, but by its order it belongs to %s; name the files of both folders alike", file, in.files[place], in.files[t])
		}
	}
	return f, nil
}

// moveTo reads the features of snapshot t, if it has its own. Only the first file is noted.
func (f *snapshotFeatures) moveTo(ctx context.Context, t int, ids *numbering, note func(string)) (err error) {
	if t >= len(f.files) {
		return nil
	}
	if t > 0 {
		note = func(string) {}
	}
	width := f.Width
	if f.Features, err = readNodeFeatures(ctx, f.files[t], ids, []uint8{0, 1}, note); err == nil && t > 0 && f.Width != width {
		err = fmt.Errorf("%s has %d features, but %s has %d; give every snapshot the same columns", f.files[t], f.Width, f.files[0], width)
	}
	return err
}
