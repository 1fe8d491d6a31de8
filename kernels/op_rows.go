package kernels

// Costs of one element that is moved, or passed through a transcendental function, in multiply-adds.
const (
	moveCost  = 8
	curveCost = 32
)

// Join sets each row of Out to that row of the parts, side by side. It copies bits, so it also
// carries times. With one part it is a gather, or a copy.
type Join struct {
	Out   Matrix
	Parts [8]Source
}

func (op Join) cost() int { return moveCost * op.Out.size() }

func (op Join) define() {
	for i := range op.Out.rows {
		out := op.Out.row(i)
		for _, part := range op.Parts {
			out = out[copy(out, part.row(i)):]
		}
	}
}

// Sum is Out = Σ Scales[t]·Terms[t]. With no terms it clears Out. A term without an index may be Out itself.
type Sum struct {
	Out    Matrix
	Terms  [4]Source
	Scales [4]float32
}

func (op Sum) cost() int { return moveCost * op.Out.size() }

func (op Sum) define() {
	for i := range op.Out.rows {
		sums := make([]float32, op.Out.cols)
		for t, term := range op.Terms {
			for j, x := range term.row(i) {
				sums[j] += op.Scales[t] * x
			}
		}
		copy(op.Out.row(i), sums)
	}
}

// Put copies the i-th row of In, bit for bit, to row Rows[i] of Out. Rows holds no number twice.
type Put struct {
	Out, In Matrix
	Rows    Index
}

func (op Put) cost() int { return moveCost * op.In.size() }

func (op Put) define() {
	for i := range op.In.rows {
		copy(op.Out.row(int(op.Rows.at(i))), op.In.row(i))
	}
}

// ColumnSum adds every row of In to the single row of Out. It is the gradient of a bias.
type ColumnSum struct{ Out, In Matrix }

func (op ColumnSum) cost() int { return moveCost * op.In.size() }

func (op ColumnSum) define() {
	for i := range op.In.rows {
		addScaled(op.Out.row(0), 1, op.In.row(i))
	}
}

func addScaled(to []float32, scale float32, from []float32) {
	for j := range to {
		to[j] += scale * from[j]
	}
}

func dot(a, b []float32) (sum float64) {
	for j := range a {
		sum += float64(a[j]) * float64(b[j])
	}
	return sum
}
