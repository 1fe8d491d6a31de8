// Each root's latest events. The threads of a row all make its search, which costs no more than
// one thread's would, since they read the same addresses together.

KERNEL(recent) {
	const element e(op.out);
	if (e.missing) return;
	const i64 *starts = op.starts.at + op.nodes.at[e.i], from = starts[0];
	const int horizon = op.horizons.at[e.i];
	i64 low = from, high = starts[1];
	while (low < high) {
		const i64 middle = (low + high) / 2;
		if (op.events.at[middle] < horizon) low = middle + 1;
		else high = middle;
	}
	const i64 at = low - 1 - e.j;
	op.out.at[e.i * op.out.stride + e.j] = at >= from ? op.events.at[at] : -1;
}
