package io

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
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
	table.Scalar
}

// streamNpy reads the header of a NumPy matrix, or of a vector, which is one column.
func streamNpy(path string, from io.Reader) (*arrayStream, error) {
	about, err := table.OpenArray(from)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	shape := append(slices.Clone(about.Shape), 1)
	if !about.IsNumeric() || len(shape) < 2 || len(shape) > 3 || slices.Min(shape) < 1 {
		return nil, fmt.Errorf("%s: the array has type %s and shape %v; save it as a matrix of numbers that is not empty", path, about.Type, about.Shape)
	}
	return &arrayStream{path: path, from: from, rows: shape[0], cols: shape[1], byColumn: about.Fortran, Scalar: about.Scalar()}, nil
}

func (a *arrayStream) transpose() { a.rows, a.cols, a.byColumn = a.cols, a.rows, !a.byColumn }

func (a *arrayStream) cutShort(cause error) error {
	return fmt.Errorf("%s: %w", a.path, table.ReadError(cause))
}

// each visits every row's bytes. An array that lies by column is first copied to the space.
func (a *arrayStream) each(space *scratch.Space, visit func(index int, row []byte) error) error {
	rowBytes := a.cols * a.Size
	block := make([]byte, max(1<<20/rowBytes, 1)*rowBytes)
	fill := a.fillByRow
	if a.byColumn && a.cols > 1 {
		copied := scratch.NewColumn[byte](space, 1)
		defer copied.Close()
		for left := a.rows * rowBytes; left > 0; left -= len(block) {
			piece := block[:min(left, len(block))]
			if _, err := a.fillByRow(piece, 0); err != nil {
				return err
			}
			if copied.Append(piece); space.Err() != nil {
				return space.Err()
			}
		}
		fill = func(block []byte, first int) (int, error) {
			a.gather(copied, block, first)
			return len(block), nil
		}
	}
	for index := 0; index != a.rows; {
		if a.rows >= 0 {
			block = block[:min(len(block), (a.rows-index)*rowBytes)]
		}
		n, err := fill(block, index)
		if err = cmp.Or(space.Err(), err); err != nil || n == 0 {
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
	case n%(a.cols*a.Size) != 0:
		return 0, fmt.Errorf("%s ends within a pair of %d-bit ids; name their type with --binary, or fetch the file again", a.path, 8*a.Size)
	}
	return n, nil
}

func (a *arrayStream) gather(from *scratch.Column[byte], block []byte, first int) {
	for c := range a.cols {
		start := (c*a.rows + first) * a.Size
		column := from.Rows(start, start+len(block)/a.cols)
		for at := 0; at < len(column); at += a.Size {
			copy(block[at*a.cols+c*a.Size:], column[at:at+a.Size])
		}
	}
}

// float returns an element. In half precision an infinity counts as NaN.
func (a *arrayStream) float(row []byte, column int) float64 {
	x := a.Float(row[column*a.Size:])
	if a.Size == 2 && math.IsInf(x, 0) {
		return math.NaN()
	}
	return x
}

func (a *arrayStream) integer(row []byte, column int) (int64, bool) {
	return a.Integer(row[column*a.Size:])
}
