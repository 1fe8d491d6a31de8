// Declares the functions of a library that is loaded at run time. Given a list
//
//	#define CALLS(X) X(result, name, (parameters), (arguments)) …
//
// WEFT_BIND(CALLS) defines weft_table() and weft_names(), for Library.Bind, and a function
// weft_name for each entry. One file of a package may use it.
#pragma once

#define WEFT_POINTER(result, name, parameters, arguments) result(*name) parameters;
#define WEFT_NAME(result, name, parameters, arguments) #name " "
#define WEFT_CALL(result, name, parameters, arguments) \
	static inline result weft_##name parameters { return weft_pointers.name arguments; }

#define WEFT_BIND(CALLS) \
	static struct { \
		CALLS(WEFT_POINTER) \
	} weft_pointers; \
	static inline void *weft_table(void) { return &weft_pointers; } \
	static inline const char *weft_names(void) { return CALLS(WEFT_NAME); } \
	CALLS(WEFT_CALL)

// Turns a list of X(name, value) into the body of an enum.
#define WEFT_CONSTANT(name, value) name = value,
