// Package workers runs host code on all the threads that this process may use.
package workers

import "sync/atomic"

var threads atomic.Int64

// Use says how many threads the process may use. Until it is called, that is one.
func Use(count int) { threads.Store(int64(count)) }

// Threads returns how many it may use.
func Threads() int { return max(int(threads.Load()), 1) }

// A Pool has some scratch memory of type T for each thread. One goroutine at a time may use it.
type Pool[T any] struct {
	newScratch func() T
	scratches  []T
}

// NewPool returns a pool that makes a thread's scratch when that first has work.
func NewPool[T any](newScratch func() T) *Pool[T] { return &Pool[T]{newScratch: newScratch} }

// Each does so many items, and returns when all are done. If one panics, so does Each, once the others have ended.
// A thread takes some consecutive items at a time, and fewer toward the end, so that all finish together.
func (p *Pool[T]) Each(items int, do func(scratch T, item int)) {
	count := max(min(Threads(), items), 1)
	for len(p.scratches) < count {
		p.scratches = append(p.scratches, p.newScratch())
	}
	const turnsOfThread, longestTurn = 4, 8
	var taken atomic.Int64
	together(count, func(thread int) {
		for {
			left := items - int(taken.Load())
			turn := max(min(left/(count*turnsOfThread), longestTurn), 1)
			first := int(taken.Add(int64(turn))) - turn
			if first >= items {
				return
			}
			for item := first; item < min(first+turn, items); item++ {
				do(p.scratches[thread], item)
			}
		}
	})
}
