package table

import (
	"fmt"
	"io"
)

// The limits lie far above real files. docs/importing.md states them.
const (
	maxLine    = 16 << 20
	maxColumns = 1 << 20
	maxLayers  = 3 // of packing

	// Packed content may grow to maxSwell times its size, and an allowance more. An array's
	// allowance is larger, since features that are all zeros are real.
	maxSwell       = 250
	allowance      = 32 << 20
	arrayAllowance = 4 << 30
)

var (
	errSwollen = fmt.Errorf("it unpacks to more than %d times its size, which is beyond the limit; if it is sound, unpack it first, or save it as plain CSV", maxSwell)
	errWide    = fmt.Errorf("the table has more than %d columns, which is beyond the limit; save it with a row to a line, or as a .npy matrix", maxColumns)
)

func swollen(unpacked uint64, packed int64, isArray bool) bool {
	most := maxSwell*uint64(packed) + allowance
	if isArray {
		most += arrayAllowance - allowance
	}
	return unpacked > most
}

// A counter adds up the bytes that pass through it.
type counter struct {
	io.Reader
	count *int64
}

func (c counter) Read(into []byte) (int, error) {
	n, err := c.Reader.Read(into)
	*c.count += int64(n)
	return n, err
}

// A bounded reader fails as soon as it has given too much for what its source has taken so far.
// It repeats a failure, which a look ahead would otherwise use up.
type bounded struct {
	io.Reader
	source *Source
	given  uint64
	err    error
}

func (b *bounded) Read(into []byte) (n int, _ error) {
	if b.err == nil {
		n, b.err = b.Reader.Read(into)
	}
	if b.given += uint64(n); swollen(b.given, b.source.packed, b.source.isArray) {
		b.err = errSwollen
	}
	return n, b.err
}
