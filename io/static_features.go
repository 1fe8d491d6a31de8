package io

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/weftgraph/weft/io/internal/table"
)

// A featureFile is a file of a static graph's features as it is read. An id that no edge has
// becomes an isolated node.
type featureFile struct {
	*staticImport
	path           string
	given          []bool // by node
	matched, fresh int    // rows of nodes that were known, and of others
	passed         int    // rows of the extended dataset's nodes
}

var opensObject = regexp.MustCompile(`^\s*\{\s*["}]`)

func (s *staticImport) readFeatures() error {
	if s.options.Features == "" {
		return nil
	}
	source, err := table.OpenSource(s.options.Features)
	if err != nil {
		return err
	}
	defer source.Close()
	f := &featureFile{staticImport: s, path: source.Path, given: make([]bool, s.ids.Len())}
	nodes, isArray := s.ids.Len(), source.StartsWith(npySignature)
	switch head, _ := source.Peek(sampleBytes); { // a failure comes again at the next read
	case isArray:
		err = f.readArray(source)
	case opensObject.Match(head):
		err = f.readIndices(json.NewDecoder(source))
	default:
		err = f.readTable(table.NewReader(s.ctx, source))
	}
	switch {
	case err != nil:
		return err
	case hardlyAny(f.matched+f.passed, f.fresh, nodes-len(s.kept)):
		return s.strangers(f.path, isArray, f.matched+f.passed, f.fresh, s.ids.Name(int32(nodes)))
	case f.matched+f.passed == 0 && (f.fresh == 0 || s.kept == nil):
		return fmt.Errorf("%s has none of the edges' ids, such as %q; start each row with the id, written as in the edges", f.path, s.ids.Name(0))
	case s.features.width == 0:
		return fmt.Errorf("%s gives no node any feature; leave out --features", f.path)
	}
	s.note(fmt.Sprintf("%s: %d features for %d nodes; nodes left with zeros: %d; ids in no edge, kept as isolated nodes: %d%s",
		f.path, s.features.width, f.matched+f.fresh, s.ids.Len()-len(s.kept)-f.matched-f.fresh, f.fresh, passedOver(f.passed)))
	return nil
}

// hardlyAny reports whether a file's ids seem to be something else: few of its rows are of known
// nodes, and few of the nodes that await a row have one. The table of a larger graph passes. One
// match proves nothing, since pandas' header 0,1,2 reads as a row of the id 0.
func hardlyAny(known, others, nodes int) bool {
	return others > 2 && 2*known < nodes && 10*(known-1) < min(known+others, nodes)
}

// strangers is the error for a file with hardly any of the graph's ids. The example is one of its others.
func (s *staticImport) strangers(path string, isArray bool, known, others int, example []byte) error {
	cause := "if the ids are missing, put them first in each row, as pandas' index=True does, and write them as in the edges"
	if isArray {
		cause = "an array's row i belongs to the id i, so give a table with the id first in each row"
	}
	return fmt.Errorf("%s: only %d of %d rows have the id of a node: it has ids such as %q, and the graph such as %q; %s",
		path, known, known+others, abridge(example), s.ids.Name(int32(len(s.kept))), cause)
}

func passedOver(rows int) string {
	if rows == 0 {
		return ""
	}
	return fmt.Sprintf("; rows of earlier nodes, passed over: %d", rows)
}

// setWidth takes the length of the file's rows.
func (f *featureFile) setWidth(width int) error {
	switch {
	case f.kept != nil && width != f.features.width:
		return fmt.Errorf("it has %d features, but the dataset has %d; give new nodes the same columns", width, f.features.width)
	case width > mostFeatures:
		return fmt.Errorf("it has %d features, but a node has at most %d; keep fewer", width, mostFeatures)
	}
	f.features.width = width
	return nil
}

func (f *featureFile) add(node int32, row featureRow) error {
	switch {
	case int(node) < len(f.kept):
		f.passed++
		return nil
	case int(node) == len(f.given):
		f.given, f.fresh = append(f.given, true), f.fresh+1
	case f.given[node]:
		return fmt.Errorf("id %q has a second row; keep one, or if the table has no column of ids, put one first", f.ids.Name(node))
	default:
		f.given[node], f.matched = true, f.matched+1
	}
	f.features.put(node, row)
	return f.onRow(f.path, int64(f.matched+f.fresh))
}

// readArray reads a matrix whose row i belongs to the id i.
func (f *featureFile) readArray(source *table.Source) error {
	a, err := streamNpy(f.path, source)
	if err != nil {
		return err
	}
	if err := f.setWidth(a.cols); err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	values := make([]float32, a.cols)
	return a.each(f.space, func(index int, row []byte) error {
		for column := range values {
			if values[column] = float32(a.float(row, column)); isNotFinite(values[column]) {
				return fmt.Errorf("%s: [%d, %d] is %v; replace it with a finite number", f.path, index, column, values[column])
			}
		}
		return f.add(f.ids.AddNumeral(int64(index)), featureRow{values: values})
	})
}

// readIndices reads MUSAE's form: an object that lists for each id the columns in which it has a one.
func (f *featureFile) readIndices(decoder *json.Decoder) error {
	row := featureRow{sparse: true}
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var key json.Token
		if key, err = decoder.Token(); err != nil {
			break
		}
		id, _ := key.(string)
		row.columns = slices.Repeat([]int32{-1}, cap(row.columns)) // a null leaves its element as it is
		if err = decoder.Decode(&row.columns); err != nil {
			break
		}
		slices.Sort(row.columns)
		row.columns = slices.Compact(row.columns)
		row.values = slices.Repeat([]float32{1}, len(row.columns))
		var problem error
		if id == "" || !allBelow(row.columns, mostFeatures) {
			problem = fmt.Errorf("it needs an id, and indices from 0 to %d; mend or remove it", mostFeatures-1)
		} else if len(row.columns) > 0 {
			problem = f.setWidth(max(f.features.width, int(slices.Max(row.columns))+1))
		}
		if problem == nil {
			problem = f.add(f.ids.Add([]byte(id)), row)
		}
		if problem != nil {
			return fmt.Errorf("%s: the entry %q: %w", f.path, id, problem)
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if err == nil && decoder.More() {
		err = errors.New("more follows the object")
	}
	if err != nil {
		return fmt.Errorf(`%s: near byte %d: %w; write the file as {"ID": [INDEX, …], …}`, f.path, decoder.InputOffset(), err)
	}
	return nil
}

// readTable reads rows of an id and numbers, without the columns that hold a class.
func (f *featureFile) readTable(rows *table.Reader) error {
	if !rows.Next() {
		return rows.Err()
	}
	id, header := f.findIDs(rows)
	c, err := f.findClasses(rows, id, header)
	if c == nil {
		return err
	}
	last := len(rows.Cells) - 1
	var values []float32
	for more := true; more; more = rows.Next() {
		values = values[:0]
		for column := id + 1; column <= last; column++ {
			var x float32
			if cell := rows.Cells[column]; c.leftOut[column] {
				c.fractions = c.fractions || column == c.class && isFraction(cell)
				continue
			} else if len(cell) != 1 || cell[0] != '0' {
				if x, err = rows.Float(column); err != nil {
					return err
				}
			}
			values = append(values, x)
		}
		switch {
		case len(values) == 0 || len(rows.Cells[id]) == 0:
			err = errors.New("the row needs an id, and features in the columns after it; mend or remove it")
		case c.byWords && isNumber(string(rows.Cells[last])):
			err = errors.New("the last column holds a number here and a word above; mend it, or if it is the class, give this file as --labels too")
		default:
			err = cmp.Or(f.setWidth(len(values)), f.add(f.ids.Add(rows.Cells[id]), featureRow{values: values}))
		}
		if err != nil {
			return rows.Errorf("%w", err)
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return f.useClasses(c)
}

// findIDs tells from a table's first row which column holds the ids, and whether the row is a header.
func (s *staticImport) findIDs(first *table.Reader) (column int, header bool) {
	cells := first.Cells
	if len(cells[0]) == 0 { // pandas' unnamed index holds the ids, unless the next column says that it does
		if len(cells) > 2 && idHeading.Match(cells[1]) {
			column = 1
		}
		return column, true
	}
	if s.ids.Find(cells[0]) >= 0 {
		return 0, false
	}
	_, err := strconv.ParseFloat(string(cells[0]), 64)
	return 0, first.Wordy() || idHeading.Match(cells[0]) || err != nil && len(cells) > 3 && counts(texts(cells[1:]))
}
