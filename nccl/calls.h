// NCCL's calls, declared without nccl.h. A test holds them to the real header.
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef struct {
	char bytes[128];
} weft_nccl_id;

// ncclConfig_t as of NCCL 2.14. Later releases give their further fields defaults.
typedef struct {
	size_t size;
	unsigned magic, version;
	int blocking;
} weft_nccl_config;

#define WEFT_NCCL_CALLS(X) \
	X(int, ncclGetVersion, (int *version), (version)) \
	X(const char *, ncclGetErrorString, (int result), (result)) \
	X(const char *, ncclGetLastError, (uintptr_t comm), (comm)) \
	X(int, ncclGetUniqueId, (weft_nccl_id *id), (id)) \
	X(int, ncclCommInitRankConfig, (uintptr_t *comm, int ranks, weft_nccl_id id, int rank, void *config), (comm, ranks, id, rank, config)) \
	X(int, ncclCommGetAsyncError, (uintptr_t comm, int *result), (comm, result)) \
	X(int, ncclCommFinalize, (uintptr_t comm), (comm)) \
	X(int, ncclCommDestroy, (uintptr_t comm), (comm)) \
	X(int, ncclCommAbort, (uintptr_t comm), (comm)) \
	X(int, ncclAllReduce, (uint64_t send, uint64_t recv, size_t count, int type, int op, uintptr_t comm, uintptr_t stream), (send, recv, count, type, op, comm, stream)) \
	X(int, ncclAllGather, (uint64_t send, uint64_t recv, size_t count, int type, uintptr_t comm, uintptr_t stream), (send, recv, count, type, comm, stream)) \
	X(int, ncclBroadcast, (uint64_t send, uint64_t recv, size_t count, int type, int root, uintptr_t comm, uintptr_t stream), (send, recv, count, type, root, comm, stream)) \
	X(int, ncclSend, (uint64_t send, size_t count, int type, int peer, uintptr_t comm, uintptr_t stream), (send, count, type, peer, comm, stream)) \
	X(int, ncclRecv, (uint64_t recv, size_t count, int type, int peer, uintptr_t comm, uintptr_t stream), (recv, count, type, peer, comm, stream)) \
	X(int, ncclGroupStart, (void), ()) \
	X(int, ncclGroupEnd, (void), ())

#define WEFT_NCCL_CONSTANTS(X) \
	X(ncclSuccess, 0) \
	X(ncclInProgress, 7) \
	X(ncclFloat32, 7) \
	X(ncclBfloat16, 9) \
	X(ncclSum, 0)
