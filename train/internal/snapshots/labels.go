package snapshots

import (
	"slices"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/train/internal/workload"
)

// labels predicts each node's class. A label does not change with time, so nodes are held out as well as windows.
type labels struct {
	*Workload
	decide *nn.Linear
	sizes  map[workload.Split]int
}

func newLabels(w *Workload) task {
	k := &labels{w, nn.NewLinear(w.params, "decide", w.settings.Width, len(w.store.dataset.Classes)), map[workload.Split]int{}}
	for _, split := range w.nodeSplits {
		k.sizes[split]++
	}
	return k
}

func (*labels) protocol() string {
	return "the classes of held-out nodes, at the end of held-out windows; the labelled nodes are split 70/15/15 at random"
}

func (k *labels) sample(t int, f focus) sample {
	whole := k.sizes[f.split]
	most := min(whole, len(f.nodes))
	s := sample{t: t, whole: whole, nodes: k.memory.ints.Take(most)[:0], classes: k.memory.ints.Take(most)[:0]}
	for _, node := range f.nodes {
		if k.nodeSplits[node] == f.split {
			s.nodes, s.classes, s.rows = append(s.nodes, node), append(s.classes, k.classes[node]), s.rows+1
		}
	}
	s.terms = s.rows
	return s
}

func (k *labels) predict(z nn.Tensor, which []int32, _ []sample) nn.Tensor {
	return k.decide.Apply(k.pick(z, which))
}

func (k *labels) loss(loss kernels.Matrix, logits nn.Tensor, samples []sample, scale float32) {
	all := k.memory.ints.Take(len(samples) * samples[0].rows)[:0]
	for _, s := range samples {
		all = append(all, s.classes...)
	}
	classes := k.flights.Rows(all)
	k.flights.Send()
	k.tape.CrossEntropy(loss, logits, classes, scale)
}

func (k *labels) baselines() map[string]func(sample) []float32 {
	counts := make([]float32, len(k.store.dataset.Classes))
	for node, class := range k.classes {
		if k.nodeSplits[node] == training {
			counts[class]++
		}
	}
	return map[string]func(sample) []float32{"majority": func(s sample) []float32 { return slices.Repeat(counts, s.rows) }}
}

func (*labels) judge(t *tally, s sample, logits []float32) {
	for i, class := range s.classes {
		row := logits[i*len(logits)/s.rows : (i+1)*len(logits)/s.rows]
		t.sums[0], t.sums[1] = t.sums[0]+1, t.sums[1]+workload.Right(row, int(class))
	}
}

func (*labels) score(t *tally) workload.Scores {
	return workload.Scores{"accuracy": t.sums[1] / t.sums[0]}
}
