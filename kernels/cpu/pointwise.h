// Kernels that work on each element, or each row, alone.

INLINE void multiply(const weft_multiply_op *op, weft_share share) {
	EACH_ROW(i, share, op->out.rows) {
		EACH_VECTOR(j, n, op->out.cols, set(row(op->out, i) + j, get(row(op->a, i) + j, n) * get(row(op->b, i) + j, n), n));
	}
}

INLINE vec curve(i64 which, vec x) {
	return which == WEFT_RELU ? choose(x < 0, splat(0), x) : which == WEFT_SIGMOID ? sigmoid(x) : tangent(x);
}

INLINE void activate(const weft_activate_op *op, weft_share share) {
	EACH_ROW(i, share, op->out.rows) {
		EACH_VECTOR(j, n, op->out.cols, set(row(op->out, i) + j, curve(op->curve, get(row(op->in, i) + j, n)), n));
	}
}

INLINE void activate_grad(const weft_activate_grad_op *op, weft_share share) {
	EACH_ROW(i, share, op->out.rows) {
		EACH_VECTOR(j, n, op->out.cols, {
			vec y = get(row(op->out, i) + j, n), d = get(row(op->d_out, i) + j, n);
			d = op->curve == WEFT_RELU ? choose(y > 0, d, splat(0)) : op->curve == WEFT_SIGMOID ? d * y * (1 - y) : d * (1 - y * y);
			set(row(op->d_in, i) + j, d, n);
		});
	}
}

INLINE void layer_norm(const weft_layer_norm_op *op, weft_share share) {
	const i64 cols = op->in.cols;
	EACH_ROW(i, share, op->in.rows) {
		const float *in = row(op->in, i);
		vec sums = {0}, squares = {0};
		EACH_VECTOR(j, n, cols, sums += get(in + j, n));
		const float mean = total(sums) / cols;
		EACH_VECTOR(j, n, cols, {
			vec centred = keep_first(get(in + j, n) - mean, n);
			squares += centred * centred;
		});
		const float scale = *row(op->scale, i) = 1 / sqrtf(total(squares) / cols + op->epsilon);
		EACH_VECTOR(j, n, cols, set(row(op->out, i) + j, (get(in + j, n) - mean) * scale, n));
	}
}

INLINE void layer_norm_grad(const weft_layer_norm_grad_op *op, weft_share share) {
	const i64 cols = op->out.cols;
	EACH_ROW(i, share, op->out.rows) {
		const float *out = row(op->out, i), *d_out = row(op->d_out, i);
		vec sums = {0}, products = {0};
		EACH_VECTOR(j, n, cols, sums += get(d_out + j, n), products += get(d_out + j, n) * get(out + j, n));
		const float mean = total(sums) / cols, along = total(products) / cols, scale = *row(op->scale, i);
		EACH_VECTOR(j, n, cols, set(row(op->d_in, i) + j, scale * (get(d_out + j, n) - mean - get(out + j, n) * along), n));
	}
}

// What is left of LANES phases, turns·gap, after the nearest whole turn.
INLINE vec reduce_phases(const double *turns, double gap) {
	typedef double wide __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
	const double shift = 0x1.8p52; // adding it rounds to an integer
	wide phase = *(const wide *)turns * gap;
	return __builtin_convertvector(phase - ((phase + shift) - shift), vec);
}

INLINE i64 ticks(const float *words) {
	i64 time;
	memcpy(&time, words, sizeof time);
	return time;
}

INLINE void time_code(const weft_time_code_op *op, weft_share share) {
	const i64 cols = op->out.cols, whole = cols - cols % LANES;
	double last[LANES] = {0};
	memcpy(last, op->turns.at + whole, (cols - whole) * sizeof(double));
	EACH_ROW(i, share, op->out.rows) {
		const double gap = ticks(row(op->later, i)) - (op->earlier.cols ? ticks(row(op->earlier, i)) : 0);
		for (i64 first = 0; first < cols; first += 1024) { // two short chains of dependent steps overlap better than a long one
			const i64 some = least(1024, cols - first);
			EACH_VECTOR(j, n, some, set(share.scratch + j, reduce_phases(n == LANES ? op->turns.at + first + j : last, gap), LANES));
			EACH_VECTOR(j, n, some, set(row(op->out, i) + first + j, cosine(get(share.scratch + j, LANES)), n));
		}
	}
}
