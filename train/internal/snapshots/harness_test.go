package snapshots

import (
	"path/filepath"
	"testing"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/train/internal/workload"
	"github.com/weftgraph/weft/train/internal/worktest"
)

func settingsFor(model, task string) workload.Settings {
	return workload.Settings{
		Model: model, Task: task, Batch: 3, LearningRate: 1e-3, Width: 6, Heads: 2, Window: 3, Horizon: 2, Change: true, Aggregate: "sym",
		Reuse: true, Incremental: true, FallBack: 0.5, CacheSize: "auto", Borders: "overlap", Fanout: 2,
		Pipeline: true, Prefetch: true, Schedule: "psg", Placement: "block", Costs: "counted",
	}
}

// changing is a small series in which all that can change does.
var changing = graph.SeriesRecipe{
	Nodes: 60, Edges: 70, Snapshots: 60, Features: 3, Classes: 3, Skew: 0.5, Churn: 0.06, FeatureChurn: 0.05, Directed: true, Weighted: true, Seed: 1,
}

func generate(t testing.TB, recipe graph.SeriesRecipe) *io.Dataset {
	dataset, err := io.GenerateSeries(recipe).Save(t.Context(), filepath.Join(t.TempDir(), "data"), false)
	if err != nil {
		t.Fatal(err)
	}
	return dataset
}

// onRanks runs a function on each rank of a workload, as goroutines over real shared memory.
func onRanks(t testing.TB, ranks int, dataset *io.Dataset, settings workload.Settings, program func(w *Workload)) {
	t.Helper()
	worktest.OnRanks(t, ranks, "", func(rank workload.Rank) {
		w, err := New(t.Context(), rank, dataset, settings)
		if err != nil {
			panic(err)
		}
		defer w.Close()
		program(w)
	})
}

// gradients takes one step's windows, of which this rank has some, and returns all ranks' loss and gradients.
func (w *Workload) gradients(windows []int, total int) (loss float64, grads []float32) {
	slot := kernels.Alloc[float32](w.Stream.Device(), 1, 1)
	kernels.Run(w.Stream, kernels.Sum{Out: slot})
	kernels.Run(w.Stream, kernels.Sum{Out: w.params.Grads()})
	w.setFocus(training, 1, 0)
	w.prepare([][]int{windows}, nil)
	w.learn(windows, total, slot, nil)
	w.Team.AllReduce(w.Stream, w.params.Grads()).Wait(w.Stream)
	w.Team.AllReduce(w.Stream, slot).Wait(w.Stream)
	return float64(workload.Values(w.Stream, slot)[0]), workload.Values(w.Stream, w.params.Grads())
}

func importSnapshots(t testing.TB, file string, count, life int) *io.Dataset {
	series, err := io.ImportSnapshots(t.Context(), []string{file}, io.SnapshotOptions{Count: count, Life: life}, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	dataset, err := series.Save(t.Context(), filepath.Join(t.TempDir(), "data"), false)
	if err != nil {
		t.Fatal(err)
	}
	return dataset
}
