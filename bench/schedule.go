package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train"
)

// A scheduled is the answer of weft schedule, and the seconds that the whole command took.
type scheduled struct {
	plan.Estimate
	Method  string
	seconds float64
}

func (s setup) schedule(costs []float64, ranks int, allReduce float64, method string) (found scheduled, err error) {
	path := filepath.Join(s.scratch, "costs")
	if err := os.WriteFile(path, []byte(strings.ReplaceAll(strings.Trim(fmt.Sprint(costs), "[]"), " ", "\n")), 0o644); err != nil {
		return found, err
	}
	start := time.Now()
	_, err = measure(exec.Command(s.weft, "schedule", path, "--ranks", strconv.Itoa(ranks), "--allreduce", fmt.Sprint(allReduce), "--method", method, "--json"), &found)
	found.seconds = time.Since(start).Seconds()
	return found, err
}

// eventCosts cuts a stream into 100 equal spans, and prices each window of 4 by its events.
func eventCosts(file string) (costs []float64, mean float64, err error) {
	set, err := io.ImportEvents(context.Background(), file, io.EventOptions{}, func(string) {})
	if err != nil {
		return nil, 0, err
	}
	costs = make([]float64, 97)
	for _, t := range set.Time {
		span := int(min((t-set.Time[0])*100/(set.Time[set.Len()-1]-set.Time[0]), 99))
		for window := max(span-3, 0); window <= min(span, 96); window++ {
			costs[window], mean = costs[window]+1, mean+1.0/97
		}
	}
	return costs, mean, nil
}

// schedules sets the schedulers against the lower bound, in simulation.
func (s setup) schedules() error {
	fmt.Print("\nSimulated epochs over the lower bound, and the seconds that planning takes\n\n| Costs | Ranks | psg | greedy | ilp |\n|---|---|---|---|---|\n")
	for _, name := range []string{"CollegeMsg.txt.gz", "sx-mathoverflow.txt.gz"} {
		costs, mean, err := eventCosts(filepath.Join(s.data, "events", name))
		if err != nil {
			return err
		}
		for _, ranks := range []int{2, 4, 8} {
			fmt.Printf("| %s | %d |", name, ranks)
			for _, method := range []string{"psg", "greedy", "ilp"} {
				found, err := s.schedule(costs, ranks, 0.02*mean, method)
				if err != nil {
					return err
				}
				fmt.Printf(" %.3f by %s in %.2f s |", found.EpochSeconds/found.LowerBound, found.Method, found.seconds)
			}
			fmt.Println()
		}
	}
	for _, windows := range []int{10_000, 100_000} {
		r, costs := rand.New(rand.NewPCG(1, 1)), make([]float64, windows)
		for i := range costs {
			costs[i] = 1 + 3*r.Float64()
		}
		found, err := s.schedule(costs, 512, 0.05, "greedy")
		if err != nil {
			return err
		}
		fmt.Printf("\n%d costs uniform in [1, 4] on 512 ranks: efficiency %.4f, planned in %.2f s.\n", windows, found.Efficiency, found.seconds)
	}
	return nil
}

func epochSeconds(epochs []train.Epoch) (seconds []float64) {
	for _, epoch := range epochs {
		seconds = append(seconds, epoch.TrainSeconds)
	}
	return seconds
}

// balance trains on two ranks with profiled costs, in turns with PSG.
func (s setup) balance() error {
	data, err := s.prepare("uneven", "generate", "snapshots", "--nodes", "4000", "--edges", "8000", "--snapshots", "90", "--spread", "50", "--churn", "0.01", "--skew", "0")
	if err != nil {
		return err
	}
	variants := [][]string{{"psg", "--batch", "2"}, {"psg"}, {"greedy"}, {"psg", "--batch", "2", "--placement", "any"}, {"psg", "--placement", "any"}, {"greedy", "--placement", "any"}}
	const columns = 5
	figures := make([][columns][]float64, len(variants))
	for range s.rounds {
		for i, variant := range variants {
			var result train.Result
			var p plan.Plan
			if _, err := measure(s.train(data, slices.Concat([]string{"-n", "2", "--epochs", "6", "--patience", "0", "--costs", "profile", "--schedule"}, variant)...), &result); err != nil {
				return err
			}
			if err := io.ReadPlan(filepath.Join(s.scratch, "run"), &p); err != nil {
				return err
			}
			seconds, idle := median(epochSeconds(result.Epochs[1:])), 0.0
			for _, e := range result.Epochs[1:] {
				idle += (1 - 1/e.Imbalance) / float64(len(result.Epochs)-1)
			}
			extra := max(result.Epochs[0].TrainSeconds-seconds, 0) + float64(result.Tallies["planning_microseconds"][0])/1e6
			for j, x := range [columns]float64{seconds, idle, p.Problem().Simulate(p.Windows.Steps).EpochSeconds / seconds, p.Windows.Profile.HeldOutError, extra / (50*seconds + extra)} {
				figures[i][j] = append(figures[i][j], x)
			}
		}
	}
	fmt.Print("\nUneven snapshots on two ranks\n\n| --schedule | Seconds an epoch | Of the first row's | Idle | Simulated over real | Held-out error | Planning, of 50 epochs |\n|---|---|---|---|---|---|---|\n")
	for i, f := range figures {
		fmt.Printf("| %s | %.3f | %.2f | %.0f%% | %.2f | %.1f%% | %.1f%% |\n", strings.Join(variants[i], " "), median(f[0]), medianRatio(f[0], figures[0][0]), 100*median(f[1]), median(f[2]), 100*median(f[3]), 100*median(f[4]))
	}
	return nil
}

// accuracy prints the mean test AP over some seeds, for each of some lists of flags.
func (s setup) accuracy(title, data string, seeds int, common []string, variants ...[]string) error {
	fmt.Printf("\n%s\n\n| Flags | Mean test AP | By seed |\n|---|---|---|\n", title)
	for _, variant := range variants {
		mean, all := 0.0, []float64{}
		for seed := range seeds {
			var result train.Result
			if _, err := measure(s.train(data, slices.Concat(common, variant, []string{"--seed", strconv.Itoa(seed)})...), &result); err != nil {
				return err
			}
			mean, all = mean+result.Test["ap"]/float64(seeds), append(all, result.Test["ap"])
		}
		fmt.Printf("| %s | %.4f | %.3f |\n", strings.Join(variant, " "), mean, all)
	}
	return nil
}

// scheduledAccuracy shows what the order of the windows does to the score.
func (s setup) scheduledAccuracy() error {
	data, err := s.prepare("messages", "import", "snapshots", s.collegeMsg(), "--count", "100", "--life", "5", "--force")
	if err != nil {
		return err
	}
	return s.accuracy("Snapshots of CollegeMsg on two ranks", data, 5, []string{"-n", "2", "--schedule"},
		[]string{"psg", "--batch", "2"}, []string{"psg"}, []string{"greedy"},
		[]string{"psg", "--batch", "2", "--placement", "any"}, []string{"psg", "--placement", "any"}, []string{"greedy", "--placement", "any"})
}
