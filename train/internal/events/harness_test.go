package events

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/need"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/kernels/cpu"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/workload"
)

var (
	defaults = workload.Settings{Model: "tgn", Batch: 200, Width: 100, Heads: 2, Neighbours: 10, Dropout: 0.1, PairFeatures: true}
	small    = workload.Settings{Model: "tgn", Batch: 20, Width: 8, Heads: 2, Neighbours: 10, Dropout: 0.1, PairFeatures: true}
)

// generated returns a stream with features, loops and many tied times.
func generated(events int) *graph.Events {
	e := graph.Generate(graph.Recipe{Nodes: 50, Events: events, EdgeFeatures: 3, NodeFeatures: 5, Seed: 1})
	for i := range e.Time {
		e.Time[i] -= e.Time[i] % 60
	}
	return e
}

func collegeMsg(t *testing.T) *graph.Events {
	set, err := io.ImportEvents(t.Context(), need.Data(t, "events/CollegeMsg.txt.gz"), io.EventOptions{}, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return set.Events
}

func clone(e *graph.Events) *graph.Events {
	c := *e
	c.Src, c.Dst, c.Time = slices.Clone(e.Src), slices.Clone(e.Dst), slices.Clone(e.Time)
	c.EdgeFeatures.Values, c.NodeFeatures.Values = slices.Clone(e.EdgeFeatures.Values), slices.Clone(e.NodeFeatures.Values)
	return &c
}

// alone runs a function as the only rank, on the CPU.
func alone(t *testing.T, program func(rank workload.Rank)) {
	t.Helper()
	device, err := cpu.Open(1)
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	world := spmd.Alone()
	if err := world.Run(t.Context(), time.Minute, func(context.Context) error {
		program(workload.Rank{Team: world.NewTeam(device, nil), Stream: device.NewStream()})
		return nil
	}, func(error) {}); err != nil {
		t.Fatal(err)
	}
}

func mustNew(rank workload.Rank, stream *graph.Events, settings workload.Settings, statistics *Statistics) *Workload {
	w, err := New(rank, clone(stream), settings, statistics)
	if err != nil {
		panic(err)
	}
	return w
}

func (w *Workload) download(m kernels.Matrix) []float32 {
	values := make([]float32, m.Rows()*m.Cols())
	kernels.Download(w.Stream, values, m)
	return values
}

func (w *Workload) byName(flat kernels.Matrix) map[string][]float32 {
	values, named := w.download(flat), map[string][]float32{}
	for _, p := range w.params.List() {
		from, to := p.Span()
		named[p.Name()] = values[from:to]
	}
	return named
}

// learner returns a function that takes a step as the loop does.
func (w *Workload) learner() func(step int) {
	adam, loss := nn.NewAdam(w.params, 1e-3), kernels.Alloc[float32](w.Stream.Device(), 1, 1)
	return func(step int) {
		w.Learn(1, step, loss)
		w.Team.AllReduce(w.Stream, w.params.Grads()).Wait(w.Stream)
		adam.Step()
	}
}

// learnSteps trains as the loop does, and returns each step's gradients and loss by name.
func (w *Workload) learnSteps(steps int) (taken []map[string][]float32) {
	adam, loss := nn.NewAdam(w.params, 1e-3), kernels.Alloc[float32](w.Stream.Device(), 1, 1)
	for step := range steps {
		kernels.Run(w.Stream, kernels.Sum{Out: loss})
		w.Learn(1, step, loss)
		w.Team.AllReduce(w.Stream, w.params.Grads()).Wait(w.Stream)
		w.Team.AllReduce(w.Stream, loss).Wait(w.Stream)
		taken = append(taken, w.byName(w.params.Grads()))
		taken[step]["loss"] = w.download(loss)
		adam.Step()
	}
	return taken
}

// distance is ‖got − want‖/‖want‖, and is infinite for a NaN or another length.
func distance(got, want []float32) float64 {
	if len(got) != len(want) || len(want) == 0 {
		return math.Inf(1)
	}
	var miss, size float64
	for i, x := range want {
		miss, size = miss+math.Pow(float64(got[i]-x), 2), size+float64(x)*float64(x)
	}
	if math.IsNaN(miss) {
		return math.Inf(1)
	}
	return math.Sqrt(miss / max(size, 1e-60))
}
