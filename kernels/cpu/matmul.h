// The matrix product, after Goto and van de Geijn: a tile of C stays in registers, a packed panel
// of B in the first-level cache, and a block of A in the second.
//
// The order of an element's sum depends only on its column and the product's width and depth, wherever its
// tile, block or thread lies. So a row's result does not depend on the other rows, nor on the thread count.

enum {
	TILE_ROWS = 6,
	TILE_COLS = TILE_VECTORS * LANES,
	BLOCK_ROWS = 12 * TILE_ROWS,
	BLOCK_COLS = 320,
	LINE = 16, // floats in a cache line
	MANY_PRODUCTS = 16, // from so many in a batch, a thread takes whole ones
	BLOCK_DEPTH = TILE_COLS <= 16 ? 256 : 128,
};
_Static_assert(BLOCK_COLS * BLOCK_DEPTH + LANES / 2 * FRINGE_DEPTH <= WEFT_SCRATCH, "the packed block must fit");

typedef struct {
	const float *a, *panel;
	const float *start; // what the sums start from, or NULL
	float *c;
	i64 a_stride, start_stride, c_stride, rows, cols, depth;
} tile;

// One tile, of constant numbers of rows and vectors. A is read where it lies, transposed or not.
// Rows past the edge repeat the last one and are not stored.
INLINE void multiply_tile(const tile *t, const int height, const int vectors, const bool transposed, const bool whole) {
	const int last = whole ? LANES : t->cols - (vectors - 1) * LANES;
	const i64 rows = whole ? height : t->rows;
	const float *a[TILE_ROWS];
	vec sums[TILE_ROWS][TILE_VECTORS];
	UNROLLED for (int i = 0; i < height; i++) {
		i64 from = whole ? i : least(i, rows - 1);
		a[i] = transposed ? t->a + from : t->a + from * t->a_stride;
		UNROLLED for (int v = 0; v < vectors; v++) {
			int n = v == vectors - 1 ? last : LANES;
			sums[i][v] = t->start ? get(t->start + from * t->start_stride + v * LANES, n) : splat(0);
		}
	}
	if (whole) { // fetch the next tile of C, a cache line at a time
		UNROLLED for (int i = 0; i < TILE_ROWS; i++)
			UNROLLED for (int j = vectors * LANES - 1; j >= 0; j -= LINE) __builtin_prefetch(t->c + (i + TILE_ROWS) * t->c_stride + j, 1);
	}
	const vec *b = (const vec *)t->panel;
	const i64 depth = t->depth, a_stride = t->a_stride;
	_Pragma("GCC unroll 4") for (i64 k = 0; k < depth; k++, b += vectors) {
		if (transposed && LANES == LINE) __builtin_prefetch(a[0] + k * a_stride + LINE + TILE_ROWS, 0, 2); // for the tiles to come
		UNROLLED for (int i = 0; i < height; i++) {
			float x = a[i][transposed ? k * a_stride : k];
			UNROLLED for (int v = 0; v < vectors; v++) sums[i][v] += x * b[v];
		}
	}
	float *c = t->c;
	const i64 stride = t->c_stride;
	UNROLLED for (int i = 0; i < height; i++) {
		if (i >= rows) break;
		UNROLLED for (int v = 0; v < vectors; v++) set(c + i * stride + v * LANES, sums[i][v], v == vectors - 1 ? last : LANES);
	}
}

// Neither loop may be left early, or the compiler makes one copy of the tile, with no constants.
INLINE void multiply_any_tile(const tile *t, const bool transposed) {
	const i64 rows = t->rows, across = ceil_div(t->cols, LANES);
	const bool full = t->cols == TILE_COLS, half = TILE_VECTORS == 4 && t->cols == TILE_COLS / 2;
	const bool whole = (full || half) && rows % 2 == 0;
	UNROLLED for (int height = TILE_ROWS; height > 0; height -= 2) {
		if (full && rows == height) multiply_tile(t, height, TILE_VECTORS, transposed, true);
		if (half && rows == height) multiply_tile(t, height, TILE_VECTORS / 2, transposed, true);
	}
	UNROLLED for (int vectors = 1; vectors <= TILE_VECTORS; vectors++) {
		if (!whole && across == vectors) multiply_tile(t, TILE_ROWS, vectors, transposed, false);
	}
}

static TARGET __attribute__((noinline)) void transposed_tile(const tile *t) { multiply_any_tile(t, true); }
static TARGET __attribute__((noinline)) void direct_tile(const tile *t) { multiply_any_tile(t, false); }

INLINE void transpose_4x4(float *to, i64 to_stride, const float *from, i64 from_stride) {
	quad r[4];
	UNROLLED for (int i = 0; i < 4; i++) r[i] = *(const quad *)(from + i * from_stride);
	quad low01 = SHUFFLE(r[0], r[1], 0, 4, 1, 5), high01 = SHUFFLE(r[0], r[1], 2, 6, 3, 7);
	quad low23 = SHUFFLE(r[2], r[3], 0, 4, 1, 5), high23 = SHUFFLE(r[2], r[3], 2, 6, 3, 7);
	*(quad *)to = SHUFFLE(low01, low23, 0, 1, 4, 5);
	*(quad *)(to + to_stride) = SHUFFLE(low01, low23, 2, 3, 6, 7);
	*(quad *)(to + 2 * to_stride) = SHUFFLE(high01, high23, 0, 1, 4, 5);
	*(quad *)(to + 3 * to_stride) = SHUFFLE(high01, high23, 2, 3, 6, 7);
}

#ifdef INTERLEAVE
// A square of LANES rows. Interleaving each row with the one half way down, log₂ LANES times over, transposes it.
enum { SQUARE = LANES };
INLINE void transpose_square(float *to, i64 to_stride, const float *from, i64 from_stride) {
	vec rows[LANES], next[LANES];
	FULLY_UNROLLED for (int i = 0; i < LANES; i++) rows[i] = get(from + i * from_stride, LANES);
	FULLY_UNROLLED for (int done = 1; done < LANES; done *= 2) {
		FULLY_UNROLLED for (int i = 0; i < LANES; i++) next[i] = INTERLEAVE(rows[i / 2], rows[i / 2 + LANES / 2], i % 2);
		FULLY_UNROLLED for (int i = 0; i < LANES; i++) rows[i] = next[i];
	}
	FULLY_UNROLLED for (int i = 0; i < LANES; i++) set(to + i * to_stride, rows[i], LANES);
}
#else
enum { SQUARE = 4 };
#define transpose_square transpose_4x4
#endif

// Transposes rows × cols floats, in squares of the given size. The last ones overlap their neighbours.
#define TRANSPOSE_BY(square, size) \
	for (i64 i = 0; i < rows; i += size) \
		for (i64 j = 0; j < cols; j += size) { \
			const i64 top = least(i, rows - size), left = least(j, cols - size); \
			square(to + left * to_stride + top, to_stride, from + top * from_stride + left, from_stride); \
		}

static TARGET void transpose(float *to, i64 to_stride, const float *from, i64 from_stride, i64 rows, i64 cols) {
	if (least(rows, cols) >= SQUARE) {
		TRANSPOSE_BY(transpose_square, SQUARE)
	} else if (least(rows, cols) >= 4) {
		TRANSPOSE_BY(transpose_4x4, 4)
	} else {
		for (i64 i = 0; i < rows; i++)
			for (i64 j = 0; j < cols; j++) to[j * to_stride + i] = from[i * from_stride + j];
	}
}

// Packs depth × cols of op(B) as panels of TILE_COLS columns. The last panel is only as many
// vectors wide as it needs, and is padded with zeros.
static TARGET void pack_b(float *packed, const float *b, i64 stride, bool transposed, i64 depth, i64 cols) {
	const i64 whole = transposed ? 0 : cols - cols % TILE_COLS;
	for (i64 k = 0; k < depth; k++) // row by row, as it lies in memory
		for (i64 first = 0; first < whole; first += TILE_COLS)
			UNROLLED for (int j = 0; j < TILE_COLS; j += LANES) set(packed + first * depth + k * TILE_COLS + j, get(b + k * stride + first + j, LANES), LANES);
	for (i64 first = whole; first < cols; first += TILE_COLS) {
		const i64 n = least(TILE_COLS, cols - first), width = ceil_div(n, LANES) * LANES;
		float *panel = packed + first * depth;
		if (!transposed) {
			for (i64 k = 0; k < depth; k++) EACH_VECTOR(j, m, n, set(panel + k * width + j, get(b + k * stride + first + j, m), LANES));
		} else {
			if (n < width) memset(panel, 0, 4 * width * depth);
			transpose(panel, width, b + first * stride, stride, n, depth);
		}
	}
}

// The given rows and columns of one product, and so many columns of fringe after them.
static TARGET void multiply_part(const weft_mat_mul_op *op, range rows, range cols, i64 fringe, float *scratch) {
	float *packed_b = scratch;
	const i64 depth = op->trans_a ? op->a.rows : op->a.cols;
	const i64 blocks = depth ? ceil_div(depth, BLOCK_DEPTH) : 1;
	float *packed_fringe = scratch + BLOCK_COLS * BLOCK_DEPTH;
	pack_fringe(packed_fringe, op, cols.to, fringe);
	if (fringe && cols.from == cols.to) multiply_fringe(op, rows, cols.to, packed_fringe);
	tile t = {.a_stride = op->a.stride, .c_stride = op->c.stride};
	for (i64 j0 = cols.from; j0 < cols.to; j0 += BLOCK_COLS) {
		const i64 j1 = least(cols.to, j0 + BLOCK_COLS);
		for (i64 block = 0; block < blocks; block++) {
			const i64 k = depth * block / blocks;
			const bool resume = block > 0 || op->accumulate;
			t.depth = depth * (block + 1) / blocks - k;
			t.start_stride = resume ? op->c.stride : 0;
			pack_b(packed_b, op->trans_b ? row(op->b, j0) + k : row(op->b, k) + j0, op->b.stride, op->trans_b, t.depth, j1 - j0);
			for (i64 i0 = rows.from; i0 < rows.to; i0 += BLOCK_ROWS) {
				const i64 i1 = least(rows.to, i0 + BLOCK_ROWS);
				if (fringe && j0 == 0 && block == 0) multiply_fringe(op, (range){i0, i1}, cols.to, packed_fringe);
				for (i64 j = j0; j < j1; j += TILE_COLS) {
					t.cols = least(TILE_COLS, j1 - j), t.panel = packed_b + (j - j0) * t.depth;
					for (i64 i = i0; i < i1; i += TILE_ROWS) {
						t.rows = least(TILE_ROWS, i1 - i), t.c = row(op->c, i) + j;
						t.start = resume ? t.c : op->bias.cols ? op->bias.at + j : NULL;
						t.a = op->trans_a ? row(op->a, k) + i : row(op->a, i) + k;
						op->trans_a ? transposed_tile(&t) : direct_tile(&t);
					}
				}
			}
		}
	}
}

INLINE void mat_mul(const weft_mat_mul_op *op, weft_share share) {
	const i64 depth = op->trans_a ? op->a.rows : op->a.cols, odd = op->c.cols % LANES;
	if (op->trans_a && op->accumulate && op->c.cols <= 3 && op->batch <= 1 && op->c.rows <= WEFT_SCRATCH)
		return multiply_narrow(op, share_of(share, op->c.rows, LANES), share.scratch);
	range rows = {0, op->c.rows}, cols = {0, op->c.cols};
	range batch = {0, op->batch > 1 ? op->batch : 1};
	if (batch.to >= MANY_PRODUCTS) batch = share_of(share, batch.to, 1);
	else if (rows.to >= cols.to || !op->trans_a) rows = share_of(share, rows.to, TILE_ROWS);
	else cols = share_of(share, cols.to, TILE_COLS);
	if (rows.from == rows.to || cols.from == cols.to) return;
	const bool shallow = !op->trans_a && 0 < depth && depth <= SHALLOW && cols.to <= WEFT_SCRATCH / SHALLOW - LANES;
	const i64 fringe = !op->trans_a && odd <= LANES / 2 && 4 * LANES <= depth && depth <= FRINGE_DEPTH ? odd : 0;
	weft_mat_mul_op one = *op;
	for (i64 i = batch.from; i < batch.to; i++) {
		one.a.at = op->a.at + i * op->step_a, one.b.at = op->b.at + i * op->step_b, one.c.at = op->c.at + i * op->step_c;
		if (shallow) multiply_shallow(&one, rows, share.scratch);
		else multiply_part(&one, rows, (range){cols.from, cols.to - fringe}, fringe, share.scratch);
	}
}
