package io

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/table"
)

var stepHeading = regexp.MustCompile(`(?i)^(|t|ts|step|index|idx|day|week|month|year|unnamed: 0|(date|time)[ _]?(time|stamp|step)?)$`)

var yearFirst = regexp.MustCompile(`^\d{4}`)

// A signalTable is a table of steps by nodes while it is read. Whether its first row holds ids,
// and its first column times, may be known only at the end, so both are kept as values too.
type signalTable struct {
	SignalOptions
	top      []string
	values   [][]float32
	times    []table.Instant
	lines    []int
	dates    []table.Instant // the first and the last, in any layout
	fraction bool            // whether a value below the first row is not whole
}

func readSignalTable(rows *table.Reader, o SignalOptions, note func(string)) (*signal, error) {
	if rows.KeepEmpty = true; !rows.Next() {
		return new(signal), rows.Err()
	}
	t := &signalTable{SignalOptions: o, top: texts(rows.Cells)}
	if rows.AtHeader() && t.Header != nil && !*t.Header {
		return nil, usage.Errorf("%s always has a header; leave out --header=false", rows.Path())
	}
	if t.Header == nil && (rows.AtHeader() || t.topHasNames()) {
		t.Header = new(true)
	}
	hasHeader := t.Header != nil && *t.Header
	if t.TimeColumn == nil && hasHeader && stepHeading.MatchString(t.top[0]) {
		t.TimeColumn = new(true)
	}
	for more := !hasHeader || rows.Next(); more; more = rows.Next() {
		if err := t.read(rows); err != nil {
			return nil, err
		}
	}
	if err := rows.Err(); err != nil || len(t.values) == 0 {
		return new(signal), err
	}
	s, err := t.finish(rows, hasHeader)
	if err != nil {
		return nil, err
	}
	understood := "there is no header, so the ids are 0, 1, 2…"
	if s.named {
		understood = "the first row holds ids"
	}
	if *t.TimeColumn {
		understood += "; the first column is a time or an index"
	}
	noteEach(note, rows.Path(), understood, rows.PassedOver())
	return s, nil
}

func (t *signalTable) isGap(cell string) bool { return cell == t.Missing || marksMissing(cell) }

// topHasNames reports whether the first row cannot be a step, or is what pandas writes for want of names.
func (t *signalTable) topHasNames() bool {
	for column, cell := range t.top {
		_, isTime := table.ParseTime([]byte(cell))
		if !isNumber(cell) && !t.isGap(cell) && (column > 0 || !isTime && t.TimeColumn == nil) {
			return true
		}
	}
	return len(t.top) > 2 && (counts(t.top) || t.top[0] == "" && counts(t.top[1:]))
}

func (t *signalTable) read(rows *table.Reader) (err error) {
	time, isTime := table.ParseTime(rows.Cells[0])
	if t.TimeColumn == nil && isTime && time.Date {
		t.TimeColumn = new(true)
	}
	if time.Date && isTime {
		if t.dates == nil {
			t.dates = []table.Instant{time, time}
		}
		t.dates[1] = time
	}
	// A date that does not start with the year is seldom in UTC, so it may repeat when summer time ends.
	if isTime && (!time.Date || yearFirst.Match(rows.Cells[0])) {
		t.times, t.lines = append(t.times, time), append(t.lines, rows.Line)
	}
	row := slices.Repeat([]float32{missingValue}, len(rows.Cells))
	for column, cell := range rows.Cells {
		if t.isGap(string(cell)) || column == 0 && t.TimeColumn != nil && *t.TimeColumn {
			continue
		}
		if row[column], err = rows.Float(column); err != nil {
			return fmt.Errorf("%w; name a mark for missing values with --missing, or a first column of times with --time-column", err)
		}
		t.fraction = t.fraction || len(t.values) > 0 && float64(row[column]) != math.Trunc(float64(row[column]))
	}
	t.values = append(t.values, row)
	return nil
}

// topMayBeIDs reports whether the first row holds distinct whole numbers, after any time.
func (t *signalTable) topMayBeIDs() bool {
	cells := t.top
	if cells[0] == "" || t.TimeColumn != nil && *t.TimeColumn {
		cells = cells[1:]
	}
	_, err := numberingOf(cells)
	time, _ := table.ParseTime([]byte(t.top[0]))
	return err == nil && !time.Date && !slices.ContainsFunc(cells, func(cell string) bool {
		_, err := strconv.ParseUint(cell, 10, 64)
		return err != nil
	})
}

// firstMayBeTimes reports whether the first column holds whole numbers that only rise.
func (t *signalTable) firstMayBeTimes() bool {
	for i, time := range t.times {
		if time.Billionths != 0 || i > 0 && time.Whole <= t.times[i-1].Whole {
			return false
		}
	}
	return len(t.top) > 1 && len(t.times) == len(t.values) && len(t.times) > 3
}

// mayPrecede reports whether one time is before another, with the day first or with the month first.
func mayPrecede(a, b table.Instant) bool {
	turned := func(t table.Instant) int64 {
		if t.Order == table.Undecided {
			return t.IfMonthFirst
		}
		return t.Whole
	}
	fraction := cmp.Compare(a.Billionths, b.Billionths)
	return cmp.Or(cmp.Compare(a.Whole, b.Whole), fraction) < 0 || cmp.Or(cmp.Compare(turned(a), turned(b)), fraction) < 0
}

func secondsBetween(a, b table.Instant) float64 {
	return float64(b.Whole-a.Whole) + float64(b.Billionths-a.Billionths)/1e9
}

// finish settles what is still open. If skipped, the first row is not among the values.
func (t *signalTable) finish(rows *table.Reader, skipped bool) (s *signal, err error) {
	s, path := &signal{width: 1, named: skipped}, rows.Path()
	if t.Header == nil && t.topMayBeIDs() {
		if !t.fraction || len(t.top) < 8 {
			return nil, fmt.Errorf("%s: the first row may hold ids or values; say which with --header or --header=false", path)
		}
		if s.named, t.values = true, t.values[1:]; t.top[0] == "" && t.TimeColumn == nil {
			t.TimeColumn = new(true)
		} else if len(t.times) > len(t.values) {
			t.times, t.lines = t.times[1:], t.lines[1:]
		}
	}
	if t.TimeColumn == nil && t.firstMayBeTimes() {
		return nil, fmt.Errorf("%s: the first column only rises, so it may be a time or a node; say which with --time-column or --time-column=false", path)
	}
	first := 0
	if t.TimeColumn = cmp.Or(t.TimeColumn, new(false)); *t.TimeColumn {
		first = 1
		for i := 1; i < len(t.times); i++ {
			if !mayPrecede(t.times[i-1], t.times[i]) {
				return nil, fmt.Errorf("%s: the time is not later than the one above; keep a row for each step, in order, or if the first column is a node, add --time-column=false", rows.Place(t.lines[i]))
			}
		}
		if last := len(t.times) - 1; last > 0 && t.times[0].Date && t.times[last].Date {
			s.seconds = secondsBetween(t.times[0], t.times[last])
		}
		if s.dates = t.dates; s.dates != nil && s.dates[0] != s.dates[1] && !mayPrecede(s.dates[0], s.dates[1]) {
			return nil, fmt.Errorf("%s: the last date is earlier than the first; keep a row for each step, in order", path)
		}
	}
	names := t.top[first:]
	if len(names) == 0 {
		return nil, fmt.Errorf("%s has times and no values; add a column for each node", path)
	}
	if !s.named {
		names = numerals(len(names))
	}
	if s.ids, err = numberingOf(names); err != nil {
		return nil, fmt.Errorf("%s: in the header, %w", path, err)
	}
	for _, row := range t.values {
		s.steps = append(s.steps, row[first:])
	}
	return s, nil
}
