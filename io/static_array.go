package io

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/weftgraph/weft/internal/scratch"
	"github.com/weftgraph/weft/io/internal/table"
)

// An arrayStream reads a matrix of binary numbers a row at a time, however large it is.
type arrayStream struct {
	path       string
	from       io.Reader
	rows, cols int // rows is -1 if only the end of the file tells
	byColumn   bool
	kind       byte // NumPy's: f, i, u, or b for booleans
	size       int
	bigEndian  bool
}

var streamedType = regexp.MustCompile(`^[<>|=](f[248]|[iu][1248]|b1)$`)

// newArrayStream returns a stream of a type in NumPy's notation, such as <i4.
func newArrayStream(path string, from io.Reader, dtype string, rows, cols int) *arrayStream {
	return &arrayStream{path: path, from: from, rows: rows, cols: cols, kind: dtype[1], size: int(dtype[2] - '0'), bigEndian: dtype[0] == '>'}
}

// streamNpy reads the header of a NumPy matrix, or of a vector, which is one column.
func streamNpy(path string, from io.Reader) (*arrayStream, error) {
	about, err := table.OpenArray(from)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	dtype, shape := about.Type, append(slices.Clone(about.Shape), 1)
	if len(dtype) == 5 {
		dtype = dtype[1:4] // without the quotes
	}
	if !streamedType.MatchString(dtype) || len(shape) < 2 || len(shape) > 3 || slices.Min(shape) < 1 {
		return nil, fmt.Errorf("%s: the array has type %s and shape %v; save it as a matrix of numbers that is not empty", path, about.Type, about.Shape)
	}
	a := newArrayStream(path, from, dtype, shape[0], shape[1])
	a.byColumn = about.Fortran
	return a, nil
}

func (a *arrayStream) transpose() { a.rows, a.cols, a.byColumn = a.cols, a.rows, !a.byColumn }

func (a *arrayStream) cutShort(cause error) error {
	return fmt.Errorf("%s: %w", a.path, table.ReadError(cause))
}

// each visits every row's bytes. An array that lies by column is first copied to scratch.
func (a *arrayStream) each(space *scratch.Space, visit func(index int, row []byte) error) error {
	rowBytes := a.cols * a.size
	block := make([]byte, max(1<<20/rowBytes, 1)*rowBytes)
	fill := a.fillByRow
	if a.byColumn && a.cols > 1 {
		copied := space.File()
		defer copied.Close()
		if _, err := io.CopyN(copied, a.from, int64(a.rows*rowBytes)); err != nil {
			return a.cutShort(err)
		}
		column := make([]byte, len(block)/a.cols)
		fill = func(block []byte, first int) (int, error) { return len(block), a.gather(copied, block, column, first) }
	}
	for index := 0; index != a.rows; {
		if a.rows >= 0 {
			block = block[:min(len(block), (a.rows-index)*rowBytes)]
		}
		n, err := fill(block, index)
		if err != nil || n == 0 {
			return err
		}
		for at := 0; at < n; at, index = at+rowBytes, index+1 {
			if err := visit(index, block[at:at+rowBytes]); err != nil {
				return err
			}
		}
	}
	if _, err := io.Copy(io.Discard, a.from); err != nil { // gzip checks its sum only at the end
		return a.cutShort(err)
	}
	return nil
}

// fillByRow tells the end of the file from gzip's unexpected one, as io.ReadFull does not.
func (a *arrayStream) fillByRow(block []byte, _ int) (n int, err error) {
	for more := 0; n < len(block) && err == nil; n += more {
		more, err = a.from.Read(block[n:])
	}
	switch ended := errors.Is(err, io.EOF); {
	case err == nil || ended && n == len(block):
	case !ended || a.rows >= 0:
		return 0, a.cutShort(err)
	case n%(a.cols*a.size) != 0:
		return 0, fmt.Errorf("%s ends within a pair of %d-bit ids; name their type with --binary, or fetch the file again", a.path, 8*a.size)
	}
	return n, nil
}

func (a *arrayStream) gather(from *scratch.File, block, column []byte, first int) error {
	column = column[:len(block)/a.cols]
	for c := range a.cols {
		if err := from.Fill(column, int64((c*a.rows+first)*a.size)); err != nil {
			return err
		}
		for at := 0; at < len(column); at += a.size {
			copy(block[at*a.cols+c*a.size:], column[at:at+a.size])
		}
	}
	return nil
}

func (a *arrayStream) bits(row []byte, column int) (bits uint64) {
	for i, b := range row[column*a.size:][:a.size] {
		if a.bigEndian {
			i = a.size - 1 - i
		}
		bits |= uint64(b) << (8 * i)
	}
	return bits
}

func (a *arrayStream) float(row []byte, column int) float64 {
	switch bits := a.bits(row, column); {
	case a.kind == 'i':
		return float64(a.signed(bits))
	case a.kind != 'f':
		return float64(bits)
	case a.size == 8:
		return math.Float64frombits(bits)
	case a.size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	case bits>>10&31 == 31:
		return math.NaN()
	default: // half precision has single's layout, with an exponent of less bias
		return float64(math.Float32frombits(uint32(bits&0x8000<<16|bits&0x7fff<<13))) * 0x1p112
	}
}

func (a *arrayStream) signed(bits uint64) int64 {
	return int64(bits) << (64 - 8*a.size) >> (64 - 8*a.size)
}

// integer reports whether an element is a whole number that its type tells from the next one.
// An unsigned one from 2⁶³ on wraps around.
func (a *arrayStream) integer(row []byte, column int) (int64, bool) {
	switch a.kind {
	case 'i':
		return a.signed(a.bits(row, column)), true
	case 'f':
		x := a.float(row, column)
		return int64(x), x == math.Trunc(x) && math.Abs(x) < [...]float64{2: 0x1p11, 4: 0x1p24, 8: 0x1p53}[a.size]
	}
	return int64(a.bits(row, column)), true
}
