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
