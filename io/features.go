package io

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/table"
)

// addFeatures reads the files of features, while events and nodes are still in the file's order.
func (r *eventReader) addFeatures(ctx context.Context) error {
	e, o := r.events, r.EventOptions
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
		features, err := readEdgeFeatures(ctx, o.EdgeFeatures, e.Len()+r.bad.Count)
		if err != nil && r.bad.Count > 0 {
			return fmt.Errorf("%w (the %d bad rows of the event file count among the events)", err, r.bad.Count)
		} else if err != nil {
			return err
		}
		if r.bad.Count > 0 {
			features.Values = pick(features.Values, features.Width, r.rowOf)
		}
		e.EdgeFeatures = sideBySide(e.EdgeFeatures, features, e.Len())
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

func readEdgeFeatures(ctx context.Context, path string, events int) (f graph.Features, err error) {
	rows := 0
	err = eachFeatureRow(ctx, path, false, func(_ []byte, row []float32) error {
		f.Width, f.Values, rows = len(row), append(roomy(f.Values, len(row)), row...), rows+1
		return nil
	})
	if rows == events+1 && isPlaceholder(f.Row(0)) {
		f.Values, rows = f.Values[f.Width:], events
	}
	if err == nil && rows != events {
		err = fmt.Errorf("%s has %d rows for %d events; it needs one for each, in the order of the event file", path, rows, events)
	}
	return f, err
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
	err = eachFeatureRow(ctx, path, true, func(id []byte, row []float32) error {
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
func eachFeatureRow(ctx context.Context, path string, keyed bool, use func(id []byte, row []float32) error) error {
	source, err := table.OpenSource(path)
	if err != nil {
		return err
	}
	defer source.Close()
	if source.StartsWith(npySignature) {
		matrix, _, err := readNpy(source, false)
		var id []byte
		for i := 0; err == nil && i*matrix.Width < len(matrix.Values); i++ {
			id = strconv.AppendInt(id[:0], int64(i), 10)
			err = use(id, matrix.Row(i))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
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
