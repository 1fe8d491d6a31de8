package io

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/diskgraph"
	"github.com/weftgraph/weft/internal/scratch"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/idtable"
)

// StaticOptions say how to read and cut a static graph. Each but Edges is the flag of the same name.
type StaticOptions struct {
	Edges, Columns, Binary        string
	Features, Labels, LabelColumn string
	Splits, Split                 string
	Parts, Hops                   int
	Method                        string
	Seed                          uint64
	// Extend is a static dataset whose nodes stay as they are, or nil.
	Extend *Dataset
}

// staticImport is a static dataset in the making. What grows with the edges or the features is in scratch files.
type staticImport struct {
	*Manifest
	ctx     context.Context
	options StaticOptions
	dir     string
	space   *scratch.Space
	note    func(string)
	noted   time.Time

	ids         idtable.Table
	kept        []int32 // the owners of the first nodes, which come from the extended dataset
	queued      []int64 // numeric ids of edges that are not yet among the pairs
	pairs       *scratch.File
	edgeName    string     // of all the files of edges, in messages
	firstTable  *edgeTable // among them, or nil
	rows, loops int64      // of the files of edges
	features    featureSpool
	labels      []int32
	splits      []uint8
}

// ImportStatic writes a partitioned dataset of users' files, and tells note how far it is and
// what it finds. It is package partition's way to files: place chooses every node's owner, given
// those that the first nodes keep.
func ImportStatic(ctx context.Context, dir string, force bool, options StaticOptions, note func(string),
	place func(g *diskgraph.Graph, kept []int32) ([]int32, error),
) (*Dataset, error) {
	split, err := options.check()
	if err = cmp.Or(err, CheckDatasetPlace(dir, force)); err != nil {
		return nil, err
	}
	d := &Dataset{Manifest{Stamp: datasetFormat.stamp(), Kind: staticKind, Parts: make([]PartSize, options.Parts), Hops: options.Hops, Method: options.Method}, dir}
	return d.write(force, func(dir string) error {
		space := scratch.New(ctx, dir)
		defer space.Close()
		s := &staticImport{
			Manifest: &d.Manifest, ctx: ctx, options: options, dir: dir, space: space, note: note, noted: time.Now(),
			pairs: space.File(), features: featureSpool{file: space.File()},
		}
		if err := s.read(split); err != nil {
			return cmp.Or(space.Err(), err) // whatever a reader has made of an interruption or a full disk
		}
		g, err := s.buildGraph()
		if err != nil {
			return err
		}
		owners, err := place(g, s.kept)
		if err != nil {
			return err
		}
		g.DropEdges()
		debug.FreeOSMemory()
		return s.writeParts(g, owners)
	})
}

// check refuses what can be refused before a long read.
func (o StaticOptions) check() (split splitSizes, err error) {
	switch {
	case o.Split != "" && o.Splits != "":
		return split, usage.Errorf("--splits gives a split and --split draws one; choose one")
	case o.LabelColumn != "" && o.Labels == "":
		return split, usage.Errorf("--label-column names a column of --labels, which is missing; add it")
	case o.Split+o.Splits != "" && o.Labels+o.Features == "":
		return split, errNothingToSplit
	case o.Binary != "" && binaryTypes[o.Binary].Size == 0:
		return split, usage.Errorf("--binary is %q; choose int32, uint32, int64 or uint64", o.Binary)
	}
	if o.Extend != nil {
		if err := o.Extend.checkStatic(); err != nil {
			return split, err
		}
		if o.Features != "" && o.Extend.NodeFeatures == 0 {
			return split, usage.Errorf("%s has no features, so new nodes cannot have any; leave out --features", o.Extend.dir)
		}
		if o.Labels+o.Split+o.Splits != "" && len(o.Extend.Classes) == 0 {
			return split, usage.Errorf("%s has no labels, so new nodes cannot have any; leave out --labels, --split and --splits, or partition all the edges anew with them", o.Extend.dir)
		}
	}
	if split, err = parseSplit(cmp.Or(o.Split, defaultSplit)); err != nil {
		return split, err
	}
	return split, checkPaths(o.Edges, o.Features, o.Labels, o.Splits)
}

// read takes in all the files, and writes the ids, which are then no longer in memory.
func (s *staticImport) read(split splitSizes) error {
	for _, step := range []func() error{s.readEdges, s.readFeatures, s.checkCounts, func() error { return s.readClasses(split) }, s.writeIDs} {
		if err := step(); err != nil {
			return err
		}
	}
	s.ids = idtable.Table{}
	debug.FreeOSMemory()
	return nil
}

func (s *staticImport) checkCounts() error {
	s.Nodes, s.NodeFeatures, s.SparseFeatures = s.ids.Len(), s.features.width, s.features.mostlyZero()
	s.labels = append(s.labels, slices.Repeat([]int32{-1}, s.Nodes-len(s.labels))...)
	s.splits = append(s.splits, make([]uint8, s.Nodes-len(s.splits))...)
	if s.Nodes < len(s.Parts) {
		return usage.Errorf("--parts is %d, but the graph has %d nodes; lower it", len(s.Parts), s.Nodes)
	}
	return s.checkRoom()
}

func (s *staticImport) buildGraph() (*diskgraph.Graph, error) {
	s.progress("sorting the edges")
	pairs := s.pairs.Bytes() / 8
	g, err := diskgraph.Build(s.space, s.pairs, s.Nodes, func(done, buckets int) { s.progress("sorting the edges: %d%%", 100*done/buckets) })
	if err != nil {
		return nil, err
	}
	debug.FreeOSMemory()
	s.Edges = int(g.Edges)
	isolated := 0
	for _, degree := range g.Degrees {
		if degree == 0 {
			isolated++
		}
	}
	if old := s.options.Extend; old != nil {
		s.note(fmt.Sprintf("%s: %d rows give %d new edges and %d new nodes; self-loops dropped: %d; isolated nodes: %d",
			s.edgeName, s.rows, s.Edges-old.Edges, s.Nodes-old.Nodes, s.loops, isolated))
	} else {
		s.note(fmt.Sprintf("%s: %d rows give %d undirected edges between %d nodes; listed in both directions: %d; duplicates dropped: %d; self-loops dropped: %d; isolated nodes: %d",
			s.edgeName, s.rows, s.Edges, s.Nodes, g.BothWays, pairs-g.Edges-g.BothWays, s.loops, isolated))
	}
	return g, nil
}

// progressInterval is the least time between two lines of progress.
const progressInterval = 3 * time.Second

func (s *staticImport) progress(format string, args ...any) {
	if time.Since(s.noted) >= progressInterval {
		s.note(fmt.Sprintf(format, args...))
		s.noted = time.Now()
	}
}

// onRow tells of progress through a file now and then, and returns why reading must stop.
func (s *staticImport) onRow(path string, rows int64) error {
	if s.ids.Len() >= graph.MaxNodes-queueLength {
		return fmt.Errorf("%s: a dataset holds fewer than %d nodes; partition a part of the graph", path, graph.MaxNodes)
	}
	if rows%4096 != 0 {
		return nil
	}
	s.progress("%s: %d rows and %d nodes so far", path, rows, s.ids.Len())
	return s.space.Err()
}
