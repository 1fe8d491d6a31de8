// Sparse products, their extremes with a thread for each element, and the weights of graph attention with a warp for each row.

INLINE float entry_weight(const weft_sparse &s, i64 j) { return !s.weights.cols ? 1 : s.weights.at[s.places.cols ? s.places.at[j] : j]; }

#define EACH_ENTRY(j, s, i, first, step) for (i64 j = (s).starts.at[i] + (first), j##_end = (s).starts.at[(i) + 1]; j < j##_end; j += (step))

KERNEL(segment_sum) {
	sum_segments(op.out, op.by.starts, op.accumulate, in_quads(op.in), [&](float4 sum, int k, auto columns) {
		return plus(sum, entry_weight(op.by, k), columns.of(row(op.in, op.by.rows.at[k])));
	});
}

KERNEL(segment_max) {
	const element e(op.out);
	if (e.missing) return;
	const float sign = op.least ? -1 : 1;
	float best = op.accumulate ? sign * e.of(op.out) : LOWEST;
	int winner = 0;
	EACH_ENTRY(k, op.by, e.i, 0, 1) {
		const float term = sign * entry_weight(op.by, k) * row(op.in, op.by.rows.at[k])[e.j];
		if (term > best) best = term, winner = op.by.rows.at[k];
	}
	e.of(op.out) = sign * best;
	if (op.winners.cols) op.winners.at[e.i * op.winners.stride + e.j] = winner;
}

KERNEL(segment_max_grad) {
	const element e(op.d_in);
	if (e.missing) return;
	float total = op.accumulate ? e.of(op.d_in) : 0;
	EACH_ENTRY(k, op.transpose, e.i, 0, 1) {
		const i64 to = op.transpose.rows.at[k];
		if (op.winners.at[to * op.winners.stride + e.j] == e.i) total += entry_weight(op.transpose, k) * row(op.d_out, to)[e.j];
	}
	e.of(op.d_in) = total;
}

INLINE float sum_of_ends(const weft_edge_softmax_op &op, i64 i, i64 j) { return row(op.ends, op.edges.rows.at[j])[0] + row(op.ends, i)[1]; }

KERNEL(edge_softmax) {
	const i64 i = warp_number();
	if (i >= op.ends.rows) return;
	float *weights = op.edges.weights.at, top = LOWEST, total = 0;
	EACH_ENTRY(j, op.edges, i, lane(), WARP) {
		const float score = sum_of_ends(op, i, j);
		top = fmaxf(top, weights[j] = score > 0 ? score : 0.2f * score);
	}
	top = warp_max(top);
	EACH_ENTRY(j, op.edges, i, lane(), WARP) total += weights[j] = expf(weights[j] - top);
	total = warp_sum(total);
	EACH_ENTRY(j, op.edges, i, lane(), WARP) weights[j] /= total;
}

INLINE float warp_dot(const float *a, const float *b, i64 cols) {
	float sum = 0;
	for (i64 c = lane(); c < cols; c += WARP) sum += a[c] * b[c];
	return warp_sum(sum);
}

KERNEL(edge_softmax_grad) {
	const i64 i = warp_number();
	if (i >= op.d_out.rows) return;
	const weft_sparse &edges = op.forward.edges;
	float expected = 0, total = 0;
	EACH_ENTRY(j, edges, i, 0, 1) {
		const float along = warp_dot(row(op.d_out, i), row(op.in, edges.rows.at[j]), op.in.cols);
		expected += edges.weights.at[j] * along;
		if ((j - edges.starts.at[i]) % WARP == lane()) *row(op.d_edges, j) = along;
	}
	EACH_ENTRY(j, edges, i, lane(), WARP) {
		float *d = row(op.d_edges, j);
		total += *d = (sum_of_ends(op.forward, i, j) > 0 ? 1 : 0.2f) * edges.weights.at[j] * (*d - expected);
	}
	total = warp_sum(total);
	if (lane() == 0) *row(op.d_destinations, i) = total;
}
