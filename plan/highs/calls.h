// The calls of HiGHS, declared without its headers, for builds whose HighsInt has 32 bits.
#pragma once

#define WEFT_HIGHS_CALLS(X) \
	X(const char *, Highs_version, (void), ()) \
	X(void *, Highs_create, (void), ()) \
	X(void, Highs_destroy, (void *highs), (highs)) \
	X(int, Highs_getSizeofHighsInt, (const void *highs), (highs)) \
	X(int, Highs_setStringOptionValue, (void *highs, const char *option, const char *value), (highs, option, value)) \
	X(int, Highs_passMip, \
	  (void *highs, int columns, int rows, int entries, int format, int sense, double offset, const double *cost, const double *least, \
	   const double *most, const double *row_least, const double *row_most, const int *starts, const int *indices, const double *values, \
	   const int *whole), \
	  (highs, columns, rows, entries, format, sense, offset, cost, least, most, row_least, row_most, starts, indices, values, whole)) \
	X(int, Highs_setSolution, (void *highs, const double *x, const double *rows, const double *duals, const double *row_duals), \
	  (highs, x, rows, duals, row_duals)) \
	X(int, Highs_run, (void *highs), (highs)) \
	X(int, Highs_getModelStatus, (const void *highs), (highs)) \
	X(int, Highs_getSolution, (const void *highs, double *x, double *duals, double *rows, double *row_duals), (highs, x, duals, rows, row_duals))

enum { BY_ROWS = 2, MINIMISE = 1, FAILED = -1, OPTIMAL = 7, TIME_LIMIT = 13, NODE_LIMIT = 16 };
