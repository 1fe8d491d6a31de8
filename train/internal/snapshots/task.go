package snapshots

import (
	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/workload"
)

const training = workload.Training

// A sample is what one window is asked, and the right answers.
type sample struct {
	t     int     // the snapshot after the window
	nodes []int32 // whose vectors the task needs, in its own order
	rows  int     // of predictions
	whole int     // what that would be with all nodes in one batch
	terms int     // that its loss is the mean over

	truth   []float32 // of a forecast: rows × horizon, less the base
	base    []float32 // of a forecast: what each row's prediction is added to
	classes []int32
}

// A focus confines samples to a split, and to the nodes of a mini-batch.
type focus struct {
	split workload.Split
	key   random.Key // of negatives
	nodes []int32
	holds func(node int32) bool // nil for all
}

// A task is what is predicted from the nodes' vectors.
type task interface {
	protocol() string
	sample(t int, f focus) sample
	// predict returns the samples' predictions, one below the other. Which picks their nodes from z.
	predict(z nn.Tensor, which []int32, samples []sample) nn.Tensor
	// loss adds scale times the sum of the samples' terms.
	loss(loss kernels.Matrix, predictions nn.Tensor, samples []sample, scale float32)
	// baselines returns rules that predict as the model does, without learning.
	baselines() map[string]func(sample) []float32
	// judge adds a sample's predictions to a tally, and score sums the ranks' tallies up.
	judge(tally *tally, s sample, predictions []float32)
	score(tally *tally) workload.Scores
}

// A tally is what scores are computed from.
type tally struct {
	positives, negatives []float32
	sums                 [3]float64
}

// pool returns all ranks' tallies as one.
func (t *tally) pool(world *spmd.World) *tally {
	pooled := &tally{positives: spmd.Concat(world, t.positives), negatives: spmd.Concat(world, t.negatives)}
	copy(pooled.sums[:], spmd.Total(world, t.sums[:]))
	return pooled
}
