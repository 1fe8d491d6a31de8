package static

import (
	"math"
	"strconv"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/train/internal/workload"
)

// firstRound is the epochs of the first round under --sync-every auto.
const firstRound = 8

// Round implements workload.Averager. Under auto, rounds shorten with the root of the validation loss
// (Wang and Joshi 2019), and halve after that has risen.
func (w *Workload) Round(validations []workload.Scores, left int) int {
	if !w.averages() {
		return 0
	}
	if w.round, _ = strconv.Atoi(w.settings.SyncEvery); w.round == 0 {
		w.round = firstRound
		for i := 1; i < len(validations); i++ {
			now := validations[i]["loss"]
			if now > validations[i-1]["loss"] {
				w.round = (w.round + 1) / 2
			} else if now < validations[0]["loss"] {
				w.round = min(2*w.round, int(math.Ceil(firstRound*math.Sqrt(now/validations[0]["loss"]))))
			}
		}
	}
	w.round = max(min(w.round, left), 1)
	return w.round
}

// learnAlone trains a part, which may be nil, from the last average through the round that ends with an epoch.
func (w *Workload) learnAlone(p *part, last, turn int, loss kernels.Matrix, adam *nn.Adam) {
	if w.average == nil {
		w.average = newAverage(w.Rank, w.params, adam)
	}
	if turn == 0 {
		steps := 0.0
		for _, size := range w.dataset.Parts {
			steps += float64(w.round*w.batchesOf(size.Training)) * float64(size.Training) / float64(w.training)
		}
		w.average.begin(adam, int(math.Round(steps)))
	}
	if p == nil || len(p.seeds) == 0 {
		return
	}
	w.average.restore(adam)
	weight, batches := float32(len(p.seeds))/float32(w.training), w.batchesOf(len(p.seeds))
	for epoch := last - w.round + 1; epoch <= last; epoch++ {
		for batch := range batches {
			v := w.batchView(p, epoch, batch, batches)
			w.learn(v, epoch, batch, 1/float32(v.classes.Rows()), loss, nil)
			adam.Step()
		}
	}
	scaleInto(w.Stream, loss, weight*float32(w.turns())/float32(w.round*batches), loss, kernels.Matrix{})
	w.average.add(weight)
}

// scaleInto is out = scale·x + plus, where plus may be absent.
func scaleInto(stream *kernels.Stream, out kernels.Matrix, scale float32, x, plus kernels.Matrix) {
	kernels.Run(stream, kernels.Sum{Out: out, Terms: [4]kernels.Source{{In: x}, {In: plus}}, Scales: [4]float32{scale, 1}})
}

// An average is of the parts' weights and of both of Adam's moments, by their training nodes. CATGNN
// leaves the moments local, but then a part with few classes takes steps that undo the others'.
type average struct {
	workload.Rank
	live       [3]kernels.Matrix
	start, sum kernels.Matrix // a row for each of those
	startSteps int
	steps      int // the parts' mean in this round
}

func newAverage(rank workload.Rank, params *nn.Params, adam *nn.Adam) *average {
	device, size := rank.Stream.Device(), params.Weights().Cols()
	return &average{
		Rank: rank, live: [3]kernels.Matrix{params.Weights(), adam.Mean, adam.Square},
		start: kernels.Alloc[float32](device, 3, size), sum: kernels.Alloc[float32](device, 3, size),
	}
}

func (a *average) begin(adam *nn.Adam, steps int) {
	for i, m := range a.live {
		scaleInto(a.Stream, a.start.RowRange(i, i+1), 1, m, kernels.Matrix{})
	}
	kernels.Run(a.Stream, kernels.Sum{Out: a.sum})
	a.startSteps, a.steps = adam.Steps, steps
}

func (a *average) load(from kernels.Matrix) {
	for i, m := range a.live {
		scaleInto(a.Stream, m, 1, from.RowRange(i, i+1), kernels.Matrix{})
	}
}

func (a *average) restore(adam *nn.Adam) {
	a.load(a.start)
	adam.Steps = a.startSteps
}

func (a *average) add(weight float32) {
	for i, m := range a.live {
		scaleInto(a.Stream, a.sum.RowRange(i, i+1), weight, m, a.sum.RowRange(i, i+1))
	}
}

func (a *average) finish(adam *nn.Adam) {
	a.Team.AllReduce(a.Stream, a.sum).Wait(a.Stream)
	a.load(a.sum)
	adam.Steps = a.startSteps + a.steps
}
