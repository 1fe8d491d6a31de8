// The NVRTC calls that build the PTX.
#include <stddef.h>
#include <stdint.h>

#define WEFT_NVRTC_CALLS(X) \
	X(int, nvrtcCreateProgram, (uintptr_t *program, const char *source, const char *name, int headers, char **texts, char **names), (program, source, name, headers, texts, names)) \
	X(int, nvrtcCompileProgram, (uintptr_t program, int count, char **options), (program, count, options)) \
	X(int, nvrtcGetProgramLogSize, (uintptr_t program, size_t *size), (program, size)) \
	X(int, nvrtcGetProgramLog, (uintptr_t program, void *log), (program, log)) \
	X(int, nvrtcGetPTXSize, (uintptr_t program, size_t *size), (program, size)) \
	X(int, nvrtcGetPTX, (uintptr_t program, void *ptx), (program, ptx))
