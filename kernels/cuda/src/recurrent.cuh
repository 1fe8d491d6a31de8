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
