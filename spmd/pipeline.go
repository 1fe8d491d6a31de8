package spmd

// starved is the stage of a program that waits for a [Pipeline].
const starved = "starved"

// A Pipeline runs one stage of a program ahead of it: a goroutine fills numbered items, in order, into
// slots that it takes in turn. The stage may compute on the host or give work to a stream of its own.
// It issues no collective, so timing changes neither what it makes nor the order of what ranks send.
type Pipeline[T any] struct {
	world *World
	stage string
	slots []T
	fill  func(item int, slot T)

	filled int
	ready  chan error // nil while items are filled on demand
	free   chan struct{}
	stop   chan struct{}
}

// NewPipeline returns a stopped pipeline. It needs more slots than the program holds items at once.
func NewPipeline[T any](w *World, stage string, slots []T, fill func(item int, slot T)) *Pipeline[T] {
	return &Pipeline[T]{world: w, stage: stage, slots: slots, fill: fill}
}

// Start begins on so many items. Unless it works ahead, each is filled when it is first asked for.
func (p *Pipeline[T]) Start(items int, ahead bool) {
	if p.Stop(); !ahead {
		return
	}
	p.ready, p.free, p.stop = make(chan error, len(p.slots)), make(chan struct{}, len(p.slots)), make(chan struct{})
	for range p.slots {
		p.free <- struct{}{}
	}
	go func() {
		defer close(p.ready)
		lane := p.world.newLane("ahead")
		for item := range items {
			select {
			case <-p.free:
			case <-p.stop:
				return
			}
			lane.Enter(p.stage)
			err := guard(func() error { p.fill(item, p.slots[item%len(p.slots)]); return nil })
			lane.Enter("")
			if p.ready <- err; err != nil {
				return
			}
		}
	}()
}

// Item returns an item that has not been released, once it is filled. If the stage has failed, so does the program.
func (p *Pipeline[T]) Item(item int) T {
	for ; p.filled <= item; p.filled++ {
		if p.ready == nil {
			before := p.world.Enter(p.stage)
			p.fill(p.filled, p.slots[p.filled%len(p.slots)])
			p.world.Enter(before)
			continue
		}
		before := p.world.Enter(starved)
		err, open := <-p.ready
		if p.world.Enter(before); err != nil {
			panic(unwind{err})
		} else if !open {
			panic("spmd: a pipeline has no more items")
		}
	}
	return p.slots[item%len(p.slots)]
}

// Release gives the oldest item's slot back.
func (p *Pipeline[T]) Release() {
	if p.ready != nil {
		p.free <- struct{}{}
	}
}

// Stop returns once the stage touches nothing.
func (p *Pipeline[T]) Stop() {
	if p.ready != nil {
		close(p.stop)
		for open := true; open; {
			_, open = <-p.ready
		}
	}
	p.ready, p.filled = nil, 0
}
