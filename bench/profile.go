package main

import (
	"strconv"
	"strings"
)

// kernelGroups are the columns of the profile, each with the operations that it adds up.
var kernelGroups = []struct{ name, operations string }{
	{"Dense products", "MatMul"},
	{"Attention or sparse products", "Attend AttendGrad AttendSpread SegmentSum"},
	{"Time codes", "TimeCode"},
	{"Gates", "GRU GRUGrad Blend BlendGrad"},
	{"Activations, sums and joins", "Activate ActivateGrad Sum Join"},
}

// profile says where a whole training's time goes, by its --profile cpu.
func profile(b *bench) table {
	header := []string{"Work"}
	for _, group := range kernelGroups {
		header = append(header, group.name)
	}
	t := newTable(append(header, "Sampling, baselines and the rest")...)
	for _, work := range []struct {
		model string
		data  source
		flags string
	}{
		{"TGN", collegeMsg, "--epochs 10 --patience 0"},
		{"T-GCN", losLoop, losLoopRace.flags + " --epochs 4"},
		{"`lags`", losLoop, "--model lags --season 288 --epochs 15 --patience 0"},
		{"`walks`", collegeMsg, "--model walks --epochs 6 --patience 0"},
	} {
		b.run(b.trainer(b.dataset(work.data), work.flags+" --profile cpu").on(1), nil)
		top, _ := b.output(command{program: "go", args: "tool pprof -top -nodefraction=0 $SCRATCH/run/profiles/rank-0/cpu.pprof"})
		shares, rest := flatShares(top), 1.0
		cells := []string{work.model + " on " + b.nameOf(work.data)}
		for _, group := range kernelGroups {
			share := 0.0
			for operation := range strings.FieldsSeq(group.operations) {
				share += shares["kernels."+operation]
			}
			cells, rest = append(cells, percent(share)), rest-share
		}
		t.add(append(cells, percent(rest))...)
	}
	return t
}

// flatShares reads the lines of pprof -top: flat, flat%, sum%, cum, cum% and a function's name.
func flatShares(top string) map[string]float64 {
	shares := map[string]float64{}
	for line := range strings.Lines(top) {
		if words := strings.Fields(line); len(words) == 6 {
			if share, err := strconv.ParseFloat(strings.TrimSuffix(words[1], "%"), 64); err == nil {
				shares[words[5]] += share / 100
			}
		}
	}
	return shares
}
