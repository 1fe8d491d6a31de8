package train

import (
	"context"
	"syscall"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/task"
)

// Scores are figures by name, such as "ap" and "auc".
type Scores = task.Scores

// A Result is what a finished run found. Val and Test are those of the best epoch.
type Result struct {
	Model         string            `json:"model"`
	Ranks         int               `json:"ranks"`
	Device        string            `json:"device"`
	Epochs        []Epoch           `json:"epochs"`
	BestEpoch     int               `json:"best_epoch"`
	Val           Scores            `json:"val"`
	Test          Scores            `json:"test"`
	ByStep        []Scores          `json:"by_step,omitempty"` // of a forecast on test, at each step ahead
	ValBaselines  map[string]Scores `json:"val_baselines"`
	Baselines     map[string]Scores `json:"baselines"`
	BeatenBy      []string          `json:"beaten_by"`              // the baselines that are better on test, by the task's main score
	RankedLinks   int               `json:"ranked_links,omitempty"` // of test, the sample that MRR, hits and NDCG are of
	Protocol      string            `json:"protocol"`
	ScoresOf      string            `json:"scores_of,omitempty"` // before-refit or before-update, unless they are of the saved model
	WeightsSHA256 string            `json:"weights_sha256"`      // of the final weights

	// By rank, since the job started or was resumed.
	BytesSent       []int64            `json:"bytes_sent"`
	StateBytes      []int64            `json:"state_bytes"`
	PeakMemoryBytes []int64            `json:"peak_memory_bytes"`
	Tallies         map[string][]int64 `json:"tallies,omitempty"`
}

// result leaves the best weights on the device, and gives the test split to them alone.
func (l *loop) result(ctx context.Context, deviceKind string) (*Result, error) {
	world, weights := l.World(), l.trainer.Params().Weights()
	r := &Result{
		Model:         l.settings.Model,
		Ranks:         world.Size(),
		Device:        deviceKind,
		Epochs:        l.progress.Epochs,
		BestEpoch:     l.progress.BestEpoch,
		Val:           l.progress.best().Val,
		ValBaselines:  encoder.Baselines(world, l.trainer, task.Validation),
		WeightsSHA256: hashOf(encoder.Values(l.Stream, weights)),
	}
	kernels.Upload(l.Stream, weights, l.best)
	test := evaluate(world, l.trainer, task.Test, l.settings)
	if err := checkNumbers(r.BestEpoch, test.Scores.Merit(), nil, l.settings); err != nil {
		return nil, err
	}
	l.gatherTallies(r)
	if err := l.rankTest(ctx, test, r); err != nil {
		return nil, err
	}
	test.judge(Test, l.settings)
	r.ByStep = test.ByStep
	r.Test, r.Baselines, r.Protocol = test.Scores, test.Baselines, test.Protocol
	l.conclude(r, test)
	return r, l.storeBacktestSample()
}

// conclude says in a result, and to the user, if its model loses.
func (l *loop) conclude(r *Result, test *Evaluation) {
	r.BeatenBy = test.BeatenBy
	for _, warning := range test.Warnings {
		l.job.Note(warning)
	}
}

func (l *loop) gatherTallies(r *Result) {
	mine := l.trainer.Tallies()
	mine["bytes_sent"] = l.World().BytesSent()
	r.Tallies = map[string][]int64{}
	for _, theirs := range spmd.AllGatherObject(l.World(), mine) {
		for name, count := range theirs {
			r.Tallies[name] = append(r.Tallies[name], count)
		}
	}
	// Two have fields of their own, which hold zeros where an encoder has no such tally.
	take := func(name string) []int64 {
		byRank := make([]int64, r.Ranks)
		copy(byRank, r.Tallies[name])
		delete(r.Tallies, name)
		return byRank
	}
	r.BytesSent = take("bytes_sent")
	r.StateBytes = take("state_bytes")
}

// peakMemory returns each rank's greatest resident bytes so far.
func peakMemory(world *spmd.World) []int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail with these arguments
	return spmd.Concat(world, []int64{usage.Maxrss << 10})
}
