#include "calls.h"

#include <signal.h>
#include <stddef.h>

static struct sigaction saved[32];

void weft_save_signals(void) {
	for (int s = 1; s < 32; s++) sigaction(s, NULL, &saved[s]);
}

void weft_restore_signals(void) {
	for (int s = 1; s < 32; s++) sigaction(s, &saved[s], NULL);
}

weft_mpi_start weft_mpi_init(const weft_mpi *mpi) {
	weft_mpi_start s = {0};
	s.code = mpi->call.init_thread(NULL, NULL, WEFT_MPI_SERIALIZED, &s.threads);
	if (!s.code) s.code = mpi->call.comm_set_errhandler(mpi->world, mpi->errors_return);
	if (!s.code) s.code = mpi->call.comm_rank(mpi->world, &s.rank);
	if (!s.code) s.code = mpi->call.comm_size(mpi->world, &s.size);
	return s;
}

int weft_mpi_finalize(const weft_mpi *mpi) { return mpi->call.finalize(); }

weft_mpi_request weft_mpi_post(const weft_mpi *mpi, int send, void *data, int bytes, int peer, int tag) {
	weft_mpi_request r = {0};
	r.code = (send ? mpi->call.isend : mpi->call.irecv)(data, bytes, mpi->byte, peer, tag, mpi->world, &r.request);
	return r;
}

weft_mpi_request weft_mpi_test(const weft_mpi *mpi, weft_handle request) {
	weft_mpi_request r = {.request = request};
	long status[16]; // larger than any library's MPI_Status
	r.code = mpi->call.test(&r.request, &r.done, status);
	return r;
}

void weft_mpi_text(const weft_mpi *mpi, int code, char text[WEFT_MPI_TEXT]) {
	int length;
	code ? mpi->call.error_string(code, text, &length) : mpi->call.get_library_version(text, &length);
}
