package main

import (
	"fmt"
)

// A trainingJob is a model, the data that it learns, and any further flags of weft train.
type trainingJob struct {
	data         source
	model, flags string
}

// trainSeeds trains once for each seed from 0 up.
func (b *bench) trainSeeds(job trainingJob, count int) (seeds turns) {
	for seed := range count {
		flags := fmt.Sprintf("%s --model %s --seed %d", job.flags, job.model, seed)
		seeds = append(seeds, b.train(b.trainer(b.dataset(job.data), flags)))
	}
	return seeds
}

// bestBaseline gives the best of the baselines' mean scores, and names that baseline.
func bestBaseline(seeds turns, score string) string {
	means := map[string]float64{}
	for name := range seeds[0].Baselines {
		means[name] = seeds.each(func(t training) float64 { return t.Baselines[name][score] }).mean()
	}
	if score == "rmse" {
		return lowest(means)
	}
	return highest(means)
}

// otherTasks shows the labels of a stream's nodes, and forecasts by the models for snapshots.
func otherTasks(b *bench) table {
	t := newTable("Data", "Model", "Flags", "Test score", "The model", "Best baseline")
	for _, row := range []struct {
		job   trainingJob
		score string
	}{
		{trainingJob{wikipedia, "tgn", "--task labels --epochs 2"}, "auc"},
		{trainingJob{office, "tgn", "--task labels --epochs 3"}, "accuracy"},
		{trainingJob{losLoop, "tgcn", "--epochs 5"}, "rmse"},
		{trainingJob{englandCovid, "tgcn", "--window 4 --horizon 1 --batch 1"}, "rmse"},
		{trainingJob{chickenpox, "evolvegcn-o", ""}, "rmse"},
	} {
		seeds := b.trainSeeds(row.job, b.rounds)
		mean := fmt.Sprintf("%.4f", testScores(seeds, row.score).mean())
		t.add(row.job.data.name, code(row.job.model), code(row.job.flags), scoreName(row.score), mean, bestBaseline(seeds, row.score))
	}
	return t
}
