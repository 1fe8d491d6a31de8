package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// threads sets two threads, and two ranks, on two cores against one thread on one.
func threads(b *bench) table {
	t := newTable("Data", "Flags", "One thread, s", "Two threads, s", "Ratio", "Two ranks, s", "Ratio")
	for _, work := range []struct {
		data  source
		flags string
	}{
		{collegeMsg, "--model tgn --epochs 3"},
		{collegeMsg, "--model walks --epochs 3"},
		{losLoop, "--model lags --season 288 --epochs 4"},
		{losLoop, "--model tgcn --epochs 1"},
	} {
		data := b.dataset(work.data)
		all := b.inTurns(
			b.trainer(data, work.flags).on(1),
			b.trainer(data, work.flags+" --threads 2").on(2),
			b.trainer(data, work.flags+" -n 2").on(2),
		)
		one := all[0].epochSeconds()
		cells := []string{b.nameOf(work.data), code(work.flags), figure(one.median())}
		for _, two := range all[1:] {
			cells = append(cells, figure(two.epochSeconds().median()), fmt.Sprintf("%.2f", one.over(two.epochSeconds())))
		}
		t.add(cells...)
	}
	return t
}

// ranks sets two ranks on two cores against one on one, with the same steps.
func ranks(b *bench) table {
	t := newTable("Work", "Flags", "One rank, s", "Two ranks, s", "Efficiency")
	for _, work := range []struct {
		model string
		data  source
		flags string
	}{
		{"TGN", collegeMsg, "--batch 600 --epochs 2"},
		{"TGN", collegeMsg, "--batch 600 --epochs 2 --split-updates=false"},
		{"T-GCN", source{"40 generated snapshots of 5,000 nodes", "generate snapshots --nodes 5000 --snapshots 40", smallSeries}, "--batch 4 --epochs 3"},
	} {
		data := b.dataset(work.data)
		all := b.inTurns(b.trainer(data, work.flags).on(1), b.trainer(data, work.flags+" -n 2").on(2))
		one, two := all[0].epochSeconds(), all[1].epochSeconds()
		t.add(work.model+" on "+b.nameOf(work.data), code(work.flags), figure(one.median()), figure(two.median()), percent(one.over(two)/2))
	}
	return t
}

// scale imports two streams over the same nodes from text, and trains TGN on each for a whole epoch.
func scale(b *bench) table {
	nodes, sizes := 1_000_000, []int{2_000_000, 20_000_000}
	if b.quick {
		nodes, sizes = 1000, []int{2000, 20_000}
	}
	var imports []cost
	var commands []command
	for _, events := range sizes {
		data := fmt.Sprint("$SCRATCH/stream", events)
		b.run(b.weft(fmt.Sprintf("generate events --nodes %d --edges %d --force -o $SCRATCH/stream.txt", nodes, events)), nil)
		c := b.trainer(data, "-n 2 --epochs 1").on(2)
		c.ranks = true
		imports, commands = append(imports, b.run(b.weft("import events $SCRATCH/stream.txt -o "+data).on(2), nil)), append(commands, c)
	}
	t := newTable("Events", "Import, s", "Import, peak MiB", "Epoch, s", "Training, peak MiB in all", "Picoseconds an operation", "Over the first row's")
	t.note = fmt.Sprintf("Generated over %d nodes.", nodes)
	pace := func(t training) float64 { return 1e12 * t.epochSeconds() / t.operations() }
	all := b.inTurns(commands...)
	for i, turns := range all {
		t.add(fmt.Sprint(sizes[i]), figure(imports[i].seconds), mebibytes(imports[i].peak), figure(turns.epochSeconds().median()), mebibytes(turns.peak()),
			figure(turns.each(pace).median()), fmt.Sprintf("%.2f", turns.each(pace).over(all[0].each(pace))))
	}
	return t
}

// twoHosts trains with real MPI across a throttled link between two network namespaces. It needs root.
func twoHosts(b *bench) table {
	t := newTable("MPI", "Binary", "MB on the link", "Epoch, s")
	for _, binary := range [][2]string{{"This one", b.binary}, {"The earlier release", b.earlier}} {
		if binary[1] == "" {
			continue
		}
		path, err := filepath.Abs(binary[1])
		check(err)
		printed, _ := b.output(command{program: "scripts/two-hosts.sh", args: collegeMsgFile + " " + path})
		for line := range strings.Lines(printed) {
			mpi, figures, _ := strings.Cut(strings.TrimSpace(line), ": ")
			t.add(append([]string{mpi, binary[0]}, strings.Fields(figures)...)...)
		}
	}
	return t
}
