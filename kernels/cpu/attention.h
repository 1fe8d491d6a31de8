// Attention over each root's slots. A root's rows are read where they lie, and stay in the
// first-level cache from the scores to the weighted sum.

// out[j] = probe·x_j for the given slots. Five slots at a time share each load of the probe.
static TARGET void score_slots(float *out, const weft_attend_op *op, range slots, const float *probe) {
	enum { GROUP = 5 };
	for (i64 first = slots.from; first < slots.to; first += GROUP) {
		vec sums[GROUP] = {0};
		const float *p = probe;
		for (const weft_source *part = op->parts; part < op->parts + 3; p += part++->in.cols) {
			if (!part->in.cols) continue;
			const float *x[GROUP];
			UNROLLED for (int g = 0; g < GROUP; g++) x[g] = source_row(part, least(first + g, slots.to - 1));
			EACH_VECTOR(j, n, part->in.cols, {
				vec v = get(p + j, n);
				UNROLLED for (int g = 0; g < GROUP; g++) sums[g] += v * get(x[g] + j, n);
			});
		}
		UNROLLED for (int g = 0; g < GROUP; g++) {
			if (first + g < slots.to) out[first + g] = total(sums[g]);
		}
	}
}

// The factor by which dropout multiplies the weight of a root's slot.
INLINE float kept(const weft_attend_op *op, i64 root, i64 head, i64 slot) {
	if (op->dropout == 0) return 1;
	const unsigned item = (slot - op->starts.at[root]) * op->weights.rows + head;
	return (int)(DRAW(op->keys.at[root], item) >> 8) < drop_limit(op->dropout) ? 0 : 1 / (1 - op->dropout);
}

// out = Σ weights[j]·x_j over a root's slots; with a head, dropout applies as well.
enum { NO_DROPOUT = -1 };
static TARGET void mix_slots(float *out, const weft_attend_op *op, i64 root, const float *weights, i64 head) {
	const i64 from = op->starts.at[root], to = op->starts.at[root + 1];
	mixture m;
	i64 first = from;
	do {
		const int count = least(MIX_ROWS, to - first);
		for (int r = 0; r < count; r++) m.weights[r] = weights[first + r] * (head == NO_DROPOUT ? 1 : kept(op, root, head, first + r));
		float *at = out;
		for (const weft_source *part = op->parts; part < op->parts + 3; at += part++->in.cols) {
			if (!part->in.cols) continue;
			mix_begin(&m, at, part->in.cols, first > from);
			for (; m.count < count; m.count++) m.rows[m.count] = source_row(part, first + m.count);
			mix_end(&m);
		}
	} while ((first += MIX_ROWS) < to);
}

// Turns x into softmax(scale·x), and returns log Σ exp(scale·x).
INLINE float softmax(float *x, i64 count, float scale) {
	float top = -INFINITY;
	for (i64 j = 0; j < count; j++) top = scale * x[j] > top ? scale * x[j] : top;
	vec sums = {0};
	EACH_VECTOR(j, n, count, {
		vec e = keep_first(exponential(scale * get(x + j, n) - top), n);
		sums += e;
		set(x + j, e, n);
	});
	const float share = 1 / total(sums);
	for (i64 j = 0; j < count; j++) x[j] *= share;
	return top - __builtin_logf(share);
}

INLINE void attend(const weft_attend_op *op, weft_share share) {
	const i64 heads = op->weights.rows, width = op->out.cols / heads;
	EACH_SEGMENT(i, share, op->starts) {
		const range slots = {op->starts.at[i], op->starts.at[i + 1]};
		for (i64 h = 0; h < heads; h++) score_slots(row(op->weights, h), op, slots, source_row(&op->probes, i) + h * width);
		for (i64 h = 0; h < heads; h++) softmax(row(op->weights, h) + slots.from, slots.to - slots.from, op->scale);
		for (i64 h = 0; h < heads; h++) mix_slots(row(op->out, i) + h * width, op, i, row(op->weights, h), h);
	}
}

INLINE void attend_grad(const weft_attend_grad_op *op, weft_share share) {
	const weft_attend_op *f = &op->forward;
	const i64 heads = f->weights.rows, width = f->out.cols / heads;
	EACH_SEGMENT(i, share, f->starts) {
		const range slots = {f->starts.at[i], f->starts.at[i + 1]};
		for (i64 h = 0; h < heads; h++) {
			const float *weights = row(f->weights, h);
			float *used = row(op->kept, h), *d = row(op->d_scores, h), expected = 0;
			score_slots(d, f, slots, row(op->d_out, i) + h * width);
			for (i64 j = slots.from; j < slots.to; j++) {
				used[j] = kept(f, i, h, j) * weights[j];
				expected += used[j] * d[j];
			}
			for (i64 j = slots.from; j < slots.to; j++) d[j] = f->scale * (used[j] * d[j] - weights[j] * expected);
			mix_slots(row(op->d_probes, i) + h * width, f, i, d, NO_DROPOUT);
		}
	}
}

INLINE void attend_spread(const weft_attend_spread_op *op, weft_share share) {
	const weft_attend_grad_op *g = &op->grad;
	const i64 heads = g->kept.rows, width = g->d_out.cols / heads;
	mixture m;
	const bool listed = op->starts.cols;
	const range rows = listed ? share_of_segments(share, op->starts) : share_of(share, op->d_in.rows, 1);
	for (i64 i = rows.from; i < rows.to; i++) {
		const range places = listed ? (range){op->starts.at[i], op->starts.at[i + 1]} : (range){i, i + 1};
		mix_begin(&m, row(op->d_in, i), op->d_in.cols, op->accumulate);
		for (i64 k = places.from; k < places.to; k++) {
			const i64 slot = listed ? op->slots.at[k] : k, root = op->roots.at[slot];
			const float *d_out = row(g->d_out, root), *probe = source_row(&g->forward.probes, root);
			for (i64 h = 0; h < heads; h++) {
				mix(&m, row(g->kept, h)[slot], d_out + h * width);
				mix(&m, row(g->d_scores, h)[slot], probe + h * width);
			}
		}
		mix_end(&m);
	}
}
