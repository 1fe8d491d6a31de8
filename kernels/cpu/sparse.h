// Sparse products, and the weights of graph attention.

INLINE float entry_weight(const weft_sparse *s, i64 j) {
	return !s->weights.cols ? 1 : s->weights.at[s->places.cols ? s->places.at[j] : j];
}

#define EACH_ENTRY(j, s, i) for (i64 j = (s).starts.at[i], j##_end = (s).starts.at[(i) + 1]; j < j##_end; j++)

// Some columns of a row: a constant number of vectors, of which the last holds n floats. It is the hot loop of a graph convolution.
INLINE void sum_block(const weft_segment_sum_op *op, i64 i, i64 first, const bool plain, const bool far, const int vectors, int n) {
	if (op->accumulate && op->by.starts.at[i] == op->by.starts.at[i + 1]) return;
	float *out = row(op->out, i) + first;
	foresee_writing(out + 4 * op->out.stride, vectors * LANES);
	const float *table = op->in.at + first;
	vec sums[8];
	UNROLLED for (int v = 0; v < vectors; v++) sums[v] = op->accumulate ? get(out + v * LANES, v == vectors - 1 ? n : LANES) : splat(0);
	EACH_ENTRY(j, op->by, i) {
		if (far) {
			const float *later = table + op->by.rows.at[least(j + 12, op->by.rows.rows - 1)] * op->in.stride;
			UNROLLED for (int c = 0; c < vectors * LANES; c += 16) __builtin_prefetch(later + c);
		}
		const float *in = anchored(table + op->by.rows.at[j] * op->in.stride), weight = plain ? op->by.weights.at[j] : entry_weight(&op->by, j);
		UNROLLED for (int v = 0; v < vectors; v++) sums[v] += weight * get(in + v * LANES, v == vectors - 1 ? n : LANES);
	}
	UNROLLED for (int v = 0; v < vectors; v++) set(out + v * LANES, sums[v], v == vectors - 1 ? n : LANES);
}

// Plain says that each entry has its own weight, and far that the rows to add do not fit the second-level cache.
// A block's width is chosen once for several rows, since a row may have only a few entries.
INLINE void sum_segments(const weft_segment_sum_op *op, weft_share share, const bool plain, const bool far) {
	const range all = share_of_segments(share, op->by.starts);
	const i64 at_once = far && op->out.cols > 8 * LANES ? 1 : 32;
	for (i64 top = all.from; top < all.to; top += at_once) {
		const i64 bottom = least(all.to, top + at_once);
		if (op->accumulate && op->by.starts.at[top] == op->by.starts.at[bottom]) continue;
		EACH_BLOCK(j, vectors, n, op->out.cols, for (i64 i = top; i < bottom; i++) sum_block(op, i, j, plain, far, vectors, n));
	}
}

// Rows of a few floats, such as logits. Where a whole vector lies within the matrix it is loaded, which is faster than a part.
INLINE void sum_narrow_segments(const weft_segment_sum_op *op, weft_share share, const bool plain, int n) {
	const i64 last = (op->in.rows - 1) * op->in.stride + n - LANES;
	EACH_SEGMENT(i, share, op->by.starts) {
		vec sum = op->accumulate ? get(row(op->out, i), n) : splat(0);
		EACH_ENTRY(j, op->by, i) {
			const i64 at = op->by.rows.at[j] * op->in.stride;
			sum += (plain ? op->by.weights.at[j] : entry_weight(&op->by, j)) * (__builtin_expect(at <= last, 1) ? get(op->in.at + at, LANES) : get(op->in.at + at, n));
		}
		set(row(op->out, i), sum, n);
	}
}

INLINE void segment_sum(const weft_segment_sum_op *op, weft_share share) {
	const bool plain = op->by.weights.cols && !op->by.places.cols, far = op->in.rows * op->in.cols > (1 << 17);
	const bool narrow = op->out.cols <= LANES;
	if (narrow && plain) sum_narrow_segments(op, share, true, op->out.cols);
	else if (narrow) sum_narrow_segments(op, share, false, op->out.cols);
	else if (far) sum_segments(op, share, false, true);
	else if (plain) sum_segments(op, share, true, false);
	else sum_segments(op, share, false, false);
}

INLINE void segment_max(const weft_segment_max_op *op, weft_share share) {
	const float sign = op->least ? -1 : 1;
	EACH_SEGMENT(i, share, op->by.starts) {
		EACH_VECTOR(c, n, op->out.cols, {
			vec best = op->accumulate ? sign * get(row(op->out, i) + c, n) : splat(-INFINITY), winner = {0};
			EACH_ENTRY(j, op->by, i) {
				const int source = op->by.rows.at[j];
				const vec term = sign * entry_weight(&op->by, j) * get(row(op->in, source) + c, n);
				winner = choose(term > best, (vec)(source + (ivec){0}), winner);
				best = choose(term > best, term, best);
			}
			set(row(op->out, i) + c, sign * best, n);
			if (op->winners.cols) set((float *)op->winners.at + i * op->winners.stride + c, winner, n);
		});
	}
}

INLINE void segment_max_grad(const weft_segment_max_grad_op *op, weft_share share) {
	EACH_SEGMENT(i, share, op->transpose.starts) {
		EACH_VECTOR(c, n, op->d_in.cols, {
			vec total = op->accumulate ? get(row(op->d_in, i) + c, n) : splat(0);
			EACH_ENTRY(j, op->transpose, i) {
				const i64 to = op->transpose.rows.at[j];
				const ivec won = (ivec)get((const float *)op->winners.at + to * op->winners.stride + c, n) == (int)i;
				total += choose(won, entry_weight(&op->transpose, j) * get(row(op->d_out, to) + c, n), splat(0));
			}
			set(row(op->d_in, i) + c, total, n);
		});
	}
}

INLINE float sum_of_ends(const weft_edge_softmax_op *op, i64 i, i64 j) { return row(op->ends, op->edges.rows.at[j])[0] + row(op->ends, i)[1]; }

INLINE void edge_softmax(const weft_edge_softmax_op *op, weft_share share) {
	EACH_SEGMENT(i, share, op->edges.starts) {
		EACH_ENTRY(j, op->edges, i) {
			const float score = sum_of_ends(op, i, j);
			op->edges.weights.at[j] = score > 0 ? score : 0.2f * score;
		}
		softmax_in_place(op->edges.weights.at + op->edges.starts.at[i], op->edges.starts.at[i + 1] - op->edges.starts.at[i], 1);
	}
}

INLINE float dot(const float *a, const float *b, i64 cols) {
	vec sums = {0};
	EACH_VECTOR(c, n, cols, sums += get(a + c, n) * get(b + c, n));
	return total(sums);
}

INLINE void edge_softmax_grad(const weft_edge_softmax_grad_op *op, weft_share share) {
	const weft_sparse edges = op->forward.edges;
	EACH_SEGMENT(i, share, edges.starts) {
		float expected = 0, sum = 0;
		EACH_ENTRY(j, edges, i) {
			*row(op->d_edges, j) = dot(row(op->d_out, i), row(op->in, edges.rows.at[j]), op->in.cols);
			expected += edges.weights.at[j] * *row(op->d_edges, j);
		}
		EACH_ENTRY(j, edges, i) {
			float *d = row(op->d_edges, j);
			sum += *d = (sum_of_ends(&op->forward, i, j) > 0 ? 1 : 0.2f) * edges.weights.at[j] * (*d - expected);
		}
		*row(op->d_destinations, i) = sum;
	}
}
