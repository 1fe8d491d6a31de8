package io

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/idtable"
	"github.com/weftgraph/weft/io/internal/table"
)

// readClasses gives the new nodes their labels and splits.
func (s *staticImport) readClasses(sizes splitSizes) error {
	if s.options.Labels == "" {
		if s.options.Split+s.options.Splits != "" {
			return errNothingToSplit
		}
		return nil
	}
	if err := s.readNodeLabels(); err != nil {
		return err
	}
	if s.options.Splits != "" {
		return s.readSplits()
	}
	return s.drawSplit(sizes)
}

func (s *staticImport) readNodeLabels() error {
	var classes idtable.Table
	for _, class := range s.Classes {
		classes.Add([]byte(class))
	}
	labelled := 0
	found, err := s.eachValue(s.options.Labels, s.options.LabelColumn, func(node int32, class []byte) error {
		if marksMissing(string(class)) {
			return nil
		}
		label := classes.Add(class)
		if earlier := s.labels[node]; earlier < 0 {
			s.labels[node], labelled = label, labelled+1
		} else if earlier != label {
			return fmt.Errorf("id %q has the classes %q and %q; keep one", s.ids.Name(node), classes.Name(earlier), class)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if labelled == 0 && s.kept == nil {
		return fmt.Errorf("%s labels none of the graph's ids, such as %q; start each row with the id, written as in the edges", shownPath(s.options.Labels), s.ids.Name(0))
	}
	// New classes follow the extended dataset's, in their natural order.
	earlier := len(s.Classes)
	for label := earlier; label < classes.Len(); label++ {
		s.Classes = append(s.Classes, string(classes.Name(int32(label))))
	}
	slices.SortFunc(s.Classes[earlier:], compareNaturally)
	places := make([]int32, len(s.Classes))
	for place, class := range s.Classes {
		places[classes.Find([]byte(class))] = int32(place)
	}
	for node, label := range s.labels {
		if label >= 0 {
			s.labels[node] = places[label]
		}
	}
	s.note(fmt.Sprintf("%s: %d classes for %d nodes; nodes left without: %d%s", shownPath(s.options.Labels), len(s.Classes), labelled, s.Nodes-len(s.kept)-labelled, found))
	return nil
}

// findLabelColumn reads --label-column against a table's first row.
func findLabelColumn(name string, first *table.Reader, id int) (int, error) {
	column := slices.Index(texts(first.Cells), name)
	if name == "" {
		column = len(first.Cells) - 1
	} else if number, err := strconv.Atoi(name); err == nil {
		column = number - 1
	}
	switch {
	case column > id && column < len(first.Cells):
		return column, nil
	case name == "":
		return 0, first.Errorf("the row has one cell; write the id and then its value")
	}
	return 0, usage.Errorf("%w", first.Errorf("--label-column %s is not among the columns after the id in %q; give a heading, or a number from 1",
		name, abridge([]byte(strings.Join(texts(first.Cells), ", ")))))
}

// eachValue visits the new nodes' cells in one column of a table, or in a NumPy vector whose
// element i belongs to the id i. It returns what there is to add to a note.
func (s *staticImport) eachValue(path, column string, visit func(node int32, value []byte) error) (found string, err error) {
	source, err := table.OpenSource(path)
	if err != nil {
		return "", err
	}
	defer source.Close()
	path = source.Path
	var rows int64
	var unknown, passed int
	var stranger []byte
	use := func(id, value []byte) error {
		switch node := s.ids.Find(id); {
		case node < 0:
			if unknown++; unknown == 1 {
				stranger = slices.Clone(id)
			}
		case int(node) < len(s.kept):
			passed++
		default:
			if err := visit(node, value); err != nil {
				return err
			}
		}
		rows++
		return s.onRow(path, rows)
	}
	isArray := source.StartsWith(npySignature)
	switch {
	case !isArray:
		found, err = s.eachCell(table.NewReader(s.ctx, source), column, use)
	case column != "":
		err = usage.Errorf("--label-column applies to a table, but %s is a .npy file; leave it out", path)
	default:
		err = s.eachElement(source, use)
	}
	if known := int(rows) - unknown; err == nil && hardlyAny(known, unknown, s.Nodes-len(s.kept)) {
		err = s.strangers(path, isArray, known, unknown, stranger)
	}
	return fmt.Sprintf("%s; rows of other ids: %d%s", found, unknown, passedOver(passed)), err
}

func (s *staticImport) eachCell(rows *table.Reader, name string, use func(id, value []byte) error) (found string, err error) {
	if !rows.Next() {
		return "", rows.Err()
	}
	id, header := s.findIDs(rows)
	column, err := findLabelColumn(name, rows, id)
	if err != nil {
		return "", err
	}
	if len(rows.Cells) > 2 {
		if found = fmt.Sprintf("; read from column %d", column+1); header {
			found += fmt.Sprintf(", %q", rows.Cells[column])
		}
	}
	for more := !header || rows.Next(); more; more = rows.Next() {
		if err := use(rows.Cells[id], rows.Cells[column]); err != nil {
			return "", rows.Errorf("%w", err)
		}
	}
	return found, rows.Err()
}

// eachElement gives an empty value for NaN and for a negative number, as NumPy's users mark none.
func (s *staticImport) eachElement(source *table.Source, use func(id, value []byte) error) error {
	a, err := streamNpy(source.Path, source)
	if err != nil {
		return err
	}
	if a.cols != 1 {
		return fmt.Errorf("%s has %d columns; save one number for each node, as argmax(axis=1) gives", a.path, a.cols)
	}
	var id, value []byte
	return a.each(s.space, func(index int, row []byte) error {
		id, value = strconv.AppendInt(id[:0], int64(index), 10), value[:0]
		if x := a.float(row, 0); x >= 0 {
			number, whole := a.integer(row, 0)
			if !whole {
				return fmt.Errorf("%s: [%d] is %v, which is no class; save whole numbers", a.path, index, x)
			}
			value = strconv.AppendInt(value, number, 10)
		}
		if err := use(id, value); err != nil {
			return fmt.Errorf("%s: [%d]: %w", a.path, index, err)
		}
		return nil
	})
}
