// What the Go side, the thread pool and the kernels share.
#pragma once
// By a relative path, so that no flag names the checkout, and Go's build cache serves every clone.
#include "../internal/backend/ops.h"

// Floats of scratch memory that each thread owns, for packed operands.
enum { WEFT_SCRATCH = 128 * 1024 };

// A kernel computes one of several shares of an operation. No bit of a result may depend on
// how it is shared, so a sum is never split between shares.
enum { WEFT_WHOLE = 1 << 16 };
typedef struct {
	int from, to; // of WEFT_WHOLE. Only the first share is from zero
	float *scratch;
} weft_share;

typedef void (*weft_kernel)(const void *op, weft_share share);

// The kernels of an instruction set, in the order of WEFT_OPS; NULL where this processor lacks it.
const weft_kernel *weft_avx512(void);
const weft_kernel *weft_avx2(void);
const weft_kernel *weft_baseline(void);

typedef struct weft_pool weft_pool;

// A pool of threads−1 helpers: the caller of weft_run is the other thread. NULL if they cannot be started.
weft_pool *weft_pool_start(int threads);
void weft_pool_stop(weft_pool *pool);

// Runs an operation in the given number of shares, at most the pool's threads.
void weft_run(weft_pool *pool, const weft_kernel *kernels, int kind, const void *op, int parts, float *scratch);
