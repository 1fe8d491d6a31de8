package io

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weftgraph/weft/io/internal/table"
)

// readLabels reads a table of ids and classes. A header is a row like any other whose id is no node's.
func readLabels(ctx context.Context, path string, ids *numbering, note func(string)) (labels []int32, classes []string, err error) {
	source, err := table.OpenSource(path)
	if err != nil {
		return nil, nil, err
	}
	defer source.Close()
	rows, given, unknown := table.NewReader(ctx, source), map[int32]string{}, 0
	for rows.Next() {
		if len(rows.Cells) != 2 {
			return nil, nil, rows.Errorf("the row has %d cells; keep two, the id and the class", len(rows.Cells))
		}
		id, class := rows.Cells[0], strings.ToValidUTF8(string(rows.Cells[1]), "?")
		switch node, both := ids.find(id, []uint8{0, 1}); {
		case both:
			return nil, nil, rows.Errorf("id %q is both a source and a destination; give the sides distinct ids", id)
		case node < 0:
			unknown++
		case marksMissing(class):
		case given[node] != "" && given[node] != class:
			return nil, nil, rows.Errorf("id %q has the classes %q and %q; keep one", id, given[node], class)
		default:
			given[node] = class
		}
	}
	if err := rows.Err(); err != nil {
		return nil, nil, err
	}
	if len(given) == 0 {
		return nil, nil, fmt.Errorf("%s labels none of the graph's ids, such as %q; start each row with the id, written as in the edges", path, ids.Names[0])
	}
	classes = slices.Compact(slices.Sorted(maps.Values(given)))
	slices.SortFunc(classes, compareNaturally)
	places := map[string]int32{}
	for place, class := range classes {
		places[class] = int32(place)
	}
	labels = slices.Repeat([]int32{-1}, len(ids.Names))
	for node, class := range given {
		labels[node] = places[class]
	}
	note(fmt.Sprintf("%s: %d classes for %d nodes; nodes left without: %d; rows of other ids: %d", path, len(classes), len(given), len(labels)-len(given), unknown))
	return labels, classes, nil
}
