// The gates of recurrent cells.

INLINE bool gru_rests(const weft_gru_op *op, i64 i) { return op->active.cols && *row(op->active, i) == 0; }

// A row's gates r, z and n, side by side. Two passes of short dependency chains overlap far
// better in the processor than one long chain from r to n does.
INLINE void gru_gates(float *gates, const weft_gru_op *op, i64 i, i64 first, i64 cols) {
	const i64 width = op->state.cols;
	const float *x = row(op->from_input, i) + first, *h = row(op->from_state, i) + first;
	float *r = gates, *z = r + cols + LANES, *candidate = z + cols + LANES;
	EACH_VECTOR(j, n, cols, {
		set(r + j, sigmoid(get(x + j, n) + get(h + j, n)), LANES);
		set(z + j, sigmoid(get(x + width + j, n) + get(h + width + j, n)), LANES);
	});
	EACH_VECTOR(j, n, cols, {
		set(candidate + j, tangent(get(x + 2 * width + j, n) + get(r + j, LANES) * get(h + 2 * width + j, n)), LANES);
	});
}

// Runs the body for each vector of row i, with its gates r, z and c, and its column j.
enum { GATE_COLS = 1024 };
#define EACH_GATE(op, i, scratch, ...) \
	for (i64 first = 0; first < (op)->state.cols; first += GATE_COLS) { \
		const i64 cols = least(GATE_COLS, (op)->state.cols - first); \
		gru_gates(scratch, op, i, first, cols); \
		EACH_VECTOR(at, n, cols, { \
			const i64 j = first + at; \
			__attribute__((unused)) const vec r = get(scratch + at, LANES); \
			const vec z = get(scratch + cols + LANES + at, LANES), c = get(scratch + 2 * (cols + LANES) + at, LANES); \
			__VA_ARGS__; \
		}); \
	}

INLINE void gru(const weft_gru_op *op, weft_share share) {
	EACH_ROW(i, share, op->state.rows) {
		const float *state = row(op->state, i);
		float *out = row(op->out, i);
		if (gru_rests(op, i)) copy_row(out, state, op->state.cols);
		else EACH_GATE(op, i, share.scratch, set(out + j, c + z * (get(state + j, n) - c), n))
	}
}

INLINE void gru_grad(const weft_gru_grad_op *op, weft_share share) {
	const weft_gru_op *f = &op->forward;
	const i64 width = f->state.cols;
	EACH_ROW(i, share, f->state.rows) {
		const float *d_out = row(op->d_out, i), *state = row(f->state, i), *h = row(f->from_state, i);
		float *dx = row(op->d_from_input, i), *dh = row(op->d_from_state, i), *d_state = row(op->d_state, i);
		if (gru_rests(f, i)) {
			memset(dx, 0, 3 * width * sizeof(float));
			memset(dh, 0, 3 * width * sizeof(float));
			if (op->d_state.cols) copy_row(d_state, d_out, width);
			continue;
		}
		EACH_GATE(f, i, share.scratch, {
			vec d = get(d_out + j, n);
			vec dc = d * (1 - z) * (1 - c * c);
			vec dz = d * (get(state + j, n) - c) * z * (1 - z);
			vec dr = dc * get(h + 2 * width + j, n) * r * (1 - r);
			set(dx + j, dr, n), set(dx + width + j, dz, n), set(dx + 2 * width + j, dc, n);
			set(dh + j, dr, n), set(dh + width + j, dz, n), set(dh + 2 * width + j, dc * r, n);
			if (op->d_state.cols) set(d_state + j, d * z, n);
		})
	}
}

INLINE vec if_present(const bool present, weft_matrix m, i64 i, i64 j, int n) { return present ? get(row(m, i) + j, n) : splat(0); }
INLINE vec or_zero(weft_matrix m, i64 i, i64 j, int n) { return if_present(m.cols, m, i, j, n); }

INLINE void lstm(const weft_lstm_op *op, weft_share share) {
	const i64 width = op->out.cols;
	EACH_ROW(r, share, op->out.rows) {
		const float *in = row(op->in, r);
		float *i = row(op->gates, r), *f = i + width, *g = f + width, *o = g + width;
		EACH_VECTOR(j, n, 2 * width, set(i + j, sigmoid(get(in + j, n)), n));
		EACH_VECTOR(j, n, width, set(g + j, tangent(get(in + 2 * width + j, n)), n), set(o + j, sigmoid(get(in + 3 * width + j, n)), n));
		EACH_VECTOR(j, n, width, {
			const vec cell = get(f + j, n) * or_zero(op->before, r, j, n) + get(i + j, n) * get(g + j, n);
			set(row(op->cell, r) + j, cell, n), set(row(op->out, r) + j, get(o + j, n) * tangent(cell), n);
		});
	}
}

INLINE void lstm_grad(const weft_lstm_grad_op *op, weft_share share) {
	const i64 width = op->forward.out.cols;
	EACH_ROW(r, share, op->d_in.rows) {
		EACH_VECTOR(j, n, width, {
			const float *gates = row(op->forward.gates, r) + j;
			float *d_in = row(op->d_in, r) + j;
			const vec i = get(gates, n), f = get(gates + width, n), g = get(gates + 2 * width, n), o = get(gates + 3 * width, n);
			const vec squashed = tangent(get(row(op->forward.cell, r) + j, n)), d_out = or_zero(op->d_out, r, j, n);
			const vec d = or_zero(op->d_cell, r, j, n) + d_out * o * (1 - squashed * squashed);
			set(d_in, d * g * i * (1 - i), n), set(d_in + width, d * or_zero(op->forward.before, r, j, n) * f * (1 - f), n);
			set(d_in + 2 * width, d * i * (1 - g * g), n), set(d_in + 3 * width, d_out * squashed * o * (1 - o), n);
			if (op->d_before.cols) set(row(op->d_before, r) + j, d * f, n);
		});
	}
}

INLINE void blend_rows(const weft_blend_op *op, weft_share share, const bool has_state, const bool has_candidate) {
	EACH_ROW(i, share, op->out.rows) {
		EACH_VECTOR(j, n, op->out.cols, {
			const vec open = sigmoid(get(row(op->gate, i) + j, n));
			const vec fresh = has_candidate ? tangent(get(row(op->candidate, i) + j, n)) : splat(0);
			const vec state = if_present(has_state, op->state, i, j, n);
			set(row(op->open, i) + j, open, n);
			if (has_candidate) set(row(op->fresh, i) + j, fresh, n);
			set(row(op->out, i) + j, fresh + open * (state - fresh), n);
		});
	}
}

// The usual blends get loops without branches.
INLINE void blend(const weft_blend_op *op, weft_share share) {
	if (!op->state.cols) blend_rows(op, share, false, op->candidate.cols);
	else if (op->candidate.cols) blend_rows(op, share, true, true);
	else blend_rows(op, share, true, false);
}

INLINE void blend_grad_rows(const weft_blend_grad_op *op, weft_share share, const bool has_state, const bool has_candidate) {
	const weft_blend_op *f = &op->forward;
	EACH_ROW(i, share, op->d_out.rows) {
		EACH_VECTOR(j, n, op->d_out.cols, {
			const vec d = get(row(op->d_out, i) + j, n), open = get(row(f->open, i) + j, n);
			const vec fresh = if_present(has_candidate, f->fresh, i, j, n), state = if_present(has_state, f->state, i, j, n);
			const vec kept = d * open, let_in = d - kept;
			set(row(op->d_gate, i) + j, let_in * open * (state - fresh), n);
			if (has_candidate && op->d_candidate.cols) set(row(op->d_candidate, i) + j, let_in * (1 - fresh * fresh), n);
			if (op->d_state.cols) set(row(op->d_state, i) + j, op->accumulate ? kept + get(row(op->d_state, i) + j, n) : kept, n);
		});
	}
}

INLINE void blend_grad(const weft_blend_grad_op *op, weft_share share) {
	if (!op->forward.state.cols) blend_grad_rows(op, share, false, op->forward.fresh.cols);
	else if (op->forward.fresh.cols) blend_grad_rows(op, share, true, true);
	else blend_grad_rows(op, share, true, false);
}
