// The few MPI calls that weft makes, declared without mpi.h. A handle is a pointer in Open MPI
// and an int in MPICH; either travels in one register, so one declaration serves both.
#pragma once
#include <stdint.h>

typedef uintptr_t weft_handle;

typedef struct {
	struct { // in the order of the names in mpi.go
		int (*init_thread)(int *, char ***, int, int *);
		int (*finalize)(void);
		int (*comm_rank)(weft_handle, int *);
		int (*comm_size)(weft_handle, int *);
		int (*comm_set_errhandler)(weft_handle, weft_handle);
		int (*isend)(void *, int, weft_handle, int, int, weft_handle, weft_handle *);
		int (*irecv)(void *, int, weft_handle, int, int, weft_handle, weft_handle *);
		int (*test)(weft_handle *, int *, void *);
		int (*error_string)(int, char *, int *);
		int (*get_library_version)(char *, int *);
	} call;
	weft_handle world, byte, errors_return;
	int any_source;
} weft_mpi;

// Each result is an MPI error code and up to two values.
typedef struct {
	int code, rank, size, threads;
} weft_mpi_start;

typedef struct {
	int code, done;
	weft_handle request;
} weft_mpi_request;

enum { WEFT_MPI_TEXT = 8192, WEFT_MPI_SERIALIZED = 2 };

weft_mpi_start weft_mpi_init(const weft_mpi *mpi);
int weft_mpi_finalize(const weft_mpi *mpi);
weft_mpi_request weft_mpi_post(const weft_mpi *mpi, int send, void *data, int bytes, int peer, int tag);
weft_mpi_request weft_mpi_test(const weft_mpi *mpi, weft_handle request);
// Writes an error's text, or for code 0 the library's version.
void weft_mpi_text(const weft_mpi *mpi, int code, char text[WEFT_MPI_TEXT]);

// Some MPI libraries install signal handlers as they load, which Go's runtime does not survive.
void weft_save_signals(void);
void weft_restore_signals(void);
