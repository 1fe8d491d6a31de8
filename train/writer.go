package train

import (
	"sync"
	"time"
)

// A writer stores checkpoints beside the training. One that is still waiting gives way to a newer one, and
// the writer rests after each, so that epochs of a few milliseconds are not held up by their checkpoints.
type writer struct {
	mu      sync.Mutex
	waiting func() error
	err     error
	running sync.WaitGroup
	hurry   chan struct{} // nil unless it is running
}

const (
	restFactor  = 20 // times as long as a write took
	longestRest = 2 * time.Second
)

// submit returns the error of an earlier write, if there was one.
func (w *writer) submit(write func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting = write; w.hurry == nil && w.err == nil {
		hurry := make(chan struct{}, 1)
		w.hurry = hurry
		w.running.Go(func() { w.run(hurry) })
	}
	return w.err
}

func (w *writer) run(hurry chan struct{}) {
	for err, rests := error(nil), true; ; {
		w.mu.Lock()
		write := w.waiting
		if w.waiting, w.err = nil, err; write == nil || err != nil {
			w.hurry = nil
			w.mu.Unlock()
			return
		}
		w.mu.Unlock()
		start := time.Now()
		if err = write(); err == nil && rests {
			select {
			case <-hurry:
				rests = false
			case <-time.After(min(restFactor*time.Since(start), longestRest)):
			}
		}
	}
}

// flush returns when all is written.
func (w *writer) flush() error {
	w.mu.Lock()
	select {
	case w.hurry <- struct{}{}:
	default:
	}
	w.mu.Unlock()
	w.running.Wait()
	return w.err
}
