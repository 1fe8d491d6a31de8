// Package highs solves package plan's integer programs with HiGHS, which it loads at run time.
package highs

/*
#cgo CFLAGS: -I${SRCDIR}/../../internal/dl
#include <stdlib.h>
#include "bind.h"
#include "calls.h"
WEFT_BIND(WEFT_HIGHS_CALLS)
*/
import "C"

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"unsafe"

	"github.com/weftgraph/weft/internal/dl"
	"github.com/weftgraph/weft/plan"
)

const soname = "libhighs.so.1"

var load = sync.OnceValues(func() (string, error) {
	search := dl.Search{Setting: "WEFT_LIBHIGHS", Files: []string{soname}}
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" {
		search.Files = append(search.Files, filepath.Join(prefix, "lib", soname))
	}
	library, err := search.Open()
	if err == nil {
		err = library.Bind(C.weft_table(), C.GoString(C.weft_names()))
	}
	if err == nil && C.weft_Highs_getSizeofHighsInt(nil) != C.sizeof_int {
		err = fmt.Errorf("%s is built with 64-bit integers", library.File)
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w; install HiGHS (conda-forge's highs), or name its library in WEFT_LIBHIGHS", plan.ErrNoSolver, err)
	}
	return C.GoString(C.weft_Highs_version()) + " from " + library.File, nil
})

// Load loads HiGHS, and returns its version and file.
func Load() (string, error) { return load() }

// Solve is a [plan.Solver]. If the context ends first, it leaves the search running behind it.
func Solve(ctx context.Context, program *plan.Program, limits plan.Limits) ([]float64, error) {
	if _, err := load(); err != nil {
		return nil, err
	}
	var values []float64
	done := make(chan error, 1)
	go func() {
		var err error
		values, err = solve(program, limits)
		done <- err
	}()
	select {
	case err := <-done:
		return values, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func solve(program *plan.Program, limits plan.Limits) ([]float64, error) {
	highs := C.weft_Highs_create()
	defer C.weft_Highs_destroy(highs)
	set := func(option string, value any) {
		name, text := C.CString(option), C.CString(fmt.Sprint(value))
		defer C.free(unsafe.Pointer(name))
		defer C.free(unsafe.Pointer(text))
		C.weft_Highs_setStringOptionValue(highs, name, text) // an older HiGHS lacks some, and is only slower
	}
	set("output_flag", false)
	set("threads", 1)
	set("mip_rel_gap", limits.Gap)
	set("mip_abs_gap", 0)
	set("mip_max_nodes", min(limits.Nodes, math.MaxInt32))
	// These searches count against no node limit, and take several times as long without beating the start.
	for _, search := range []string{
		"heuristic_run_rins", "heuristic_run_rens", "heuristic_run_root_reduced_cost", "heuristic_run_feasibility_jump",
		"allow_restart", "detect_symmetry", "allow_cut_separation_at_nodes",
	} {
		set("mip_"+search, false)
	}
	set("mip_heuristic_effort", 0)
	set("mip_pscost_minreliable", 0)
	set("mip_pool_soft_limit", 1)
	if limits.Time > 0 {
		set("time_limit", limits.Time.Seconds())
	}
	values := pass(highs, program)
	if values == nil || C.weft_Highs_run(highs) == C.FAILED {
		return nil, errors.New("HiGHS failed on the integer program")
	}
	C.weft_Highs_getSolution(highs, (*C.double)(&values[0]), nil, nil, nil)
	switch status := C.weft_Highs_getModelStatus(highs); status {
	case C.OPTIMAL:
		return values, nil
	case C.TIME_LIMIT:
		return values, fmt.Errorf("HiGHS reached its time limit of %v before a gap of %v", limits.Time, limits.Gap)
	case C.NODE_LIMIT:
		return values, fmt.Errorf("HiGHS reached its limit of %d nodes before a gap of %v", limits.Nodes, limits.Gap)
	default:
		return nil, fmt.Errorf("HiGHS ended with model status %d", status)
	}
}

// pass hands over a program and its start, and returns that start, or nil if it was refused.
func pass(highs unsafe.Pointer, program *plan.Program) (start []float64) {
	var cost, least, most, rowLeast, rowMost, factors []C.double
	var whole, starts, indices []C.int
	for _, v := range program.Variables {
		cost, least, most = append(cost, C.double(v.Cost)), append(least, C.double(v.Least)), append(most, C.double(v.Most))
		whole, start = append(whole, map[bool]C.int{true: 1}[v.Whole]), append(start, v.Start)
	}
	for _, c := range program.Constraints {
		starts, rowLeast, rowMost = append(starts, C.int(len(indices))), append(rowLeast, C.double(c.Least)), append(rowMost, C.double(c.Most))
		for i, variable := range c.Variables {
			indices, factors = append(indices, C.int(variable)), append(factors, C.double(c.Factors[i]))
		}
	}
	if len(indices) == 0 || C.weft_Highs_passMip(highs, C.int(len(cost)), C.int(len(starts)), C.int(len(indices)), C.BY_ROWS, C.MINIMISE, 0,
		&cost[0], &least[0], &most[0], &rowLeast[0], &rowMost[0], &starts[0], &indices[0], &factors[0], &whole[0]) == C.FAILED {
		return nil
	}
	C.weft_Highs_setSolution(highs, (*C.double)(&start[0]), nil, nil, nil)
	return start
}
