// Bench times weft beside its PyTorch peers, in turns on one core, and prints the ratios.
// Run it by make bench.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// A setup says where the programs are.
type setup struct {
	weft, python, peers, scratch string
	rounds                       int
}

func main() {
	var s setup
	flag.StringVar(&s.weft, "weft", "bin/weft", "the binary to time")
	flag.StringVar(&s.python, "python", "python3", "a Python with PyTorch and PyG")
	flag.StringVar(&s.peers, "peers", "bench/peers", "the folder of the peers' scripts")
	flag.IntVar(&s.rounds, "rounds", 3, "turns that each program gets")
	data := flag.String("data", os.Getenv("WEFT_DATA"), "the folder of public data; without it, a stream is generated")
	flag.Parse()
	log.SetFlags(0)
	if err := s.run(*data); err != nil {
		log.Fatal("bench: ", err)
	}
}

func (s setup) run(data string) (err error) {
	if s.scratch, err = os.MkdirTemp("", "weft-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(s.scratch)
	if err := pinToOneCore(); err != nil {
		return err
	}
	file := filepath.Join(data, "events", "CollegeMsg.txt.gz")
	if data == "" {
		file = filepath.Join(s.scratch, "generated.txt")
		if out, err := exec.Command(s.weft, "generate", "events", "-o", file).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
	}
	if err := s.products(); err != nil {
		return err
	}
	return s.epochs(file)
}

// pinToOneCore binds this goroutine, and so the programs that it starts, to the last allowed processor.
func pinToOneCore() error {
	runtime.LockOSThread()
	var allowed, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	for cpu := range 64 * len(allowed) {
		if allowed.IsSet(cpu) {
			one.Zero()
			one.Set(cpu)
		}
	}
	return unix.SchedSetaffinity(0, &one)
}

// peer returns the command of a peer's script. Without these settings of glibc's allocator,
// PyTorch loses up to half its speed to page faults.
func (s setup) peer(script string, args ...string) *exec.Cmd {
	command := exec.Command(s.python, append([]string{filepath.Join(s.peers, script)}, args...)...)
	command.Env = append(os.Environ(), "MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=4000000000")
	return command
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
