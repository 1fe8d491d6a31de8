// Bench times weft beside its PyTorch peers, and its techniques beside their absence, in turns.
// It rewrites the tables of docs/performance.md and docs/accuracy.md. Run it by make bench.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A part makes the table that bears its name in one of the pages.
type part struct {
	name   string
	make   func(*bench) table
	rounds int  // unless -rounds says otherwise
	slow   bool // whether it runs only when it is asked for
	card   bool // whether it needs a GPU, and so is not among all
	quick  bool // whether it can do with generated data and no peers
}

var parts = []part{
	{name: "speed", make: speed, rounds: 3, quick: true},
	{name: "threads", make: threads, rounds: 5},
	{name: "ranks", make: ranks, rounds: 7, quick: true},
	{name: "techniques", make: techniques, rounds: 3, quick: true},
	{name: "products", make: products, rounds: 5},
	{name: "scale", make: scale, rounds: 1, slow: true, quick: true},
	{name: "growth", make: growth, rounds: 1, slow: true, quick: true},
	{name: "large", make: large, rounds: 1, slow: true},
	{name: "accuracy", make: accuracy, rounds: 3, slow: true},
	{name: "static-accuracy", make: staticAccuracy, rounds: 10, slow: true},
	{name: "averaging", make: averaging, rounds: 3, slow: true},
	{name: "static-links", make: staticLinks, rounds: 3, slow: true},
	{name: "protocols", make: protocols, rounds: 1, slow: true},
	{name: "other-tasks", make: otherTasks, rounds: 3, slow: true},
	{name: "ranking", make: ranking, rounds: 3, slow: true},
	{name: "ranking-tgn", make: rankingByTGN, rounds: 1, slow: true},
	{name: "judging", make: judging, rounds: 3, slow: true},
	{name: "walks", make: walksEpoch, rounds: 3},
	{name: "ranking-time", make: rankingTime, rounds: 1, slow: true},
	{name: "top", make: top, rounds: 1, slow: true},
	{name: "serving", make: serving, rounds: 3, slow: true},
	{name: "updates", make: updates, rounds: 3, slow: true},
	{name: "drift", make: drift, rounds: 1, slow: true},
	{name: "forecasts", make: forecasts, rounds: 3, slow: true},
	{name: "intervals", make: intervals, rounds: 3, slow: true},
	{name: "traffic", make: trafficModels, rounds: 1, slow: true},
	{name: "references", make: references, rounds: 3, slow: true},
	{name: "partitions", make: partitions, rounds: 1},
	{name: "profile", make: profile, rounds: 1, slow: true},
	{name: "preparing", make: preparing, rounds: 7, slow: true},
	{name: "messages", make: messages, rounds: 1, slow: true},
	{name: "two-hosts", make: twoHosts, rounds: 1, slow: true},
	{name: "incremental", make: incremental, rounds: 1, slow: true},
	{name: "cache", make: cachePolicies, rounds: 1, slow: true},
	{name: "importing", make: importing, rounds: 1, slow: true},
	{name: "importing-large", make: importingLarge, rounds: 1, slow: true},
	{name: "huge", make: huge, rounds: 1, slow: true},
	{name: "gpu", make: gpu, rounds: 3, slow: true, card: true},
	{name: "gpu-large", make: gpuLarge, rounds: 3, slow: true, card: true},
}

// A bench is one run of the benchmarks.
type bench struct {
	ctx                         context.Context
	binary, python, peers, data string
	pages                       []string // that hold the tables; none to only print them
	earlier                     string   // the binary of an earlier release, or empty
	quick                       bool
	rounds                      int
	roundsGiven                 bool
	peerDevice                  string // in the GPU tables; empty for no peers
	gpuEpochs                   int    // in the GPU tables; zero for each row's own

	scratch string
	made    map[string]string // the datasets there, by their arguments
}

// A failure is the panic that ends a part.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// attempt returns the failure that ends some work, if one does.
func attempt(work func()) (err error) {
	defer func() {
		cause := recover()
		if failed, ok := cause.(failure); ok {
			err = failed.error
		} else if cause != nil {
			panic(cause)
		}
	}()
	work()
	return nil
}

func main() {
	b := bench{pages: manualPages, made: map[string]string{}}
	flag.StringVar(&b.binary, "weft", "bin/weft", "the binary to time")
	flag.StringVar(&b.earlier, "earlier", "", "the binary of an earlier release, for rows of the tables updates and two-hosts")
	flag.StringVar(&b.python, "python", "python3", "a Python with PyTorch and PyG")
	flag.StringVar(&b.peers, "peers", "bench/peers", "the folder of the peers' scripts")
	flag.StringVar(&b.data, "data", os.Getenv("WEFT_DATA"), "the folder of public data")
	flag.Func("page", "the `PAGE` whose tables to rewrite; empty to only print them (default: whichever of "+
		strings.Join(manualPages, " and ")+" has the table)", b.setPage)
	flag.BoolVar(&b.quick, "quick", false, "run one round on small generated data, without peers, and only print the tables")
	flag.IntVar(&b.rounds, "rounds", 0, "turns that each program gets, or seeds for a score (default: by the table)")
	flag.StringVar(&b.peerDevice, "peer-device", "cuda", "where the peers of the GPU tables run: cuda or cpu; empty to leave them out")
	flag.IntVar(&b.gpuEpochs, "gpu-epochs", 0, "epochs for every row of the GPU tables (default: by the row)")
	only := flag.String("only", "", "the `TABLES` to make, with commas between, or all (default: "+namesOf(func(p part) bool { return !p.slow })+
		"; the slow ones are "+namesOf(func(p part) bool { return p.slow })+")")
	flag.Parse()
	log.SetFlags(0)
	if err := b.makeTables(*only); err != nil {
		log.Fatal("bench: ", err)
	}
}

func (b *bench) setPage(page string) error {
	b.pages = nil
	if page != "" {
		b.pages = []string{page}
	}
	return nil
}

func namesOf(has func(part) bool) string {
	var names []string
	for _, p := range parts {
		if has(p) {
			names = append(names, p.name)
		}
	}
	return strings.Join(names, ",")
}

// choose reads -only, and refuses what would fail only after minutes.
func (b *bench) choose(only string) (names []string, err error) {
	possible := namesOf(func(p part) bool { return p.quick || !b.quick })
	if only == "all" || only == "" && b.quick {
		only = namesOf(func(p part) bool { return !p.card && (p.quick || !b.quick) })
	}
	names = strings.Split(cmp.Or(only, namesOf(func(p part) bool { return !p.slow })), ",")
	for _, name := range names {
		if !slices.Contains(strings.Split(possible, ","), name) {
			return nil, fmt.Errorf("there is no table %q; -only takes %s", name, possible)
		}
		if len(b.pages) > 0 {
			if _, err := findTable(b.pages, name); err != nil {
				return nil, err
			}
		}
	}
	switch {
	case b.rounds < 0:
		return nil, fmt.Errorf("-rounds is %d; make it at least 1", b.rounds)
	case b.gpuEpochs < 0:
		return nil, fmt.Errorf("-gpu-epochs is %d; make it at least 1", b.gpuEpochs)
	case !slices.Contains([]string{"cuda", "cpu", ""}, b.peerDevice):
		return nil, fmt.Errorf("-peer-device is %q; choose cuda or cpu", b.peerDevice)
	case b.data == "" && !b.quick:
		return nil, errors.New("the tables need the public data; name its folder by WEFT_DATA or -data, or run make bench-quick")
	}
	return names, nil
}

// makeTables goes on after a part that fails, and leaves its table as it was.
func (b *bench) makeTables(only string) (err error) {
	if b.quick {
		b.pages, b.rounds = nil, cmp.Or(b.rounds, 1)
	}
	chosen, err := b.choose(only)
	if err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "weft-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	var stop func()
	b.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for _, p := range parts {
		if slices.Contains(chosen, p.name) && b.ctx.Err() == nil {
			err = errors.Join(err, p.run(*b))
		}
	}
	return err
}

func (p part) run(b bench) error {
	b.roundsGiven = b.rounds > 0
	b.rounds = cmp.Or(b.rounds, p.rounds)
	start := time.Now()
	var t table
	if err := attempt(func() { t = p.make(&b) }); err != nil {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	text := t.markdown(b.rounds)
	fmt.Printf("\n## %s, made in %v\n\n%s", p.name, time.Since(start).Round(time.Second), text)
	if len(b.pages) == 0 {
		return t.gaps
	}
	return errors.Join(t.gaps, rewriteTable(b.pages, p.name, text))
}
