package cuda

import (
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/kernels/cuda/internal/blas"
	"github.com/weftgraph/weft/kernels/cuda/internal/driver"
	"github.com/weftgraph/weft/kernels/internal/backend"
)

type stream struct {
	*device
	handle driver.Stream
	blas   blas.Handle
	start  *kernels.Sum // sets a product's C before cuBLAS adds to it

	scratch kernels.Matrix     // for the first stage of a total
	finish  *kernels.ColumnSum // the second

	repeats *repeats // nil unless it makes graphs
}

func (d *device) NewStream(computes bool) backend.Stream {
	d.Enter()
	defer d.Leave()
	handle, err := driver.NewStream()
	d.must("make a stream", err)
	d.keep(func() error { return driver.DestroyStream(handle) })
	d.mu.Lock()
	d.streams = append(d.streams, handle)
	d.mu.Unlock()

	s := &stream{device: d, handle: handle, start: new(kernels.Sum), finish: new(kernels.ColumnSum)}
	if !computes {
		return s
	}
	s.scratch = kernels.Alloc[float32](d.public, 1, scratchFloats)
	s.blas, err = blas.New(uintptr(handle), d.Alloc(blas.WorkspaceBytes), d.tf32)
	d.must("start cuBLAS", err)
	d.keep(s.blas.Destroy)
	return s
}

func (s *stream) Handle() uintptr {
	s.flush()
	return uintptr(s.handle)
}

func (s *stream) Upload(to uint64, pinned []byte) {
	s.flush()
	s.Enter()
	defer s.Leave()
	s.must("copy from the host", driver.Upload(s.handle, to, pinned))
}

func (s *stream) Download(pinned []byte, from uint64) {
	s.flush()
	s.Enter()
	defer s.Leave()
	s.must("copy to the host", driver.Download(s.handle, pinned, from))
}

func (s *stream) Record(e backend.Event) {
	s.flush()
	s.Enter()
	defer s.Leave()
	s.must("record an event", driver.Record(s.handle, e.(*event).handle))
}

func (s *stream) After(e backend.Event) {
	s.flush()
	s.Enter()
	defer s.Leave()
	s.must("order its streams", driver.After(s.handle, e.(*event).handle))
}
