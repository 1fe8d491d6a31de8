package io

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"runtime/debug"

	"github.com/weftgraph/weft/internal/diskgraph"
	"github.com/weftgraph/weft/internal/scratch"
	"github.com/weftgraph/weft/io/internal/hdf5"
)

// shardWords is where a static graph's shards are cut. Each is in memory three times as it is written.
func shardWords() int { return shardBytes / 8 }

func (s *staticImport) writeIDs() error {
	var text []byte
	var ends []int64
	for node := range int32(s.Nodes) {
		text = append(text, s.ids.Name(node)...)
		if ends = append(ends, int64(len(text))); len(text)/4+3*len(ends) < shardWords() && int(node) < s.Nodes-1 {
			continue
		}
		err := s.addShard(s.dir, "nodes", len(ends), func(f *hdf5.File) {
			hdf5.Write(f, "id_text", text, 0)
			if hdf5.Write(f, "id_ends", ends, 0); s.Classes != nil {
				hdf5.Write(f, "label", s.labels[int(node)+1-len(ends):node+1], 0)
			}
		})
		if err = cmp.Or(err, s.space.Err()); err != nil {
			return err
		}
		text, ends = text[:0], ends[:0]
	}
	return nil
}

// writeParts writes the owners and every part, and completes the manifest.
func (s *staticImport) writeParts(g *diskgraph.Graph, owners []int32) error {
	err := s.writeShards(s.ctx, s.dir, ownerTable, s.Nodes, shardWords(), func(f *hdf5.File, from, to int) {
		hdf5.Write(f, "owner", owners[from:to], 0)
	})
	for _, owner := range owners {
		s.Parts[owner].Owned++
	}
	for first := 0; err == nil && first < len(s.Parts); first += diskgraph.GroupSize {
		err = s.writeGroup(g, owners, first, min(diskgraph.GroupSize, len(s.Parts)-first))
	}
	if err != nil {
		return err
	}
	var nodes, arcs, mostOwned, mostArcs int
	for _, p := range s.Parts {
		nodes, arcs, mostOwned, mostArcs = nodes+p.Nodes, arcs+p.Arcs, max(mostOwned, p.Owned), max(mostArcs, p.Arcs)
	}
	s.ReplicationFactor = float64(nodes) / float64(s.Nodes)
	s.NodeBalance, s.EdgeBalance = float64(mostOwned*len(s.Parts))/float64(s.Nodes), float64(mostArcs*len(s.Parts))/float64(arcs)
	s.Fingerprint = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%v %q %d", s.Shards, s.Classes, s.NodeFeatures)))
	return nil
}

func (s *staticImport) writeGroup(g *diskgraph.Graph, owners []int32, first, count int) error {
	s.progress("gathering the nodes of parts %d to %d", first+1, first+count)
	group, err := g.Cut(owners, first, count, s.Hops)
	if err != nil {
		return err
	}
	features := s.space.Files(count)
	if err := group.Deal(s.features.file, features); err != nil {
		return err
	}
	nodes, lists := group.Nodes, group.Lists
	debug.FreeOSMemory()
	w := &partWriter{staticImport: s, degrees: g.Degrees, locals: make([]int32, s.Nodes)}
	for i := range count {
		s.progress("writing part %d of %d", first+i+1, len(s.Parts))
		if err := w.writeGraph(first+i, nodes[i], lists[i]); err != nil {
			return err
		}
		if err := w.writeFeatures(first+i, features[i]); err != nil {
			return err
		}
	}
	return nil
}

// A partWriter turns the scratch files of parts into shards, and closes them.
type partWriter struct {
	*staticImport
	degrees []int32
	locals  []int32 // by global number, for the nodes of the present part
	rows    partRows
	stored  storedRows
	err     error
}

func (w *partWriter) writeGraph(part int, nodes, lists *scratch.File) error {
	defer nodes.Close()
	defer lists.Close()
	size, r := &w.Parts[part], &w.rows
	size.Nodes = int(nodes.Bytes() / 4)
	eachNode := func(from int, visit func(local int, node int32)) {
		reader := nodes.Reader()
		for local, node := 0, reader.Take(1); len(node) > 0; local, node = local+1, reader.Take(1) {
			if local >= from {
				visit(local, node[0])
			}
		}
	}
	eachNode(0, func(local int, node int32) { w.locals[node] = int32(local) })
	added := 0
	add := func(node int32, neighbours []int32) {
		r.sources = append(r.sources, neighbours...)
		r.nodes, r.degrees, r.ends = append(r.nodes, node), append(r.degrees, w.degrees[node]), append(r.ends, int32(len(r.sources)))
		if added++; added <= size.Owned {
			r.labels, r.splits = append(r.labels, w.labels[node]), append(r.splits, w.splits[node])
		}
		if added == size.Nodes || len(r.sources)+4*len(r.nodes) >= shardWords() {
			for i, source := range r.sources {
				r.sources[i] = w.locals[source]
			}
			size.Arcs += len(r.sources)
			size.countSplits(r.splits)
			w.flush(partTable(part), len(r.nodes), r.write)
			*r = partRows{r.nodes[:0], r.degrees[:0], r.ends[:0], r.sources[:0], r.labels[:0], r.splits[:0]}
		}
	}
	if err := lists.EachList(add); err != nil {
		return err
	}
	eachNode(added, func(_ int, node int32) { add(node, nil) })
	if size.Arcs > math.MaxInt32 {
		return fmt.Errorf("part %d would have %d arcs, but a part holds at most %d; raise --parts, or lower --hops", part, size.Arcs, math.MaxInt32)
	}
	return cmp.Or(w.err, w.space.Err())
}

func (w *partWriter) writeFeatures(part int, rows *scratch.File) error {
	defer rows.Close()
	s := &w.stored
	s.width, s.sparse = w.NodeFeatures, w.SparseFeatures
	flush := func() {
		w.flush(featureTable(part), len(s.locals), s.write)
		s.locals, s.ends, s.columns, s.values = s.locals[:0], s.ends[:0], s.columns[:0], s.values[:0]
	}
	err := rows.EachList(func(node int32, words []int32) {
		if s.add(w.locals[node], spooledRow(words)); 2*len(s.locals)+len(s.columns)+len(s.values) >= shardWords() {
			flush()
		}
	})
	flush()
	return cmp.Or(err, w.err)
}

func (w *partWriter) flush(table string, rows int, write func(*hdf5.File)) {
	if w.err == nil && rows > 0 {
		w.err = w.addShard(w.dir, table, rows, write)
	}
}
