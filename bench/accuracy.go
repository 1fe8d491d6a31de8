package main

import "fmt"

// meanScore trains once for each round, with the round as the seed.
func (b *bench) meanScore(score, flags string, data func(seed string) source) float64 {
	var scores series
	for round := range b.rounds {
		seed := fmt.Sprint("--seed ", round)
		scores.add(b.train(b.trainer(b.dataset(data(seed)), flags+" "+seed)).Test[score])
	}
	return scores.mean()
}

// accuracy shows what models, inexact options and the order of windows do to the score.
func accuracy(b *bench) table {
	inexact := []string{"", "--staleness 2", "--staleness 2 --mitigation 0.95", "--late-gradients --half-gradients"}
	t := newTable("Data", "Flags", "More flags", "Mean test AP")
	for _, group := range []struct {
		data     source
		flags    string
		variants []string
	}{
		{collegeMsg, "--epochs 3 --pair-features=false", []string{"--model tgn", "--model jodie", "--model apan", "--model tgat"}},
		{collegeMsg, "--batch 600 --epochs 1", inexact},
		{wikipedia, "--batch 600 --epochs 1", inexact},
		{collegeSnapshots, "-n 2", []string{"--schedule psg --batch 2", "--schedule psg", "--schedule greedy", "--schedule greedy --placement any"}},
	} {
		for _, variant := range group.variants {
			mean := b.meanScore("ap", group.flags+" "+variant, func(string) source { return group.data })
			t.add(group.data.name, code(group.flags), code(variant), fmt.Sprintf("%.4f", mean))
		}
	}
	return t
}

// staticAccuracy trains GCN on one part and on four. A seed decides the split, the parts and the training.
func staticAccuracy(b *bench) table {
	t := newTable("Graph", "One part", "Four, `--sync-every step`", "Four, `--sync-every 5`")
	for _, graph := range []source{cora, facebook} {
		mean := func(parts, flags string) string {
			return percent(b.meanScore("accuracy", flags, func(seed string) source { return graph.with("--parts " + parts + " " + seed) }))
		}
		t.add(graph.name, mean("1", ""), mean("4", "-n 2 --sync-every step"), mean("4", "-n 2 --sync-every 5"))
	}
	return t
}
