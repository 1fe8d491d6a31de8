// Package driver is the seam to the CUDA driver. It has two bindings with the same functions:
// loader.go, which loads libcuda at run time, and gorgonia.go, under the build tag gorgonia.
//
// All but Init and the functions that describe a card need its context current on the calling thread.
package driver

import (
	"cmp"
	"fmt"
)

type (
	// Card is a CUdevice.
	Card int32
	// Context is a CUcontext.
	Context uintptr
	// Stream is a CUstream.
	Stream uintptr
	// Event is a CUevent.
	Event uintptr
	// Module is a CUmodule.
	Module uintptr
	// Kernel is a CUfunction.
	Kernel uintptr
	// Graph is a CUgraphExec.
	Graph uintptr
	// A recording is a CUgraph.
	recording uintptr
)

// An Error is a CUresult.
type Error int

// The results that callers tell apart.
const (
	OutOfMemory Error = 2
	StubLibrary Error = 34
	Busy        Error = 46
	NoDevice    Error = 100
	NotReady    Error = 600
)

func (e Error) Error() string { return fmt.Sprintf("CUDA error %d (%s)", int(e), errorName(e)) }

func check[T ~int32 | ~uint32 | ~int64](code T) error {
	if code == 0 {
		return nil
	}
	return Error(code)
}

// Properties describe a card.
type Properties struct {
	Name       string
	UUID       [16]byte
	Capability int // 80 for 8.0
}

// Capture returns what launch gives to a stream as a graph, and runs none of it. Launch must not
// allocate, wait or query, but other threads may. After an error too, the stream takes work as before.
func Capture(s Stream, launch func() error) (Graph, error) {
	if err := beginCapture(s); err != nil {
		return 0, err
	}
	failed := launch()
	recorded, err := endCapture(s)
	if err != nil {
		return 0, cmp.Or(failed, err)
	}
	defer func() { _ = discard(recorded) }() // it fails only with the card, which the next call reports
	if failed != nil {
		return 0, failed
	}
	return instantiate(recorded)
}
