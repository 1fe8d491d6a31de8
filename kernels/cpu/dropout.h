// Dropout, and the draws behind it.

// random.Lane, for one unsigned i or a vector of them.
#define DRAW(key, i) \
	({ \
		__auto_type z = (key) + ((i) + 1) * 0x9e3779b9u; \
		z = (z ^ z >> 16) * 0x85ebca6bu; \
		z = (z ^ z >> 13) * 0xc2b2ae35u; \
		z ^ z >> 16; \
	})

// Dropout removes an item if the upper 24 bits of its draw are less than this.
INLINE float drop_limit(float share) { return share * (1 << 24); }

INLINE void dropout(const weft_dropout_op *op, weft_share share) {
	const float limit = drop_limit(op->share), scale = 1 / (1 - op->share);
	const uvec lanes = (uvec)lane_numbers();
	EACH_ROW(i, share, op->out.rows) {
		const unsigned key = DRAW(op->keys.at[i], op->salt);
		EACH_VECTOR(j, n, op->out.cols, {
			const vec draws = __builtin_convertvector((ivec)(DRAW(key, lanes + (unsigned)j) >> 8), vec);
			set(row(op->out, i) + j, choose(draws < limit, splat(0), get(row(op->in, i) + j, n) * scale), n);
		});
	}
}
