package io

import (
	"cmp"
	"errors"
	"slices"

	"github.com/weftgraph/weft/io/internal/hdf5"
)

// readExtended takes in the dataset that is extended, if there is one, a shard at a time. Its
// nodes keep their numbers.
func (s *staticImport) readExtended() (err error) {
	old := s.options.Extend
	if old == nil {
		return nil
	}
	if s.kept, err = old.ReadOwners(); err != nil {
		return err
	}
	err = old.readTable("nodes", func(f *hdf5.File, from, to int) {
		text, ends := hdf5.Read[uint8](f, "id_text"), hdf5.Read[int64](f, "id_ends")
		if !cutsUp(ends, to-from, len(text)) {
			f.Refuse(errLengths)
		}
		for i := 0; f.Sound() && i < len(ends); i++ {
			if id := piece(text, ends, i); int(s.ids.Add(id)) != from+i || len(id) == 0 {
				f.Refuse(errors.New("an id is empty or repeated"))
			}
		}
	})
	s.Classes, s.features.width = slices.Clone(old.Classes), old.NodeFeatures
	s.labels, s.splits = make([]int32, old.Nodes), make([]uint8, old.Nodes)
	for part := 0; err == nil && part < len(old.Parts); part++ {
		s.progress("%s: reading part %d of %d", old.dir, part+1, len(old.Parts))
		err = cmp.Or(s.readExtendedPart(old, part), s.space.Err())
	}
	return err
}

// readExtendedPart keeps what a part owns. Of an edge's two arcs, it keeps the one into the lower node.
func (s *staticImport) readExtendedPart(old *Dataset, part int) error {
	var nodes []int32
	if err := old.eachPartShard(part, func(_ int, r *partRows) { nodes = append(nodes, r.nodes...) }); err != nil {
		return err
	}
	err := old.eachPartShard(part, func(_ int, r *partRows) {
		for i, node := range r.nodes[:len(r.labels)] {
			s.labels[node], s.splits[node] = r.labels[i], r.splits[i]
			for _, source := range piece(r.sources, r.ends, i) {
				if nodes[source] > node {
					s.pairs.Put(node)
					s.pairs.Put(nodes[source])
				}
			}
		}
	})
	if err != nil {
		return err
	}
	return old.eachStoredRow(part, func(local int32, row featureRow) {
		if int(local) < old.Parts[part].Owned {
			s.features.put(nodes[local], row)
		}
	})
}
