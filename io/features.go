package io

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/scratch"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/table"
)

// addFeatures reads the files of features, while events and nodes are still in the file's order.
func (r *eventReader) addFeatures(ctx context.Context) error {
	e, o := r.events.rest, r.EventOptions
	if !r.ids.bipartite && o.SrcFeatures+o.DstFeatures != "" {
		return usage.Errorf("--src-features and --dst-features need --bipartite; otherwise use --node-features")
	}
	if stem, _, _ := strings.Cut(r.firstPath, ".csv"); r.first.layout == dyglib && o.EdgeFeatures+o.NodeFeatures == "" {
		for _, beside := range [][2]string{{"edge", stem + ".npy"}, {"node", stem + "_node.npy"}} {
			if _, err := os.Stat(beside[1]); err == nil {
				r.note(fmt.Sprintf("%s is not read; to use it, add --%s-features %[1]s", beside[1], beside[0]))
			}
		}
	}
	if o.EdgeFeatures != "" {
		if err := r.addEdgeFeatures(ctx); err != nil && r.bad.Count > 0 {
			return fmt.Errorf("%w (the %d bad rows of the event file count among the events)", err, r.bad.Count)
		} else if err != nil {
			return err
		}
	}
	for _, file := range []struct {
		path  string
		sides []uint8
	}{{o.NodeFeatures, []uint8{0, 1}}, {o.SrcFeatures, []uint8{0}}, {o.DstFeatures, []uint8{1}}} {
		if file.path != "" {
			features, err := readNodeFeatures(ctx, file.path, r.ids, file.sides, r.note)
			if err != nil {
				return err
			}
			e.NodeFeatures = sideBySide(e.NodeFeatures, features, e.Nodes)
		}
	}
	return nil
}

func sideBySide(a, b graph.Features, rows int) graph.Features {
	if b.Width == 0 {
		return a
	}
	if a.Width == 0 {
		return b
	}
	both := graph.Features{Width: a.Width + b.Width}
	for i := range rows {
		both.Values = append(append(both.Values, a.Row(i)...), b.Row(i)...)
	}
	return both
}

// addEdgeFeatures puts the rows of --edge-features beside those that the events have from their own columns.
func (r *eventReader) addEdgeFeatures(ctx context.Context) error {
	e, wanted := r.events, r.count+r.bad.Count
	given := scratch.NewColumn[float32](e.space, 0)
	err := eachFeatureRow(ctx, e.space, r.EdgeFeatures, false, func(_ []byte, row []float32) error {
		given.Width = len(row)
		given.Append(row)
		return nil
	})
	extra := given.Len() - wanted
	switch {
	case err != nil:
		return err
	case extra != 0 && (extra != 1 || !isPlaceholder(given.Rows(0, 1))):
		return fmt.Errorf("%s has %d rows for %d events; it needs one for each, in the order of the event file", r.EdgeFeatures, given.Len(), wanted)
	case given.Len() == r.count && e.features.Width == 0:
		e.features = given
		return nil
	}
	both := scratch.NewColumn[float32](e.space, e.features.Width+given.Width)
	own, theirs, places := e.features.Cursor(0, wanted), given.Cursor(extra, wanted), r.rowOf.Cursor(0, wanted)
	for event, row := 0, 0; event < r.count; event, row = event+1, row+1 {
		if r.bad.Count > 0 {
			for place := int(places.Next()[0]); row < place; row++ {
				theirs.Next()
			}
		}
		both.Append(own.Next())
		both.Append(theirs.Next())
	}
	e.features.Close()
	given.Close()
	r.rowOf.Close()
	e.features = both
	return nil
}

// isPlaceholder recognises a first row that holds no features: DyGLib's zeros, or the header 0, 1, 2… of pandas.
func isPlaceholder(row []float32) bool {
	zeros, counting := true, true
	for i, x := range row {
		zeros, counting = zeros && x == 0, counting && x == float32(i)
	}
	return zeros || counting
}

func readNodeFeatures(ctx context.Context, path string, ids *numbering, sides []uint8, note func(string)) (f graph.Features, err error) {
	given := make([]bool, len(ids.Names))
	matched, unknown := 0, 0
	err = eachFeatureRow(ctx, scratch.InMemory(ctx), path, true, func(id []byte, row []float32) error {
		if f.Width == 0 {
			f = graph.Features{Width: len(row), Values: make([]float32, len(row)*len(given))}
		}
		switch node, both := ids.find(id, sides); {
		case both:
			return fmt.Errorf("id %q is both a source and a destination; give the sides distinct ids, or for a dataset of events give each side its own file with --src-features and --dst-features", id)
		case node < 0:
			unknown++
		case given[node]:
			return fmt.Errorf("id %q has a second row; keep one", id)
		default:
			copy(f.Row(int(node)), row)
			given[node], matched = true, matched+1
		}
		return nil
	})
	if err != nil {
		return f, err
	}
	wanted := len(given)
	if len(sides) == 1 {
		wanted = bytes.Count(ids.Sides, sides)
	}
	if matched == 0 {
		return f, fmt.Errorf("%s has none of the events' ids, such as %q; start each row with the id, written as in the event file", path, ids.Names[sides[0]])
	}
	note(fmt.Sprintf("%s: %d features for %d nodes; nodes left with zeros: %d; rows of ids in no event: %d", path, f.Width, matched, wanted-matched, unknown))
	return f, nil
}

var idHeading = regexp.MustCompile(`(?i)^(id|node|user|item|.*[_ ]id|(node|user|item)id)$`)

// eachFeatureRow reads a table of numbers or a .npy matrix. If it is keyed, a table's first
// column holds ids, and a matrix's row i belongs to the id i.
func eachFeatureRow(ctx context.Context, space *scratch.Space, path string, keyed bool, use func(id []byte, row []float32) error) error {
	source, err := table.OpenSource(path)
	if err != nil {
		return err
	}
	defer source.Close()
	if source.StartsWith(npySignature) {
		return eachMatrixRow(space, path, source, use)
	}
	rows, first := table.NewReader(ctx, source), 0
	if keyed {
		first = 1
	}
	var row []float32
	for top := true; rows.Next(); top = false {
		if len(rows.Cells) == first {
			return rows.Errorf("the row has an id and no features; put them in the columns after it")
		}
		if unnamed := len(rows.Cells[0]) == 0; top && (rows.Wordy() || unnamed) {
			// pandas leaves its index without a name. It holds the ids, unless the next column says that it does.
			if unnamed && (!keyed || idHeading.Match(rows.Cells[1])) {
				first++
			}
			continue
		}
		row = row[:0]
		for column := first; column < len(rows.Cells); column++ {
			x, err := rows.Float(column)
			if err != nil {
				return err
			}
			row = append(row, x)
		}
		if err := use(rows.Cells[max(first-1, 0)], row); err != nil {
			return rows.Errorf("%w", err)
		}
	}
	return rows.Err()
}

func eachMatrixRow(space *scratch.Space, path string, from io.Reader, use func(id []byte, row []float32) error) error {
	const maxRowBytes = 16 << 20
	matrix, err := streamNpy(path, from)
	if err != nil {
		return err
	}
	if matrix.cols > maxRowBytes/matrix.Size {
		return fmt.Errorf("%s: a row is longer than %d MiB, which is beyond the limit; save the matrix with a row for each event or node", path, maxRowBytes>>20)
	}
	var id []byte
	row := make([]float32, matrix.cols)
	return matrix.each(space, func(index int, data []byte) error {
		for column := range row {
			row[column] = float32(matrix.Float(data[column*matrix.Size:]))
			if x := float64(row[column]); math.IsNaN(x) || math.IsInf(x, 0) {
				return fmt.Errorf("%s: [%d, %d] is %v; replace it with a finite number", path, index, column, x)
			}
		}
		id = strconv.AppendInt(id[:0], int64(index), 10)
		if err := use(id, row); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
}
