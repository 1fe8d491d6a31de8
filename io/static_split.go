package io

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/internal/usage"
)

const defaultSplit = "0.6,0.2,0.2"

// splitNames are what a file may call each value of [graph.Part.Splits].
var splitNames = [...][]string{{"none"}, {"train", "training"}, {"val", "valid", "validation", "dev"}, {"test", "testing"}}

var errNothingToSplit = usage.Errorf("--split and --splits divide the labelled nodes, and there are none; add --labels")

// splitSizes are those of training, validation and test: all shares, or all counts.
type splitSizes [3]float64

func (s splitSizes) areCounts() bool { return s[0] >= 1 }

func parseSplit(text string) (sizes splitSizes, err error) {
	items := strings.Split(text, ",")
	fits := len(items) == len(sizes)
	for i := 0; fits && i < len(sizes); i++ {
		sizes[i], err = strconv.ParseFloat(strings.TrimSpace(items[i]), 64)
		fits = err == nil && sizes[i] > 0 && sizes[i] <= math.MaxInt32 && (!sizes.areCounts() || sizes[i] == math.Trunc(sizes[i]))
	}
	if !fits || !sizes.areCounts() && sizes[0]+sizes[1]+sizes[2] > 1+1e-9 {
		return sizes, usage.Errorf("--split is %q; give training, validation and test as shares that add up to at most 1 (0.6,0.2,0.2) or as counts (140,500,1000), all above zero", text)
	}
	return sizes, nil
}

// drawSplit shuffles the new labelled nodes by the seed and their ids alone, and deals them out.
// A count of training nodes comes evenly from the classes, as in Planetoid's splits.
func (s *staticImport) drawSplit(sizes splitSizes) error {
	key, members := random.Seed(s.options.Seed).For("split"), make([]int, len(s.Classes))
	order := make([]uint64, 0, s.Nodes-len(s.kept)) // a random number above each node
	for node := len(s.kept); node < s.Nodes; node++ {
		if label := s.labels[node]; label >= 0 {
			order = append(order, uint64(key.For(string(s.ids.Name(int32(node)))))<<32|uint64(node))
			members[label]++
		}
	}
	slices.Sort(order)
	var left [3]int
	for i, sum, dealt := 0, 0.0, 0; i < len(left); i++ {
		if sum += sizes[i]; sizes.areCounts() {
			left[i] = int(sizes[i])
		} else {
			left[i] = int(math.Round(sum*float64(len(order)))) - dealt
		}
		if dealt += left[i]; dealt > len(order) {
			return usage.Errorf("--split %s asks for more than the %d labelled nodes; lower it, or give shares", s.options.Split, len(order))
		}
	}
	s.note(fmt.Sprintf("split by seed %d: %d training, %d validation and %d test nodes", s.options.Seed, left[0], left[1], left[2]))
	quotas := members
	if sizes.areCounts() {
		quotas = evenQuotas(members, left[0])
	}
	for _, entry := range order {
		node := uint32(entry)
		for i := range left {
			if quota := &quotas[s.labels[node]]; left[i] > 0 && (i > 0 || *quota > 0) {
				s.splits[node] = uint8(i + 1)
				left[i]--
				*quota--
				break
			}
		}
	}
	return nil
}

// evenQuotas shares a total among classes, as equally as their members allow.
func evenQuotas(members []int, total int) []int {
	quotas := make([]int, len(members))
	for class := 0; total > 0; class = (class + 1) % len(members) {
		if quotas[class] < members[class] {
			quotas[class]++
			total--
		}
	}
	return quotas
}

func (s *staticImport) readSplits() error {
	unlabelled := 0
	found, err := s.eachValue(s.options.Splits, "", func(node int32, value []byte) error {
		name := strings.ToLower(string(value))
		switch split := slices.IndexFunc(splitNames[:], func(names []string) bool { return slices.Contains(names, name) }); {
		case split == 0 || marksMissing(name):
		case split < 0:
			return fmt.Errorf("%q is no split; write a table of ids and train, val, test or none", value)
		case s.labels[node] < 0:
			unlabelled++
		case s.splits[node] != 0 && int(s.splits[node]) != split:
			return fmt.Errorf("id %q is in two splits; keep one", s.ids.Name(node))
		default:
			s.splits[node] = uint8(split)
		}
		return nil
	})
	if err != nil {
		return err
	}
	var size PartSize
	if size.countSplits(s.splits[len(s.kept):]); size.Training == 0 && s.kept == nil {
		return fmt.Errorf("%s puts no labelled node in training; write rows of an id, as in the edges, and train, val or test", shownPath(s.options.Splits))
	}
	s.note(fmt.Sprintf("%s: %d training, %d validation and %d test nodes; left out for want of a label: %d%s",
		shownPath(s.options.Splits), size.Training, size.Validation, size.Test, unlabelled, found))
	return nil
}
