package kernels

import "math"

// Sparse is a sparse matrix by rows: row i has an entry in column Rows[j] for each
// Starts[i] ≤ j < Starts[i+1]. Its value is Weights[j], or Weights[Places[j]] if there are Places,
// which lets a transpose share its matrix's weights. Without Weights it is 1.
type Sparse struct {
	Starts, Rows, Places Index
	Weights              Matrix // a dense column
}

// each visits the entries of row i.
func (s Sparse) each(i int, visit func(j, row int, weight float32)) {
	for j := int(s.Starts.at(i)); j < int(s.Starts.at(i+1)); j++ {
		weight := float32(1)
		if s.Places.present() && s.Weights.present() {
			weight = s.Weights.at(int(s.Places.at(j)))
		} else if s.Weights.present() {
			weight = s.Weights.at(j)
		}
		visit(j, int(s.Rows.at(j)), weight)
	}
}

func (s Sparse) cost(out Matrix) int { return moveCost / 2 * out.cols * (out.rows + s.Rows.rows) }

// SegmentSum is the sparse product Out = By·In, added to Out with Accumulate.
//
// It is also the scatter that undoes a gather: given the gather's index sorted by row, each
// output row has one writer and one order, so no atomics are needed.
type SegmentSum struct {
	Out, In    Matrix
	By         Sparse
	Accumulate bool
}

func (op SegmentSum) cost() int { return op.By.cost(op.Out) }

func (op SegmentSum) define() {
	for i := range op.Out.rows {
		if !op.Accumulate {
			clear(op.Out.row(i))
		}
		op.By.each(i, func(_, row int, weight float32) { addScaled(op.Out.row(i), weight, op.In.row(row)) })
	}
}

// SegmentMax is [SegmentSum] with the greatest term in place of the sum, or with Least the least.
// With Accumulate, Out's old value competes too. Otherwise no row of By may be empty. Winners, if
// present, receives the row of In that each element came from: the first, among equals.
type SegmentMax struct {
	Out, In           Matrix
	Winners           View[int32]
	By                Sparse
	Least, Accumulate bool
}

func (op SegmentMax) cost() int { return op.By.cost(op.Out) }

func (op SegmentMax) define() {
	for i := range op.Out.rows {
		out, started := op.Out.row(i), op.Accumulate
		op.By.each(i, func(_, row int, weight float32) {
			for c, x := range op.In.row(row) {
				if term := weight * x; !started || op.Least && term < out[c] || !op.Least && term > out[c] {
					if out[c] = term; op.Winners.present() {
						op.Winners.row(i)[c] = int32(row)
					}
				}
			}
			started = true
		})
	}
}

// SegmentMaxGrad is the gradient of [SegmentMax], added to DIn with Accumulate. Transpose is that of By.
type SegmentMaxGrad struct {
	DIn, DOut  Matrix
	Winners    View[int32]
	Transpose  Sparse
	Accumulate bool
}

func (op SegmentMaxGrad) cost() int { return op.Transpose.cost(op.DIn) }

func (op SegmentMaxGrad) define() {
	for i := range op.DIn.rows {
		if !op.Accumulate {
			clear(op.DIn.row(i))
		}
		op.Transpose.each(i, func(_, row int, weight float32) {
			for c, winner := range op.Winners.row(row) {
				if int(winner) == i {
					op.DIn.row(i)[c] += weight * op.DOut.row(row)[c]
				}
			}
		})
	}
}

// leak is the slope of graph attention's rectifier below zero.
const leak = 0.2

// EdgeSoftmax is the weights of graph attention. Ends has two columns, each node's score as a
// source and as a destination, and the result goes to the Weights of Edges, which has no Places:
//
//	α_j = softmax over row i's entries of LeakyReLU(Ends[Rows[j]][0] + Ends[i][1])
type EdgeSoftmax struct {
	Edges Sparse
	Ends  Matrix
}

func (op EdgeSoftmax) cost() int { return 4 * curveCost * op.Edges.Rows.rows }

func (op EdgeSoftmax) score(i, source int) (score, slope float32) {
	if score = op.Ends.row(source)[0] + op.Ends.row(i)[1]; score > 0 {
		return score, 1
	}
	return leak * score, leak
}

func (op EdgeSoftmax) define() {
	for i := range op.Ends.rows {
		raised := func(source int) float64 { score, _ := op.score(i, source); return math.Exp(float64(score)) }
		total := 0.0
		op.Edges.each(i, func(_, source int, _ float32) { total += raised(source) })
		op.Edges.each(i, func(j, source int, _ float32) { op.Edges.Weights.row(j)[0] = float32(raised(source) / total) })
	}
}

// EdgeSoftmaxGrad takes DOut, the gradient of the product Edges·In, back through [EdgeSoftmax].
// DEdges receives the gradient of each entry's sum of ends, and the column DDestinations its total for each row.
type EdgeSoftmaxGrad struct {
	Forward                         EdgeSoftmax
	DEdges, DDestinations, In, DOut Matrix
}

func (op EdgeSoftmaxGrad) cost() int { return op.Forward.Edges.cost(op.DOut) }

func (op EdgeSoftmaxGrad) define() {
	for i := range op.DOut.rows {
		expected, total := 0.0, float32(0)
		op.Forward.Edges.each(i, func(_, source int, weight float32) {
			expected += float64(weight) * dot(op.DOut.row(i), op.In.row(source))
		})
		op.Forward.Edges.each(i, func(j, source int, weight float32) {
			_, slope := op.Forward.score(i, source)
			op.DEdges.row(j)[0] = slope * weight * float32(dot(op.DOut.row(i), op.In.row(source))-expected)
			total += op.DEdges.at(j)
		})
		op.DDestinations.row(i)[0] = total
	}
}
