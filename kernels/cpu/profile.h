// How a CPU profile learns what a thread is doing in C.
#pragma once

// What a thread may be doing. From WEFT_FIRST_OP on, it is an operation, in the order of WEFT_OPS.
enum { WEFT_ELSE, WEFT_WAITING, WEFT_FIRST_OP };

// A signal handler reads it, so reaching it must not allocate.
extern _Thread_local volatile int weft_doing __attribute__((tls_model("initial-exec")));

// Gives one of those a name, which must live for ever.
void weft_name(int doing, const char *name);

// The two functions that runtime.SetCgoTraceback takes.
void weft_traceback(void *request);
void weft_symbolize(void *request);
