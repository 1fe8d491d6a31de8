// The kernels that every processor runs: NEON's 32 registers of 4 floats on Arm, SSE2's 16 on x86.
#include <stddef.h>

#include "cpu.h"

#define LANES 4
#define TARGET
#ifdef __aarch64__
#include <arm_neon.h>
#define TILE_VECTORS 4
#define CLAMP(v, low, high) vminq_f32(high, vmaxq_f32(low, v))
#define SQUARE_ROOT(v) vsqrtq_f32(v)
const weft_kernel *weft_avx512(void) { return NULL; }
const weft_kernel *weft_avx2(void) { return NULL; }
#else
#define TILE_VECTORS 2
#define SQUARE_ROOT(v) __builtin_ia32_sqrtps(v)
#endif
#include "kernels.h"

const weft_kernel *weft_baseline(void) { return kernels; }
