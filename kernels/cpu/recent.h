// Each root's latest events. A binary search waits for memory at every step, so a group of roots
// take their steps together, and without branches, and their waits overlap.

INLINE void recent(const weft_recent_op *op, weft_share share) {
	enum { GROUP = 8 };
	const range roots = share_of(share, op->out.rows, GROUP);
	const int *events = op->events.at;
	for (i64 first = roots.from; first < roots.to; first += GROUP) {
		const int count = least(GROUP, roots.to - first);
		i64 from[GROUP], end[GROUP], open[GROUP]; // events before end are visible, and the next open ones may be
		i64 any = 0;
		for (int g = 0; g < count; g++) {
			const i64 *starts = op->starts.at + op->nodes.at[first + g];
			from[g] = end[g] = starts[0];
			any |= open[g] = starts[1] - starts[0];
		}
		for (; any; any /= 2) {
			for (int g = 0; g < count; g++) {
				const i64 half = open[g] / 2, probe = open[g] ? end[g] + half : 0;
				end[g] += (open[g] - half) & -(i64)(events[probe] < op->horizons.at[first + g]);
				open[g] = half;
			}
		}
		for (int g = 0; g < count; g++) {
			int *out = op->out.at + (first + g) * op->out.stride;
			const i64 found = least(end[g] - from[g], op->out.cols);
			for (i64 j = 0; j < found; j++) out[j] = events[end[g] - 1 - j];
			for (i64 j = found; j < op->out.cols; j++) out[j] = -1;
		}
	}
}
