package kernels

import "math"

// Attend is multi-head attention of each root over its own slots, Starts[i] ≤ j < Starts[i+1].
// Slot j holds x_j, the j-th rows of the parts side by side. A root has one probe p_h for each
// head, as wide as x; its row of Probes, like its row of Out, holds the heads side by side.
//
//	α_hj = softmax_j(Scale·p_h·x_j)    Out_h = Σ_j keep_hj·α_hj·x_j
//
// Weights, heads × slots, receives α. A root without slots gets zeros. Dropout makes keep 0 or
// 1/(1−Dropout), drawn from the root's entry in Keys.
type Attend struct {
	Out, Weights Matrix
	Probes       Source
	Parts        [3]Source
	Starts       Index
	Keys         View[uint32]
	Scale        float32
	Dropout      float32
}

func (op Attend) cost() int { return moveCost * op.Out.cols * (op.Out.rows + op.Weights.cols) }

func (op Attend) slots(root int) (from, to int) {
	return int(op.Starts.at(root)), int(op.Starts.at(root + 1))
}

func (op Attend) slot(j int) (x []float32) {
	for _, part := range op.Parts {
		x = append(x, part.row(j)...)
	}
	return x
}

// head returns one head's share of a row that is laid out like Out's.
func (op Attend) head(row []float32, h int) []float32 {
	width := op.Out.cols / op.Weights.rows
	return row[h*width : (h+1)*width]
}

func (op Attend) keep(root, h, j int) float32 {
	if op.Dropout == 0 {
		return 1
	}
	if drops(op.Keys.at(root), (j-int(op.Starts.at(root)))*op.Weights.rows+h, op.Dropout) {
		return 0
	}
	return 1 / (1 - op.Dropout)
}

func (op Attend) define() {
	for i := range op.Out.rows {
		clear(op.Out.row(i))
		from, to := op.slots(i)
		for h := range op.Weights.rows {
			score := func(j int) float64 { return float64(op.Scale) * dot(op.slot(j), op.head(op.Probes.row(i), h)) }
			top, total := math.Inf(-1), 0.0
			for j := from; j < to; j++ {
				top = max(top, score(j))
			}
			for j := from; j < to; j++ {
				total += math.Exp(score(j) - top)
			}
			for j := from; j < to; j++ {
				op.Weights.row(h)[j] = float32(math.Exp(score(j)-top) / total)
				addScaled(op.head(op.Out.row(i), h), op.keep(i, h, j)*op.Weights.row(h)[j], op.slot(j))
			}
		}
	}
}

// AttendGrad is the first half of the gradient of [Attend]. DProbes has a row for every root, and may be
// Forward.Out, which is not read.
// Kept and DScores, shaped like Weights, receive keep·α and the gradient of p_h·x_j.
type AttendGrad struct {
	Forward                      Attend
	DProbes, Kept, DScores, DOut Matrix
}

func (op AttendGrad) cost() int { return op.Forward.cost() }

func (op AttendGrad) define() {
	f := op.Forward
	for i := range op.DOut.rows {
		clear(op.DProbes.row(i))
		from, to := f.slots(i)
		for h := range f.Weights.rows {
			dWeight := func(j int) float64 { return float64(f.keep(i, h, j)) * dot(f.slot(j), f.head(op.DOut.row(i), h)) }
			expected := 0.0
			for j := from; j < to; j++ {
				expected += float64(f.Weights.row(h)[j]) * dWeight(j)
			}
			for j := from; j < to; j++ {
				op.Kept.row(h)[j] = f.keep(i, h, j) * f.Weights.row(h)[j]
				op.DScores.row(h)[j] = f.Scale * f.Weights.row(h)[j] * float32(dWeight(j)-expected)
				addScaled(f.head(op.DProbes.row(i), h), op.DScores.row(h)[j], f.slot(j))
			}
		}
	}
}

// AttendSpread is the second half: the gradient of the matrix behind the first part. Its row n
// fills the slots Slots[k] for Starts[n] ≤ k < Starts[n+1], and slot j belongs to root Roots[j].
//
//	DIn[n] = Σ_j Σ_h Kept_hj·DOut_h + DScores_hj·p_h, cut to DIn's width
//
// With Accumulate it is added to DIn. Without Starts and Slots, row n fills slot n alone.
type AttendSpread struct {
	Grad                 AttendGrad
	DIn                  Matrix
	Starts, Slots, Roots Index
	Accumulate           bool
}

func (op AttendSpread) cost() int { return 2 * moveCost * op.DIn.cols * (op.DIn.rows + op.Slots.rows) }

func (op AttendSpread) define() {
	g, f := op.Grad, op.Grad.Forward
	for n := range op.DIn.rows {
		if !op.Accumulate {
			clear(op.DIn.row(n))
		}
		from, to := n, n+1
		if op.Starts.present() {
			from, to = int(op.Starts.at(n)), int(op.Starts.at(n+1))
		}
		for k := from; k < to; k++ {
			j := k
			if op.Slots.present() {
				j = int(op.Slots.at(k))
			}
			root := int(op.Roots.at(j))
			for h := range f.Weights.rows {
				addScaled(op.DIn.row(n), g.Kept.row(h)[j], f.head(g.DOut.row(root), h))
				addScaled(op.DIn.row(n), g.DScores.row(h)[j], f.head(f.Probes.row(root), h))
			}
		}
	}
}
