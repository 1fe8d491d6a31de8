package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weftgraph/weft/internal/usage"
)

// A Solver is a solver of mixed-integer programs. Package plan/highs has one. It returns the best
// values that it has found, or nil, and an error if it stopped for any cause but the gap.
type Solver func(ctx context.Context, program *Program, limits Limits) ([]float64, error)

// A Program is to minimise Σ Cost·x over its variables, within their bounds and its constraints.
type Program struct {
	Variables   []Variable
	Constraints []Constraint
}

// A Variable has bounds, and a value that starts the search. Together those values are feasible.
type Variable struct {
	Cost, Least, Most, Start float64
	Whole                    bool
}

// A Constraint bounds Σ Factors[i]·x[Variables[i]]. A bound may be infinite.
type Constraint struct {
	Variables   []int
	Factors     []float64
	Least, Most float64
}

// Limits end a solver's search.
type Limits struct {
	Gap   float64       // stop once no schedule can be shorter by this share
	Nodes int           // of the search tree; zero for a number that falls with the program's size
	Time  time.Duration // zero for no limit, so that the answer is the same in every run
}

// DefaultGap is the gap at which weft's commands stop.
const DefaultGap = 0.02

// ErrNoSolver is what a solver's error wraps when its library is not installed.
var ErrNoSolver = errors.New("the solver is missing")

// ilpBelow is the number of windows from which the method "auto" no longer tries the integer program.
const ilpBelow = 100

// A Solution is a schedule, and how it was found.
type Solution struct {
	Method string   `json:"method"`         // psg, greedy or ilp
	Note   string   `json:"note,omitempty"` // why the solver did not finish
	Steps  Schedule `json:"steps"`
}

// Methods returns the ways to schedule.
func Methods() []string { return []string{"auto", "psg", "greedy", "ilp"} }

// Solve schedules by one of the [Methods]. If the solver is nil or fails,
// the best schedule so far is kept, with a note.
func (p Problem) Solve(ctx context.Context, method string, solver Solver, limits Limits) (Solution, error) {
	if err := p.Check(); err != nil {
		return Solution{}, err
	}
	switch {
	case method == "psg":
		return Solution{Method: method, Steps: p.PSG()}, nil
	case method == "greedy", method == "auto" && len(p.Costs) >= ilpBelow:
		return Solution{Method: "greedy", Steps: p.Greedy()}, nil
	case !slices.Contains(Methods(), method):
		return Solution{}, fmt.Errorf("there is no method %q; choose %s", method, usage.Either(Methods()))
	}
	steps, solved, err := p.ilp(ctx, solver, limits)
	found := Solution{Method: "greedy", Steps: steps}
	if solved {
		found.Method = "ilp"
	}
	if err != nil && (method == "ilp" || !errors.Is(err, ErrNoSolver)) {
		found.Note = fmt.Sprintf("keeping the best schedule so far: %v", err)
	}
	return found, context.Cause(ctx)
}
