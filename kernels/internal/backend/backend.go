// Package backend is what a back end provides to become a kernels.Device. It is internal so
// that the interfaces can grow. ops.h, beside it, lays out every operation for C and CUDA.
package backend

import "unsafe"

// A Driver owns one device. Every method but Close panics with a kernels.Failure if the device fails.
type Driver interface {
	// Name describes the device to a person.
	Name() string
	// IsHost reports whether host code may read and write the device's addresses.
	IsHost() bool
	// FreeBytes returns about how many more bytes can be allocated.
	FreeBytes() int
	// Alloc returns device memory that is not cleared and lives until Close.
	Alloc(bytes int) uint64
	// AllocPinned returns host memory that streams can copy from and to, and that lives until Close.
	AllocPinned(bytes int) []byte
	// NewStream returns a stream, which need not run operations unless it computes.
	NewStream(computes bool) Stream
	NewEvent() Event
	// Scope returns a function that frees all memory, streams and events that are made from now until it is called.
	Scope() (free func() error)
	// Enter lets the calling goroutine use a vendor's library on the device, until Leave.
	Enter()
	Leave()
	Close() error
}

// A Stream runs work in the order given, possibly after the call that gave it has returned.
type Stream interface {
	Launch(call *Call)
	Upload(to uint64, pinned []byte)
	Download(pinned []byte, from uint64)
	// Record makes the event stand for the work given so far.
	Record(Event)
	// After holds later work back until the event's latest record is done.
	After(Event)
	// Repeat is a hint that steps repeat. Quiet returns once a call may wait for the whole device.
	Repeat(quiet func())
	// Handle is the stream as other libraries know it. Their work follows all that was given before this call.
	Handle() uintptr
}

// An Event is a point in a stream.
type Event interface {
	// Done never blocks.
	Done() bool
}

// A Call is one operation. It is valid only until Launch returns.
type Call struct {
	Kind int            // the operation's place in WEFT_OPS
	Op   any            // a pointer to the operation's struct
	Args unsafe.Pointer // the same pointer, for C
	Cost int            // rough running time, in multiply-adds

	SingleThread bool // whether a CPU must keep it on the calling thread
}

// At turns an address outside the Go heap into a pointer.
func At(address uint64) unsafe.Pointer { return unsafe.Add(nil, address) }

// Bytes returns memory outside the Go heap as a slice.
func Bytes(address uint64, n int) []byte { return unsafe.Slice((*byte)(At(address)), n) }
