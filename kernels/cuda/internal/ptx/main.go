// Ptx compiles the CUDA kernels with NVRTC, which needs no GPU. It runs in kernels/cuda.
//
// NVRTC 12.0 gives PTX 8.0 for sm_70, which every CUDA 12 and 13 driver compiles for its own card.
// There is no fast math: its cosine and exponential are not accurate enough.
package main

/*
#cgo CFLAGS: -I${SRCDIR}/../../../../internal/dl
#include "bind.h"
#include "calls.h"
WEFT_BIND(WEFT_NVRTC_CALLS)
*/
import "C"

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"unsafe"

	"github.com/weftgraph/weft/internal/dl"
)

func main() {
	ptx, err := compile(filepath.Join(os.Getenv("WEFT_TOOLS"), "nvrtc", "lib", "libnvrtc.so.12"), ".")
	if err == nil {
		err = os.WriteFile("kernels.ptx", ptx, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// compile frees nothing, since its process is about to end.
func compile(nvrtc, dir string) ([]byte, error) {
	library, err := dl.Search{Files: []string{nvrtc}}.Open()
	if err != nil {
		return nil, fmt.Errorf("%w; run make generate, which installs it", err)
	}
	if err := library.Bind(C.weft_table(), C.GoString(C.weft_names())); err != nil {
		return nil, err
	}
	source, err := os.ReadFile(filepath.Join(dir, "src", "kernels.cu"))
	if err != nil {
		return nil, err
	}
	var program C.uintptr_t
	if code := C.weft_nvrtcCreateProgram(&program, C.CString(string(source)), C.CString("kernels.cu"), 0, nil, nil); code != 0 {
		return nil, fmt.Errorf("NVRTC error %d", code)
	}
	var options []*C.char
	for _, option := range []string{"-arch=compute_70", "-std=c++17", "-default-device", "-I" + filepath.Join(dir, "src"), "-I" + filepath.Join(dir, "../internal/backend")} {
		options = append(options, C.CString(option))
	}
	var size C.size_t
	if C.weft_nvrtcCompileProgram(program, C.int(len(options)), &options[0]) != 0 {
		C.weft_nvrtcGetProgramLogSize(program, &size)
		text := make([]byte, size)
		C.weft_nvrtcGetProgramLog(program, unsafe.Pointer(&text[0]))
		return nil, fmt.Errorf("%s", text)
	}
	C.weft_nvrtcGetPTXSize(program, &size)
	ptx := make([]byte, size)
	C.weft_nvrtcGetPTX(program, unsafe.Pointer(&ptx[0]))
	return bytes.TrimRight(ptx, "\x00"), nil
}
