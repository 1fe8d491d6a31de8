package io

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/idtable"
	"github.com/weftgraph/weft/io/internal/table"
)

var binaryTypes = map[string]table.Scalar{
	"int32": {Kind: 'i', Size: 4}, "uint32": {Kind: 'u', Size: 4},
	"int64": {Kind: 'i', Size: 8}, "uint64": {Kind: 'u', Size: 8},
}

// An edgeFile is an opened file of edges, in any form.
type edgeFile struct {
	rows  int64 // a guess, or 0
	read  func() error
	close func()
}

// sampleBytes of a file's start are enough to guess by.
const sampleBytes = 4096

// readEdges takes in the extended dataset and then every file of edges. The estimate, which needs
// a look at the first file, comes before both.
func (s *staticImport) readEdges() error {
	o := s.options
	paths, name, err := tablesOf([]string{o.Edges}, s.note, o.Features, o.Labels, o.Splits)
	if err != nil {
		return err
	}
	s.edgeName = name
	size := unpackedSize(paths)
	for i, path := range paths {
		file, err := s.openEdges(path, size)
		if err != nil {
			return err
		}
		if i == 0 {
			s.estimate(file.rows)
			err = s.readExtended()
		}
		if err == nil {
			err = file.read()
		}
		if file.close(); err != nil {
			return err
		}
	}
	if s.flushQueue(); s.rows == s.loops {
		return fmt.Errorf("%s holds no edges between different nodes; it needs a row for each, with two ids", name)
	}
	if s.firstTable != nil {
		noteEach(s.note, name, s.idWarning())
	}
	return nil
}

// unpackedSize guesses the bytes in files. A pipe or a file in an archive counts as none.
func unpackedSize(paths []string) (size int64) {
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case err != nil || path == table.Stdin:
		case strings.HasSuffix(path, ".gz") || strings.HasSuffix(path, ".zip"):
			size += 3 * info.Size()
		default:
			size += info.Size()
		}
	}
	return size
}

// openEdges opens one file, and guesses by it the rows in so many bytes.
func (s *staticImport) openEdges(path string, size int64) (file edgeFile, err error) {
	if s.options.Binary != "" || extensionOf(path) == ".bin" {
		return s.openPairs(path, size)
	}
	source, err := table.OpenSource(path)
	if err != nil {
		return file, err
	}
	if source.StartsWith(npySignature) {
		return s.openArray(source.Path, source.Reader, size, source.Close)
	}
	head, _ := source.Peek(64 << 10) // a failure comes again at the next read
	rows := size * int64(bytes.Count(head, []byte{'\n'})) / int64(max(len(head), 1))
	return edgeFile{rows, func() error { return s.readEdgeTable(table.NewReader(s.ctx, source)) }, source.Close}, nil
}

// openPairs opens binary pairs without a table's source, which could take a first id for a short signature.
func (s *staticImport) openPairs(path string, size int64) (file edgeFile, err error) {
	raw, release := os.Stdin, func() {}
	if fileOf(path) != path {
		return file, fmt.Errorf("%s lies in an archive; give binary pairs plain or gzipped, or pipe them to - with --binary", path)
	}
	if path != table.Stdin {
		if raw, err = os.Open(path); err != nil {
			return file, err
		}
		release = func() { raw.Close() }
	}
	from := bufio.NewReader(raw)
	switch head, _ := from.Peek(4); { // a failure comes again at the next read
	case bytes.HasPrefix(head, []byte("\x1f\x8b\x08")):
		var unpacked *gzip.Reader
		unpacked, err = gzip.NewReader(from)
		from = bufio.NewReader(unpacked)
	case string(head) == "PK\x03\x04" || string(head) == "\x28\xb5\x2f\xfd":
		err = errors.New("it is packed by zip or zstd")
	}
	if err != nil {
		release()
		return file, fmt.Errorf("%s: %w; give binary pairs plain or gzipped", shownPath(path), err)
	}
	return s.openArray(shownPath(path), from, size, release)
}

func (s *staticImport) openArray(path string, from *bufio.Reader, size int64, release func()) (file edgeFile, err error) {
	a := &arrayStream{path: path, from: from, rows: -1, cols: 2, Scalar: binaryTypes[cmp.Or(s.options.Binary, "int32")]}
	head, _ := from.Peek(sampleBytes) // a failure comes again at the next read
	switch isNpy := bytes.HasPrefix(head, []byte(npySignature)); {
	case s.options.Columns != "":
		err = usage.Errorf("--columns applies to text, but %s is binary; leave it out", path)
	case isNpy && s.options.Binary != "":
		err = usage.Errorf("%s is a .npy file, which names its own type; leave out --binary", path)
	case isNpy:
		a, err = streamNpy(path, from)
	case s.options.Binary == "" && looksWide(head):
		err = usage.Errorf("%s may hold 64-bit ids, since every second 32-bit word is zero; say which with --binary int64 or --binary int32", path)
	}
	if err == nil && a.rows == 2 && a.cols != 2 {
		a.transpose()
	}
	if err == nil && a.cols != 2 {
		err = fmt.Errorf("%s has %d rows of %d; save the edges with the shape (edges, 2) or (2, edges)", path, a.rows, a.cols)
	}
	if err != nil {
		release()
		return file, err
	}
	rows := int64(a.rows)
	if rows < 0 {
		rows = size / int64(2*a.Size)
	}
	return edgeFile{rows, func() error { return s.readEdgeArray(a) }, release}, nil
}

func looksWide(head []byte) bool {
	for i, b := range head {
		if i%8 >= 4 && b != 0 {
			return false
		}
	}
	return len(head) >= 16
}

func (s *staticImport) readEdgeArray(a *arrayStream) error {
	s.note(fmt.Sprintf("%s: pairs of %d-bit ids", a.path, 8*a.Size))
	return a.each(s.space, func(index int, row []byte) error {
		u, wholeU := a.integer(row, 0)
		v, wholeV := a.integer(row, 1)
		switch {
		case !wholeU || !wholeV:
			return fmt.Errorf("%s: edge %d joins %v and %v, which are not both exact whole numbers; save the array as int64", a.path, index, a.float(row, 0), a.float(row, 1))
		case min(u, v) < 0 && a.Kind == 'u':
			return s.addEdge(strconv.AppendUint(nil, uint64(u), 10), strconv.AppendUint(nil, uint64(v), 10))
		}
		return s.queueEdge(u, v)
	})
}

// queueLength is how many numeric ids are looked up together.
const queueLength = 256

func (s *staticImport) queueEdge(u, v int64) error {
	if s.queued = append(s.queued, u, v); len(s.queued) == queueLength {
		s.flushQueue()
	}
	s.rows++
	return s.onRow(s.edgeName, s.rows)
}

func (s *staticImport) flushQueue() {
	if len(s.queued) == 0 {
		return
	}
	var nodes [queueLength]int32
	s.ids.AddNumerals(s.queued, nodes[:len(s.queued)])
	for i := 0; i < len(s.queued); i += 2 {
		s.putPair(nodes[i], nodes[i+1])
	}
	s.queued = s.queued[:0]
}

func (s *staticImport) addEdge(src, dst []byte) error {
	if u, ok := idtable.Numeral(src); ok {
		if v, ok := idtable.Numeral(dst); ok {
			return s.queueEdge(u, v)
		}
	}
	s.flushQueue()
	s.putPair(s.ids.Add(src), s.ids.Add(dst))
	s.rows++
	return s.onRow(s.edgeName, s.rows)
}

func (s *staticImport) putPair(u, v int32) {
	if u == v {
		s.loops++
		return
	}
	s.pairs.Put(u)
	s.pairs.Put(v)
}

// An edgeTable is what later tables need to know of the first.
type edgeTable struct {
	edgeColumns
	names []string // nil without a header
}

// edgeColumnsOf finds a table's columns. One without a header goes on under the first table's.
func (s *staticImport) edgeColumnsOf(rows *table.Reader) (edgeColumns, error) {
	if first := s.firstTable; first != nil && len(first.names) == len(rows.Cells) {
		c := first.edgeColumns
		if c.header = slices.Equal(texts(rows.Cells), first.names); c.header || !rows.Wordy() {
			return c, nil
		}
	}
	return findEdgeColumns(s.options.Columns, rows)
}

func (s *staticImport) readEdgeTable(rows *table.Reader) error {
	path := rows.Path()
	if !rows.Next() {
		return rows.Err()
	}
	c, err := s.edgeColumnsOf(rows)
	if err != nil {
		return err
	}
	if c.weight >= 0 && s.options.Columns != "" {
		return usage.Errorf("--columns names a weight, but a static graph has none; leave it out, or write _ for it")
	}
	c.weight = -1
	add := func(cells [][]byte) error {
		for side, column := range c.ends {
			if len(cells[column]) == 0 {
				return rows.Errorf("the %s in column %d is empty; mend or remove the row, or name the columns with --columns", requiredRoles[side], column+1)
			}
		}
		return s.addEdge(cells[c.ends[0]], cells[c.ends[1]])
	}
	// A first row of words is a header if the second is not words, and so is pandas' with its unnamed index.
	var top [][]byte
	for _, cell := range rows.Cells {
		top = append(top, bytes.Clone(cell))
	}
	wordy, indexed := rows.Wordy(), len(top[0]) == 0 && min(c.ends[0], c.ends[1]) > 0
	more := rows.Next()
	guessed := !c.header && wordy && more && !rows.Wordy()
	if !c.header && !guessed && !indexed {
		err = add(top)
	}
	src, dst, header := top[c.ends[0]], top[c.ends[1]], ""
	onTop := func(id []byte) bool { return bytes.Equal(id, src) || bytes.Equal(id, dst) }
	alone := wordy && !c.header // whether no later row has one of the first row's words
	for ; more && err == nil; more = rows.Next() {
		if err = add(rows.Cells); alone {
			alone = !onTop(rows.Cells[c.ends[0]]) && !onTop(rows.Cells[c.ends[1]])
		}
	}
	if err = cmp.Or(err, rows.Err()); err != nil {
		return err
	}
	switch {
	case guessed && !alone:
		return fmt.Errorf("%s: the first row looks like a header, but %q or %q is also an id; put a header src,dst above it", path, src, dst)
	case guessed:
		header = fmt.Sprintf("the first row, %s and %s, is taken for a header", src, dst)
	case alone && !indexed && (s.rows > 2 || path != s.edgeName):
		header = fmt.Sprintf("warning: the first row is read as an edge, but its ids are in no other; if it is a header, add --columns src=%s,dst=%s", src, dst)
	}
	if s.firstTable == nil {
		s.firstTable = &edgeTable{edgeColumns: c}
		if c.header || guessed {
			s.firstTable.names = texts(top)
		}
		noteEach(s.note, path, c.describe())
	}
	noteEach(s.note, path, header, rows.PassedOver())
	return nil
}

func (s *staticImport) idWarning() string {
	known := func(id string) bool { return s.ids.Find([]byte(id)) >= 0 }
	for node := range int32(s.ids.Len()) {
		if warning := spoiltID(string(s.ids.Name(node)), known); warning != "" {
			return warning
		}
	}
	return ""
}
