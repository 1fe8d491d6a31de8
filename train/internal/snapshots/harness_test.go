package snapshots

import (
	"context"
	"math"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/kernels/cpu"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/workload"
)

func settingsFor(model, task string) workload.Settings {
	return workload.Settings{
		Model: model, Task: task, Batch: 3, Width: 6, Heads: 2, Window: 3, Horizon: 2, Change: true, Aggregate: "sym",
		Reuse: true, Incremental: true, FallBack: 0.5, CacheSize: "auto", Borders: "overlap", Fanout: 2,
		Schedule: "psg", Placement: "block", Costs: "counted",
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
	segment, err := spmd.NewSegment(ranks)
	if err != nil {
		t.Fatal(err)
	}
	defer segment.Close()
	var group sync.WaitGroup
	for rank := range ranks {
		world, err := spmd.Attach(segment, rank, ranks)
		if err != nil {
			t.Fatal(err)
		}
		group.Go(func() {
			_ = world.Run(t.Context(), 5*time.Minute, func(context.Context) error {
				device, err := cpu.Open(1)
				if err != nil {
					return err
				}
				defer device.Close()
				w, err := New(t.Context(), workload.Rank{Team: world.NewTeam(device, nil), Stream: device.NewStream()}, dataset, settings)
				if err == nil {
					program(w)
				}
				return err
			}, func(err error) { t.Errorf("%+v: %v", settings, err) })
		})
	}
	group.Wait()
}

func (w *Workload) download(m kernels.Matrix) []float32 {
	values := make([]float32, m.Rows()*m.Cols())
	kernels.Download(w.Stream, values, m)
	return values
}

// gradients takes one step's windows, of which this rank has some, and returns all ranks' loss and gradients.
func (w *Workload) gradients(windows []int, total int) (loss float64, grads []float32) {
	slot := kernels.Alloc[float32](w.Stream.Device(), 1, 1)
	kernels.Run(w.Stream, kernels.Sum{Out: slot})
	kernels.Run(w.Stream, kernels.Sum{Out: w.params.Grads()})
	w.setFocus(training, 1, 0)
	w.prepare([][]int{windows}, nil)
	w.learn(windows, total, slot)
	w.Team.AllReduce(w.Stream, w.params.Grads()).Wait(w.Stream)
	w.Team.AllReduce(w.Stream, slot).Wait(w.Stream)
	return float64(w.download(slot)[0]), w.download(w.params.Grads())
}

// distance is ‖got − want‖/‖want‖, and is infinite for a NaN, another length, or nothing but zeros.
func distance(got, want []float32) float64 {
	var miss, size float64
	for i, x := range want[:min(len(got), len(want))] {
		miss, size = miss+math.Pow(float64(got[i]-x), 2), size+float64(x)*float64(x)
	}
	if len(got) != len(want) || math.IsNaN(miss) || size == 0 {
		return math.Inf(1)
	}
	return math.Sqrt(miss / size)
}

func importSnapshots(t testing.TB, file string, count, life int) *io.Dataset {
	series, err := io.ImportSnapshots(t.Context(), file, io.SnapshotOptions{Count: count, Life: life}, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	dataset, err := series.Save(t.Context(), filepath.Join(t.TempDir(), "data"), false)
	if err != nil {
		t.Fatal(err)
	}
	return dataset
}
