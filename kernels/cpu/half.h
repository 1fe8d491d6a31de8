// Floats to bfloat16 and back. In memory, the packed words are simply a row of 16-bit numbers.

typedef unsigned short halves __attribute__((vector_size(2 * LANES)));

INLINE void narrow(const weft_narrow_op *op, weft_share share) {
	const range part = share_of(share, op->in.cols, 2 * LANES);
	EACH_VECTOR(j, n, part.to - part.from, {
		const vec x = get(op->in.at + part.from + j, n);
		const uvec bits = (uvec)x, rounded = (uvec)choose(x == x, (vec)(bits + 0x7fff + (bits >> 16 & 1)), (vec)(bits | 0x400000));
		const halves packed = __builtin_convertvector(rounded >> 16, halves);
		memcpy(op->out.at + (part.from + j) / 2, &packed, 4 * ceil_div(n, 2));
	});
}

INLINE void widen(const weft_widen_op *op, weft_share share) {
	const range part = share_of(share, op->out.cols, 2 * LANES);
	EACH_VECTOR(j, n, part.to - part.from, {
		halves packed = {0};
		memcpy(&packed, op->in.at + (part.from + j) / 2, 2 * n);
		set(op->out.at + part.from + j, (vec)(__builtin_convertvector(packed, uvec) << 16), n);
	});
}
