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
