package io

import (
	"fmt"
	"io"
	"math"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/weftgraph/weft/graph"
)

const npySignature = "\x93NUMPY"

// readNpy reads a NumPy vector or matrix of any real type. A signal may also have a third axis,
// which then runs within the rows, and NaN for missing values.
func readNpy(from io.Reader, signal bool) (f graph.Features, shape []int, err error) {
	defer func() { // the library trusts the header
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the header is damaged (%v); save the array again with numpy.save", cause)
		}
	}()
	r, err := npy.NewReader(from)
	if err != nil {
		return f, shape, err
	}
	about := r.Header.Descr
	read := map[string]func(*npy.Reader) ([]float32, error){
		"f4": readAs[float32], "f8": readAs[float64], "u1": readAs[uint8], "i1": readAs[int8],
		"u2": readAs[uint16], "i2": readAs[int16], "u4": readAs[uint32], "i4": readAs[int32], "i8": readAs[int64],
	}[strings.Trim(about.Type, "'<>|=")]
	if shape = about.Shape; read == nil || len(shape) < 1 || len(shape) > 3 || len(shape) == 3 && !signal {
		return f, shape, fmt.Errorf("the array has type %s and shape %v; save it as a float32 matrix", about.Type, about.Shape)
	}
	rows := about.Shape[0]
	if f.Values, err = read(r); err != nil {
		return f, shape, fmt.Errorf("cannot read the array to its end (%w); save it again with numpy.save", err)
	}
	if len(f.Values) == 0 {
		return f, shape, nil
	}
	if f.Width = len(f.Values) / rows; about.Fortran {
		byColumn := f.Values
		f.Values = make([]float32, len(byColumn))
		for at, x := range byColumn {
			column := at / rows
			if len(shape) == 3 {
				column = column%shape[1]*shape[2] + column/shape[1]
			}
			f.Row(at % rows)[column] = x
		}
	}
	for at, x := range f.Values {
		if isMissing(x) && !signal || math.IsInf(float64(x), 0) {
			return f, shape, fmt.Errorf("[%d, %d] is %v; replace it with a finite number", at/f.Width, at%f.Width, x)
		}
	}
	return f, shape, nil
}

func readAs[T float32 | float64 | uint8 | int8 | uint16 | int16 | uint32 | int32 | int64](r *npy.Reader) ([]float32, error) {
	var values []T
	if err := r.Read(&values); err != nil {
		return nil, err
	}
	floats := make([]float32, len(values))
	for i, x := range values {
		floats[i] = float32(x)
	}
	return floats, nil
}
