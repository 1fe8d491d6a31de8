// Package io reads users' files, and stores datasets and runs. docs/formats.md describes both.
// It knows nothing of models, devices or ranks.
package io

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/weftgraph/weft/graph"
)

// EventOptions say how to read a file of events. Each is the flag of the same name.
type EventOptions struct {
	Columns   string
	TimeUnit  string
	Bipartite bool
	// The files of features.
	EdgeFeatures, NodeFeatures, SrcFeatures, DstFeatures string

	TimeFormat, TimeZone string
	SkipBadRows          bool
	Labels               string // the file of the nodes' classes
	// SharedIDs is --bipartite=false, which overrules a layout whose sides have separate ids.
	SharedIDs bool

	weighs bool // whether --columns may name a weight, in place of features and a label
}

// An EventSet is an event stream with its users' ids, and the labels that it has.
type EventSet struct {
	*graph.Events
	IDs                     IDs
	EventLabels, NodeLabels Labels

	skipped int // bad rows
}

// ImportEvents reads a user's file, a folder of them, or standard input for "-", and tells note what it understood.
func ImportEvents(ctx context.Context, path string, options EventOptions, note func(string)) (*EventSet, error) {
	return ImportEventFiles(ctx, []string{path}, options, note)
}

// ImportEventFiles is [ImportEvents] for a stream that is spread over several files or folders.
func ImportEventFiles(ctx context.Context, paths []string, options EventOptions, note func(string)) (*EventSet, error) {
	files, name, err := tablesOf(paths, note, options.EdgeFeatures, options.NodeFeatures, options.SrcFeatures, options.DstFeatures, options.Labels)
	if err != nil {
		return nil, err
	}
	r, err := readEvents(ctx, name, files, options, newNumbering(options.Bipartite), note)
	if err != nil {
		return nil, err
	}
	if err := r.addFeatures(ctx); err != nil {
		return nil, err
	}
	s := &EventSet{Events: r.events, IDs: r.ids.IDs, skipped: r.bad.Count}
	if s.EventLabels, err = r.eventLabels(name); err != nil {
		return nil, err
	}
	if options.Labels != "" {
		if s.NodeLabels.Values, s.NodeLabels.Classes, err = readLabels(ctx, options.Labels, r.ids, note); err != nil {
			return nil, err
		}
	}
	if !slices.IsSorted(s.Time) {
		note(fmt.Sprintf("%s: the rows are not in time order, so they were sorted", name))
	}
	return s.arrange(), nil
}

// arrange sorts events by time, keeping the order of ties, and numbers nodes as they first
// appear. So later events never change the number of an earlier event or node.
func (s *EventSet) arrange() *EventSet {
	if !slices.IsSorted(s.Time) {
		var order []int32
		s.Time, order = sortTimes(s.Time)
		s.Src, s.Dst, s.EventLabels.Values = pick(s.Src, 1, order), pick(s.Dst, 1, order), pick(s.EventLabels.Values, 1, order)
		s.EdgeFeatures.Values = pick(s.EdgeFeatures.Values, s.EdgeFeatures.Width, order)
	}
	var order []int32
	numbers := slices.Repeat([]int32{-1}, s.Nodes)
	for i := range s.Len() {
		for _, end := range [2]*int32{&s.Src[i], &s.Dst[i]} {
			if numbers[*end] < 0 {
				numbers[*end], order = int32(len(order)), append(order, *end)
			}
			*end = numbers[*end]
		}
	}
	s.Nodes, s.NodeFeatures.Values = len(order), pick(s.NodeFeatures.Values, s.NodeFeatures.Width, order)
	s.IDs, s.NodeLabels.Values = IDs{pick(s.IDs.Names, 1, order), pick(s.IDs.Sides, 1, order)}, pick(s.NodeLabels.Values, 1, order)
	return s
}

// sortTimes returns the times in order, and where each came from. It is a radix sort, which keeps
// the order of ties and takes a time in proportion to the rows. It uses its argument up.
func sortTimes(times []int64) (sorted []int64, order []int32) {
	const digitBits = 11
	order = make([]int32, len(times))
	for i := range order {
		order[i] = int32(i)
	}
	least := slices.Min(times)
	nextTimes, nextOrder := make([]int64, len(times)), make([]int32, len(times))
	for shift, end := 0, bits.Len64(uint64(slices.Max(times)-least)); shift < end; shift += digitBits {
		digit := func(time int64) uint64 { return uint64(time-least) >> shift % (1 << digitBits) }
		var places [1 << digitBits]int
		for _, time := range times {
			places[digit(time)]++
		}
		for d, total := 0, 0; d < len(places); d++ {
			places[d], total = total, total+places[d]
		}
		for i, time := range times {
			place := &places[digit(time)]
			nextTimes[*place], nextOrder[*place] = time, order[i]
			*place++
		}
		times, nextTimes, order, nextOrder = nextTimes, times, nextOrder, order
	}
	return times, order
}

// pick returns the given rows of a table, if there is one.
func pick[T any](values []T, width int, rows []int32) []T {
	if len(values) == 0 {
		return nil
	}
	picked := make([]T, width*len(rows))
	for i, row := range rows {
		if width == 1 {
			picked[i] = values[row]
		} else {
			copy(picked[i*width:], values[int(row)*width:][:width])
		}
	}
	return picked
}
