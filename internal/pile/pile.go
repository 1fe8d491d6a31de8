// Package pile lends host memory for one step of a loop, so that a steady loop makes no garbage.
package pile

// A Pile lends values until it is cleared. The zero Pile is empty.
type Pile[T any] struct {
	block []T
	lent  int // of the block
}

// Take returns n zero values.
func (p *Pile[T]) Take(n int) []T {
	if p.block == nil || p.lent+n > len(p.block) { // the old block stays with those who hold a part of it
		p.block, p.lent = make([]T, 2*len(p.block)+n), 0
	}
	p.lent += n
	taken := p.block[p.lent-n : p.lent : p.lent]
	clear(taken)
	return taken
}

// Copy returns a copy of some values, which is never nil.
func (p *Pile[T]) Copy(values []T) []T { return append(p.Take(len(values))[:0], values...) }

// New returns a place that holds a value.
func (p *Pile[T]) New(value T) *T {
	place := &p.Take(1)[0]
	*place = value
	return place
}

// Clear takes back all that was lent.
func (p *Pile[T]) Clear() { p.lent = 0 }
