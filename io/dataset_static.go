package io

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io/internal/hdf5"
)

const (
	staticKind = "static"
	ownerTable = "owners"
	// mostFeatures bounds a row, so that a stray index cannot ask for all memory.
	mostFeatures = 1 << 24
)

func partTable(part int) string    { return fmt.Sprintf("part-%05d", part) }
func featureTable(part int) string { return fmt.Sprintf("features-%05d", part) }

// A PartSize counts what one part of a static graph holds.
type PartSize struct {
	Owned int `json:"owned"`
	Nodes int `json:"nodes"` // with the replicas
	Arcs  int `json:"arcs"`  // the length of all its neighbour lists
	// These count owned nodes.
	Training   int `json:"training"`
	Validation int `json:"validation"`
	Test       int `json:"test"`
}

func (s *PartSize) countSplits(splits []uint8) {
	var counts [len(splitNames)]int
	for _, split := range splits {
		counts[split]++
	}
	s.Training, s.Validation, s.Test = s.Training+counts[1], s.Validation+counts[2], s.Test+counts[3]
}

// staticAgrees reports whether the parts are as large as the tables, whose rows are given.
func (m *Manifest) staticAgrees(rows map[string]int) bool {
	owned := 0
	for part, s := range m.Parts {
		if owned += s.Owned; min(s.Owned, s.Arcs) < 0 || s.Owned > s.Nodes || s.Nodes > m.Nodes || s.Arcs > math.MaxInt32 || rows[partTable(part)] != s.Nodes {
			return false
		}
	}
	return owned == m.Nodes && rows[ownerTable] == m.Nodes && min(m.Nodes, m.Hops) > 0 && m.Nodes <= graph.MaxNodes && m.NodeFeatures <= mostFeatures
}

func (d *Dataset) checkStatic() error {
	if d.Kind != staticKind {
		return fmt.Errorf("%s holds %s, not a static graph; make one with weft partition", d.dir, d.Kind)
	}
	return nil
}

// ReadOwners returns the part that owns each node of a static graph.
func (d *Dataset) ReadOwners() ([]int32, error) {
	if err := d.checkStatic(); err != nil {
		return nil, err
	}
	owners, counts := make([]int32, d.Nodes), make([]int, len(d.Parts))
	if err := d.readTable(ownerTable, func(f *hdf5.File, from, to int) { hdf5.Fill(f, "owner", owners[from:to]) }); err != nil {
		return nil, err
	}
	for _, owner := range owners {
		if owner < 0 || int(owner) >= len(counts) || counts[owner] == d.Parts[owner].Owned {
			return nil, d.inconsistent()
		}
		counts[owner]++
	}
	return owners, nil
}

// ReadPart returns one part of a static graph, in which every number is within its range.
func (d *Dataset) ReadPart(part int) (*graph.Part, error) {
	p, err := d.readStructure(part)
	if err != nil {
		return nil, err
	}
	p.Features = graph.Features{Width: d.NodeFeatures, Values: make([]float32, len(p.Nodes)*d.NodeFeatures)}
	return p, d.eachStoredRow(part, func(local int32, row featureRow) { row.copyTo(p.Features.Row(int(local))) })
}

// ReadSparsePart is ReadPart with the features apart, and without their zeros.
func (d *Dataset) ReadSparsePart(part int) (p *graph.Part, f graph.SparseFeatures, err error) {
	if p, err = d.readStructure(part); err != nil {
		return nil, f, err
	}
	var stored graph.SparseFeatures // in the order of the shards
	spans := make([][2]int, len(p.Nodes))
	err = d.eachStoredRow(part, func(local int32, row featureRow) {
		spans[local][0] = len(stored.Values)
		stored.Columns, stored.Values = row.appendSparse(stored.Columns, stored.Values)
		spans[local][1] = len(stored.Values)
	})
	f = graph.SparseFeatures{Starts: []int32{0}, Columns: make([]int32, 0, len(stored.Values)), Values: make([]float32, 0, len(stored.Values))}
	for _, span := range spans {
		f.Columns, f.Values = append(f.Columns, stored.Columns[span[0]:span[1]]...), append(f.Values, stored.Values[span[0]:span[1]]...)
		f.Starts = append(f.Starts, int32(len(f.Values)))
	}
	return p, f, err
}

func (d *Dataset) readStructure(part int) (*graph.Part, error) {
	if err := d.checkStatic(); err != nil {
		return nil, err
	}
	if part < 0 || part >= len(d.Parts) {
		return nil, fmt.Errorf("%s has %d parts, and no part %d", d.dir, len(d.Parts), part)
	}
	size := d.Parts[part]
	p := &graph.Part{
		Owned: size.Owned, Nodes: make([]int32, 0, size.Nodes), Degrees: make([]int32, 0, size.Nodes),
		Starts: make([]int32, 1, size.Nodes+1), Sources: make([]int32, 0, size.Arcs),
	}
	err := d.eachPartShard(part, func(_ int, r *partRows) {
		for _, end := range r.ends {
			p.Starts = append(p.Starts, int32(len(p.Sources))+end)
		}
		p.Nodes, p.Degrees, p.Sources = append(p.Nodes, r.nodes...), append(p.Degrees, r.degrees...), append(p.Sources, r.sources...)
		p.Labels, p.Splits = append(p.Labels, r.labels...), append(p.Splits, r.splits...)
	})
	return p, err
}

// partRows are the arrays of a shard with consecutive nodes of a part.
type partRows struct {
	nodes, degrees []int32
	ends, sources  []int32 // the neighbour lists end to end, and where each ends
	labels         []int32 // labels and splits are those of the owned nodes among them
	splits         []uint8
}

func (r *partRows) write(f *hdf5.File) {
	hdf5.Write(f, "node", r.nodes, 0)
	hdf5.Write(f, "degree", r.degrees, 0)
	hdf5.Write(f, "source_ends", r.ends, 0)
	hdf5.Write(f, "sources", r.sources, 0)
	hdf5.Write(f, "label", r.labels, 0)
	hdf5.Write(f, "split", r.splits, 0)
}

func readPartRows(f *hdf5.File) *partRows {
	numbers := func(name string) []int32 { return hdf5.Read[int32](f, name) }
	return &partRows{numbers("node"), numbers("degree"), numbers("source_ends"), numbers("sources"), numbers("label"), hdf5.Read[uint8](f, "split")}
}

// eachPartShard visits a part's shards, with the local number of each one's first node.
func (d *Dataset) eachPartShard(part int, visit func(from int, r *partRows)) error {
	size := d.Parts[part]
	found, previous := PartSize{Owned: size.Owned, Nodes: size.Nodes}, int32(-1)
	err := d.readTable(partTable(part), func(f *hdf5.File, from, to int) {
		r := readPartRows(f)
		if f.Refuse(d.checkRows(r, size, from, to)); !f.Sound() {
			return
		}
		for _, node := range r.nodes[:len(r.labels)] {
			if node <= previous {
				f.Refuse(errors.New("its owned nodes are out of order"))
			}
			previous = node
		}
		found.Arcs += len(r.sources)
		found.countSplits(r.splits)
		visit(from, r)
	})
	if err == nil && found != size {
		err = d.inconsistent()
	}
	return err
}

var errLengths = errors.New("the lengths of its arrays do not agree")

// checkRows holds the local nodes from one number to another to what their readers rely on.
func (m *Manifest) checkRows(r *partRows, size PartSize, from, to int) error {
	rows, owned := to-from, max(min(to, size.Owned)-from, 0)
	switch {
	case len(r.nodes) != rows || len(r.degrees) != rows || len(r.labels) != owned || len(r.splits) != owned || !cutsUp(r.ends, rows, len(r.sources)):
		return errLengths
	case !allBelow(r.nodes, m.Nodes) || !allBelow(r.degrees, m.Nodes) || !allBelow(r.sources, size.Nodes):
		return errors.New("a node or a degree is out of range")
	}
	for i, degree := range r.degrees {
		list := piece(r.sources, r.ends, i)
		if len(list) != int(degree) && (i < owned || len(list) > 0) || slices.Contains(list, int32(from+i)) {
			return fmt.Errorf("the neighbours of node %d are not all there, or include itself", r.nodes[i])
		}
	}
	for i, label := range r.labels {
		if label < -1 || int(label) >= len(m.Classes) || int(r.splits[i]) >= len(splitNames) || label < 0 && r.splits[i] != 0 {
			return fmt.Errorf("the label or the split of node %d is out of range", r.nodes[i])
		}
	}
	return nil
}

func allBelow(values []int32, limit int) bool {
	return !slices.ContainsFunc(values, func(x int32) bool { return x < 0 || int(x) >= limit })
}

// cutsUp reports whether ends cut a length into so many pieces.
func cutsUp[T int32 | int64](ends []T, pieces, length int) bool {
	return len(ends) == pieces && pieces > 0 && ends[0] >= 0 && slices.IsSorted(ends) && int(ends[pieces-1]) == length
}

func piece[T any, E int32 | int64](values []T, ends []E, i int) []T {
	if i == 0 {
		return values[:ends[0]]
	}
	return values[ends[i-1]:ends[i]]
}
