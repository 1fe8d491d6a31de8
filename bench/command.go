package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A command is a program and how to run it.
type command struct {
	program string
	args    string // with blanks between; $DATA and $SCRATCH stand for those folders
	env     []string
	cores   int  // to bind it to; 0 for all
	ranks   bool // whether to measure the memory of its children too
}

// A cost is what a command took, from its start to its end.
type cost struct {
	seconds float64
	busy    float64 // seconds on a processor, to which waiting for a shared core adds nothing
	peak    int64   // bytes: resident in one process, or with ranks the proportional set sizes of all
}

func (b *bench) weft(args string) command { return command{program: b.binary, args: args + " --json"} }

// peer returns the command of a peer's script. Without these settings of glibc's allocator,
// PyTorch loses up to half its speed to page faults.
func (b *bench) peer(args string) command {
	return command{program: b.python, args: "-B $PEERS/" + args, env: []string{"MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=4000000000"}}
}

func (c command) on(cores int) command {
	c.cores = cores
	return c
}

func (b *bench) expand(word string) string {
	return strings.NewReplacer("$DATA", b.data, "$SCRATCH", b.scratch, "$PEERS", b.peers).Replace(word)
}

// run runs a command, and decodes the JSON that it prints unless result is nil.
func (b *bench) run(c command, result any) cost {
	printed, took := b.output(c)
	if result != nil {
		check(json.Unmarshal([]byte(printed), result))
	}
	return took
}

// output runs a command, and returns what it prints.
func (b *bench) output(c command) (printed string, took cost) {
	args := strings.Fields(c.args)
	for i, arg := range args {
		args[i] = b.expand(arg)
	}
	var out, messages bytes.Buffer
	process := exec.CommandContext(b.ctx, c.program, args...)
	process.Env, process.Stdout, process.Stderr = append(os.Environ(), c.env...), &out, &messages
	process.Cancel = func() error { return process.Process.Signal(syscall.SIGTERM) } // so that it ends its ranks
	// The GPU check gives two seconds after its SIGTERM, in which the rows so far are still to be written.
	process.WaitDelay = time.Second
	forgetPeak()
	start := time.Now()
	onCores(c.cores, func() { check(process.Start()) })
	ended, shared := make(chan struct{}), make(chan int64, 1)
	if c.ranks {
		go func() { shared <- sharedPeak(process.Process.Pid, ended) }()
	}
	err := process.Wait()
	took.seconds = time.Since(start).Seconds()
	if close(ended); err != nil {
		check(fmt.Errorf("%v: %w\n%s%s", process, err, &out, &messages))
	}
	took.busy = (process.ProcessState.UserTime() + process.ProcessState.SystemTime()).Seconds()
	if took.peak = process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10; c.ranks {
		took.peak = <-shared
	}
	log.Printf("%6.1f s  %s %s", took.seconds, filepath.Base(c.program), strings.Join(strings.Fields(c.args), " "))
	return out.String(), took
}

// onCores binds work, and so the programs that it starts, to the last of the allowed processors.
func onCores(cores int, work func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var allowed unix.CPUSet
	check(unix.SchedGetaffinity(0, &allowed))
	if allowed.Count() < cores {
		check(fmt.Errorf("this needs %d cores, but there is only %d; choose other tables with -only", cores, allowed.Count()))
	}
	chosen := allowed
	for cpu := 0; cores > 0 && chosen.Count() > cores; cpu++ {
		chosen.Clear(cpu)
	}
	check(unix.SchedSetaffinity(0, &chosen))
	defer func() { check(unix.SchedSetaffinity(0, &allowed)) }()
	work()
}
