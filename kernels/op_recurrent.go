package kernels

// GRU is the gates of a GRU cell. FromInput and FromState are the two linear maps' results, each
// three blocks (r, z, n) as wide as the state:
//
//	r = σ(FromInput_r + FromState_r)    z = σ(FromInput_z + FromState_z)
//	n = tanh(FromInput_n + r⊙FromState_n)    Out = z⊙State + (1−z)⊙n
//
// A row whose entry in the optional column Active is zero keeps its state.
type GRU struct {
	Out, FromInput, FromState, State, Active Matrix
}

func (op GRU) cost() int { return 3 * curveCost * op.State.size() }

func (op GRU) gates(i, j int) (r, z, n float32) {
	if op.Active.present() && op.Active.at(i) == 0 {
		return 0, 1, 0
	}
	x, h, width := op.FromInput.row(i), op.FromState.row(i), op.State.cols
	r, z = sigmoid(x[j]+h[j]), sigmoid(x[width+j]+h[width+j])
	return r, z, tanh(x[2*width+j] + r*h[2*width+j])
}

func (op GRU) define() {
	for i := range op.State.rows {
		for j, state := range op.State.row(i) {
			_, z, n := op.gates(i, j)
			op.Out.row(i)[j] = z*state + (1-z)*n
		}
	}
}

// GRUGrad is the gradient of [GRU], whose gates it computes again rather than store them.
// DFromInput and DFromState may overwrite FromInput and FromState. DState, which is optional,
// receives the direct part of the state's gradient, z⊙DOut.
type GRUGrad struct {
	Forward                              GRU
	DFromInput, DFromState, DState, DOut Matrix
}

func (op GRUGrad) cost() int { return op.Forward.cost() }

func (op GRUGrad) define() {
	width := op.DOut.cols
	for i := range op.DOut.rows {
		dx, dh := op.DFromInput.row(i), op.DFromState.row(i)
		for j, dOut := range op.DOut.row(i) {
			r, z, n := op.Forward.gates(i, j)
			dn := dOut * (1 - z) * (1 - n*n)
			dz := dOut * (op.Forward.State.row(i)[j] - n) * z * (1 - z)
			dr := dn * op.Forward.FromState.row(i)[2*width+j] * r * (1 - r)
			dx[j], dx[width+j], dx[2*width+j] = dr, dz, dn
			dh[j], dh[width+j], dh[2*width+j] = dr, dz, dn*r
			if op.DState.present() {
				op.DState.row(i)[j] = dOut * z
			}
		}
	}
}

// orZero reads an element of a matrix that may be absent.
func orZero(m Matrix, i, j int) float32 {
	if !m.present() {
		return 0
	}
	return m.row(i)[j]
}

// LSTM is the gates of an LSTM cell. In holds four blocks (i, f, g, o) as wide as the state, and
// Gates, which may be In, receives them after σ, σ, tanh and σ. An absent Before is zero.
//
//	Cell = f⊙Before + i⊙g    Out = o⊙tanh(Cell)
type LSTM struct{ Out, Cell, Gates, In, Before Matrix }

func (op LSTM) cost() int { return 5 * curveCost * op.Out.size() }

func (op LSTM) define() {
	width := op.Out.cols
	for r := range op.Out.rows {
		in, gates := op.In.row(r), op.Gates.row(r)
		for j := range width {
			i, f, g, o := sigmoid(in[j]), sigmoid(in[width+j]), tanh(in[2*width+j]), sigmoid(in[3*width+j])
			gates[j], gates[width+j], gates[2*width+j], gates[3*width+j] = i, f, g, o
			op.Cell.row(r)[j] = f*orZero(op.Before, r, j) + i*g
			op.Out.row(r)[j] = o * tanh(op.Cell.row(r)[j])
		}
	}
}

// LSTMGrad is the gradient of [LSTM]. DIn may overwrite Gates. DOut, DCell and DBefore may be absent.
type LSTMGrad struct {
	Forward                   LSTM
	DIn, DBefore, DOut, DCell Matrix
}

func (op LSTMGrad) cost() int { return 2 * curveCost * op.Forward.Out.size() }

func (op LSTMGrad) define() {
	width := op.Forward.Out.cols
	for r := range op.DIn.rows {
		gates, dIn := op.Forward.Gates.row(r), op.DIn.row(r)
		for j := range width {
			i, f, g, o := gates[j], gates[width+j], gates[2*width+j], gates[3*width+j]
			squashed, dOut := tanh(op.Forward.Cell.row(r)[j]), orZero(op.DOut, r, j)
			dCell := orZero(op.DCell, r, j) + dOut*o*(1-squashed*squashed)
			dIn[j], dIn[width+j] = dCell*g*i*(1-i), dCell*orZero(op.Forward.Before, r, j)*f*(1-f)
			dIn[2*width+j], dIn[3*width+j] = dCell*i*(1-g*g), dOut*squashed*o*(1-o)
			if op.DBefore.present() {
				op.DBefore.row(r)[j] = dCell * f
			}
		}
	}
}

// Blend is a GRU's gate for cells that work between their gates:
//
//	Out = σ(Gate)⊙State + (1 − σ(Gate))⊙tanh(Candidate)
//
// An absent State or Candidate is zero, so without a candidate it is a reset gate. Open and Fresh
// receive σ(Gate) and tanh(Candidate), and may overwrite them.
type Blend struct{ Out, Open, Fresh, Gate, State, Candidate Matrix }

func (op Blend) cost() int { return 2 * curveCost * op.Out.size() }

func (op Blend) define() {
	for i := range op.Out.rows {
		for j := range op.Out.cols {
			open, fresh := sigmoid(op.Gate.row(i)[j]), tanh(orZero(op.Candidate, i, j))
			if op.Open.row(i)[j] = open; op.Candidate.present() {
				op.Fresh.row(i)[j] = fresh
			}
			op.Out.row(i)[j] = open*orZero(op.State, i, j) + (1-open)*fresh
		}
	}
}

// BlendGrad is the gradient of [Blend]. DGate and DCandidate may overwrite Open and Fresh. DState
// may be absent, and is added to with Accumulate. Otherwise it may overwrite DOut.
type BlendGrad struct {
	Forward                         Blend
	DGate, DState, DCandidate, DOut Matrix
	Accumulate                      bool
}

func (op BlendGrad) cost() int { return 3 * moveCost * op.DOut.size() }

func (op BlendGrad) define() {
	for i := range op.DOut.rows {
		for j, d := range op.DOut.row(i) {
			open, fresh := op.Forward.Open.row(i)[j], orZero(op.Forward.Fresh, i, j)
			op.DGate.row(i)[j] = d * (orZero(op.Forward.State, i, j) - fresh) * open * (1 - open)
			if op.DCandidate.present() {
				op.DCandidate.row(i)[j] = d * (1 - open) * (1 - fresh*fresh)
			}
			if op.DState.present() && op.Accumulate {
				op.DState.row(i)[j] += d * open
			} else if op.DState.present() {
				op.DState.row(i)[j] = d * open
			}
		}
	}
}
