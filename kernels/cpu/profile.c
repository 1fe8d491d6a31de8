// Go's profiler cannot walk a C stack, but asks for one. The answer is a single made-up frame, whose
// address says what the thread is doing. That takes no unwinder and no symbols, and holds for inlined code.
#include "profile.h"

#include <stdint.h>

#include "cpu.h"

#define ONE(name) +1
static const char *names[WEFT_FIRST_OP WEFT_OPS(ONE)];

_Thread_local volatile int weft_doing;

void weft_name(int doing, const char *name) { names[doing] = name; }

// The requests are laid out as the documentation of runtime.SetCgoTraceback says.
void weft_traceback(void *request) {
	struct {
		uintptr_t context, signal_context, *frames, room;
	} *r = request;
	if (r->room > 0) r->frames[0] = (uintptr_t)&names[weft_doing] + 1; // Go takes 1 from a return address
	if (r->room > 1) r->frames[1] = 0;
}

void weft_symbolize(void *request) {
	struct {
		uintptr_t address;
		const char *file;
		uintptr_t line;
		const char *function;
		uintptr_t entry, more, data;
	} *r = request;
	uintptr_t doing = (r->address - (uintptr_t)names) / sizeof *names;
	r->more = 0;
	if (doing < sizeof names / sizeof *names) r->function = names[doing], r->file = "kernels/cpu", r->line = 1;
}
