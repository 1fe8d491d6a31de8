package kernels

import "github.com/weftgraph/weft/internal/random"

// Dropout zeroes each element of In with probability Share, and scales the others by 1/(1−Share).
// The draw depends only on the row's entry in Keys, on Salt and on the column, so the operation is
// its own gradient. It may work in place.
type Dropout struct {
	Out, In Matrix
	Keys    View[uint32]
	Salt    uint32
	Share   float32
}

func (op Dropout) cost() int { return 2 * moveCost * op.Out.size() }

func (op Dropout) define() {
	for i := range op.Out.rows {
		key, out := random.Lane(op.Keys.at(i), op.Salt), op.Out.row(i)
		for j, x := range op.In.row(i) {
			if out[j] = 0; !drops(key, j, op.Share) {
				out[j] = x * (1 / (1 - op.Share))
			}
		}
	}
}

// drops reports whether the i-th item under a key is among the share that dropout removes.
func drops(key uint32, i int, share float32) bool {
	return float32(random.Lane(key, uint32(i))>>8) < share*(1<<24)
}
