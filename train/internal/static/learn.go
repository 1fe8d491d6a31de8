package static

import (
	"math"
	"strconv"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/train/internal/workload"
)

// learn adds scale times the sum of a view's losses to a loss, and its gradient to the parameters'.
func (w *Workload) learn(v *view, epoch, batch int, scale float32, loss kernels.Matrix, done func(*nn.Param)) {
	key := w.key(epoch).For("dropout").At(batch)
	w.tape.Begin(true)
	g := w.graph(v, uint32(key))
	x := g.Features()
	for i, layer := range w.layers {
		if i > 0 {
			x = x.Dropout(w.settings.Dropout, v.keys, uint32(key.At(i)))
		}
		x = layer(g, x)
	}
	if x = x.Gather(v.seeds); v.tilt.Cols() > 0 {
		x = nn.Sum(x, w.tape.Constant(v.tilt.Repeat(v.classes.Rows())))
	}
	w.tape.CrossEntropy(loss, x, v.classes, scale)
	w.tape.Backward(done)
}

// turns returns how many parts the rank with most has.
func (w *Workload) turns() int { return (len(w.dataset.Parts)-1)/w.plan.Ranks + 1 }

// trainingOf returns the training nodes of each part that has a turn.
func (w *Workload) trainingOf(turn int) (nodes []int) {
	for part := turn * w.plan.Ranks; part < min((turn+1)*w.plan.Ranks, len(w.dataset.Parts)); part++ {
		nodes = append(nodes, w.dataset.Parts[part].Training)
	}
	return nodes
}

// stepsOf returns the sampled steps of a turn, in which each rank takes its part's next batch.
func (w *Workload) stepsOf(turn int) (steps int) {
	for _, nodes := range w.trainingOf(turn) {
		steps = max(steps, w.batchesOf(nodes))
	}
	return steps
}

// Steps implements workload.Workload.
func (w *Workload) Steps(int) (steps int) {
	switch {
	case w.averages():
		return w.turns()
	case w.settings.Batch == 0:
		return 1
	}
	for turn := range w.turns() {
		steps += w.stepsOf(turn)
	}
	return steps
}

// Learn implements workload.Workload.
func (w *Workload) Learn(epoch, step int, loss kernels.Matrix, optimiser *workload.Optimiser) {
	world := w.Team.World()
	defer world.Enter(world.Enter("train"))
	switch w.scores[test] = nil; {
	case w.averages():
		_ = world.Patiently(func() error { w.learnAlone(w.take(step), epoch, step, loss, optimiser.Adam); return nil })
		if step == w.turns()-1 {
			w.average.finish(optimiser.Adam)
		}
	case w.settings.Batch == 0:
		for turn := range w.mine {
			if p := w.take(turn); len(p.seeds) > 0 {
				w.learn(w.wholeView(p), epoch, 0, 1/float32(w.training), loss, map[bool]func(*nn.Param){true: optimiser.Done}[turn == len(w.mine)-1])
			}
		}
	default:
		w.learnSampled(epoch, step, loss, optimiser)
	}
}

func (w *Workload) learnSampled(epoch, step int, loss kernels.Matrix, optimiser *workload.Optimiser) {
	if step == 0 {
		w.turn, w.turnStart, w.current = 0, 0, w.take(0)
	}
	for step-w.turnStart >= w.stepsOf(w.turn) {
		w.turnStart += w.stepsOf(w.turn)
		w.turn++
		w.current = w.take(w.turn)
	}
	batch, total := step-w.turnStart, 0
	for _, nodes := range w.trainingOf(w.turn) {
		total += min(max(nodes-batch*w.share(), 0), w.share())
	}
	if p := w.current; p != nil && batch < w.batchesOf(len(p.seeds)) {
		w.learn(w.batchView(p, epoch, batch), epoch, batch, 1/float32(total), loss, optimiser.Done)
	}
}

// tilt returns what a part that trains alone adds to its logits: the logarithm of each class's share of its
// training nodes over that of all (Menon et al. 2021). Good parts hold few classes, and without this each
// would spend its steps on learning which, only for the average to undo that.
func (w *Workload) tilt(p *part) []float32 {
	if !w.averages() || len(w.dataset.Parts) == 1 {
		return nil
	}
	own := make([]float32, len(w.dataset.Classes))
	for _, seed := range p.seeds {
		own[p.Labels[seed]]++
	}
	for class, all := range w.counts[training] {
		expected := (all + 1) / float64(w.training+len(own)) // one node's worth of which smooths the part's counts
		own[class] = float32(math.Log((float64(own[class]) + expected) / (float64(len(p.seeds)+1) * expected)))
	}
	return own
}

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
		w.average.begin(adam)
	}
	for _, nodes := range w.trainingOf(turn) {
		w.average.steps += float64(w.round*w.batchesOf(nodes)) * float64(nodes) / float64(w.training)
	}
	if p == nil || len(p.seeds) == 0 {
		return
	}
	w.average.restore(adam)
	weight, batches := float32(len(p.seeds))/float32(w.training), w.batchesOf(len(p.seeds))
	for epoch := last - w.round + 1; epoch <= last; epoch++ {
		for batch := range batches {
			v := w.batchView(p, epoch, batch)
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
	steps      float64 // the parts' mean in this round
}

func newAverage(rank workload.Rank, params *nn.Params, adam *nn.Adam) *average {
	device, size := rank.Stream.Device(), params.Weights().Cols()
	return &average{
		Rank: rank, live: [3]kernels.Matrix{params.Weights(), adam.Mean, adam.Square},
		start: kernels.Alloc[float32](device, 3, size), sum: kernels.Alloc[float32](device, 3, size),
	}
}

func (a *average) begin(adam *nn.Adam) {
	for i, m := range a.live {
		scaleInto(a.Stream, a.start.RowRange(i, i+1), 1, m, kernels.Matrix{})
	}
	kernels.Run(a.Stream, kernels.Sum{Out: a.sum})
	a.startSteps, a.steps = adam.Steps, 0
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
	adam.Steps = a.startSteps + int(math.Round(a.steps))
}
