package workers

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// Waking a thread takes about a tenth of a millisecond, and a training step may take only a few.
// So a thread spins for this long before it sleeps: a helper for the next job, and a caller for its helpers.
const spinTime = 300 * time.Microsecond

// A job is work that some threads each do once.
type job struct {
	work    func(thread int)
	threads int
	claimed atomic.Int64 // threads; the caller is the first
	ended   chan any     // of each helper, its panic or nil
}

var (
	latest atomic.Pointer[job] // while its caller works on it
	idle   atomic.Int64        // helpers that spin
)

// together has up to so many threads call work. Those that have not begun when the caller's call returns are left out.
func together(threads int, work func(thread int)) {
	if threads == 1 {
		work(0)
		return
	}
	j := &job{work: work, threads: threads, ended: make(chan any, threads)}
	j.claimed.Store(1)
	latest.Store(j)
	for range threads - 1 - int(idle.Load()) {
		go help(j)
	}
	defer j.finish()
	work(0)
}

// finish waits for the helpers that have begun.
func (j *job) finish() {
	latest.CompareAndSwap(j, nil)
	helpers := min(int(j.claimed.Swap(int64(j.threads))), j.threads) - 1
	spinUntil(func() bool { return len(j.ended) == helpers })
	var failure any
	for range helpers {
		if cause := <-j.ended; cause != nil {
			failure = cause
		}
	}
	if failure != nil {
		panic(failure)
	}
}

// help joins a job, and each that follows soon.
func help(j *job) {
	for {
		j.join()
		done := j
		idle.Add(1)
		found := spinUntil(func() bool {
			j = latest.Load()
			return j != nil && j != done
		})
		idle.Add(-1)
		if !found {
			return
		}
	}
}

func (j *job) join() {
	thread := int(j.claimed.Add(1)) - 1
	if thread >= j.threads {
		return
	}
	defer func() { j.ended <- withStack(recover()) }()
	j.work(thread)
}

// withStack leaves a panic with an error as it is, and gives a fault of the program the stack of its goroutine.
func withStack(cause any) any {
	_, isError := cause.(error)
	_, isFault := cause.(runtime.Error)
	if cause == nil || isError && !isFault {
		return cause
	}
	return fmt.Sprintf("%v\n\n%s", cause, debug.Stack())
}

// spinUntil reports whether something has happened within the time to spin.
func spinUntil(happened func() bool) bool {
	for start := time.Now(); !happened(); runtime.Gosched() {
		if time.Since(start) > spinTime {
			return false
		}
	}
	return true
}
