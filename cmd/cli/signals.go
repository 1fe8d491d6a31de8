package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// stopper is what the first signal calls, once the command can stop in good order.
var stopper atomic.Pointer[func()]

func stopBy(stop func()) { stopper.Store(&stop) }

var errInterrupted = errors.New("interrupted; nothing is half-written")

// cleanUpTime is how long an interrupted command gets to end by itself.
const cleanUpTime = 8 * time.Second

// interruptible returns a context that ends at Ctrl-C, SIGTERM or SIGUSR1, or if there is a stopper, at a second Ctrl-C.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGUSR1)
	go func() {
		<-signals
		if stop, first := stopper.Load(), time.Now(); stop != nil {
			(*stop)()
			for next := range signals { // one Ctrl-C reaches a rank twice, from the terminal and from its starter
				if next == os.Interrupt && time.Since(first) > time.Second {
					break
				}
			}
		}
		cancel(errInterrupted)
		time.Sleep(cleanUpTime)
		report(errInterrupted)
		os.Exit(1)
	}()
	return ctx
}
