package kernels

import "github.com/weftgraph/weft/internal/bfloat"

// Narrow rounds the n floats of the row In to bfloat16, and packs them into the ⌈n/2⌉ words of the
// row Out. Ties go to even, a NaN stays one, and an odd float out is paired with zero.
type Narrow struct{ Out, In Matrix }

func (op Narrow) cost() int { return moveCost * op.Out.size() }
func (op Narrow) define()   { bfloat.Narrow(op.Out.row(0), op.In.row(0)) }

// Widen fills the row Out from the words that [Narrow] packs.
type Widen struct{ Out, In Matrix }

func (op Widen) cost() int { return moveCost * op.In.size() }
func (op Widen) define()   { bfloat.Widen(op.Out.row(0), op.In.row(0)) }
