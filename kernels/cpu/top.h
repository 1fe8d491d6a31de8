// The best few rows. Nearly every row loses to the worst so far, so insertion costs one comparison a row.

INLINE void top_rows(const weft_top_rows_op *op, weft_share share) {
	if (share.from > 0) return;
	int *picks = op->picks.at;
	i64 count = 0;
	for (i64 r = 0; r < op->in.rows; r++) {
		i64 at = count;
		for (; at > 0 && *row(op->scores, picks[at - 1]) < *row(op->scores, r); at--)
			if (at < op->out.rows) picks[at] = picks[at - 1];
		if (at < op->out.rows) picks[at] = r;
		count = least(count + 1, op->out.rows);
	}
	mixture m;
	for (i64 i = 0; i < op->out.rows; i++) {
		mix_begin(&m, row(op->out, i), op->out.cols, false);
		if (i < count) mix(&m, tanhf(*row(op->scores, picks[i])), row(op->in, picks[i]));
		else picks[i] = -1;
		mix_end(&m);
	}
}

INLINE void top_rows_grad(const weft_top_rows_grad_op *op, weft_share share) {
	EACH_ROW(i, share, op->d_out.rows) {
		const i64 pick = op->forward.picks.at[i];
		if (pick < 0) continue;
		const float gate = tanhf(*row(op->forward.scores, pick)), *d_out = row(op->d_out, i);
		*row(op->d_scores, pick) += (1 - gate * gate) * dot(d_out, row(op->forward.in, pick), op->d_out.cols);
		EACH_VECTOR(j, n, op->d_in.cols, set(row(op->d_in, pick) + j, get(row(op->d_in, pick) + j, n) + gate * get(d_out + j, n), n));
	}
}
