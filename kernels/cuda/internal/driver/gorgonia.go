//go:build gorgonia

package driver

// The binding through gorgonia.org/cu, which is compiled against CUDA 12's own headers and so
// checks loader.go from outside. Its binary cannot start without a driver and a card.
// loader.go documents the functions.

// #include <cuda.h>
import "C"

import (
	"cmp"
	"reflect"
	"unsafe"

	"gorgonia.org/cu"
)

const Binding = "gorgonia.org/cu binding"

// as converts between this package's handles and cu's, which are structs of one pointer.
func as[To, From any](handle From) To { return *(*To)(unsafe.Pointer(&handle)) }

// result converts cu's errors, whose type is a hidden integer.
func result(err error) error {
	if value := reflect.ValueOf(err); err != nil && value.CanInt() {
		return check(value.Int())
	}
	return err
}

func errorName(e Error) string {
	named := cu.Success
	reflect.ValueOf(&named).Elem().SetInt(int64(e))
	return named.String()
}

func Init() (int, error) { return cu.Version(), nil } // cu has called cuInit

func Count() (int, error) {
	count, err := cu.NumDevices()
	return count, result(err)
}

func Describe(i int) (Card, Properties, error) {
	card, err := cu.GetDevice(i)
	if err != nil {
		return 0, Properties{}, result(err)
	}
	name, errName := card.Name()
	uuid, errUUID := card.UUID()
	major, errMajor := card.Attribute(cu.ComputeCapabilityMajor)
	minor, errMinor := card.Attribute(cu.ComputeCapabilityMinor)
	return Card(card), Properties{name, uuid, 10*major + minor}, result(cmp.Or(errName, errUUID, errMajor, errMinor))
}

func Retain(card Card) (Context, error) {
	context, err := cu.Device(card).RetainPrimaryCtx()
	return as[Context](context), result(err)
}

func Release(card Card) error     { return result(cu.Device(card).ReleasePrimaryCtx()) }
func MakeCurrent(c Context) error { return result(cu.SetCurrentContext(as[cu.CUContext](c))) }

func Memory() (free, total int, err error) {
	f, t, err := cu.MemInfo()
	return int(f), int(t), result(err)
}

func Alloc(bytes int) (uint64, error) {
	address, err := cu.MemAlloc(int64(bytes))
	return uint64(address), result(err)
}

func Free(address uint64) error { return result(cu.MemFree(cu.DevicePtr(address))) }

// AllocPinned calls the driver itself, since cu does not wrap the call. So do the functions for graphs.
func AllocPinned(bytes int) (memory unsafe.Pointer, err error) {
	err = check(C.cuMemHostAlloc(&memory, C.size_t(bytes), 0))
	return memory, err
}

func FreePinned(memory unsafe.Pointer) error { return result(cu.MemFreeHost(memory)) }

func Upload(s Stream, to uint64, pinned []byte) error {
	return result(cu.MemcpyHtoDAsync(cu.DevicePtr(to), unsafe.Pointer(&pinned[0]), int64(len(pinned)), as[cu.Stream](s)))
}

func Download(s Stream, pinned []byte, from uint64) error {
	return result(cu.MemcpyDtoHAsync(unsafe.Pointer(&pinned[0]), cu.DevicePtr(from), int64(len(pinned)), as[cu.Stream](s)))
}

func NewStream() (Stream, error) {
	stream, err := cu.MakeStream(cu.NonBlocking)
	return as[Stream](stream), result(err)
}

func DestroyStream(s Stream) error  { return result(new(as[cu.Stream](s)).Destroy()) }
func Synchronize(s Stream) error    { return result(as[cu.Stream](s).Synchronize()) }
func After(s Stream, e Event) error { return result(as[cu.Stream](s).Wait(as[cu.Event](e), 0)) }

func NewEvent() (Event, error) {
	event, err := cu.MakeEvent(cu.DisableTiming)
	return as[Event](event), result(err)
}

func DestroyEvent(e Event) error     { return result(cu.DestroyEvent(new(as[cu.Event](e)))) }
func Record(s Stream, e Event) error { return result(as[cu.Event](e).Record(as[cu.Stream](s))) }
func Query(e Event) error            { return result(as[cu.Event](e).Query()) }

func Load(ptx string) (Module, error) {
	module, err := cu.LoadData(ptx)
	return as[Module](module), result(err)
}

func Unload(m Module) error { return result(as[cu.Module](m).Unload()) }

func Find(m Module, name string) (Kernel, error) {
	kernel, err := as[cu.Module](m).Function(name)
	return as[Kernel](kernel), result(err)
}

// Launch passes the struct word by word. cu copies eight bytes for each parameter into one
// array, so the first parameter's pointer leads to the whole struct, and the driver reads no other.
func Launch(s Stream, k Kernel, blocks, threads int, argument unsafe.Pointer, size uintptr) error {
	words := make([]unsafe.Pointer, size/8)
	for i := range words {
		words[i] = unsafe.Add(argument, 8*i)
	}
	return result(as[cu.Function](k).Launch(blocks, 1, 1, threads, 1, 1, 0, as[cu.Stream](s), words))
}

func beginCapture(s Stream) error {
	return check(C.cuStreamBeginCapture_v2(as[C.CUstream](s), C.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL))
}

func endCapture(s Stream) (recording, error) {
	var recorded C.CUgraph
	err := check(C.cuStreamEndCapture(as[C.CUstream](s), &recorded))
	return as[recording](recorded), err
}

func instantiate(r recording) (Graph, error) {
	var graph C.CUgraphExec
	err := check(C.cuGraphInstantiateWithFlags(&graph, as[C.CUgraph](r), 0))
	return as[Graph](graph), err
}

func discard(r recording) error  { return check(C.cuGraphDestroy(as[C.CUgraph](r))) }
func DestroyGraph(g Graph) error { return check(C.cuGraphExecDestroy(as[C.CUgraphExec](g))) }

func LaunchGraph(s Stream, g Graph) error {
	return check(C.cuGraphLaunch(as[C.CUgraphExec](g), as[C.CUstream](s)))
}
