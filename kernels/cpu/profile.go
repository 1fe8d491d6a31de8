package cpu

// #include "profile.h"
import "C"

import (
	"reflect"
	"runtime"
	"sync"

	"github.com/weftgraph/weft/kernels"
)

// NameKernels makes CPU profiles show the kernels under their operations' names, such as
// kernels.MatMul, on all threads. It takes the process's one [runtime.SetCgoTraceback].
func NameKernels() { nameKernels() }

var nameKernels = sync.OnceFunc(func() {
	C.weft_name(C.WEFT_ELSE, C.CString("C code outside the kernels"))
	C.weft_name(C.WEFT_WAITING, C.CString("kernel threads waiting"))
	for kind, op := range kernels.Ops() {
		C.weft_name(C.WEFT_FIRST_OP+C.int(kind), C.CString(reflect.TypeOf(op).String()))
	}
	runtime.SetCgoTraceback(0, C.weft_traceback, nil, C.weft_symbolize)
})
