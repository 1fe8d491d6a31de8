package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weftgraph/weft/train"
)

// streams imports CollegeMsg and Wikipedia.
func (s setup) streams() (paths []string, err error) {
	for name, args := range map[string][]string{"CollegeMsg": {s.collegeMsg()}, "Wikipedia": {filepath.Join(s.data, "events", "wikipedia_nofeat.csv.gz"), "--bipartite"}} {
		path, err := s.prepare(name, slices.Concat([]string{"import", "events", "--force"}, args)...)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	slices.Sort(paths)
	return paths, nil
}

func sum[T int64 | float64](counts []T) (total float64) {
	for _, n := range counts {
		total += float64(n)
	}
	return total
}

// traffic counts the rows of state that travel in an epoch. The model is narrow, since its width changes no count.
func (s setup) traffic() error {
	streams, err := s.streams()
	if err != nil {
		return err
	}
	fmt.Print("\nRows of state on 4 ranks at batch 600\n\n| Stream | --owners | Rows sent | Times fewer than one for each occurrence, with modulo | Busiest over mean | Busiest over range's |\n|---|---|---|---|---|---|\n")
	for _, data := range streams {
		var results [3]train.Result
		rules := []string{"range", "modulo", "mincut"}
		for i, owners := range rules {
			if _, err := measure(s.train(data, "-n", "4", "--batch", "600", "--epochs", "1", "--width", "8", "--owners", owners), &results[i]); err != nil {
				return err
			}
		}
		for i, r := range results {
			rows, busiest := sum(r.Tallies["state_rows_sent"]), float64(slices.Max(r.StateBytes))
			fmt.Printf("| %s | %s | %.0f | %.1f | %.3f | %.2f |\n", filepath.Base(data), rules[i], rows, sum(results[1].Tallies["state_rows_by_occurrence"])/rows,
				4*busiest/sum(r.StateBytes), busiest/float64(slices.Max(results[0].StateBytes)))
		}
	}
	return nil
}

// throttled returns an epoch on two ranks over a link that WEFT_SLOW_LINK describes.
func (s setup) throttled(data, link string, flags ...string) (result train.Result, err error) {
	command := s.train(data, slices.Concat([]string{"-n", "2", "--batch", "600", "--epochs", "1", "--exchange", "shard"}, flags)...)
	command.Env = append(os.Environ(), "WEFT_SLOW_LINK="+link)
	_, err = measure(command, &result)
	return result, err
}

// overlap throttles one kind of collective until it is half of an unpipelined step, and then turns each technique on alone.
func (s setup) overlap() error {
	data, err := s.prepare("messages", "import", "events", s.collegeMsg(), "--force")
	if err != nil {
		return err
	}
	fmt.Print("\nTGN on CollegeMsg, two ranks at batch 600, over a throttled link\n\n| Throttled | Its share of an unpipelined step | Flags | Times as fast |\n|---|---|---|---|\n")
	for _, trial := range []struct {
		only     string
		variants [][]string
	}{
		{"all-to-all", [][]string{{"--buckets=false"}, {"--buckets=false", "--staleness", "auto"}, {"--buckets=false", "--prefetch=false"}}},
		{"all-reduce", [][]string{{"--prefetch=false", "--micro-batches", "1"}, {"--pipeline=false", "--late-gradients"}, {"--late-gradients"}}},
	} {
		ratios, shares := make([][]float64, len(trial.variants)), []float64{}
		for range s.rounds {
			free, err := s.throttled(data, "", "--pipeline=false")
			if err != nil {
				return err
			}
			bytes := float64(free.StateBytes[0]) / 2
			if trial.only == "all-reduce" {
				bytes = float64(free.Epochs[0].BytesSent[0]) - bytes
			}
			link := fmt.Sprintf("only=%s,bandwidth=%.0f", trial.only, bytes/free.Epochs[0].TrainSeconds)
			plain, err := s.throttled(data, link, "--pipeline=false")
			if err != nil {
				return err
			}
			shares = append(shares, 1-free.Epochs[0].TrainSeconds/plain.Epochs[0].TrainSeconds)
			for i, flags := range trial.variants {
				result, err := s.throttled(data, link, flags...)
				if err != nil {
					return err
				}
				ratios[i] = append(ratios[i], plain.Epochs[0].TrainSeconds/result.Epochs[0].TrainSeconds)
			}
		}
		for i, flags := range trial.variants {
			fmt.Printf("| %s | %.0f%% | %s | %.2f %.2f |\n", trial.only, 100*median(shares), strings.Join(flags, " "), median(ratios[i]), ratios[i])
		}
	}
	return nil
}

func (s setup) modelAccuracy() error {
	return s.accuracy("CollegeMsg without pair features, three epochs", s.collegeMsg(), 1, []string{"--pair-features=false", "--epochs", "3", "--model"},
		[]string{"jodie"}, []string{"apan"}, []string{"tgat"})
}

// inexactAccuracy runs on one rank, since the number of ranks does not change what these options compute.
func (s setup) inexactAccuracy() error {
	streams, err := s.streams()
	for i := 0; err == nil && i < len(streams); i++ {
		err = s.accuracy("TGN on "+filepath.Base(streams[i])+" at batch 600, one epoch", streams[i], 3, []string{"--batch", "600", "--epochs", "1"},
			[]string{"--staleness", "1"}, []string{"--staleness", "2"}, []string{"--staleness", "2", "--mitigation", "0.95"}, []string{"--late-gradients", "--half-gradients"})
	}
	return err
}
