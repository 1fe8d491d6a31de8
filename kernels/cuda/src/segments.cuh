// Sums of rows over segments, whose lengths may differ by thousands of times.
//
// A thread takes four columns, a group of threads a row of the result, and a block as many rows as
// it has groups. A long segment would keep the whole card waiting for one group, so the block shares it.

// The threads of a group: enough for a row, and a power of two. launch.go has the same.
INLINE int group_size(i64 cols) {
	int size = 1;
	while (size < BLOCK && 4 * size < cols) size *= 2;
	return size;
}

INLINE bool in_quads(const weft_matrix &m) { return (size_t(m.at) / 4 | m.cols | m.stride) % 4 == 0; }

// Up to four floats of a row, of which left remain. If whole, they are four and aligned.
template <bool whole>
struct quad {
	i64 j, left;

	INLINE float4 of(const float *row) const {
		const float *p = row + j;
		return whole ? *(const float4 *)p : make_float4(p[0], left > 1 ? p[1] : 0, left > 2 ? p[2] : 0, left > 3 ? p[3] : 0);
	}

	INLINE void set(float *row, float4 x) const {
		float *p = row + j;
		if (whole) return void(*(float4 *)p = x);
		p[0] = x.x;
		if (left > 1) p[1] = x.y;
		if (left > 2) p[2] = x.z;
		if (left > 3) p[3] = x.w;
	}
};

INLINE float4 plus(float4 a, float by, float4 b) { return make_float4(a.x + by * b.x, a.y + by * b.y, a.z + by * b.z, a.w + by * b.w); }

// Adds term(sum, k, columns) for every step-th entry. Unrolled, several entries' loads are under way together.
template <class Quad, class Term>
INLINE float4 sum_entries(float4 sum, int from, int to, int step, Quad columns, Term term) {
#pragma unroll 4
	for (int k = from; k < to; k += step) sum = term(sum, k, columns);
	return sum;
}

// Without starts, each segment has one entry.
template <bool whole, class Term>
INLINE void sum_segments(const weft_matrix &out, const weft_indices &starts, bool accumulate, float4 *parts, Term term) {
	const auto start = [&](i64 i) { return starts.cols ? starts.at[i] : int(i); };
	const int size = group_size(out.cols), groups = BLOCK / size, group = threadIdx.x / size, longest = 32 + groups / 2;
	const i64 first = blockIdx.x * i64(groups), end = min(first + groups, out.rows), own = first + group;
	const float4 zero = make_float4(0, 0, 0, 0);
	for (i64 from = 0; from < out.cols; from += 4 * size) {
		const i64 j = from + threadIdx.x % size * 4;
		const quad<whole> columns = {j, out.cols - j};
		if (own < end && j < out.cols && start(own + 1) - start(own) <= longest)
			columns.set(row(out, own), sum_entries(accumulate ? columns.of(row(out, own)) : zero, start(own), start(own + 1), 1, columns, term));
		if (start(end) - start(first) <= longest) continue;
		for (i64 i = first; i < end; i++) {
			if (start(i + 1) - start(i) <= longest) continue;
			if (j < out.cols) parts[threadIdx.x] = sum_entries(zero, start(i) + group, start(i + 1), groups, columns, term);
			__syncthreads();
			if (j < out.cols && group == 0) {
				float4 sum = accumulate ? columns.of(row(out, i)) : zero;
				for (int other = threadIdx.x; other < BLOCK; other += size) sum = plus(sum, 1, parts[other]);
				columns.set(row(out, i), sum);
			}
			__syncthreads();
		}
	}
}

// Aligned says whether all that term reads is in quads. A kernel may call it once.
template <class Term>
INLINE void sum_segments(const weft_matrix &out, const weft_indices &starts, bool accumulate, bool aligned, Term term) {
	__shared__ float4 parts[BLOCK];
	if (aligned && in_quads(out)) sum_segments<true>(out, starts, accumulate, parts, term);
	else sum_segments<false>(out, starts, accumulate, parts, term);
}
