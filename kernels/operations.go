package kernels

// A product is an operation whose arithmetic counts toward [Device.Operations].
type product interface {
	multiplyAdds() int
}

// Operations returns the floating-point operations of the dense, sparse and attention products that the
// device's streams have been given, at two for a multiply-add. Gates, moves and other pointwise work are left out.
func (d *Device) Operations() int64 { return 2 * d.multiplyAdds.Load() }

// count takes a pointer to an operation, so that nothing is allocated.
func (d *Device) count(op any) {
	if p, ok := op.(product); ok {
		d.multiplyAdds.Add(int64(p.multiplyAdds()))
	}
}

func (op MatMul) multiplyAdds() int { return max(op.Batch, 1) * op.C.size() * op.Depth() }

// Each slot gives a score and a term of the sum to every head, and both have a gradient.
func (op Attend) multiplyAdds() int     { return 2 * op.Out.cols * op.Weights.cols }
func (op AttendGrad) multiplyAdds() int { return op.Forward.multiplyAdds() }

func (op AttendSpread) multiplyAdds() int {
	return 2 * op.DIn.cols * op.Grad.Forward.Weights.size()
}

func (op SegmentSum) multiplyAdds() int      { return op.Out.cols * op.By.Rows.rows }
func (op EdgeSoftmaxGrad) multiplyAdds() int { return op.DOut.cols * op.Forward.Edges.Rows.rows }
