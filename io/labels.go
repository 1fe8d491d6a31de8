package io

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weftgraph/weft/io/internal/table"
)

// Labels give events or nodes their classes. Both slices are nil where there are no labels.
type Labels struct {
	// Classes are the names, in natural order.
	Classes []string
	// Values holds a place in Classes for each event or node, or -1 if it has none.
	Values []int32
}

// maxEventClasses tells a column of classes from one of measurements.
const maxEventClasses = 10_000

// A classTable numbers classes as they come.
type classTable struct {
	names  []string
	places map[string]int32 // by each spelling
}

// number returns the class of a cell, or -1.
func (c *classTable) number(cell []byte) int32 {
	place, known := c.places[string(cell)]
	if !known && len(c.names) <= maxEventClasses {
		if c.places == nil {
			c.places = map[string]int32{}
		}
		class := string(cell)
		if whole, ok := strings.CutSuffix(class, ".0"); ok && isNumber(whole) { // DyGLib writes 1 as 1.0
			class = whole
		}
		if place, known = c.places[class]; marksMissing(class) {
			place = -1
		} else if !known {
			place, c.names = int32(len(c.names)), append(c.names, class)
		}
		c.places[class], c.places[string(cell)] = place, place
	}
	return place
}

// sortLabels numbers the events' classes in natural order. A column that only a layout has named is left
// out unless it tells events apart.
func (r *eventReader) sortLabels(name string) error {
	found, problem := r.classes.names, ""
	switch {
	case r.first.label < 0:
		return nil
	case len(found) > maxEventClasses:
		problem = fmt.Sprintf("the labels have more than %d values, so they are no classes", maxEventClasses)
	case len(found) == 0 || len(found) == 1 && r.Columns == "":
		problem = "no two events have different labels"
	}
	if problem != "" && r.Columns != "" {
		return fmt.Errorf("%s: %s; leave the role label out of --columns", name, problem)
	} else if problem != "" {
		r.note(fmt.Sprintf("%s: %s, and none is stored", name, problem))
		r.events.labels.Close()
		return nil
	}
	classes, places := sortClasses(found)
	moved, counts := make([]int32, len(classes)), make([]int, len(classes))
	for old, class := range found {
		moved[old] = places[class]
	}
	r.events.labels.Change(func(_ int, labels []int32) {
		for i, old := range labels {
			if old >= 0 {
				labels[i] = moved[old]
				counts[moved[old]]++
			}
		}
	})
	var shown []string
	for place, class := range classes {
		shown = append(shown, fmt.Sprintf("%d of %q", counts[place], class))
	}
	r.note(fmt.Sprintf("%s: the events' labels are %s", name, table.List(shown)))
	r.events.rest.EventLabels.Classes = classes
	return nil
}

// sortClasses returns the distinct names in natural order, and the place of each.
func sortClasses(names []string) (classes []string, places map[string]int32) {
	classes, places = slices.Compact(slices.Sorted(slices.Values(names))), map[string]int32{}
	slices.SortFunc(classes, compareNaturally)
	for place, class := range classes {
		places[class] = int32(place)
	}
	return classes, places
}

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
		id, class := rows.Cells[0], string(rows.Cells[1])
		switch node, both := ids.find(id, []uint8{0, 1}); {
		case rows.AtHeader():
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
	classes, places := sortClasses(slices.Collect(maps.Values(given)))
	labels = slices.Repeat([]int32{-1}, len(ids.Names))
	for node, class := range given {
		labels[node] = places[class]
	}
	note(fmt.Sprintf("%s: %d classes for %d nodes; nodes left without: %d; rows of other ids: %d", path, len(classes), len(given), len(labels)-len(given), unknown))
	return labels, classes, nil
}
