package io

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/scratch"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/table"
)

// A reading is how a stream's file was read. Times and events that a user gives later are read alike, unless flags say otherwise.
type reading struct {
	Columns    string   `json:"columns,omitempty"`
	TimeUnit   string   `json:"time_unit,omitempty"` // as given, or as guessed
	TimeFormat string   `json:"time_format,omitempty"`
	TimeZone   string   `json:"time_zone,omitempty"`
	DateOrder  string   `json:"date_order,omitempty"` // day or month, if a date showed which comes first
	Features   []string `json:"features,omitempty"`   // their headings
}

func (r *eventReader) reading(unit timeUnit) reading {
	how := reading{r.Columns, cmp.Or(r.TimeUnit, unit.flag), r.TimeFormat, r.TimeZone, orderNames[r.times.order], nil}
	for i := 0; r.first.header != nil && i < len(r.first.features); i++ {
		how.Features = append(how.Features, r.first.name(r.first.features[i]))
	}
	return how
}

func (how *reading) order() table.Order {
	return map[string]table.Order{"day": table.DayFirst, "month": table.MonthFirst}[how.DateOrder]
}

// Moment words a time of the stream, as a date if it looks like a Unix time.
func (s *EventSet) Moment(ticks int64) string {
	if seconds := ticks / s.TicksPerSecond; seconds >= 1e8 && s.how.TimeUnit != "d" {
		return time.Unix(seconds, 0).UTC().Format(time.DateTime) + " UTC"
	}
	unit := cmp.Or(s.how.TimeUnit, "s")
	return fmt.Sprintf("%.12g %s", s.Seconds(ticks)*cmp.Or(map[string]float64{"d": 1.0 / 86400, "ms": 1e3, "us": 1e6, "ns": 1e9}[unit], 1), unit)
}

// Ticks reads one time as an import would, and returns it in the stream's ticks.
func (s *EventSet) Ticks(text string, o EventOptions) (int64, error) {
	calendars, err := s.calendars(o)
	if err != nil {
		return 0, err
	}
	return s.ticks([]byte(text), calendars, o.TimeUnit)
}

// calendars returns that of the first import, and the usual one.
func (s *EventSet) calendars(o EventOptions) (both [2]table.Calendar, err error) {
	for i, format := range []string{cmp.Or(o.TimeFormat, s.how.TimeFormat), o.TimeFormat} {
		if both[i], err = table.NewCalendar(format, cmp.Or(o.TimeZone, s.how.TimeZone)); err != nil {
			return both, usage.Errorf("%w", err)
		}
	}
	return both, nil
}

func (s *EventSet) ticks(text []byte, calendars [2]table.Calendar, flag string) (int64, error) {
	t, ok := calendars[0].Parse(text)
	if !ok {
		t, ok = calendars[1].Parse(text)
	}
	if !ok || t.Order == table.Undecided && s.how.order() == 0 {
		return 0, usage.Errorf("time %q is neither a number nor a plain date; write it as 2024-01-31T12:00:00, or name its layout with --time-format", text)
	}
	if t.Order == table.Undecided && s.how.order() == table.MonthFirst {
		t.Whole = t.IfMonthFirst
	}
	if flag = cmp.Or(flag, s.how.TimeUnit); t.Date {
		flag = ""
	}
	column := newTimeColumn(scratch.InMemory(context.Background()))
	column.add(t)
	unit, err := column.convert(flag)
	if err != nil {
		return 0, err
	}
	perSecond := column.toTicks(unit)
	return s.rescale(column.whole.All()[0], perSecond)
}

// rescale turns other ticks into the stream's, rounding down.
func (s *EventSet) rescale(ticks, perSecond int64) (int64, error) {
	if perSecond == s.TicksPerSecond {
		return ticks, nil
	}
	n := big.NewInt(ticks)
	if n.Div(n.Mul(n, big.NewInt(s.TicksPerSecond)), big.NewInt(perSecond)); n.CmpAbs(big.NewInt(math.MaxInt64/2)) > 0 {
		return 0, fmt.Errorf("a time of %d seconds is beyond the range of the run's; check --time-unit", ticks/perSecond)
	}
	return n.Int64(), nil
}

// Extend appends the events of a file, which come no earlier than the stream's last. New ids become new nodes.
func (s *EventSet) Extend(ctx context.Context, path string, o EventOptions, note func(string)) error {
	o.Bipartite, o.SharedIDs = s.IDs.Sides != nil, s.IDs.Sides == nil
	o.Columns, o.TimeFormat, o.like = cmp.Or(o.Columns, s.how.Columns), cmp.Or(o.TimeFormat, s.how.TimeFormat), &s.how
	more, err := ImportEvents(ctx, []string{path}, o, note)
	if err != nil {
		return err
	}
	if has, want := more.EdgeFeatures.Width, s.EdgeFeatures.Width; has != want {
		return fmt.Errorf("%s has %d features an event, but the run has %d; name them with --columns or --edge-features", path, has, want)
	}
	if has, want := more.how.Features, s.how.Features; has != nil && want != nil && !slices.EqualFunc(has, want, strings.EqualFold) {
		return fmt.Errorf("%s has the features %s, but the run has %s; give the same, in that order", path, table.List(has), table.List(want))
	}
	if has, want := more.NodeFeatures.Width, s.NodeFeatures.Width; has != want && has > 0 {
		return fmt.Errorf("the new nodes have %d features, but the run's have %d; give the same columns", has, want)
	}
	for i := 0; i < more.Len() && err == nil; i++ {
		more.Time[i], err = s.rescale(more.Time[i], more.TicksPerSecond)
	}
	last := s.Time[s.Len()-1]
	if early := s.Seconds(last - more.Time[0]); err != nil || early > 0 {
		return cmp.Or(err, fmt.Errorf("%s starts %g s before the run's last event; keep only the events that came after it, and check --time-unit and --time-zone", path, early))
	}
	if gap := more.Time[0] - last; gap > last-s.Time[0] {
		note(fmt.Sprintf("warning: %s starts %.3g days after the run's last event, which is longer than all its events took; check --time-unit", path, s.Seconds(gap)/86400))
	}
	n, nodes, known := s.IDs.numbering(), make([]int32, more.Nodes), s.Nodes
	for node, name := range more.IDs.Names {
		side := more.IDs.Side(int32(node))
		if nodes[node] = n.named([]byte(name), side); nodes[node] < 0 {
			nodes[node] = n.node([]byte(name), side)
			row := make([]float32, s.NodeFeatures.Width)
			copy(row, more.NodeFeatures.Row(node))
			s.NodeFeatures.Values = append(s.NodeFeatures.Values, row...)
		}
	}
	if s.Len()+more.Len() > graph.MaxEvents {
		return fmt.Errorf("%s brings the stream beyond %d events; give a part of it", path, graph.MaxEvents)
	}
	for i := range more.Len() {
		s.Src, s.Dst = append(s.Src, nodes[more.Src[i]]), append(s.Dst, nodes[more.Dst[i]])
	}
	s.Time, s.EdgeFeatures.Values = append(s.Time, more.Time...), append(s.EdgeFeatures.Values, more.EdgeFeatures.Values...)
	s.IDs, s.Nodes = n.IDs, len(n.Names)
	note(fmt.Sprintf("%s: %d more events, and %d new nodes", path, more.Len(), s.Nodes-known))
	if s.Nodes > known && more.NodeFeatures.Width < s.NodeFeatures.Width {
		note("warning: the new nodes have features of zero; give theirs with --node-features")
	}
	return nil
}
