// Dropout, and the draws behind it.

// random.Lane, for one unsigned i or a vector of them.
#define GOLDEN 0x9e3779b9u
#define SCRAMBLE(sum) \
	({ \
		__auto_type z = (sum); \
		z = (z ^ z >> 16) * 0x85ebca6bu; \
		z = (z ^ z >> 13) * 0xc2b2ae35u; \
		z ^ z >> 16; \
	})
#define DRAW(key, i) SCRAMBLE((key) + ((i) + 1) * GOLDEN)

// Dropout removes an item if the upper 24 bits of its draw are less than this.
INLINE float drop_limit(float share) { return share * (1 << 24); }

INLINE vec drop(vec x, uvec draws, float limit, float scale) {
	return choose(__builtin_convertvector((ivec)(draws >> 8), vec) < limit, splat(0), x * scale);
}

INLINE void dropout(const weft_dropout_op *op, weft_share share) {
	const float limit = drop_limit(op->share), scale = 1 / (1 - op->share);
	if (op->out.cols == 1 && op->out.stride == 1 && op->in.stride == 1) { // the weights of edges, so a vector holds several rows
		const range rows = share_of(share, op->out.rows, LANES);
		EACH_VECTOR(j, n, rows.to - rows.from, {
			const i64 i = rows.from + j;
			const uvec keys = DRAW((uvec)get((const float *)op->keys.at + i, n), op->salt);
			set(op->out.at + i, drop(get(op->in.at + i, n), DRAW(keys, 0), limit, scale), n);
		});
		return;
	}
	const uvec lanes = ((uvec)lane_numbers() + 1) * GOLDEN;
	EACH_ROW(i, share, op->out.rows) {
		uvec sums = DRAW(op->keys.at[i], op->salt) + lanes;
		EACH_VECTOR(j, n, op->out.cols, {
			set(row(op->out, i) + j, drop(get(row(op->in, i) + j, n), SCRAMBLE(sums), limit, scale), n);
			sums += LANES * GOLDEN;
		});
	}
}
