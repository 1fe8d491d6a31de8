package io

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sort"
	"strings"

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

// eachRow visits a table's rows, which may differ in length but start with a layout of cells. The first is a header, as note
// is told, if it has no digit and known does not know it.
func eachRow(ctx context.Context, path, layout string, note func(string), known func(*table.Reader) bool, visit func(*table.Reader) error) error {
	rows, err := table.Open(ctx, path)
	if err != nil {
		return err
	}
	defer rows.Close()
	rows.AllowRagged()
	count, width := 0, strings.Count(layout, ",")+1
	for first := true; rows.Next(); first = false {
		if len(rows.Cells) < width {
			return rows.Errorf("the row has too few cells; start each with %s", layout)
		}
		if start := table.Texts(rows.Cells[:width]); first && (rows.AtHeader() || !strings.ContainsAny(strings.Join(start[:min(width, 2)], ""), "0123456789") && !known(rows)) {
			if width > 1 && slices.Contains(usualNames["src"], plainName(start[1])) {
				return rows.Errorf("the second column is %q; start each row with %s", start[1], layout)
			}
			if name := plainName(start[0]); rows.AtHeader() || name == "" || name == "node" || slices.Contains(usualNames["src"], name) {
				note(fmt.Sprintf("%s: the first row, %s, is taken for a header", path, table.List(start)))
			} else {
				note(fmt.Sprintf("%s: warning: the first row, %s, has no id that the run knows, and is taken for a header; if it is none, correct it", path, table.List(start)))
			}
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
func (ids IDs) FindNodes(ctx context.Context, list string, note func(string), sides ...uint8) (nodes []int32, err error) {
	n := ids.numbering()
	find := func(id []byte) (found []int32) {
		for _, side := range sides {
			if node := n.named(id, side); node >= 0 && !slices.Contains(found, node) {
				found = append(found, node)
			}
		}
		return found
	}
	inRow := func(rows *table.Reader) []int32 {
		if whole := find(bytes.Join(rows.Cells, []byte(" "))); whole != nil { // a lone id with blanks in it
			return whole
		}
		return find(rows.Cells[0])
	}
	if info, err := os.Stat(list); list == table.Stdin || err == nil && !info.IsDir() || errors.Is(err, fs.ErrPermission) {
		err := eachRow(ctx, list, "an id", note, func(rows *table.Reader) bool { return inRow(rows) != nil }, func(rows *table.Reader) error {
			found := inRow(rows)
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
func (ids IDs) ReadPairs(ctx context.Context, path string, note func(string)) (src, dst []int32, err error) {
	n := ids.numbering()
	err = eachRow(ctx, path, "a source, a destination", note, n.knowsAnEnd, func(rows *table.Reader) error {
		ends, err := n.ends(rows)
		src, dst = append(src, ends[0]), append(dst, ends[1])
		return err
	})
	return src, dst, err
}

// ReadCandidates reads false destinations for events, which rows name by their source, destination and time.
// An event may have one row or many.
func (s *EventSet) ReadCandidates(ctx context.Context, path string, o EventOptions, note func(string)) (func(event int) []int32, error) {
	type key struct {
		ends [2]int32
		time int64
	}
	n, lists := s.IDs.numbering(), map[key][]int32{}
	calendars, err := s.calendars(o)
	if err != nil {
		return nil, err
	}
	var k key
	var cell []byte // of k's time, which the rows of one event repeat
	err = eachRow(ctx, path, "a source, a destination, a time, a candidate", note, n.knowsAnEnd, func(rows *table.Reader) (err error) {
		if k.ends, err = n.ends(rows); err != nil {
			return err
		}
		if cell == nil || !bytes.Equal(cell, rows.Cells[2]) {
			cell = bytes.Clone(rows.Cells[2])
			if k.time, err = s.ticks(cell, calendars, o.TimeUnit); err != nil {
				return rows.Errorf("%v", err)
			}
		}
		if lists[k] == nil && !s.has(k.ends, k.time) {
			return rows.Errorf("the run has no such event at the time %s; write times as in the data", rows.Cells[2])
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
