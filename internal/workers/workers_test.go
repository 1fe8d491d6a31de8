package workers

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEachItemIsDoneOnceAndNoScratchIsShared(t *testing.T) {
	defer Use(Threads())
	Use(4)
	var callers sync.WaitGroup
	for range 3 { // as ranks in one process
		callers.Go(func() {
			pool := NewPool(func() *atomic.Bool { return new(atomic.Bool) })
			for items := range 200 {
				times := make([]int, items)
				pool.Each(items, func(busy *atomic.Bool, item int) {
					if busy.Swap(true) {
						t.Error("two threads have one scratch")
					}
					times[item]++
					busy.Store(false)
				})
				for item, n := range times {
					if n != 1 {
						t.Errorf("item %d of %d was done %d times", item, items, n)
					}
				}
			}
		})
	}
	callers.Wait()
}

// panicOfHelper returns what the caller recovers when a helper's work fails.
func panicOfHelper(fail func()) (cause any) {
	defer func() { cause = recover() }()
	begun := make(chan struct{})
	j := &job{threads: 2, ended: make(chan any, 2), work: func(int) {
		close(begun)
		fail()
	}}
	j.claimed.Store(1)
	go j.join()
	<-begun
	j.finish()
	return nil
}

func TestAHelpersPanicReachesTheCaller(t *testing.T) {
	failure := errors.New("the disk is gone")
	if got, _ := panicOfHelper(func() { panic(failure) }).(error); !errors.Is(got, failure) {
		t.Errorf("an error came as %v", got)
	}
	none, first := []int{}, 0
	got, _ := panicOfHelper(func() { none[first]++ }).(string)
	if !strings.Contains(got, "index out of range") || !strings.Contains(got, "workers_test.go") {
		t.Errorf("a fault came as %q", got)
	}
}
