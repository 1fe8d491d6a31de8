// The driver's calls, declared without cuda.h. A test holds them to the headers of CUDA 12 and 13.
// The suffixes matter: many bare names resolve too, to obsolete versions.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define WEFT_CUDA_CALLS(X) \
	X(int, cuInit, (unsigned flags), (flags)) \
	X(int, cuDriverGetVersion, (int *version), (version)) \
	X(int, cuGetErrorName, (int error, char **name), (error, name)) \
	X(int, cuDeviceGetCount, (int *count), (count)) \
	X(int, cuDeviceGet, (int *card, int ordinal), (card, ordinal)) \
	X(int, cuDeviceGetName, (char *name, int room, int card), (name, room, card)) \
	X(int, cuDeviceGetUuid_v2, (void *uuid, int card), (uuid, card)) \
	X(int, cuDeviceGetAttribute, (int *value, int attribute, int card), (value, attribute, card)) \
	X(int, cuDevicePrimaryCtxRetain, (uintptr_t *context, int card), (context, card)) \
	X(int, cuDevicePrimaryCtxRelease_v2, (int card), (card)) \
	X(int, cuCtxSetCurrent, (uintptr_t context), (context)) \
	X(int, cuMemGetInfo_v2, (size_t *free, size_t *total), (free, total)) \
	X(int, cuMemAlloc_v2, (uint64_t *address, size_t bytes), (address, bytes)) \
	X(int, cuMemFree_v2, (uint64_t address), (address)) \
	X(int, cuMemHostAlloc, (void **memory, size_t bytes, unsigned flags), (memory, bytes, flags)) \
	X(int, cuMemFreeHost, (void *memory), (memory)) \
	X(int, cuMemcpyHtoDAsync_v2, (uint64_t to, void *from, size_t bytes, uintptr_t stream), (to, from, bytes, stream)) \
	X(int, cuMemcpyDtoHAsync_v2, (void *to, uint64_t from, size_t bytes, uintptr_t stream), (to, from, bytes, stream)) \
	X(int, cuStreamCreate, (uintptr_t *stream, unsigned flags), (stream, flags)) \
	X(int, cuStreamDestroy_v2, (uintptr_t stream), (stream)) \
	X(int, cuStreamSynchronize, (uintptr_t stream), (stream)) \
	X(int, cuStreamWaitEvent, (uintptr_t stream, uintptr_t event, unsigned flags), (stream, event, flags)) \
	X(int, cuEventCreate, (uintptr_t *event, unsigned flags), (event, flags)) \
	X(int, cuEventDestroy_v2, (uintptr_t event), (event)) \
	X(int, cuEventRecord, (uintptr_t event, uintptr_t stream), (event, stream)) \
	X(int, cuEventQuery, (uintptr_t event), (event)) \
	X(int, cuModuleLoadDataEx, (uintptr_t *module, const void *image, unsigned count, int *options, void **values), (module, image, count, options, values)) \
	X(int, cuModuleGetFunction, (uintptr_t *kernel, uintptr_t module, const char *name), (kernel, module, name)) \
	X(int, cuModuleUnload, (uintptr_t module), (module)) \
	X(int, cuStreamBeginCapture_v2, (uintptr_t stream, int mode), (stream, mode)) \
	X(int, cuStreamEndCapture, (uintptr_t stream, uintptr_t *graph), (stream, graph)) \
	X(int, cuGraphInstantiateWithFlags, (uintptr_t *executable, uintptr_t graph, unsigned long long flags), (executable, graph, flags)) \
	X(int, cuGraphDestroy, (uintptr_t graph), (graph)) \
	X(int, cuGraphLaunch, (uintptr_t executable, uintptr_t stream), (executable, stream)) \
	X(int, cuGraphExecDestroy, (uintptr_t executable), (executable)) \
	X(int, cuLaunchKernel, \
	  (uintptr_t kernel, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, uintptr_t stream, void **parameters, void **extra), \
	  (kernel, gx, gy, gz, bx, by, bz, shared, stream, parameters, extra))

#define WEFT_CUDA_CONSTANTS(X) \
	X(CU_STREAM_NON_BLOCKING, 1) \
	X(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, 1) \
	X(CU_EVENT_DISABLE_TIMING, 2) \
	X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
	X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
	X(CU_JIT_ERROR_LOG_BUFFER, 5) \
	X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6) \
	X(CUDA_ERROR_OUT_OF_MEMORY, 2) \
	X(CUDA_ERROR_STUB_LIBRARY, 34) \
	X(CUDA_ERROR_DEVICE_UNAVAILABLE, 46) \
	X(CUDA_ERROR_NO_DEVICE, 100) \
	X(CUDA_ERROR_NOT_READY, 600)
