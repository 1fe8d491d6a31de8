// Package io reads users' files, and stores datasets and runs. docs/formats.md describes both.
// It knows nothing of models, devices or ranks.
package io

import (
	"cmp"
	"context"
	"fmt"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/scratch"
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

	like   *reading // of the stream that the file continues, or nil
	weighs bool     // whether --columns may name a weight, in place of features and a label
}

// An EventSet is an event stream with its users' ids, and the labels that it has.
type EventSet struct {
	*graph.Events
	IDs                     IDs
	EventLabels, NodeLabels Labels

	skipped int // bad rows
	how     reading
}

// ImportEvents reads a user's file, a folder of them, or standard input for "-", and tells note what it understood.
// There may be several files or folders, which run on from one to the next.
func ImportEvents(ctx context.Context, paths []string, options EventOptions, note func(string)) (*EventSet, error) {
	e, err := importEvents(ctx, scratch.InMemory(ctx), paths, options, note)
	if err != nil {
		return nil, err
	}
	return e.set(), nil
}

// StoreEvents writes the dataset that [ImportEvents] and [EventSet.Save] would. It holds about so many
// bytes of events in memory, and the rest in scratch files beside dir.
func StoreEvents(ctx context.Context, dir string, force bool, paths []string, options EventOptions, memory int, note func(string)) (*Dataset, error) {
	if err := CheckDatasetPlace(dir, force); err != nil {
		return nil, err
	}
	d := &Dataset{dir: dir}
	return d.write(force, func(dir string) error {
		// The columns get a quarter and sorting as much. The collector lets the heap grow to twice what is in use.
		space := scratch.New(ctx, dir).Allow(memory / 4)
		defer space.Close()
		e, err := importEvents(ctx, space, paths, options, note)
		if err != nil {
			return err
		}
		return e.write(ctx, &d.Manifest, dir)
	})
}

func importEvents(ctx context.Context, space *scratch.Space, paths []string, options EventOptions, note func(string)) (_ *eventColumns, err error) {
	defer func() { err = cmp.Or(space.Err(), err) }() // whatever a step has made of an interruption or a full disk
	files, name, err := tablesOf(paths, note, options.EdgeFeatures, options.NodeFeatures, options.SrcFeatures, options.DstFeatures, options.Labels)
	if err != nil {
		return nil, err
	}
	r, err := readEvents(ctx, space, name, files, options, newNumbering(options.Bipartite), note)
	if err != nil {
		return nil, err
	}
	if err := r.addFeatures(ctx); err != nil {
		return nil, err
	}
	e := r.events
	if err := r.sortLabels(name); err != nil {
		return nil, err
	}
	if labels := &e.rest.NodeLabels; options.Labels != "" {
		if labels.Values, labels.Classes, err = readLabels(ctx, options.Labels, r.ids, note); err != nil {
			return nil, err
		}
	}
	e.rest.IDs, e.rest.skipped = r.ids.IDs, r.bad.Count
	if !e.inTimeOrder() {
		note(fmt.Sprintf("%s: the rows are not in time order, so they were sorted", name))
		e.sort()
	}
	e.renumber()
	return e, nil
}
