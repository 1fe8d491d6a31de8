package main

import (
	"fmt"
	"strings"
)

// growth runs snapshots, signals and static graphs at a size and at ten times that, to show whatever grows faster than the job.
func growth(b *bench) table {
	const graph = "$SCRATCH/grown.txt --features $SCRATCH/grown.npy --labels $SCRATCH/grown.csv"
	t := newTable("Work", "Size", "Making the dataset, s", "An epoch, s", "Its operations, billions", "The rest of the run, s", "Peak MiB")
	t.note = "A cell has the figure at each size, and their ratio."
	for _, work := range []struct {
		name, unit string
		size       int
		data       string // with SIZE for that; commands have a semicolon between
		flags      string
	}{
		{"T-GCN on the links of 20 snapshots", "nodes", 5000, "generate snapshots --snapshots 20 --nodes SIZE", "--epochs 1"},
		{"T-GCN on the links of snapshots of 1,000 nodes", "snapshots", 100, "generate snapshots --snapshots SIZE", "--epochs 1"},
		{"T-GCN forecasting 200 steps", "nodes", 200, "generate signal --snapshots 200 --nodes SIZE", "--epochs 1"},
		{"T-GCN forecasting 50 nodes", "steps", 1000, "generate signal --nodes 50 --snapshots SIZE", "--epochs 1"},
		{"GCN on 4 parts", "nodes", 50_000, "generate static --force --nodes SIZE -o " + graph + "; partition --parts 4 " + graph, "--epochs 3"},
		{"GCN on 4 parts, `--batch 1024`", "nodes", 50_000, "generate static --force --nodes SIZE -o " + graph + "; partition --parts 4 " + graph, "--epochs 1 --batch 1024"},
	} {
		if b.quick {
			work.size = max(work.size/50, 200)
		}
		var making [2]series
		var commands []command
		for i, size := range []int{work.size, 10 * work.size} {
			data := fmt.Sprint("$SCRATCH/grown", i)
			var took cost
			for args := range strings.SplitSeq(strings.ReplaceAll(work.data, "SIZE", fmt.Sprint(size))+" --force -o "+data, ";") {
				took = b.run(b.weft(args).on(1), nil)
			}
			making[i].add(took.seconds)
			commands = append(commands, b.trainer(data, work.flags).on(1))
		}
		all := b.inTurns(commands...)
		cell := func(small, large series) string {
			return fmt.Sprintf("%s, %s (%.1f)", figure(small.median()), figure(large.median()), large.over(small))
		}
		both := func(of func(training) float64) string { return cell(all[0].each(of), all[1].each(of)) }
		t.add(work.name, fmt.Sprintf("%d, %d %s", work.size, 10*work.size, work.unit), cell(making[0], making[1]), both(training.epochSeconds),
			both(func(t training) float64 { return t.operations() / 1e9 }), both(training.otherSeconds), both(func(t training) float64 { return float64(t.peak >> 20) }))
	}
	return t
}
