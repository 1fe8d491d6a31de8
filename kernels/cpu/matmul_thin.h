// Matrix products with one very short side, of which a register tile would be mostly padding.

enum { SHALLOW = 4, FRINGE_DEPTH = 4096 };

INLINE float entry_of_b(const weft_mat_mul_op *op, i64 k, i64 j) { return op->trans_b ? row(op->b, j)[k] : row(op->b, k)[j]; }

// What the sums of a row of C start from, or NULL.
INLINE const float *start_of(const weft_mat_mul_op *op, i64 i) { return op->accumulate ? row(op->c, i) : op->bias.cols ? op->bias.at : NULL; }

// A·B for an A of at most SHALLOW columns, such as a narrow input. Each row of C is a weighted sum of B's rows.
static TARGET void multiply_shallow(const weft_mat_mul_op *op, range rows, float *scratch) {
	const i64 cols = op->c.cols, width = ceil_div(cols, LANES) * LANES;
	for (i64 k = 0; k < op->a.cols; k++)
		for (i64 j = 0; j < width; j++) scratch[k * width + j] = j < cols ? entry_of_b(op, k, j) : 0;
	UNROLLED for (int depth = 1; depth <= SHALLOW; depth++) {
		for (i64 i = rows.from; depth == op->a.cols && i < rows.to; i++) {
			const float *start = start_of(op, i);
			float *c = row(op->c, i);
			vec a[SHALLOW];
			UNROLLED for (int k = 0; k < depth; k++) a[k] = splat(row(op->a, i)[k]);
			EACH_VECTOR(j, n, cols, {
				vec sum = start ? get(start + j, n) : splat(0);
				UNROLLED for (int k = 0; k < depth; k++) sum += a[k] * get(scratch + k * width + j, LANES);
				set(c + j, sum, n);
			});
		}
	}
}

// Aᵀ·B for a B of very few columns, as in the weight gradient of a narrow input. Each column of C is a weighted sum of A's rows.
static TARGET void multiply_narrow(const weft_mat_mul_op *op, range rows, float *scratch) {
	for (i64 j = 0; j < op->c.cols; j++) {
		for (i64 i = rows.from; i < rows.to; i++) scratch[i - rows.from] = row(op->c, i)[j];
		sum_rows(scratch, op->a, rows, &(weft_matrix){.at = op->b.at + j, .stride = op->b.stride});
		for (i64 i = rows.from; i < rows.to; i++) row(op->c, i)[j] = scratch[i - rows.from];
	}
}

// The fringe is C's last columns, if they fill at most half of a vector. Its elements are dot products, six rows by two columns at a time.

// Packs those columns of op(B) one after the other, each in whole vectors, and an even number of them.
INLINE void pack_fringe(float *packed, const weft_mat_mul_op *op, i64 first, i64 cols) {
	const i64 depth = op->a.cols, length = ceil_div(depth, LANES) * LANES;
	for (i64 j = 0; j < cols + cols % 2; j++)
		for (i64 k = 0; k < length; k++) *packed++ = j < cols && k < depth ? entry_of_b(op, k, first + j) : 0;
}

static TARGET void multiply_fringe(const weft_mat_mul_op *op, range rows, i64 first, const float *packed) {
	enum { ROWS = 6 };
	const i64 depth = op->a.cols, length = ceil_div(depth, LANES) * LANES;
	for (i64 i = rows.from; i < rows.to; i += ROWS) {
		const float *a[ROWS];
		UNROLLED for (int r = 0; r < ROWS; r++) a[r] = row(op->a, least(i + r, rows.to - 1));
		for (i64 j = first; j < op->c.cols; j += 2) {
			const float *b = packed + (j - first) * length;
			vec sums[ROWS][2];
			UNROLLED for (int r = 0; r < ROWS; r++) sums[r][0] = sums[r][1] = splat(0);
			EACH_VECTOR(k, n, depth, {
				const vec one = held(get(b + k, LANES)), other = held(get(b + length + k, LANES));
				UNROLLED for (int r = 0; r < ROWS; r++) {
					const vec x = held(get(a[r] + k, n));
					sums[r][0] += x * one, sums[r][1] += x * other;
				}
			});
			UNROLLED for (int r = 0; r < ROWS; r += 2) {
				const quad dots = totals(sums[r][0], sums[r][1], sums[r + 1][0], sums[r + 1][1]);
				UNROLLED for (int at = 0; at < 4; at++) {
					const i64 down = i + r + at / 2, across = j + at % 2;
					if (down >= rows.to || across >= op->c.cols) continue;
					const float *start = start_of(op, down);
					row(op->c, down)[across] = dots[at] + (start ? start[across] : 0);
				}
			}
		}
	}
}
