package io

import (
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/weftgraph/weft/internal/scratch"
	"github.com/weftgraph/weft/io/internal/hdf5"
)

// A featureRow is one node's features: all of them, or those of some columns, with zeros between.
type featureRow struct {
	sparse  bool
	columns []int32
	values  []float32
}

// copyTo fills a row of zeros.
func (r featureRow) copyTo(row []float32) {
	if !r.sparse {
		copy(row, r.values)
	}
	for i, column := range r.columns {
		row[column] = r.values[i]
	}
}

// appendSparse appends the entries that are not zero.
func (r featureRow) appendSparse(columns []int32, values []float32) ([]int32, []float32) {
	if r.sparse {
		return append(columns, r.columns...), append(values, r.values...)
	}
	for column, x := range r.values {
		if x != 0 {
			columns, values = append(columns, int32(column)), append(values, x)
		}
	}
	return columns, values
}

// A featureSpool keeps rows in a scratch file under their nodes, each in its shorter form: the
// number of its columns, or -1 for all; those columns; and the values.
type featureSpool struct {
	file           *scratch.File
	width          int
	rows, nonzeros int64

	words  []int32
	values []float32
}

func (s *featureSpool) put(node int32, row featureRow) {
	s.words, s.values = row.appendSparse(append(s.words[:0], 0), s.values[:0])
	s.rows, s.nonzeros = s.rows+1, s.nonzeros+int64(len(s.values))
	values := s.values
	if s.words[0] = int32(len(values)); !row.sparse && 2*len(values) >= len(row.values) {
		s.words, values = append(s.words[:0], -1), row.values
	}
	s.words = append(s.words, recast[int32](values)...)
	s.file.PutList(node, s.words)
}

// spooledRow returns in place the row that put wrote as words.
func spooledRow(words []int32) featureRow {
	columns := max(words[0], 0)
	return featureRow{words[0] >= 0, words[1:][:columns], recast[float32](words[1+columns:])}
}

func recast[To, From int32 | float32](values []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), len(values))
}

func (s *featureSpool) mostlyZero() bool { return 4*s.nonzeros < s.rows*int64(s.width) }

// storedRows are the arrays of a shard with the features of some of a part's nodes, in any order.
type storedRows struct {
	width         int
	sparse        bool
	locals        []int32
	ends, columns []int32 // only if sparse
	values        []float32
}

func (s *storedRows) add(local int32, row featureRow) {
	if s.locals = append(s.locals, local); s.sparse {
		s.columns, s.values = row.appendSparse(s.columns, s.values)
		s.ends = append(s.ends, int32(len(s.values)))
		return
	}
	s.values = append(s.values, make([]float32, s.width)...)
	row.copyTo(s.values[len(s.values)-s.width:])
}

func (s *storedRows) write(f *hdf5.File) {
	if hdf5.Write(f, "row", s.locals, 0); !s.sparse {
		hdf5.Write(f, "features", s.values, s.width)
		return
	}
	hdf5.Write(f, "value_ends", s.ends, 0)
	hdf5.Write(f, "columns", s.columns, 0)
	hdf5.Write(f, "values", s.values, 0)
}

// read takes so many rows of a part with so many nodes.
func (s *storedRows) read(f *hdf5.File, rows, nodes int) error {
	var agree bool
	if s.locals = hdf5.Read[int32](f, "row"); s.sparse {
		s.ends, s.columns, s.values = hdf5.Read[int32](f, "value_ends"), hdf5.Read[int32](f, "columns"), hdf5.Read[float32](f, "values")
		agree = cutsUp(s.ends, rows, len(s.values)) && len(s.columns) == len(s.values)
	} else {
		s.values = hdf5.Read[float32](f, "features")
		agree = len(s.values) == rows*s.width
	}
	switch {
	case !agree || len(s.locals) != rows:
		return errLengths
	case !allBelow(s.locals, nodes) || !allBelow(s.columns, s.width) || slices.ContainsFunc(s.values, isNotFinite):
		return errors.New("a row, a column or a value is out of range")
	}
	return nil
}

func isNotFinite(x float32) bool { return !(-math.MaxFloat32 <= x && x <= math.MaxFloat32) }

// eachStoredRow visits those of a part's nodes that were given features.
func (d *Dataset) eachStoredRow(part int, visit func(local int32, row featureRow)) error {
	return d.readTable(featureTable(part), func(f *hdf5.File, from, to int) {
		s := storedRows{width: d.NodeFeatures, sparse: d.SparseFeatures}
		if f.Refuse(s.read(f, to-from, d.Parts[part].Nodes)); !f.Sound() {
			return
		}
		for i, local := range s.locals {
			if s.sparse {
				visit(local, featureRow{true, piece(s.columns, s.ends, i), piece(s.values, s.ends, i)})
			} else {
				visit(local, featureRow{values: s.values[i*s.width:][:s.width]})
			}
		}
	})
}
