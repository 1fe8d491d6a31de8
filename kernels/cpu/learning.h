// Losses and the optimiser.

INLINE void logistic(const weft_logistic_op *op, weft_share share) {
	if (share.part > 0) return; // one sum, of one number a pair
	double loss = 0;
	for (i64 i = 0; i < op->logits.rows; i++) {
		const float sign = i < op->positives ? -1 : 1, x = sign * *row(op->logits, i), e = expf(-fabsf(x));
		loss += (x > 0 ? x : 0) + log1pf(e);
		*row(op->d_logits, i) = op->scale * sign * (x > 0 ? 1 : e) / (1 + e);
	}
	*op->loss.at = op->scale * (float)loss;
}

INLINE void adam(const weft_adam_op *op, weft_share share) {
	const range part = share_of(share, op->weights.cols, LANES);
	EACH_VECTOR(at, n, part.to - part.from, {
		const i64 j = part.from + at;
		vec w = get(op->weights.at + j, n), g = get(op->grads.at + j, n) + op->decay * w;
		vec mean = get(op->mean.at + j, n), square = get(op->square.at + j, n);
		mean += op->mean_rate * (g - mean);
		square += op->square_rate * (g * g - square);
		set(op->weights.at + j, w - op->rate * mean / (square_root(square) * op->square_scale + op->epsilon), n);
		set(op->mean.at + j, mean, n), set(op->square.at + j, square, n), set(op->grads.at + j, splat(0), n);
	});
}
