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

// A block takes WARP columns, and its warps take the rows in turn.
KERNEL(column_sum) {
	const i64 j = blockIdx.x * i64(WARP) + lane();
	float total = 0;
	if (j < op.in.cols)
		for (i64 i = threadIdx.x / WARP; i < op.in.rows; i += WARPS) total += row(op.in, i)[j];
	total = sum_over_warps(total);
	if (threadIdx.x < WARP && j < op.in.cols) op.out.at[j] += total;
}
