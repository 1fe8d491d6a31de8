// Losses and the optimiser.

// One block, since there is one sum.
KERNEL(logistic) {
	float loss = 0;
	for (i64 i = threadIdx.x; i < op.logits.rows; i += BLOCK) {
		const float sign = i < op.positives ? -1 : 1, x = sign * *row(op.logits, i);
		loss += fmaxf(x, 0) + log1pf(expf(-fabsf(x)));
		*row(op.d_logits, i) = op.scale * sign * sigmoid(x);
	}
	loss = warp_sum(sum_over_warps(loss));
	if (threadIdx.x == 0) *op.loss.at = op.scale * loss;
}

KERNEL(adam) {
	const i64 j = thread_number();
	if (j >= op.weights.cols) return;
	const float weight = op.weights.at[j], g = op.grads.at[j] + op.decay * weight;
	const float mean = op.mean.at[j] += op.mean_rate * (g - op.mean.at[j]);
	const float square = op.square.at[j] += op.square_rate * (g * g - op.square.at[j]);
	op.weights.at[j] = weight - op.rate * mean / (sqrtf(square) * op.square_scale + op.epsilon);
	op.grads.at[j] = 0;
}
