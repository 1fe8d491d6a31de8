// cuBLAS's calls, declared without its headers. A test holds them to those of CUDA 12 and 13.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define WEFT_CUBLAS_CALLS(X) \
	X(int, cublasGetProperty, (int which, int *value), (which, value)) \
	X(int, cublasCreate_v2, (uintptr_t *handle), (handle)) \
	X(int, cublasDestroy_v2, (uintptr_t handle), (handle)) \
	X(int, cublasSetStream_v2, (uintptr_t handle, uintptr_t stream), (handle, stream)) \
	X(int, cublasSetWorkspace_v2, (uintptr_t handle, uint64_t workspace, size_t bytes), (handle, workspace, bytes)) \
	X(int, cublasSetMathMode, (uintptr_t handle, int mode), (handle, mode)) \
	X(int, cublasSgemm_v2, \
	  (uintptr_t handle, int ta, int tb, int m, int n, int k, const float *alpha, uint64_t a, int lda, uint64_t b, int ldb, const float *beta, uint64_t c, int ldc), \
	  (handle, ta, tb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)) \
	X(int, cublasSgemmStridedBatched, \
	  (uintptr_t handle, int ta, int tb, int m, int n, int k, const float *alpha, uint64_t a, int lda, long long sa, uint64_t b, int ldb, long long sb, \
	   const float *beta, uint64_t c, int ldc, long long sc, int batch), \
	  (handle, ta, tb, m, n, k, alpha, a, lda, sa, b, ldb, sb, beta, c, ldc, sc, batch))

#define WEFT_CUBLAS_CONSTANTS(X) \
	X(MAJOR_VERSION, 0) \
	X(MINOR_VERSION, 1) \
	X(CUBLAS_OP_N, 0) \
	X(CUBLAS_OP_T, 1) \
	X(CUBLAS_DEFAULT_MATH, 0) \
	X(CUBLAS_TF32_TENSOR_OP_MATH, 3) \
	X(CUBLAS_STATUS_ALLOC_FAILED, 3)
