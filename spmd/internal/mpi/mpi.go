// Package mpi links ranks through the site's MPI library, loaded at run time. It knows the ABIs
// of Open MPI and of MPICH, which Intel MPI, MVAPICH and Cray MPI share.
package mpi

// #include "calls.h"
import "C"

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/weftgraph/weft/internal/dl"
	"github.com/weftgraph/weft/spmd/internal/wire"
)

const names = `MPI_Init_thread MPI_Finalize MPI_Comm_rank MPI_Comm_size MPI_Comm_set_errhandler
	MPI_Isend MPI_Irecv MPI_Test MPI_Error_string MPI_Get_library_version`

// A Library is a loaded MPI.
type Library struct {
	File string
	c    *C.weft_mpi
}

// Load finds an MPI library, of the preferred kind if both are there.
func Load(preferMPICH bool) (*Library, error) {
	open, mpich := []string{"libmpi.so.40"}, []string{"libmpi.so.12", "libmpich.so.12"}
	files := slices.Concat(open, mpich)
	if preferMPICH {
		files = slices.Concat(mpich, open)
	}
	C.weft_save_signals()
	defer C.weft_restore_signals()
	file, err := dl.Search{Setting: "WEFT_LIBMPI", Files: files, Global: true}.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot load MPI: %w; load your site's MPI module, install openmpi-bin, or set WEFT_LIBMPI to the library", err)
	}
	c := &C.weft_mpi{world: 0x44000000, byte: 0x4c00010d, errors_return: 0x54000001, any_source: -2}
	if world := file.Symbol("ompi_mpi_comm_world"); world != nil {
		handle := func(name string) C.weft_handle { return C.weft_handle(uintptr(file.Symbol(name))) }
		c = &C.weft_mpi{world: handle("ompi_mpi_comm_world"), byte: handle("ompi_mpi_byte"), errors_return: handle("ompi_mpi_errors_return"), any_source: -1}
	} else if strings.Contains(file.File, "libmpi_abi") {
		return nil, fmt.Errorf("%s has MPI 5's standard ABI; set WEFT_LIBMPI to the libmpi.so beside it", file.File)
	}
	return &Library{File: file.File, c: c}, file.Bind(unsafe.Pointer(&c.call), names)
}

func (l *Library) text(code C.int) string {
	var text [C.WEFT_MPI_TEXT]C.char
	C.weft_mpi_text(l.c, code, &text[0])
	return C.GoString(&text[0])
}

// Version returns the library's name and version.
func (l *Library) Version() string {
	line, _, _ := strings.Cut(l.text(0), "\n")
	line, _, _ = strings.Cut(line, ",")
	return strings.Join(strings.Fields(line), " ")
}

func (l *Library) check(code C.int) error {
	if code == 0 {
		return nil
	}
	return fmt.Errorf("MPI: %s", strings.TrimSpace(l.text(code)))
}

// Start initialises MPI, which a process can do once.
func (l *Library) Start() (_ wire.Link, rank, size int, err error) {
	started := make(chan C.weft_mpi_start)
	k := &link{library: l, inbox: make([]byte, 2+wire.MaxNotice), finish: make(chan struct{}), finished: make(chan error)}
	go func() { // MPI wants the thread that initialised it to finalise it
		runtime.LockOSThread()
		C.weft_save_signals()
		start := C.weft_mpi_init(l.c)
		C.weft_restore_signals()
		started <- start
		<-k.finish
		k.finished <- l.check(C.weft_mpi_finalize(l.c))
	}()
	start := <-started
	if err := l.check(start.code); err != nil {
		return nil, 0, 0, err
	}
	if start.threads < C.WEFT_MPI_SERIALIZED {
		return nil, 0, 0, fmt.Errorf("%s lacks MPI_THREAD_SERIALIZED; use a build with thread support", l.File)
	}
	k.sends, k.receives = make([]requests, start.size), make([]requests, start.size)
	return k, int(start.rank), int(start.size), nil
}
