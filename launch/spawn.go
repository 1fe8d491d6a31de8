package launch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/weftgraph/weft/spmd"
)

// placeVariable tells a spawned process its place, as rank/ranks. The shared memory is its first inherited file.
const placeVariable = "WEFT_LOCAL_RANK"

// patience is how long the other ranks get to end by themselves once one has failed.
const patience = 3 * time.Second

func attach(place string) (*spmd.World, error) {
	var rank, ranks int
	if _, err := fmt.Sscanf(place, "%d/%d", &rank, &ranks); err != nil || rank < 0 || rank >= ranks {
		return nil, fmt.Errorf("%s is %q; it is weft's own variable, so unset it", placeVariable, place)
	}
	segment := os.NewFile(3, "shared memory")
	defer segment.Close()
	return spmd.Attach(segment, rank, ranks)
}

// Spawn runs this program again, with the same arguments, once for each rank, and returns their
// exit status. Ranks report their own failures; the error is for those that they could not.
// No rank outlives the call, or this process. It passes on the signals that ask for a stop.
func Spawn(ranks int) (status int, err error) {
	program, err := os.Executable()
	if err != nil {
		return 1, err
	}
	segment, err := spmd.NewSegment(ranks)
	if err != nil {
		return 1, err
	}
	defer segment.Close()
	runtime.LockOSThread() // Pdeathsig fires when the thread that started a child ends
	defer runtime.UnlockOSThread()

	type exit struct {
		rank  int
		state *os.ProcessState
	}
	exits := make(chan exit)
	var children []*os.Process
	signalAll := func(signal os.Signal) {
		for _, child := range children {
			_ = child.Signal(signal) // it may have ended already
		}
	}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGUSR1)
	defer signal.Stop(signals)
	for rank := range ranks {
		child := exec.Command(program, os.Args[1:]...)
		child.Env = append(os.Environ(), fmt.Sprintf("%s=%d/%d", placeVariable, rank, ranks))
		child.Stdout, child.Stderr, child.ExtraFiles = os.Stdout, os.Stderr, []*os.File{segment}
		if rank == 0 {
			child.Stdin = os.Stdin
		}
		child.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
		if err = child.Start(); err != nil {
			status, err = 1, fmt.Errorf("cannot start rank %d: %w", rank, err)
			signalAll(os.Kill)
			break
		}
		children = append(children, child.Process)
		go func() {
			_ = child.Wait() // the state says how it ended
			exits <- exit{rank, child.ProcessState}
		}()
	}

	var passed os.Signal
	var deadline <-chan time.Time
	for running := len(children); running > 0; {
		select {
		case passed = <-signals:
			signalAll(passed)
		case <-deadline:
			signalAll(os.Kill)
		case e := <-exits:
			if running--; e.state.Success() || status != 0 {
				continue
			}
			status, deadline = e.state.ExitCode(), time.After(patience)
			if wait := e.state.Sys().(syscall.WaitStatus); wait.Signaled() {
				status, err = 1, killed(e.rank, wait.Signal())
				if wait.Signal() == passed { // it came before the rank could heed it
					err = errors.New("interrupted as the ranks were starting; nothing is half-written")
				}
				signalAll(os.Kill)
			}
		}
	}
	return status, err
}

func killed(rank int, signal syscall.Signal) error {
	message := fmt.Sprintf("rank %d ended on signal %d (%v)", rank, int(signal), signal)
	if signal == syscall.SIGKILL {
		message += "; if memory ran out, use fewer ranks on this host"
	}
	return errors.New(message)
}
