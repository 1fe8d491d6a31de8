// Floats to bfloat16 and back, in integers, since cards before the A100 have no such conversion.

INLINE unsigned rounded(float x) {
	const unsigned bits = __float_as_uint(x);
	return (x == x ? bits + 0x7fff + (bits >> 16 & 1) : bits | 0x400000) >> 16;
}

KERNEL(narrow) {
	const i64 word = thread_number(), j = 2 * word;
	if (word < op.out.cols) op.out.at[word] = __uint_as_float(rounded(op.in.at[j]) | (j + 1 < op.in.cols ? rounded(op.in.at[j + 1]) << 16 : 0));
}

KERNEL(widen) {
	const i64 j = thread_number();
	if (j < op.out.cols) op.out.at[j] = __uint_as_float(__float_as_uint(op.in.at[j / 2]) >> (j % 2 * 16) << 16);
}
