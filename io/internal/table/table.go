// Package table reads users' delimited text as a stream of rows, for every importer. It finds
// the delimiter, passes over comments and titles, and leaves the meaning of cells to its caller.
package table

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
)

// A Reader yields a table's rows, which all have one number of cells.
type Reader struct {
	ctx       context.Context
	source    *Source
	lines     *bufio.Scanner
	ahead     [][]byte // lines read to find the layout, and not yet yielded
	read      int      // lines consumed
	delimiter byte     // a space stands for any run of blanks
	width     int
	quoted    *bufio.Reader // reused, or the CSV parser would make a buffer for each line
	err       error

	passed      int
	passedLines string
	// With semicolons, 1.234 is a decimal only if some other cell shows that points are.
	doubtfulPoint error
	decimalPoints bool

	// KeepEmpty asks for the rows whose cells are all empty too. Blank lines are never rows.
	KeepEmpty bool

	// Line is the row's line, from 1.
	Line int
	// Cells are the row's, without quotes or surrounding blanks. They are valid until the next row.
	Cells [][]byte
}

// sampleLines is how many lines decide the layout.
const sampleLines = 200

// NewReader starts to read a source. The first row may be a header.
func NewReader(ctx context.Context, source *Source) *Reader {
	r := &Reader{ctx: ctx, source: source, lines: source.lines(), quoted: bufio.NewReader(nil)}
	for rows := 0; rows < sampleLines && r.lines.Scan(); {
		line := slices.Clone(r.lines.Bytes())
		if bytes.IndexByte(line, 0) >= 0 {
			r.err = fmt.Errorf("%s is not a text table; save it as CSV, plain or gzipped", source.Path)
			return r
		}
		if r.ahead = append(r.ahead, line); !isComment(line) {
			rows++
		}
	}
	r.chooseDelimiter()
	return r
}

// chooseDelimiter looks for one that cuts most sampled lines into one number of cells, and best
// of all the first line too. Among equals, commas come late, since they may be decimal commas,
// and blanks last, since dates hold them.
func (r *Reader) chooseDelimiter() {
	best, bestWidth, bestMerit := byte(','), 1, 0
	for _, r.delimiter = range []byte("\t;|, ") {
		votes, lines, first, width := map[int]int{}, 0, 0, 0
		for _, line := range r.ahead {
			if !isComment(line) && r.split(line) == nil && !r.empty() {
				lines, first = lines+1, cmp.Or(first, len(r.Cells))
				if votes[len(r.Cells)]++; len(r.Cells) > 1 && votes[len(r.Cells)] > votes[width] {
					width = len(r.Cells)
				}
			}
		}
		merit := votes[width]
		if 2*merit > lines {
			merit = sampleLines + 1
			if first == width && r.delimiter != ' ' {
				merit++
			}
		}
		if merit > bestMerit {
			best, bestWidth, bestMerit = r.delimiter, width, merit
		}
	}
	r.delimiter, r.width = best, bestWidth
}

func marked(line []byte) bool { return len(line) > 0 && (line[0] == '#' || line[0] == '%') }

// isComment tells "# text" from a row that starts with an id such as #golang.
func isComment(line []byte) bool {
	return marked(line) && (len(line) == 1 || marked(line[1:]) || isBlank(line[1]))
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func (r *Reader) empty() bool { return r.filled() == 0 }

func (r *Reader) filled() (count int) {
	for _, cell := range r.Cells {
		count += min(len(cell), 1)
	}
	return count
}

// Wordy reports whether no cell of the row starts like a number or a date, as in a header.
func (r *Reader) Wordy() bool { return wordy(r.Cells) }

func wordy(cells [][]byte) bool {
	return !slices.ContainsFunc(cells, func(cell []byte) bool {
		cell = bytes.TrimLeft(cell, "+-.")
		return len(cell) > 0 && '0' <= cell[0] && cell[0] <= '9'
	})
}

func (r *Reader) nextLine() (line []byte, ok bool) {
	r.read++
	if len(r.ahead) > 0 {
		line, r.ahead = r.ahead[0], r.ahead[1:]
		return line, true
	}
	if r.read%(1<<16) == 0 && r.ctx.Err() != nil {
		r.err = context.Cause(r.ctx)
	} else if r.lines.Scan() {
		return r.lines.Bytes(), true
	}
	return nil, false
}

// Next moves to the next row. When it returns false, see [Reader.Err].
func (r *Reader) Next() bool {
	for first := r.Line == 0; r.err == nil; {
		line, ok := r.nextLine()
		if !ok {
			break
		}
		if r.Line = r.read; isComment(line) {
			r.passOver()
			continue
		}
		suspect := marked(line)
		err := r.splitRecord(line)
		fits := err == nil && len(r.Cells) == r.width
		switch {
		case err == nil && r.empty():
			if r.KeepEmpty && fits && len(line) > 0 {
				return true
			}
		case suspect && !fits, first && err == nil && r.isTitle():
			r.passOver()
		case fits:
			return true
		case err != nil:
			r.err = r.Errorf("%w; put the cell in double quotes, and double any quote inside it", err)
		default:
			r.err = r.Errorf("the row has %d cells, but the others have %d; mend or remove it", len(r.Cells), r.width)
		}
	}
	return false
}

func (r *Reader) passOver() {
	if r.passed++; r.passed <= 5 {
		r.passedLines += fmt.Sprint(", ", r.Line)
	} else if r.passed == 6 {
		r.passedLines += " and more"
	}
}

// PassedOver names the lines that were taken for comments or titles, if there were any.
func (r *Reader) PassedOver() string {
	if r.passed == 0 {
		return ""
	}
	return fmt.Sprintf("lines passed over as comments or titles: %d (line %s)", r.passed, r.passedLines[2:])
}

// isTitle reports whether a line above the table is text, and not a damaged row.
func (r *Reader) isTitle() bool {
	if r.width == 1 || r.filled() > 1 && len(r.Cells) == r.width {
		return false
	}
	return r.Wordy() || r.delimiter == ' ' && len(r.Cells) > r.width && wordy(r.Cells[:2])
}

// splitRecord is split for a row whose quoted cell may run on over further lines.
func (r *Reader) splitRecord(line []byte) error {
	err := r.split(line)
	if err == nil || marked(line) {
		return err
	}
	record := slices.Clone(line)
	for quotes := bytes.Count(line, []byte{'"'}); quotes%2 == 1 && len(record) < maxLine; {
		more, ok := r.nextLine()
		if !ok {
			return err
		}
		record, quotes = append(append(record, '\n'), more...), quotes+bytes.Count(more, []byte{'"'})
	}
	return r.split(record)
}

func (r *Reader) split(line []byte) error {
	r.Cells = r.Cells[:0]
	for rest, more := line, true; more; {
		var cell []byte
		if r.delimiter == ' ' {
			cell, rest = cutWord(rest)
			more = len(rest) > 0
		} else if end := bytes.IndexByte(rest, r.delimiter); end >= 0 {
			cell, rest = trim(rest[:end]), rest[end+1:]
		} else {
			cell, more = trim(rest), false
		}
		if len(cell) > 0 && cell[0] == '"' {
			return r.splitQuoted(line)
		}
		r.Cells = append(r.Cells, cell)
	}
	return nil
}

func trim(text []byte) []byte {
	for len(text) > 0 && isBlank(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && isBlank(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

func cutWord(text []byte) (word, rest []byte) {
	text = trim(text)
	for i, c := range text {
		if isBlank(c) {
			return text[:i], text[i:]
		}
	}
	return text, nil
}

func (r *Reader) splitQuoted(line []byte) error {
	if r.delimiter != '\t' {
		line = trim(line)
	}
	r.quoted.Reset(bytes.NewReader(line))
	parser := csv.NewReader(r.quoted)
	parser.Comma, parser.TrimLeadingSpace = rune(r.delimiter), r.delimiter != '\t'
	cells, err := parser.Read()
	if cause, ok := errors.AsType[*csv.ParseError](err); ok {
		return cause.Err
	}
	r.Cells = r.Cells[:0]
	for _, cell := range cells {
		r.Cells = append(r.Cells, trim([]byte(cell)))
	}
	return err
}

// Err returns what ended the rows, or nil at the end of the file.
func (r *Reader) Err() error {
	err := r.lines.Err()
	switch {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is longer than %d MiB; save the table with a row to a line", r.source.Path, r.read, maxLine>>20)
	case err != nil:
		return fmt.Errorf("%s: cannot read it to the end (%w); the file is cut short or damaged, so fetch it again", r.source.Path, err)
	}
	if r.err == nil && !r.decimalPoints {
		return r.doubtfulPoint
	}
	return r.err
}

// Errorf returns an error that names the row's file and line. If the file could not be read to
// its end, the row may be only the stump of one, and that is the error.
func (r *Reader) Errorf(format string, args ...any) error {
	if r.lines.Err() != nil {
		return r.Err()
	}
	return fmt.Errorf("%s:%d: %w", r.source.Path, r.Line, fmt.Errorf(format, args...))
}
