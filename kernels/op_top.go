package kernels

import (
	"cmp"
	"slices"
)

// TopRows fills Out with the rows of In whose entries in the column Scores are highest, best first
// and the earlier among equals, each times the tanh of its score. Picks receives their numbers. If
// In has too few rows, the rest are zeros, picked as −1.
type TopRows struct {
	Out, In, Scores Matrix
	Picks           Index
}

func (op TopRows) cost() int { return moveCost * (op.Out.size() + op.In.rows) }

func (op TopRows) define() {
	order := make([]int, op.In.rows)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(op.Scores.at(b), op.Scores.at(a)) })
	for i := range op.Out.rows {
		clear(op.Out.row(i))
		if op.Picks.row(i)[0] = -1; i < len(order) {
			op.Picks.row(i)[0] = int32(order[i])
			addScaled(op.Out.row(i), tanh(op.Scores.at(order[i])), op.In.row(order[i]))
		}
	}
}

// TopRowsGrad adds the gradient of [TopRows] to the picked rows of DScores, and of DIn if that is present.
type TopRowsGrad struct {
	Forward            TopRows
	DIn, DScores, DOut Matrix
}

func (op TopRowsGrad) cost() int { return moveCost * op.DOut.size() }

func (op TopRowsGrad) define() {
	for i := range op.DOut.rows {
		if pick := int(op.Forward.Picks.at(i)); pick >= 0 {
			gate := tanh(op.Forward.Scores.at(pick))
			op.DScores.row(pick)[0] += (1 - gate*gate) * float32(dot(op.DOut.row(i), op.Forward.In.row(pick)))
			if op.DIn.present() {
				addScaled(op.DIn.row(pick), gate, op.DOut.row(i))
			}
		}
	}
}
