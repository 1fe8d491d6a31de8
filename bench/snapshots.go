package main

import (
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/weftgraph/weft/io"
)

// A size is that of the generated series.
type size struct{ nodes, edges, features, snapshots int }

const linkWindow = 4

var linkFlags = []string{"--window", strconv.Itoa(linkWindow), "--batch", "1"}

// linkWindows counts weft's training windows: the first 70% of those that have links to predict.
func linkWindows(m io.Manifest) int {
	targets := 0
	for _, links := range m.Links[min(linkWindow, len(m.Links)):] {
		if links > 0 {
			targets++
		}
	}
	return targets * 7 / 10
}

func (s setup) forecast() error {
	const window, horizon = 12, 3
	signal, adjacency := filepath.Join(s.data, "signals", "los_speed.csv.gz"), filepath.Join(s.data, "signals", "los_adj.csv")
	dataset, err := s.prepare("forecast", "import", "signal", signal, "--graph", adjacency)
	if err != nil {
		return err
	}
	both := []string{"--model", "tgcn", "--window", strconv.Itoa(window), "--horizon", strconv.Itoa(horizon), "--batch", "32"}
	return s.hold(race{
		title: "T-GCN forecasting Los-loop", dataset: dataset, score: "rmse", flags: both, variants: [][]string{nil},
		windows: func(m io.Manifest) int { return m.Snapshots*7/10 - window - horizon + 1 },
		script:  "snapshots_pyg.py", peerFlags: append([]string{"forecast", "--signal", signal, "--adj", adjacency, "--residual"}, both...),
	})
}

func (s setup) links() error {
	const count, life = "100", "5"
	dataset, err := s.prepare("links", "import", "snapshots", s.collegeMsg(), "--count", count, "--life", life)
	if err != nil {
		return err
	}
	return s.hold(race{
		title: "T-GCN predicting the links of CollegeMsg", dataset: dataset, score: "ap", windows: linkWindows,
		flags: append([]string{"--model", "tgcn"}, linkFlags...), variants: [][]string{nil},
		script:    "snapshots_pyg.py",
		peerFlags: []string{"link", "--model", "tgcn", "--events", s.collegeMsg(), "--snapshots", count, "--life", life, "--window", strconv.Itoa(linkWindow)},
	})
}

func (s setup) large() error {
	dataset, err := s.prepare("large", "generate", "snapshots", "--nodes", strconv.Itoa(s.size.nodes), "--edges", strconv.Itoa(s.size.edges),
		"--node-feature-width", strconv.Itoa(s.size.features), "--snapshots", strconv.Itoa(s.size.snapshots), "--churn", "0.01")
	if err != nil {
		return err
	}
	return s.hold(race{
		title:   fmt.Sprintf("GCRN-M1 predicting the links of %d generated snapshots of %d nodes, %d edges and %d features", s.size.snapshots, s.size.nodes, s.size.edges, s.size.features),
		dataset: dataset, score: "ap", windows: linkWindows,
		flags:    append([]string{"--model", "gcrn-m1", "--aggregate", "mean"}, linkFlags...),
		variants: [][]string{nil, {"--cache-size", "10%"}, {"--cache-size", "10%", "--incremental=false"}},
		script:   "stacked_pyg.py", peerFlags: []string{"--dataset", dataset, "--window", strconv.Itoa(linkWindow)},
	})
}
