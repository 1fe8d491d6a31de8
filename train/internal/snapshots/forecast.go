package snapshots

import (
	"errors"
	"fmt"
	"math"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/train/internal/workload"
)

// forecast predicts each node's first feature over the horizon, in standard units: as the change
// from its last known value, or with --change=false as it is.
type forecast struct {
	*Workload
	decide *nn.Linear
}

func newForecast(w *Workload) task {
	outputs := w.settings.Horizon
	if w.settings.Decoder {
		outputs = 1
	}
	return &forecast{w, nn.NewLinear(w.params, "decide", w.settings.Width, outputs)}
}

func (k *forecast) protocol() string {
	return fmt.Sprintf("each node's first feature, in its own units, for a horizon of %d after a window of %d; errors pooled over nodes and steps, without missing values", k.settings.Horizon, k.settings.Window)
}

func missing(x float32) bool { return math.IsNaN(float64(x)) }

// values returns the first features in a snapshot, which may lie beyond the last.
func (k *forecast) values(t int) firstFeatures {
	if t >= k.store.dataset.Snapshots {
		return firstFeatures{}
	}
	snapshot, held := k.store.at(t)
	return firstFeatures{snapshot.Rows, &held.Features, k.statistics}
}

type firstFeatures struct {
	rows   []int32
	table  *graph.Features
	scaler *workload.Scaler
}

func (f firstFeatures) of(node int32) float32 {
	if f.table == nil {
		return float32(math.NaN())
	}
	return f.scaler.Standard(f.table.Values[int(f.rows[node])*f.table.Width], 0)
}

// last returns a node's last known value in a window, or else the mean.
func (k *forecast) last(t int, node int32) float32 {
	for back := 1; back <= k.settings.Window; back++ {
		if x := k.values(t - back).of(node); !missing(x) {
			return x
		}
	}
	return 0
}

func (k *forecast) sample(t int, f focus) sample {
	rows, horizon, floats := len(f.nodes), k.settings.Horizon, &k.memory.floats
	s := sample{t: t, nodes: f.nodes, rows: rows, whole: len(k.everyNode), truth: floats.Take(rows * horizon), base: floats.Take(rows)}
	for i, latest := 0, k.values(t-1); k.settings.Change && i < rows; i++ {
		if s.base[i] = latest.of(f.nodes[i]); missing(s.base[i]) {
			s.base[i] = k.last(t, f.nodes[i])
		}
	}
	// A decoder that is told each true value predicts the change from that one.
	base, told := floats.Copy(s.base), k.settings.Change && k.settings.Decoder && f.split == training
	for ahead := range horizon {
		values := k.values(t + ahead)
		for i, node := range f.nodes {
			x := values.of(node)
			if s.truth[i*horizon+ahead] = x - base[i]; missing(x) {
				continue
			}
			if s.terms++; told {
				base[i] = x
			}
		}
	}
	return s
}

func (k *forecast) predict(z nn.Tensor, which []int32, samples []sample) nn.Tensor {
	if k.settings.Decoder {
		return k.decode(samples)
	}
	return k.decide.Apply(k.pick(z, which))
}

// decode runs the decoder on from the encoder's states, over all nodes. In training it is fed the
// true snapshots, whose aggregates it shares with the encoders of later windows. Otherwise it is
// fed its own values, with the window's last graph and other features.
func (k *forecast) decode(samples []sample) (out nn.Tensor) {
	base := k.tape.Constant(k.sendFloats(samples, 1, func(s sample) []float32 { return s.base }))
	steps := k.memory.steps.Take(1)
	step := &steps[0]
	var guess nn.Tensor
	for ahead := range k.settings.Horizon {
		if ahead == 0 || k.learning {
			f := k.newFrame(len(samples))
			for i, s := range samples {
				f.pieces[i] = piece{s.t - 1 + ahead, s.nodes}
			}
			step.Graph = f.graph()
			step.Features = step.Graph.Features()
		} else {
			step.Features = nn.Join(nn.Sum(base, guess), step.Graph.Features().Cols(1, k.store.dataset.NodeFeatures))
		}
		next := k.decide.Apply(k.decoder.Run(steps, k.state))
		if k.settings.Change && !k.learning {
			next = nn.Sum(guess, next)
		}
		guess, out = next, nn.Join(out, next)
	}
	return out
}

func (k *forecast) loss(loss kernels.Matrix, guess nn.Tensor, samples []sample, scale float32) {
	k.tape.Squared(loss, guess, k.sendFloats(samples, k.settings.Horizon, func(s sample) []float32 { return s.truth }), scale)
}

// sendFloats gives the device some numbers of each sample, one below the other.
func (k *forecast) sendFloats(samples []sample, cols int, of func(sample) []float32) kernels.Matrix {
	all := k.memory.floats.Take(len(samples) * len(of(samples[0])))[:0]
	for _, s := range samples {
		all = append(all, of(s)...)
	}
	defer k.flights.Send()
	return k.flights.Floats(all, cols)
}

func (k *forecast) baselines() map[string]func(sample) []float32 {
	byNode := func(guess func(t int, node int32) float32) func(sample) []float32 {
		return func(s sample) (guesses []float32) {
			for i, node := range s.nodes {
				for range k.settings.Horizon {
					guesses = append(guesses, guess(s.t, node)-s.base[i])
				}
			}
			return guesses
		}
	}
	return map[string]func(sample) []float32{
		"last_value": byNode(k.last),
		"window_mean": byNode(func(t int, node int32) float32 {
			var sum, known float32
			for back := 1; back <= k.settings.Window; back++ {
				if x := k.values(t - back).of(node); !missing(x) {
					sum, known = sum+x, known+1
				}
			}
			return sum / max(known, 1)
		}),
	}
}

func (*forecast) judge(t *tally, s sample, guesses []float32) {
	for i, truth := range s.truth {
		if miss := float64(guesses[i] - truth); !missing(truth) {
			t.sums[0], t.sums[1], t.sums[2] = t.sums[0]+1, t.sums[1]+miss*miss, t.sums[2]+math.Abs(miss)
		}
	}
}

func (k *forecast) score(t *tally) workload.Scores {
	if t.sums[0] == 0 {
		panic(kernels.Failure{Err: errors.New("every value of the validation or the test steps is missing; import a part of the signal that has some")})
	}
	unit := k.statistics.Deviation[0]
	return workload.Scores{"rmse": unit * math.Sqrt(t.sums[1]/t.sums[0]), "mae": unit * t.sums[2] / t.sums[0]}
}
