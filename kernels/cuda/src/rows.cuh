// Kernels that move and add rows.

KERNEL(join) {
	const element e(op.out);
	if (e.missing) return;
	i64 j = e.j;
#pragma unroll
	for (int p = 0; p < 8; p++) {
		if (j >= 0 && j < op.parts[p].in.cols) e.of(op.out) = row(op.parts[p], e.i)[j];
		j -= op.parts[p].in.cols;
	}
}

KERNEL(sum) {
	const element e(op.out);
	if (e.missing) return;
	float total = 0;
#pragma unroll
	for (int t = 0; t < 4; t++)
		if (op.terms[t].in.cols) total += op.scales[t] * row(op.terms[t], e.i)[e.j];
	e.of(op.out) = total;
}

KERNEL(put) {
	const element e(op.in);
	if (!e.missing) row(op.out, op.rows.at[e.i])[e.j] = e.of(op.in);
}

// A block takes WARP columns of a stripe, and the stripes' warps take the rows in turn.
KERNEL(column_sum) {
	const i64 stripes = op.out.rows, stripe = blockIdx.x % stripes, j = blockIdx.x / stripes * WARP + lane();
	float total = 0;
	if (j < op.in.cols) {
#pragma unroll 16
		for (i64 i = stripe * WARPS + threadIdx.x / WARP; i < op.in.rows; i += stripes * WARPS) total += row(op.in, i)[j];
	}
	total = sum_over_warps(total);
	if (threadIdx.x < WARP && j < op.in.cols) add_total(op.out, stripe, j, total);
}
