package io

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/big"
	"os"
	"slices"
	"sort"
	"strings"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/hdf5"
	"github.com/weftgraph/weft/io/internal/table"
)

// How users name a dataset's nodes, events and times when they ask a trained model.

// ReadIDs returns the ids of a dataset of any kind.
func (d *Dataset) ReadIDs() (ids IDs, err error) {
	err = d.readTable("nodes", func(f *hdf5.File, _, _ int) {
		text, start := string(hdf5.Read[uint8](f, "id_text")), int64(0)
		for _, end := range hdf5.Read[int64](f, "id_ends") {
			ids.Names, start = append(ids.Names, text[start:end]), end
		}
		if d.Bipartite {
			ids.Sides = append(ids.Sides, hdf5.Read[uint8](f, "side")...)
		}
	})
	return ids, err
}

// Side returns 1 for a destination of a bipartite graph, and otherwise 0.
func (ids IDs) Side(node int32) uint8 {
	if ids.Sides == nil {
		return 0
	}
	return ids.Sides[node]
}

func (ids IDs) numbering() *numbering {
	n := newNumbering(ids.Sides != nil)
	for node, name := range ids.Names {
		n.node([]byte(name), ids.Side(int32(node)))
	}
	return n
}

// named returns the node of an id as the user has it, or as weft writes it for a spreadsheet.
func (n *numbering) named(id []byte, side uint8) int32 {
	node, _ := n.find(id, []uint8{side})
	if node < 0 {
		node, _ = n.find(unguard(id), []uint8{side})
	}
	return node
}

func (n *numbering) unknown(id []byte, side uint8) string {
	if n.bipartite && n.named(id, 1-side) >= 0 {
		return fmt.Sprintf("the id %q is not a %s's; swap or remove it", abridge(id), requiredRoles[side])
	}
	return fmt.Sprintf("the run does not know the id %q; write it as in the data, which has ids such as %q, or for a new node of a stream add its events with --events", abridge(id), n.Names[0])
}

// eachRow visits a table's rows of at least so many cells. The first row is a header if it looks like one and known does not know it.
func eachRow(ctx context.Context, path, layout string, known func(rows *table.Reader) bool, visit func(rows *table.Reader) error) error {
	rows, err := table.Open(ctx, path)
	if err != nil {
		return err
	}
	defer rows.Close()
	if strings.Count(layout, ",") > 1 { // lists
		rows.AllowRagged()
	}
	count := 0
	for first := true; rows.Next(); first = false {
		if len(rows.Cells) <= strings.Count(layout, ",") {
			return rows.Errorf("the row has %d cells; start each row with %s", len(rows.Cells), layout)
		}
		if first && (rows.AtHeader() || rows.Wordy() && !known(rows)) {
			continue
		}
		if err := visit(rows); err != nil {
			return err
		}
		count++
	}
	if count == 0 && rows.Err() == nil {
		return fmt.Errorf("%s names no id that the run knows; start each row with %s", path, layout)
	}
	return rows.Err()
}

// FindNodes returns the nodes on some sides that a list names: a file with an id first in each row, or else ids between commas.
func (ids IDs) FindNodes(ctx context.Context, list string, sides ...uint8) (nodes []int32, err error) {
	n := ids.numbering()
	find := func(id []byte) (found []int32) {
		for _, side := range sides {
			if node := n.named(id, side); node >= 0 && !slices.Contains(found, node) {
				found = append(found, node)
			}
		}
		return found
	}
	if _, err := os.Stat(list); list == table.Stdin || err == nil || errors.Is(err, fs.ErrPermission) {
		err := eachRow(ctx, list, "an id", func(rows *table.Reader) bool { return find(rows.Cells[0]) != nil }, func(rows *table.Reader) error {
			found := find(rows.Cells[0])
			if nodes = append(nodes, found...); found == nil {
				return rows.Errorf("%s", n.unknown(rows.Cells[0], sides[0]))
			}
			return nil
		})
		return nodes, err
	}
	if whole := find([]byte(list)); whole != nil {
		return whole, nil
	}
	for id := range strings.SplitSeq(list, ",") {
		found := find([]byte(strings.TrimSpace(id)))
		if nodes = append(nodes, found...); found == nil {
			return nil, fmt.Errorf("--nodes names no file, and %s", n.unknown([]byte(id), sides[0]))
		}
	}
	return nodes, nil
}

// ends returns the nodes of a row's first two cells.
func (n *numbering) ends(rows *table.Reader) (ends [2]int32, err error) {
	for side := range uint8(2) {
		if ends[side] = n.named(rows.Cells[side], side); ends[side] < 0 {
			return ends, rows.Errorf("%s", n.unknown(rows.Cells[side], side))
		}
	}
	return ends, nil
}

func (n *numbering) knowsAnEnd(rows *table.Reader) bool {
	return n.named(rows.Cells[0], 0) >= 0 || n.named(rows.Cells[1], 1) >= 0
}

// ReadPairs reads a table whose rows start with a source and a destination.
func (ids IDs) ReadPairs(ctx context.Context, path string) (src, dst []int32, err error) {
	n := ids.numbering()
	err = eachRow(ctx, path, "a source, a destination", n.knowsAnEnd, func(rows *table.Reader) error {
		ends, err := n.ends(rows)
		src, dst = append(src, ends[0]), append(dst, ends[1])
		return err
	})
	return src, dst, err
}

// ReadCandidates reads false destinations for events, which rows name by their source, destination and time.
// An event may have one row or many. The lists are by the first event that has those three.
func (s *EventSet) ReadCandidates(ctx context.Context, path string, o EventOptions) (func(event int) []int32, error) {
	type key struct {
		ends [2]int32
		time int64
	}
	n, lists := s.IDs.numbering(), map[key][]int32{}
	err := eachRow(ctx, path, "a source, a destination, a time, a candidate", n.knowsAnEnd, func(rows *table.Reader) (err error) {
		var k key
		if k.ends, err = n.ends(rows); err != nil {
			return err
		}
		if k.time, err = s.Ticks(string(rows.Cells[2]), o); err != nil {
			return rows.Errorf("%v", err)
		}
		if lists[k] == nil && !s.has(k.ends, k.time) {
			return rows.Errorf("the run has no such event at the time %s; write times as in the data, with the same --time-unit or --time-zone", rows.Cells[2])
		}
		for _, id := range rows.Cells[3:] {
			if node := n.named(id, 1); node >= 0 {
				lists[k] = append(lists[k], node)
			} else if len(id) > 0 {
				return rows.Errorf("%s", n.unknown(id, 1))
			}
		}
		return nil
	})
	return func(event int) []int32 { return lists[key{[2]int32{s.Src[event], s.Dst[event]}, s.Time[event]}] }, err
}

func (s *EventSet) has(ends [2]int32, time int64) bool {
	for event := sort.Search(s.Len(), func(i int) bool { return s.Time[i] >= time }); event < s.Len() && s.Time[event] == time; event++ {
		if s.Src[event] == ends[0] && s.Dst[event] == ends[1] {
			return true
		}
	}
	return false
}

// Ticks reads one time as an import would, and returns it in the stream's ticks.
func (s *EventSet) Ticks(text string, o EventOptions) (int64, error) {
	calendar, err := table.NewCalendar(o.TimeFormat, o.TimeZone)
	if err != nil {
		return 0, usage.Errorf("%w", err)
	}
	t, ok := calendar.Parse([]byte(text))
	if !ok || t.Order == table.Undecided {
		return 0, usage.Errorf("time %q is neither a number nor a plain date; write it as 2024-01-31T12:00:00, or name its layout with --time-format", text)
	}
	var column timeColumn
	column.add(t)
	if t.Date {
		o.TimeUnit = ""
	}
	unit, err := column.convert(o.TimeUnit)
	if err != nil {
		return 0, err
	}
	ticks, perSecond := column.ticks(unit)
	return s.rescale(ticks[0], perSecond)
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
	more, err := ImportEvents(ctx, path, o, note)
	if err != nil {
		return err
	}
	if has, want := more.EdgeFeatures.Width, s.EdgeFeatures.Width; has != want {
		return fmt.Errorf("%s has %d features an event, but the run has %d; read it with the flags of the first import", path, has, want)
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
		if nodes[node] = n.node([]byte(name), more.IDs.Side(int32(node))); int(nodes[node]) >= known {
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
