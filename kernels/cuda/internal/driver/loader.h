// The calls whose arguments hold pointers, which Go may not build.
#include <stdlib.h>

#include "bind.h"
#include "calls.h"

WEFT_BIND(WEFT_CUDA_CALLS)
enum { WEFT_CUDA_CONSTANTS(WEFT_CONSTANT) };

static inline int weft_load_module(uintptr_t *module, const char *ptx, char *log, size_t room) {
	int options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
	void *values[] = {log, (void *)room};
	return weft_cuModuleLoadDataEx(module, ptx, 2, options, values);
}

static inline int weft_launch(uintptr_t kernel, unsigned blocks, unsigned threads, uintptr_t stream, void *argument) {
	return weft_cuLaunchKernel(kernel, blocks, 1, 1, threads, 1, 1, 0, stream, &argument, NULL);
}
