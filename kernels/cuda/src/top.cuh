// The best few rows.

struct ranked {
	float score;
	int row; // −1 for none

	INLINE bool beats(ranked other) const { return row >= 0 && (other.row < 0 || score > other.score || (score == other.score && row < other.row)); }
};

// One block. In each round it finds the best row among those that the last round's winner beats.
KERNEL(top_rows) {
	__shared__ float scores[WARPS];
	__shared__ int rows[WARPS];
	ranked last = {0, -1};
	for (i64 i = 0; i < op.out.rows; i++) {
		ranked best = {0, -1};
		for (i64 r = threadIdx.x; r < op.in.rows; r += BLOCK) {
			const ranked next = {*row(op.scores, r), int(r)};
			if ((i == 0 || last.beats(next)) && next.beats(best)) best = next;
		}
		for (int distance = WARP / 2; distance; distance /= 2) {
			const ranked other = {__shfl_xor_sync(~0u, best.score, distance), __shfl_xor_sync(~0u, best.row, distance)};
			if (other.beats(best)) best = other;
		}
		if (lane() == 0) scores[threadIdx.x / WARP] = best.score, rows[threadIdx.x / WARP] = best.row;
		__syncthreads();
		for (int warp = 0; warp < WARPS; warp++)
			if (ranked{scores[warp], rows[warp]}.beats(best)) best = {scores[warp], rows[warp]};
		__syncthreads();
		if (threadIdx.x == 0) op.picks.at[i] = best.row;
		for (i64 j = threadIdx.x; j < op.out.cols; j += BLOCK) row(op.out, i)[j] = best.row < 0 ? 0 : tanhf(best.score) * row(op.in, best.row)[j];
		last = best;
	}
}

KERNEL(top_rows_grad) {
	const i64 i = warp_number();
	if (i >= op.d_out.rows || op.forward.picks.at[i] < 0) return;
	const i64 pick = op.forward.picks.at[i];
	const float gate = tanhf(*row(op.forward.scores, pick)), along = warp_dot(row(op.d_out, i), row(op.forward.in, pick), op.d_out.cols);
	if (lane() == 0) *row(op.d_scores, pick) += (1 - gate * gate) * along;
	for (i64 j = lane(); j < op.d_in.cols; j += WARP) row(op.d_in, pick)[j] += gate * row(op.d_out, i)[j];
}
