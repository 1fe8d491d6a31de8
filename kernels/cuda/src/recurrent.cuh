// The gates of recurrent cells, with a thread for each element of the state.

struct gru_gates {
	float r = 0, z = 1, n = 0; // as a resting row has them

	INLINE gru_gates(const weft_gru_op &op, const element &e) {
		if (op.active.cols && *row(op.active, e.i) == 0) return;
		const i64 width = op.state.cols;
		const float *x = &e.of(op.from_input), *h = &e.of(op.from_state);
		r = sigmoid(x[0] + h[0]);
		z = sigmoid(x[width] + h[width]);
		n = tanhf(x[2 * width] + r * h[2 * width]);
	}
};

KERNEL(gru) {
	const element e(op.state);
	if (e.missing) return;
	const gru_gates g(op, e);
	e.of(op.out) = g.z * e.of(op.state) + (1 - g.z) * g.n;
}

KERNEL(gru_grad) {
	const weft_gru_op &f = op.forward;
	const element e(f.state);
	if (e.missing) return;
	const gru_gates g(f, e);
	const i64 width = f.state.cols;
	const float d = e.of(op.d_out);
	const float dn = d * (1 - g.z) * (1 - g.n * g.n);
	const float dz = d * (e.of(f.state) - g.n) * g.z * (1 - g.z);
	const float dr = dn * (&e.of(f.from_state))[2 * width] * g.r * (1 - g.r);
	float *dx = &e.of(op.d_from_input), *dh = &e.of(op.d_from_state);
	dx[0] = dr, dx[width] = dz, dx[2 * width] = dn;
	dh[0] = dr, dh[width] = dz, dh[2 * width] = dn * g.r;
	if (op.d_state.cols) e.of(op.d_state) = d * g.z;
}

KERNEL(lstm) {
	const element e(op.out);
	if (e.missing) return;
	const i64 width = op.out.cols;
	const float *in = &e.of(op.in);
	const float i = sigmoid(in[0]), f = sigmoid(in[width]), g = tanhf(in[2 * width]), o = sigmoid(in[3 * width]);
	float *gates = &e.of(op.gates);
	gates[0] = i, gates[width] = f, gates[2 * width] = g, gates[3 * width] = o;
	const float cell = e.of(op.cell) = f * e.or_zero(op.before) + i * g;
	e.of(op.out) = o * tanhf(cell);
}

KERNEL(lstm_grad) {
	const element e(op.forward.out);
	if (e.missing) return;
	const i64 width = op.forward.out.cols;
	const float *gates = &e.of(op.forward.gates);
	const float i = gates[0], f = gates[width], g = gates[2 * width], o = gates[3 * width];
	const float squashed = tanhf(e.of(op.forward.cell)), d_out = e.or_zero(op.d_out);
	const float d = e.or_zero(op.d_cell) + d_out * o * (1 - squashed * squashed);
	float *d_in = &e.of(op.d_in);
	d_in[0] = d * g * i * (1 - i), d_in[width] = d * e.or_zero(op.forward.before) * f * (1 - f);
	d_in[2 * width] = d * i * (1 - g * g), d_in[3 * width] = d_out * squashed * o * (1 - o);
	if (op.d_before.cols) e.of(op.d_before) = d * f;
}

KERNEL(blend) {
	const element e(op.out);
	if (e.missing) return;
	const float open = e.of(op.open) = sigmoid(e.of(op.gate));
	const float fresh = op.candidate.cols ? e.of(op.fresh) = tanhf(e.of(op.candidate)) : 0;
	e.of(op.out) = open * e.or_zero(op.state) + (1 - open) * fresh;
}

KERNEL(blend_grad) {
	const element e(op.d_out);
	if (e.missing) return;
	const float d = e.of(op.d_out), open = e.of(op.forward.open), fresh = e.or_zero(op.forward.fresh);
	e.of(op.d_gate) = d * (e.or_zero(op.forward.state) - fresh) * open * (1 - open);
	if (op.d_candidate.cols) e.of(op.d_candidate) = d * (1 - open) * (1 - fresh * fresh);
	if (op.d_state.cols) e.of(op.d_state) = d * open + (op.accumulate ? e.of(op.d_state) : 0);
}
