package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/train"
)

// A race sets weft against a peer on snapshots. Their splits may differ, so it compares the time of a training window.
type race struct {
	title, dataset, score string
	flags                 []string
	variants              [][]string            // more flags, for each of weft's rows
	windows               func(io.Manifest) int // that weft trains on
	script                string
	peerFlags             []string
}

// A lane is one program's turns.
type lane struct {
	first, later []float64 // seconds a window, in a turn's first epoch and in the median of the others
	peakMiB      int64
	score        float64
	tallies      map[string][]int64
}

func (l *lane) add(first, later float64, windows int, peakMiB int64) {
	l.first, l.later = append(l.first, first/float64(windows)), append(l.later, later/float64(windows))
	l.peakMiB = max(l.peakMiB, peakMiB)
}

// hold runs a race, and prints its table.
func (s setup) hold(r race) error {
	dataset, err := io.OpenDataset(r.dataset)
	if err != nil {
		return err
	}
	epochs, windows := []string{"--epochs", strconv.Itoa(s.turnEpochs)}, r.windows(dataset.Manifest)
	ours, theirs := make([]lane, len(r.variants)), lane{}
	var peer struct {
		First   float64            `json:"first_epoch_wall_s"`
		Later   float64            `json:"epoch_wall_s"`
		Windows int                `json:"training_windows"`
		Scores  map[string]float64 `json:"scores"`
	}
	for range s.rounds {
		for i, variant := range r.variants {
			var result train.Result
			peak, err := measure(s.train(r.dataset, slices.Concat(r.flags, variant, epochs, []string{"--patience", "0"})...), &result)
			if err != nil {
				return err
			}
			seconds := epochSeconds(result.Epochs)
			ours[i].add(seconds[0], median(seconds[min(1, len(seconds)-1):]), windows, peak)
			ours[i].score, ours[i].tallies = result.Test[r.score], result.Tallies
		}
		peak, err := measure(s.peer(r.script, slices.Concat(r.peerFlags, epochs)...), &peer)
		if err != nil {
			return err
		}
		theirs.add(peer.First, peer.Later, peer.Windows, peak)
		theirs.score = peer.Scores["test_"+r.score]
	}
	r.print(ours, theirs)
	fmt.Printf("\nweft trains on %d windows and PyG on %d. Rounds: %d; epochs in each: %d.\n", windows, peer.Windows, s.rounds, s.turnEpochs)
	return nil
}

func (r race) print(ours []lane, theirs lane) {
	fmt.Printf("\n%s, one core\n\n| | ms a window | Times as fast | In the first epoch | Peak MiB | Test %s | Cache hits | Patched | From scratch | Fell back |\n|%s\n",
		r.title, strings.ToUpper(r.score), strings.Repeat("---|", 10))
	row := func(name string, l lane) {
		fmt.Printf("| %s | %.2f | %.2f | %.2f | %d | %.3f |", name, 1000*median(l.later), medianRatio(theirs.later, l.later), medianRatio(theirs.first, l.first), l.peakMiB, l.score)
	}
	for i, l := range ours {
		row(strings.Join(append([]string{"weft"}, r.variants[i]...), " "), l)
		count := func(name string) float64 { return float64(l.tallies[name][0]) }
		hits, patched, fromScratch := count("cache_hits"), count("aggregates_patched"), count("aggregates_from_scratch")
		fmt.Printf(" %.0f%% | %.0f | %.0f | %.0f%% |\n", 100*hits/(hits+count("cache_misses")), patched, fromScratch, 100*count("aggregates_fallen_back")/(patched+fromScratch))
	}
	row("PyG", theirs)
	fmt.Println(" | | | |")
}

func medianRatio(above, below []float64) float64 {
	var ratios []float64
	for i := range above {
		ratios = append(ratios, above[i]/below[i])
	}
	return median(ratios)
}
