package main

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
)

// The tables of what only a package's own benchmark can reach.

// metrics are what Go benchmarks report, by a sub-benchmark's name and a unit.
type metrics map[[2]string]series

// goBenchmark runs one of a package's benchmarks in each round, with so many iterations.
func (b *bench) goBenchmark(pkg, name string, iterations int) metrics {
	all := metrics{}
	args := fmt.Sprintf("test %s -run ^$ -bench ^Benchmark%s$ -benchtime %dx -timeout 1h", pkg, name, iterations)
	for range b.rounds {
		printed, _ := b.output(command{program: "go", args: args})
		all.read(printed)
	}
	return all
}

// read adds the lines of the form "BenchmarkName/sub-2  iterations  value unit  value unit".
func (m metrics) read(printed string) {
	for line := range strings.Lines(printed) {
		words := strings.Fields(line)
		if len(words) < 4 || !strings.HasPrefix(words[0], "Benchmark") {
			continue
		}
		_, sub, _ := strings.Cut(words[0], "/")
		sub = strings.TrimSuffix(sub, fmt.Sprint("-", runtime.GOMAXPROCS(0)))
		for i := 2; i+1 < len(words); i += 2 {
			value, err := strconv.ParseFloat(words[i], 64)
			check(err)
			key := [2]string{sub, words[i+1]}
			m[key] = append(m[key], value)
		}
	}
}

func (m metrics) of(sub, unit string) series {
	s := m[[2]string{sub, unit}]
	if len(s) == 0 {
		check(fmt.Errorf("the benchmark reports no %s for %s; bring this table in line with it", unit, sub))
	}
	return s
}

// preparing is the host's work for TGN's batches.
func preparing(b *bench) table {
	m := b.goBenchmark("./train/internal/events", "PreparingBatches", 4)
	t := newTable("Batches", "One core, µs an event", "Two cores", "Ratio")
	for _, row := range [][2]string{{"As sampled", "dummies=false"}, {"Padded for CUDA graphs", "dummies=true"}} {
		one, two := m.of(row[1]+"/cores=1", "ns/event"), m.of(row[1]+"/cores=2", "ns/event")
		t.add(row[0], figure(one.median()/1e3), figure(two.median()/1e3), fmt.Sprintf("%.2f", one.over(two)))
	}
	return t
}

// messages counts those of a TGN step on many ranks, with a test double of MPI.
func messages(b *bench) table {
	m := b.goBenchmark("./spmd", "StepCounts", 1)
	t := newTable("Ranks", "Sends within the host", "MPI collectives", "Loss less one rank's")
	for _, ranks := range []string{"8", "16", "64", "512"} {
		median := func(unit string) float64 { return m.of(ranks+"-ranks", unit).median() }
		t.add(ranks, fmt.Sprintf("%.0f", median("sends/step")), fmt.Sprintf("%.0f", median("MPI-calls/step")),
			fmt.Sprintf("%.0e", median("nano-loss-from-one-rank")/1e9))
	}
	return t
}

// incremental sets a patch against aggregating from scratch.
func incremental(b *bench) table {
	m := b.goBenchmark("./train/internal/snapshots/cache", "Incremental", 3)
	t := newTable("`--aggregate`", "Change known", "While finding it")
	for _, name := range []string{"sum", "mean", "max", "sym"} {
		t.add(code(name), fmt.Sprintf("%.2f", m.of(name, "x-known").median()), fmt.Sprintf("%.2f", m.of(name, "x-found").median()))
	}
	return t
}

// cachePolicies simulates the planned cache beside the usual policies.
func cachePolicies(b *bench) table {
	m := b.goBenchmark("./plan", "CachePolicies", 1)
	t := newTable("Room", "In time order: planned, LRU, LFU", "Shuffled: planned, LRU, LFU", "Eight batches of nodes: sequence-first, node-first")
	for _, slots := range []string{"10", "30", "60"} {
		hits := func(order string, policies ...string) string {
			var cells []string
			for _, policy := range policies {
				cells = append(cells, fmt.Sprintf("%.0f%%", m.of(order+"/"+slots+"_slots", policy).median()))
			}
			return strings.Join(cells, ", ")
		}
		t.add(slots, hits("ordered", "planned", "LRU", "LFU"), hits("shuffled", "planned", "LRU", "LFU"),
			hits("batches", "sequence-first", "node-first"))
	}
	return t
}
