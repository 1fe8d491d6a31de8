package cuda

import (
	"iter"
	"reflect"
	"unsafe"
)

// A run is a copy of consecutive launches: for each its kind, its threads and its operation.
// Padding is cleared, so runs that do the same have the same words.
type run []uint64

func (r run) with(l launch, kernels []kernel) run {
	fields := kernels[l.kind].fields
	r = append(r, uint64(l.kind), uint64(l.threads))
	for i, word := range unsafe.Slice((*uint64)(l.op), len(fields)) {
		r = append(r, word&fields[i])
	}
	return r
}

// each yields the launches, and each one's part of the run.
func (r run) each(kernels []kernel) iter.Seq2[launch, run] {
	return func(yield func(launch, run) bool) {
		for rest := r; len(rest) > 0; {
			end := 2 + len(kernels[rest[0]].fields)
			if !yield(launch{int(rest[0]), int(rest[1]), unsafe.Pointer(&rest[2])}, rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

func (r run) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(r))), 8*len(r))
}

// fieldBits returns a struct's words with ones in its fields and zeros in its padding, where Go leaves anything.
func fieldBits(op reflect.Type) []uint64 {
	words := make(run, op.Size()/8)
	var mark func(t reflect.Type, at []byte)
	mark = func(t reflect.Type, at []byte) {
		switch t.Kind() {
		case reflect.Struct:
			for field := range t.Fields() {
				mark(field.Type, at[field.Offset:])
			}
		case reflect.Array:
			for i := range uintptr(t.Len()) {
				mark(t.Elem(), at[i*t.Elem().Size():])
			}
		default:
			for i := range t.Size() {
				at[i] = 0xff
			}
		}
	}
	mark(op, words.bytes())
	return words
}
