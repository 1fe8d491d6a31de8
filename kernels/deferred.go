package kernels

import (
	"reflect"

	"github.com/weftgraph/weft/kernels/internal/backend"
)

// NewDeferredStream returns a stream that only lists its operations, until it is given a copy or an event, as by
// [Stream.Wait]. It then runs them on the calling thread alone. So the trainer's threads can list in turn, and run side by side.
func (d *Device) NewDeferredStream() *Stream {
	s := d.NewStream()
	s.stream = &deferred{Stream: s.stream, copies: make([]copies, len(kinds))}
	return s
}

type deferred struct {
	backend.Stream
	calls  []backend.Call
	copies []copies // by kind
}

// copies holds the operands of the listed operations of one kind. Its structs are used again.
type copies struct {
	structs []reflect.Value // pointers
	used    int
}

func (c *copies) add(op reflect.Value) reflect.Value {
	if c.used == len(c.structs) {
		c.structs = append(c.structs, reflect.New(op.Type()))
	}
	kept := c.structs[c.used]
	kept.Elem().Set(op)
	c.used++
	return kept
}

func (d *deferred) Launch(call *backend.Call) {
	op := d.copies[call.Kind].add(reflect.ValueOf(call.Op).Elem())
	d.calls = append(d.calls, backend.Call{
		Kind:         call.Kind,
		Op:           op.Interface(),
		Args:         op.UnsafePointer(),
		Cost:         call.Cost,
		SingleThread: true,
	})
}

// flush runs the listed operations, and returns the stream that they have run on.
func (d *deferred) flush() backend.Stream {
	for i := range d.calls {
		d.Stream.Launch(&d.calls[i])
		d.copies[d.calls[i].Kind].used = 0
	}
	d.calls = d.calls[:0]
	return d.Stream
}

func (d *deferred) Upload(to uint64, pinned []byte)     { d.flush().Upload(to, pinned) }
func (d *deferred) Download(pinned []byte, from uint64) { d.flush().Download(pinned, from) }
func (d *deferred) Record(e backend.Event)              { d.flush().Record(e) }
func (d *deferred) After(e backend.Event)               { d.flush().After(e) }
func (d *deferred) Handle() uintptr                     { return d.flush().Handle() }
