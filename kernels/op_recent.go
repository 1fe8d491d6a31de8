package kernels

// Recent fills row i of Out with the latest events of node Nodes[i] that are numbered below
// Horizons[i], latest first, and then with −1. Node n has the events Events[k] for
// Starts[n] ≤ k < Starts[n+1], whose numbers never fall.
type Recent struct {
	Out             View[int32]
	Starts          View[int64] // a dense column
	Events          Index
	Nodes, Horizons Index
}

// searchCost is that of one binary search, which mostly waits for memory.
const searchCost = 1000

func (op Recent) cost() int {
	if !op.Out.present() {
		return 0
	}
	return searchCost*op.Out.rows + moveCost*op.Out.size()
}

func (op Recent) define() {
	for i := range op.Out.rows {
		node, out := int(op.Nodes.at(i)), op.Out.row(i)
		for k := op.Starts.at(node+1) - 1; k >= op.Starts.at(node) && len(out) > 0; k-- {
			if event := op.Events.at(int(k)); event < op.Horizons.at(i) {
				out[0], out = event, out[1:]
			}
		}
		for j := range out {
			out[j] = -1
		}
	}
}
