// The kernels for AVX2 with FMA: 16 registers of 8 floats.
#include <immintrin.h>

#define LANES 8
#define TILE_VECTORS 2
#define TARGET __attribute__((target("avx2,fma,prfchw")))
// Masked loads are slow on some processors, and most widths leave half a vector or none.
#define LOAD_FIRST(p, n) ((n) == 4 ? _mm256_zextps128_ps256(_mm_loadu_ps(p)) : _mm256_maskload_ps(p, (__m256i)(lane_numbers() < (n))))
#define STORE_FIRST(p, v, n) ((n) == 4 ? _mm_storeu_ps(p, _mm256_castps256_ps128(v)) : copy_few(p, (const float *)&(vec[]){v}, n))
#define CLAMP(v, low, high) _mm256_min_ps(high, _mm256_max_ps(low, v))
#define SQUARE_ROOT(v) _mm256_sqrt_ps(v)
#include "kernels.h"

const weft_kernel *weft_avx2(void) {
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? kernels : NULL;
}
