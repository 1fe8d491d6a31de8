// Bench times weft beside its PyTorch peers, and its techniques beside their absence, in turns.
// Run it by make bench.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/weftgraph/weft/partition"
)

// A setup says where the programs are.
type setup struct {
	weft, python, peers, scratch string
	data                         string
	rounds, turnEpochs           int
	size                         size
	hugeNodes                    int
	hugeMethod                   string
}

// A part is one table.
type part struct {
	name      string
	run       func(setup) error
	rounds    int // unless -rounds says otherwise
	needsData bool
	allCores  bool // or else it is bound to one
}

var parts = []part{
	{name: "products", run: setup.products, rounds: 15},
	{name: "tgn", run: setup.epochs, rounds: 3},
	{name: "forecast", run: setup.forecast, rounds: 3, needsData: true},
	{name: "links", run: setup.links, rounds: 3, needsData: true},
	{name: "large", run: setup.large, rounds: 3},
	{name: "schedules", run: setup.schedules, needsData: true},
	{name: "balance", run: setup.balance, rounds: 5, allCores: true},
	{name: "scheduled-ap", run: setup.scheduledAccuracy, needsData: true, allCores: true},
	{name: "partitions", run: setup.partitions, needsData: true},
	{name: "static-accuracy", run: setup.staticAccuracy, rounds: 10, needsData: true, allCores: true},
	{name: "huge", run: setup.huge},
	{name: "traffic", run: setup.traffic, needsData: true, allCores: true},
	{name: "overlap", run: setup.overlap, rounds: 3, needsData: true, allCores: true},
	{name: "models-ap", run: setup.modelAccuracy, needsData: true},
	{name: "inexact-ap", run: setup.inexactAccuracy, needsData: true},
}

func main() {
	var s setup
	var names []string
	for _, p := range parts {
		names = append(names, p.name)
	}
	flag.StringVar(&s.weft, "weft", "bin/weft", "the binary to time")
	flag.StringVar(&s.python, "python", "python3", "a Python with PyTorch and PyG")
	flag.StringVar(&s.peers, "peers", "bench/peers", "the folder of the peers' scripts")
	flag.StringVar(&s.data, "data", os.Getenv("WEFT_DATA"), "the folder of public data; without it, tgn generates a stream, and forecast and links are left out")
	flag.IntVar(&s.rounds, "rounds", 0, "turns that each program gets (default 3 to 15, by the part)")
	flag.IntVar(&s.turnEpochs, "epochs", 2, "epochs in a turn of forecast, links and large")
	flag.IntVar(&s.size.nodes, "nodes", 50_000, "nodes of large")
	flag.IntVar(&s.size.edges, "edges", 1_000_000, "edges in each snapshot of large")
	flag.IntVar(&s.size.features, "features", 128, "features of each node of large")
	flag.IntVar(&s.size.snapshots, "snapshots", 20, "snapshots of large")
	flag.IntVar(&s.hugeNodes, "huge-nodes", 5_000_000, "nodes of huge")
	flag.StringVar(&s.hugeMethod, "huge-method", partition.DefaultMethod, "the method that huge times")
	only := flag.String("only", strings.Join(names, ","), "the parts to run, with commas between")
	flag.Parse()
	log.SetFlags(0)
	chosen := strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			log.Fatalf("bench: there is no part %q; -only takes %s", name, strings.Join(names, ", "))
		}
	}
	if s.rounds < 0 || s.turnEpochs < 1 {
		log.Fatal("bench: -rounds and -epochs must be above zero")
	}
	if err := s.run(chosen); err != nil {
		log.Fatal("bench: ", err)
	}
}

func (s setup) run(chosen []string) (err error) {
	if s.scratch, err = os.MkdirTemp("", "weft-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(s.scratch)
	runtime.LockOSThread()
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	for _, p := range parts {
		if !slices.Contains(chosen, p.name) {
			continue
		}
		if p.needsData && s.data == "" {
			fmt.Printf("\n%s is left out: it needs the public data, by WEFT_DATA or -data.\n", p.name)
			continue
		}
		own := s
		own.rounds = cmp.Or(s.rounds, p.rounds)
		if err := cmp.Or(bind(allowed, p.allCores), p.run(own)); err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
	}
	return nil
}

// prepare has weft import or generate something under a name in the scratch folder, and returns its path.
func (s setup) prepare(name string, args ...string) (string, error) {
	path := filepath.Join(s.scratch, name)
	if out, err := exec.Command(s.weft, append(args, "-o", path)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
}

// train returns the command of weft's turn.
func (s setup) train(data string, args ...string) *exec.Cmd {
	return exec.Command(s.weft, append([]string{"train", data, "-o", filepath.Join(s.scratch, "run"), "--force", "--threads", "1", "--json"}, args...)...)
}

func (s setup) collegeMsg() string { return filepath.Join(s.data, "events", "CollegeMsg.txt.gz") }

// bind binds this thread, and so the programs that it starts, to the allowed processors or to the last of them.
func bind(allowed unix.CPUSet, all bool) error {
	if all {
		return unix.SchedSetaffinity(0, &allowed)
	}
	var one unix.CPUSet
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
