// Package cpu is the tuned CPU back end of package kernels: C kernels for AVX-512, AVX2 and NEON
// from one source, chosen at run time, on a pool of threads. The thread count changes no bit of
// any result. The instruction set may change the last ones.
package cpu

/*
#cgo CFLAGS: -O2
#cgo LDFLAGS: -lm -lpthread
#include "cpu.h"
*/
import "C"

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/kernels/internal/backend"
)

// usualShareCost is the least work worth handing to another thread: about 2 µs. Smaller work that one thread
// did alone would pull the rows out of the caches of the threads that made them, and that need them next.
const usualShareCost = 50_000

// instructionSets returns the sets that this processor runs, fastest first.
func instructionSets() (names []string, tables map[string]*C.weft_kernel) {
	baseline := map[string]string{"amd64": "sse2", "arm64": "neon"}[runtime.GOARCH]
	tables = map[string]*C.weft_kernel{"avx512": C.weft_avx512(), "avx2": C.weft_avx2(), baseline: C.weft_baseline()}
	for _, name := range []string{"avx512", "avx2", baseline} {
		if tables[name] != nil {
			names = append(names, name)
		}
	}
	return names, tables
}

// InstructionSets names the kernels that this processor runs, fastest first.
func InstructionSets() []string {
	names, _ := instructionSets()
	return names
}

// Open returns the CPU as a device with the given number of threads. It uses the fastest
// instruction set, unless the environment variable WEFT_CPU names another.
func Open(threads int) (*kernels.Device, error) { return open(threads, usualShareCost) }

func open(threads, shareCost int) (*kernels.Device, error) {
	names, tables := instructionSets()
	name := cmp.Or(os.Getenv("WEFT_CPU"), names[0])
	if tables[name] == nil {
		return nil, fmt.Errorf("WEFT_CPU is %q, but this processor runs only %s; change or unset it", name, strings.Join(names, ", "))
	}
	if runtime.GOMAXPROCS(0) == 1 {
		runtime.GOMAXPROCS(2)
	}
	threads = max(threads, 1)
	pool := C.weft_pool_start(C.int(threads))
	if pool == nil {
		return nil, fmt.Errorf("cannot start %d threads; lower --threads", threads)
	}
	return kernels.NewDevice(&driver{set: name, kernels: tables[name], pool: pool, threads: threads, shareCost: shareCost}), nil
}

type driver struct {
	backend.Host
	set       string
	kernels   *C.weft_kernel
	pool      *C.weft_pool
	threads   int
	shareCost int
}

func (d *driver) Name() string {
	if d.threads == 1 {
		return fmt.Sprintf("CPU (%s, 1 thread)", d.set)
	}
	return fmt.Sprintf("CPU (%s, %d threads)", d.set, d.threads)
}

func (d *driver) NewStream(bool) backend.Stream {
	return &stream{driver: d, scratch: (*C.float)(backend.At(d.Alloc(4 * C.WEFT_SCRATCH)))}
}

func (d *driver) Close() error {
	C.weft_pool_stop(d.pool)
	return d.Host.Close()
}

type stream struct {
	backend.HostStream
	driver  *driver
	scratch *C.float
	spent   int // since the last yield
}

// yieldCost is a few milliseconds of work. Go's monitor thread takes the processor from a goroutine
// that has not yielded for 10 ms, or that is in C while no other processor is idle, and then polls
// every 20 µs for a while. On a rank bound to one core, those thousands of wake-ups a second come
// out of the kernels' time. So streams yield, and [Open] keeps a processor spare.
const yieldCost = 40_000_000

func (s *stream) Launch(call *backend.Call) {
	if s.spent += call.Cost; s.spent > yieldCost {
		s.spent = 0
		runtime.Gosched()
	}
	parts := min(max(call.Cost/s.driver.shareCost, 1), s.driver.threads)
	if call.SingleThread {
		parts = 1
	}
	C.weft_run(s.driver.pool, s.driver.kernels, C.int(call.Kind), call.Args, C.int(parts), s.scratch)
}
