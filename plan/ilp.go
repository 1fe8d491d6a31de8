package plan

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

const (
	// fewWindows is how many windows get every step that an optimum could need. More get one beyond the start's.
	fewWindows = 16
	// mostChoices keeps a program within what a solver can hold and search.
	mostChoices = 200_000
	// nodeWork is a few seconds' worth of nodes times choices squared, which is about what a node costs.
	nodeWork = 300_000_000
)

// ilp improves the greedy schedule with a solver, and reports whether that gave an answer.
func (p Problem) ilp(ctx context.Context, solver Solver, limits Limits) (_ Schedule, solved bool, err error) {
	start := p.Greedy()
	if solver == nil {
		return start, false, ErrNoSolver
	}
	f := formulation{Problem: p, steps: len(start) + 1}
	if len(p.Costs) <= fewWindows {
		f.steps = max(ceilDiv(len(p.Costs), 2), len(start)) // two steps without pairs merge at no loss
	}
	if choices := len(p.Costs) * f.steps * p.Ranks; choices > mostChoices {
		return start, false, fmt.Errorf("the integer program would have %d choices, and its limit is %d; greedy suits this size", choices, mostChoices)
	}
	program := f.program(start)
	if limits.Nodes == 0 {
		limits.Nodes = max(nodeWork/len(f.choices)/len(f.choices), 1)
	}
	values, err := solver(ctx, program, limits)
	if values == nil {
		return start, false, err
	}
	found := f.schedule(values)
	if wrong := p.Verify(found); wrong != nil {
		return start, false, fmt.Errorf("the solver's answer is no schedule (%w)", wrong)
	}
	return p.best(start, found), true, err
}

// A formulation is the problem as an integer program:
//
//	minimise Σ_s z[s] + AllReduce·used[s]    such that each window has one x[window, s, rank] = 1,
//	Σ_window x ≤ slot·used[s] and Σ_window cost·x ≤ z[s] for each slot, and z and used never rise.
//
// With Blocks, a window stays on the rank that the start gives it.
type formulation struct {
	Problem
	steps   int
	choices []choice // the first variables
}

type choice struct{ window, step, rank int }

func (f *formulation) program(start Schedule) *Program {
	program, unit := new(Program), cmp.Or(slices.Max(f.Costs), 1) // solvers' tolerances suit numbers near 1
	add := func(v Variable) int {
		program.Variables = append(program.Variables, v)
		return len(program.Variables) - 1
	}
	start, order := f.canonical(start), f.longestFirst(Span{To: len(f.Costs)})
	given := make([]choice, len(f.Costs))
	for step, ranks := range start {
		for rank, windows := range ranks {
			for _, window := range windows {
				given[window] = choice{window, step, rank}
			}
		}
	}
	counts, loads := make([]Constraint, f.steps*f.Ranks), make([]Constraint, f.steps*f.Ranks)
	for place, window := range order {
		once := Constraint{Least: 1, Most: 1}
		for slot := range counts {
			c := choice{window, slot / f.Ranks, slot % f.Ranks}
			if f.Blocks && c.rank != given[window].rank || !f.Blocks && c.rank > place {
				continue
			}
			x := add(Variable{Most: 1, Whole: true, Start: oneIf(c == given[window])})
			f.choices = append(f.choices, c)
			once.add(x, 1)
			counts[slot].add(x, 1)
			loads[slot].add(x, f.Costs[window]/unit)
		}
		program.Constraints = append(program.Constraints, once)
	}
	for step := range f.steps {
		peak := Variable{Cost: 1, Most: math.Inf(1)}
		if step < len(start) {
			peak.Start = f.peak(start[step]) / unit
		}
		if earlier := step * f.slot() * f.Ranks; earlier < len(order) { // the steps before cannot hold all longer windows
			peak.Least = f.Costs[order[earlier]] / unit
		}
		z := add(peak)
		used := add(Variable{Cost: f.AllReduce / unit, Least: oneIf(step < f.fewestSteps()), Most: 1, Whole: true, Start: oneIf(step < len(start))})
		for slot := step * f.Ranks; slot < (step+1)*f.Ranks; slot++ {
			counts[slot].add(used, -float64(f.slot()))
			loads[slot].add(z, -1)
			counts[slot].Least, loads[slot].Least = math.Inf(-1), math.Inf(-1)
		}
		for _, x := range []int{z, used} {
			if step > 0 {
				program.Constraints = append(program.Constraints, Constraint{Variables: []int{x - 2, x}, Factors: []float64{1, -1}, Most: math.Inf(1)})
			}
		}
	}
	program.Constraints = slices.Concat(program.Constraints, counts, loads)
	return program
}

func (c *Constraint) add(variable int, factor float64) {
	c.Variables, c.Factors = append(c.Variables, variable), append(c.Factors, factor)
}

func oneIf(holds bool) float64 { return map[bool]float64{true: 1}[holds] }

// canonical returns the one order of a schedule that the program allows: the slowest step first and,
// where ranks are alike, the rank with the longest window first.
func (f *formulation) canonical(s Schedule) Schedule {
	s = slices.Clone(s)
	slices.SortStableFunc(s, func(a, b [][]int) int { return cmp.Compare(f.peak(b), f.peak(a)) })
	order := f.longestFirst(Span{To: len(f.Costs)})
	lead := func(windows []int) uint {
		return uint(slices.IndexFunc(order, func(window int) bool { return slices.Contains(windows, window) })) // an idle rank comes last
	}
	for i := 0; !f.Blocks && i < len(s); i++ {
		s[i] = slices.SortedStableFunc(slices.Values(s[i]), func(a, b []int) int { return cmp.Compare(lead(a), lead(b)) })
	}
	return s
}

func (f *formulation) schedule(values []float64) Schedule {
	s := blank(f.steps, f.Ranks)
	for i, c := range f.choices {
		if i < len(values) && values[i] > 0.5 {
			s[c.step][c.rank] = append(s[c.step][c.rank], c.window)
			slices.Sort(s[c.step][c.rank])
		}
	}
	return slices.DeleteFunc(s, isIdle)
}
