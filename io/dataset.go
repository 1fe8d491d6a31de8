package io

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/weftgraph/weft/io/internal/disk"
	"github.com/weftgraph/weft/io/internal/hdf5"
)

// A Manifest describes a dataset. It does not depend on any number of ranks.
type Manifest struct {
	Stamp
	Kind            string  `json:"kind"`
	Nodes           int     `json:"nodes"`
	Events          int     `json:"events"`
	TimeSpanSeconds float64 `json:"time_span_seconds"`
	TicksPerSecond  int64   `json:"ticks_per_second"`
	Bipartite       bool    `json:"bipartite"`
	EdgeFeatures    int     `json:"edge_features"`
	NodeFeatures    int     `json:"node_features"`

	// These describe a series, whose kind is "snapshots" or "signal".
	Snapshots   int      `json:"snapshots,omitempty"`
	Edges       int      `json:"edges,omitempty"`        // the most directed edges in one snapshot
	ShardLength int      `json:"shard_length,omitempty"` // snapshots in each shard but the last
	FixedGraph  bool     `json:"fixed_graph,omitempty"`  // no edge ever changes
	Directed    bool     `json:"directed,omitempty"`
	Links       []int    `json:"links,omitempty"`   // how many each snapshot has; nil for a signal
	Classes     []string `json:"classes,omitempty"` // the names of the labels; nil without any

	// These describe a partitioned graph, whose kind is "static". Its Edges are undirected, and it has Classes.
	Parts             []PartSize `json:"parts,omitempty"`
	Hops              int        `json:"hops,omitempty"`
	Method            string     `json:"method,omitempty"`
	SparseFeatures    bool       `json:"sparse_features,omitempty"`    // how they are stored
	ReplicationFactor float64    `json:"replication_factor,omitempty"` // the nodes of all parts, over Nodes
	NodeBalance       float64    `json:"node_balance,omitempty"`       // the most owned nodes in a part, over the mean
	EdgeBalance       float64    `json:"edge_balance,omitempty"`       // the most arcs in a part, over the mean

	// A dataset of events may have Classes for its nodes, and EventClasses. Its Fingerprint leaves their labels out.
	EventClasses     []string `json:"event_classes,omitempty"`
	LabelFingerprint string   `json:"label_fingerprint,omitempty"`
	// Reading is how a stream's file was read, which is no part of the Fingerprint either.
	Reading reading `json:"reading,omitzero"`
	// SkippedRows counts the bad rows that the import dropped.
	SkippedRows int `json:"skipped_rows,omitempty"`

	// Fingerprint is a hash of the content, however it was cut into shards. A static graph's is a hash of its shards.
	Fingerprint string  `json:"fingerprint"`
	Shards      []shard `json:"shards"`
}

// MarshalJSON leaves out the keys that mean nothing for the dataset's kind.
func (m Manifest) MarshalJSON() ([]byte, error) {
	type plain Manifest
	if !m.isSeries() && m.Kind != staticKind {
		return json.Marshal(plain(m))
	}
	var fixed, directed *bool
	if m.isSeries() {
		fixed, directed = &m.FixedGraph, &m.Directed
	}
	return json.Marshal(struct {
		plain
		Edges           int     `json:"edges"`
		FixedGraph      *bool   `json:"fixed_graph,omitempty"`
		Directed        *bool   `json:"directed,omitempty"`
		TimeSpanSeconds float64 `json:"time_span_seconds,omitempty"`
		Bipartite       bool    `json:"bipartite,omitempty"`
		Events          int     `json:"events,omitempty"`
		TicksPerSecond  int     `json:"ticks_per_second,omitempty"`
		EdgeFeatures    int     `json:"edge_features,omitempty"`
	}{plain: plain(m), Edges: m.Edges, FixedGraph: fixed, Directed: directed, TimeSpanSeconds: m.TimeSpanSeconds, Bipartite: m.Bipartite})
}

// A shard is an immutable file with consecutive rows of one of a dataset's tables.
type shard struct {
	File   string `json:"file"`
	Table  string `json:"table"`
	Rows   int    `json:"rows"`
	SHA256 string `json:"sha256"`
}

// shardBytes is about the size of a shard, each of which passes through memory whole.
var shardBytes = 32 << 20

// A Dataset is an opened dataset folder.
type Dataset struct {
	Manifest
	dir string
}

// OpenDataset reads a dataset's manifest.
func OpenDataset(dir string) (*Dataset, error) {
	d := &Dataset{dir: dir}
	if err := datasetFormat.read(dir, &d.Manifest); err != nil {
		return nil, err
	}
	rows := map[string]int{}
	for _, s := range d.Shards {
		if rows[s.Table] += s.Rows; s.File != filepath.Base(s.File) || s.Rows < 0 {
			return nil, d.inconsistent()
		}
	}
	if rows["events"] != d.Events || rows["nodes"] != d.Nodes || min(d.EdgeFeatures, d.NodeFeatures) < 0 ||
		d.isSeries() && !d.seriesAgrees() || d.Kind == staticKind && !d.staticAgrees(rows) {
		return nil, d.inconsistent()
	}
	return d, nil
}

func (d *Dataset) inconsistent() error {
	return damaged(filepath.Join(d.dir, datasetFormat.manifest), errors.New("it does not agree with the shards"))
}

// CheckDatasetPlace returns the error that writing a dataset to dir would, before any work is spent.
func CheckDatasetPlace(dir string, force bool) error { return datasetFormat.checkFree(dir, force) }

// writeTable adds a table to the manifest, in as many shards as it needs.
func (m *Manifest) writeTable(ctx context.Context, dir, table string, rows, rowBytes int, write func(f *hdf5.File, from, to int)) error {
	return m.writeShards(ctx, dir, table, rows, max(shardBytes/rowBytes, 1), write)
}

// writeShards is writeTable with a given number of rows in each shard.
func (m *Manifest) writeShards(ctx context.Context, dir, table string, rows, each int, write func(f *hdf5.File, from, to int)) error {
	for from := 0; from < rows; from += each {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		to := min(from+each, rows)
		if err := m.addShard(dir, table, to-from, func(f *hdf5.File) { write(f, from, to) }); err != nil {
			return err
		}
	}
	return nil
}

// addShard writes a table's next shard. The shards of one table follow each other in the manifest.
func (m *Manifest) addShard(dir, table string, rows int, write func(f *hdf5.File)) error {
	image, err := hdf5.Encode(write)
	if err != nil {
		return err
	}
	first := len(m.Shards)
	for first > 0 && m.Shards[first-1].Table == table {
		first--
	}
	s := shard{fmt.Sprintf("%s-%05d.h5", table, len(m.Shards)-first), table, rows, checksum(image)}
	m.Shards = append(m.Shards, s)
	return disk.WriteBytes(filepath.Join(dir, s.File), image)
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func (d *Dataset) readShard(s shard) ([]byte, error) {
	path := filepath.Join(d.dir, s.File)
	image, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing; restore it from a copy, or import the dataset again", path)
	}
	if err == nil && checksum(image) != s.SHA256 {
		err = damaged(path, errors.New("its checksum is not the manifest's"))
	}
	return image, err
}

// readTable passes each of a table's shards to read.
func (d *Dataset) readTable(table string, read func(f *hdf5.File, from, to int)) error {
	from := 0
	for _, s := range d.Shards {
		if s.Table != table {
			continue
		}
		image, err := d.readShard(s)
		if err != nil {
			return err
		}
		if err := hdf5.Decode(image, func(f *hdf5.File) { read(f, from, from+s.Rows) }); err != nil {
			return damaged(filepath.Join(d.dir, s.File), err)
		}
		from += s.Rows
	}
	return nil
}

// Verify checks every shard against its checksum.
func (d *Dataset) Verify() error {
	for _, s := range d.Shards {
		if _, err := d.readShard(s); err != nil {
			return err
		}
	}
	return nil
}

// write stores the dataset, whose shards fill writes.
func (d *Dataset) write(force bool, fill func(scratch string) error) (*Dataset, error) {
	lock, err := datasetFormat.write(d.dir, force, &d.Manifest, fill)
	if err != nil {
		return nil, err
	}
	return d, lock.Close()
}

// Save makes another folder of the dataset, which shares its shards where the file system allows.
func (d *Dataset) Save(_ context.Context, dir string, force bool) (*Dataset, error) {
	return (&Dataset{d.Manifest, dir}).write(force, func(scratch string) error {
		for _, s := range d.Shards {
			if err := disk.Link(filepath.Join(d.dir, s.File), filepath.Join(scratch, s.File)); err != nil {
				return err
			}
		}
		return nil
	})
}
