// Dropout, and the draws behind it.

// random.Lane.
INLINE unsigned draw(unsigned key, unsigned i) {
	unsigned z = key + (i + 1) * 0x9e3779b9u;
	z = (z ^ z >> 16) * 0x85ebca6bu;
	z = (z ^ z >> 13) * 0xc2b2ae35u;
	return z ^ z >> 16;
}

INLINE bool drops(unsigned key, unsigned i, float share) { return float(draw(key, i) >> 8) < share * (1 << 24); }

KERNEL(dropout) {
	const element e(op.out);
	if (!e.missing) e.of(op.out) = drops(draw(op.keys.at[e.i], op.salt), e.j, op.share) ? 0 : e.of(op.in) * (1 / (1 - op.share));
}
