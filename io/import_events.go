// Package io reads users' files, and stores datasets and runs. docs/formats.md describes both.
// It knows nothing of models, devices or ranks.
package io

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io/internal/table"
)

// EventOptions say how to read a file of events. Each is the flag of the same name.
type EventOptions struct {
	Columns   string
	TimeUnit  string
	Bipartite bool
	// The files of features.
	EdgeFeatures, NodeFeatures, SrcFeatures, DstFeatures string

	extraRole string // what --columns may name in place of "feature"
}

// An EventSet is an event stream with its users' ids.
type EventSet struct {
	*graph.Events
	IDs IDs
}

// ImportEvents reads a user's file, and tells note what it understood.
func ImportEvents(ctx context.Context, path string, options EventOptions, note func(string)) (*EventSet, error) {
	ids := newNumbering(options.Bipartite)
	events, err := readEventFile(ctx, path, options, ids, note)
	if err != nil {
		return nil, err
	}
	if err := addFeatures(ctx, events, ids, options, note); err != nil {
		return nil, err
	}
	if !slices.IsSorted(events.Time) {
		note(path + ": the rows are not in time order, so they were sorted")
	}
	return arrange(events, ids.IDs), nil
}

func readEventFile(ctx context.Context, path string, options EventOptions, ids *numbering, note func(string)) (*graph.Events, error) {
	source, err := table.OpenSource(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	events, err := readEvents(table.NewReader(ctx, source), path, options, ids, note)
	if err == nil && events.Len() == 0 {
		err = fmt.Errorf("%s holds no events; it needs a row for each, with a source, a destination and a time", path)
	}
	return events, err
}

func readEvents(rows *table.Reader, path string, options EventOptions, ids *numbering, note func(string)) (*graph.Events, error) {
	e := new(graph.Events)
	if !rows.Next() {
		return e, rows.Err()
	}
	c, err := findColumns(options.Columns, cmp.Or(options.extraRole, "feature"), rows)
	if err != nil {
		return nil, err
	}
	understood := c.describe(len(rows.Cells))
	e.EdgeFeatures.Width = len(c.features)
	var times timeColumn
	var likeness [3]timeLikeness
	for more := c.header == nil || rows.Next(); more; more = rows.Next() {
		if err := c.read(rows, e, &times, ids); err != nil {
			return nil, err
		}
		for i := 0; c.guessed && i < len(likeness); i++ {
			likeness[i].see(rows.Cells[i])
		}
	}
	if err := rows.Err(); err != nil || len(e.Src) == 0 {
		return e, err
	}
	if err := c.doubt(likeness, &times, options.TimeUnit); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	unit, err := times.convert(options.TimeUnit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	e.Nodes = len(ids.Names)
	e.Time, e.TicksPerSecond = times.ticks(unit)
	for _, text := range []string{understood + "; " + describeTimes(e.Time, e.TicksPerSecond, unit), rows.PassedOver(), ids.warning()} {
		if text != "" {
			note(path + ": " + text)
		}
	}
	return e, nil
}

// doubt returns an error where the whole file shows that a guess may have been wrong.
func (c columns) doubt(likeness [3]timeLikeness, times *timeColumn, unit string) error {
	switch {
	case max(likeness[0].score(), likeness[1].score()) > likeness[2].score():
		return errors.New("the file has no header, and its third column looks less like the time than another does; name the columns, as in --columns time,src,dst")
	case c.counting && len(times.whole) > 1 && slices.Min(times.whole[1:]) >= 1e8:
		return errors.New("the first row, 0, 1, 2, looks like a header from pandas; name the columns by it, as in --columns src=0,dst=1,time=2")
	case unit != "":
		return nil
	case c.header != nil:
		return times.doubt(c.header[c.time])
	}
	return times.doubt("")
}

// read appends one row's event.
func (c columns) read(rows *table.Reader, e *graph.Events, times *timeColumn, ids *numbering) error {
	if len(e.Src) == graph.MaxEvents || len(ids.Names) >= graph.MaxNodes-1 {
		return rows.Errorf("a dataset holds at most %d events and as many nodes; import a part of the file", graph.MaxEvents)
	}
	for side, list := range [2]*[]int32{&e.Src, &e.Dst} {
		id := rows.Cells[c.ends[side]]
		if len(id) == 0 {
			return rows.Errorf("the %s in column %d is empty; mend or remove the row", requiredRoles[side], c.ends[side]+1)
		}
		*list = append(*list, ids.node(id, uint8(side)))
	}
	t, err := rows.Time(c.time)
	if err != nil {
		return err
	}
	if len(times.whole) == 0 {
		times.dates = t.Date
	} else if times.dates != t.Date {
		return rows.Errorf("time %q mixes dates and numbers with the rows above; write all times one way", rows.Cells[c.time])
	}
	times.add(t)
	for _, column := range c.features {
		x, err := rows.Float(column)
		if err == nil && c.weighs && x < 0 {
			err = negativeWeight(rows, column)
		}
		if err != nil {
			return err
		}
		e.EdgeFeatures.Values = append(e.EdgeFeatures.Values, x)
	}
	return nil
}

// arrange sorts events by time, keeping the order of ties, and numbers nodes as they first
// appear. So later events never change the number of an earlier event or node.
func arrange(e *graph.Events, ids IDs) *EventSet {
	if !slices.IsSorted(e.Time) {
		order := make([]int32, e.Len())
		for i := range order {
			order[i] = int32(i)
		}
		slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(e.Time[a], e.Time[b]), cmp.Compare(a, b)) })
		e.Src, e.Dst, e.Time = pick(e.Src, 1, order), pick(e.Dst, 1, order), pick(e.Time, 1, order)
		e.EdgeFeatures.Values = pick(e.EdgeFeatures.Values, e.EdgeFeatures.Width, order)
	}
	var order []int32
	numbers := slices.Repeat([]int32{-1}, e.Nodes)
	for i := range e.Len() {
		for _, end := range [2]*int32{&e.Src[i], &e.Dst[i]} {
			if numbers[*end] < 0 {
				numbers[*end], order = int32(len(order)), append(order, *end)
			}
			*end = numbers[*end]
		}
	}
	e.Nodes, e.NodeFeatures.Values = len(order), pick(e.NodeFeatures.Values, e.NodeFeatures.Width, order)
	return &EventSet{e, IDs{pick(ids.Names, 1, order), pick(ids.Sides, 1, order)}}
}

// pick returns the given rows of a table, if there is one.
func pick[T any](values []T, width int, rows []int32) []T {
	if len(values) == 0 {
		return nil
	}
	picked := make([]T, 0, width*len(rows))
	for _, row := range rows {
		picked = append(picked, values[int(row)*width:][:width]...)
	}
	return picked
}
