package io

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/scratch"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/table"
)

// An eventReader collects the events of one or more tables, in the order of their rows.
type eventReader struct {
	EventOptions
	events   *eventColumns
	count    int // of events
	nodes    int // in the blocks that are stored
	ids      *numbering
	queue    idQueue
	note     func(string)
	calendar table.Calendar
	times    timeColumn
	stamp    []byte // a date and a time of day, joined
	classes  classTable
	row      []float32 // of features
	bad      table.BadRows
	rowOf    *scratch.Column[int32] // each event's place among all rows, if dropped ones have features in another file

	first      columns // of the first table with a row
	firstPath  string
	passedOver []string
	rounded    string // a warning
	evidence   evidence
	guessed    *columns // of the last table whose columns were guessed
}

// readEvents reads tables as one stream, which is called name, and tells note what it understood.
func readEvents(ctx context.Context, space *scratch.Space, name string, paths []string, o EventOptions, ids *numbering, note func(string)) (r *eventReader, err error) {
	r = &eventReader{
		EventOptions: o, ids: ids, note: note, bad: table.BadRows{Skip: o.SkipBadRows}, times: newTimeColumn(space), rowOf: scratch.NewColumn[int32](space, 1),
		events: &eventColumns{
			space: space, src: scratch.NewColumn[int32](space, 1), dst: scratch.NewColumn[int32](space, 1),
			labels: scratch.NewColumn[int32](space, 1), features: scratch.NewColumn[float32](space, 0), rest: &EventSet{Events: new(graph.Events)},
		},
	}
	if r.like = cmp.Or(o.like, new(reading)); r.like.order() != 0 {
		r.times.order, r.times.shownBy = r.like.order(), "the first import"
	}
	if r.calendar, err = table.NewCalendar(o.TimeFormat, cmp.Or(o.TimeZone, r.like.TimeZone)); err != nil {
		return nil, usage.Errorf("%w", err)
	}
	defer r.queue.wait()
	for _, path := range paths {
		if err := cmp.Or(context.Cause(ctx), r.readFile(ctx, path)); err != nil {
			return nil, err
		}
	}
	err = cmp.Or(r.storeEnds(), r.storeEnds()) // two blocks are under way
	switch r.queue.wait(); {
	case err != nil:
		return nil, err
	case r.count == 0 && r.bad.Count > 0:
		return nil, fmt.Errorf("every row is bad, so there are no events; the first is %w", r.bad.First)
	case r.count == 0:
		return nil, fmt.Errorf("%s holds no events; it needs a row for each, with a source, a destination and a time", name)
	case r.times.turns.Len() > 0:
		return nil, r.times.whichFirst
	}
	notes, err := r.finish()
	if space.Err() != nil {
		return nil, space.Err()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for _, text := range r.passedOver {
		note(text)
	}
	noteEach(note, name, notes...)
	return r, nil
}

// noteEach tells those texts about a file that are not empty.
func noteEach(note func(string), name string, texts ...string) {
	for _, text := range texts {
		if text != "" {
			note(name + ": " + text)
		}
	}
}

func (r *eventReader) readFile(ctx context.Context, path string) error {
	rows, err := table.Open(ctx, path)
	if err != nil {
		return err
	}
	defer rows.Close()
	rows.Bad, rows.Calendar = &r.bad, r.calendar
	rows.SeekHeader(func(names []string) (int, bool) {
		if roles, ok := rolesInHeader(r.Columns, r.extraRoles(), names); ok {
			return roles["time"][0], true
		}
		return 0, false
	})
	if !rows.Next() {
		return rows.Err()
	}
	c, err := r.columnsOf(rows)
	if err != nil {
		return err
	}
	if r.evidence.nextFile(); c.guessed {
		r.guessed = &c
	}
	for more := !c.atHeader || rows.Next(); more; more = rows.Next() {
		if err := r.readRow(rows, &c); err != nil {
			return err
		}
	}
	if passed := rows.PassedOver(); passed != "" {
		r.passedOver = append(r.passedOver, rows.Path()+": "+passed)
	}
	return rows.Err()
}

func (r *eventReader) extraRoles() []string {
	if r.weighs {
		return []string{"clock", "weight"}
	}
	return []string{"clock", "feature", "label"}
}

// columnsOf finds a table's columns, which must agree with those of the first. A table without a header
// goes on under the first one's, as the pieces of a file that was split do.
func (r *eventReader) columnsOf(rows *table.Reader) (c columns, err error) {
	if first := r.first; first.header != nil && len(rows.Cells) == first.width && !rows.AtHeader() && !slices.Equal(texts(rows.Cells), first.header) {
		if _, isTime := r.calendar.Parse(rows.Cells[first.time]); isTime {
			first.atHeader = false
			return first, nil
		}
	}
	if c, err = findColumns(r.Columns, r.extraRoles(), rows); err != nil {
		return c, err
	}
	if r.firstPath == "" {
		r.first, r.firstPath, r.events.features.Width = c, rows.Path(), len(c.features)
		r.ids.bipartite = r.Bipartite || c.separateIDs && !r.SharedIDs
	}
	if len(c.features) != len(r.first.features) || c.label < 0 != (r.first.label < 0) || c.separateIDs != r.first.separateIDs || c.header == nil && r.first.header != nil {
		return c, fmt.Errorf("%s (%s) is laid out otherwise than %s (%s); give files of one kind", rows.Path(), c.describe(), r.firstPath, r.first.describe())
	}
	return c, nil
}

// readRow appends a row's event. A bad row leaves no trace, not even an id.
func (r *eventReader) readRow(rows *table.Reader, c *columns) error {
	count := r.count
	if count+r.bad.Count >= graph.MaxEvents || r.nodes >= graph.MaxNodes-2*blockIDs {
		return rows.Errorf("a dataset holds at most %d events and as many nodes; import a part of the file", graph.MaxEvents)
	}
	if err := checkEnds(rows, c.ends); err != nil {
		return rows.Drop(err)
	}
	if c.clock >= 0 {
		r.stamp = append(append(append(r.stamp[:0], rows.Cells[c.time]...), ' '), rows.Cells[c.clock]...)
		rows.Cells[c.time] = r.stamp
	}
	t, err := rows.Time(c.time)
	if err != nil {
		return rows.Drop(err)
	}
	if count > 0 && t.Date != r.times.dates {
		err := rows.Errorf("time %q mixes dates and numbers with the rows above; write all times one way", rows.Cells[c.time])
		if r.bad.Count >= count { // the rows above may be the bad ones
			return err
		}
		return rows.Drop(err)
	}
	r.row = r.row[:0]
	for _, column := range c.features {
		x, err := rows.Float(column)
		if err == nil && c.weighs && x < 0 {
			err = negativeWeight(rows, column)
		}
		if err != nil {
			return rows.Drop(err)
		}
		r.row = append(r.row, x)
	}
	if t.Order != 0 {
		if t.Whole, err = r.times.settle(t, rows, c.time); err != nil {
			return err
		}
	}
	if cell := rows.Cells[c.time]; r.rounded == "" && len(cell) > 4 && cell[len(cell)-4] == 'E' && rounded.Match(cell) {
		r.rounded = fmt.Sprintf("warning: a time such as %s may have been rounded, by a spreadsheet or as a float", cell)
	}
	r.times.add(t)
	r.events.features.Append(r.row)
	if c.label >= 0 {
		r.events.labels.Put(r.classes.number(rows.Cells[c.label]))
	}
	if r.SkipBadRows && r.EdgeFeatures != "" {
		r.rowOf.Put(int32(count + r.bad.Count))
	}
	if c.guessed {
		r.evidence.see(rows, t)
	}
	if r.count++; r.queue.add(rows.Cells[c.ends[0]], rows.Cells[c.ends[1]]) {
		return r.storeEnds()
	}
	return nil
}

// storeEnds moves the last block's sources and destinations to their columns, and starts on the next.
func (r *eventReader) storeEnds() error {
	nodes := r.queue.wait()
	r.events.src.Append(nodes[0])
	r.events.dst.Append(nodes[1])
	r.nodes = len(r.ids.Names)
	r.queue.start(r.ids)
	return r.events.space.Err()
}

// roomy doubles a full slice. Append grows a large one by a quarter, and so copies it five times over.
func roomy[T any](values []T, more int) []T {
	if len(values)+more > cap(values) {
		return slices.Grow(values, max(len(values), more))
	}
	return values
}

func checkEnds(rows *table.Reader, ends [2]int) error {
	for side, column := range ends {
		if len(rows.Cells[column]) == 0 {
			return rows.Errorf("the %s in column %d is empty; mend or remove the row", requiredRoles[side], column+1)
		}
	}
	return nil
}

// finish returns an error where the whole stream shows that a guess may have been wrong. Otherwise
// it turns the times into ticks, and returns what there is to tell.
func (r *eventReader) finish() (notes []string, err error) {
	c, warning := r.first, ""
	if r.guessed != nil {
		warning, err = r.evidence.judge(r.guessed.layout)
	}
	if !r.times.dates {
		r.TimeUnit = cmp.Or(r.TimeUnit, r.like.TimeUnit)
	}
	switch {
	case err != nil:
	case c.counting && r.count > 1 && extentOf(r.times.whole, 1).least >= 1e8:
		err = errors.New("the first row, 0, 1, 2, looks like a header from pandas; name the columns by it, as in --columns src=0,dst=1,time=2")
	case r.TimeZone != "" && !r.times.dates:
		err = usage.Errorf("the times are numbers, which have no zone; leave out --time-zone, or if they are dates, name their layout with --time-format")
	case r.TimeUnit == "":
		err = r.times.doubt(c.name(c.time))
	}
	if err != nil {
		return nil, err
	}
	unit, err := r.times.convert(r.TimeUnit)
	if err != nil {
		return nil, err
	}
	s := r.events.rest
	s.how = r.reading(unit)
	s.Nodes, s.TicksPerSecond, r.events.time = len(r.ids.Names), r.times.toTicks(unit), r.times.whole
	understood := c.describe() + "; " + r.times.describe(s.TicksPerSecond, unit, cmp.Or(r.TimeZone, r.like.TimeZone))
	return []string{understood, r.sidesNote(), r.bad.Note(), warning, r.rounded, r.ids.warning()}, nil
}

// sidesNote tells of separate ids that were not asked for, or warns that they may be wanted.
func (r *eventReader) sidesNote() string {
	if r.ids.bipartite && !r.Bipartite {
		return "in this layout sources and destinations have separate ids; if they do not, add --bipartite=false"
	}
	structure := r.first.structure
	if r.ids.bipartite || r.SharedIDs || !r.first.usersAndItems() && structure != "bip" {
		return ""
	}
	isSource, both := make([]bool, len(r.ids.Names)), int32(-1)
	r.events.src.Each(func(_ int, nodes []int32) {
		for _, node := range nodes {
			isSource[node] = true
		}
	})
	r.events.dst.Each(func(_ int, nodes []int32) {
		if at := slices.IndexFunc(nodes, func(node int32) bool { return isSource[node] }); at >= 0 && both < 0 {
			both = nodes[at]
		}
	})
	if both < 0 {
		return ""
	}
	return fmt.Sprintf("warning: the source %[1]q and the destination %[1]q are one node; if they are different things, add --bipartite", r.ids.Names[both])
}
