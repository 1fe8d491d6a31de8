package train

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/train/internal/workload"
)

// A loop is one rank's training of any workload.
type loop struct {
	workload.Rank
	job       Job
	settings  Settings
	run       *io.Run
	work      workload.Workload
	optimiser *workload.Optimiser
	losses    kernels.Matrix // a row for each step
	progress  progress

	keptStaleness string // that of the plan for another number of ranks
}

// progress is the loop's state between epochs, apart from the weights and Adam's moments.
type progress struct {
	Epochs    []Epoch `json:"epochs"`
	BestEpoch int     `json:"best_epoch"`
	Test      Scores  `json:"test"` // at the best epoch
	AdamSteps int     `json:"adam_steps"`
}

func (p progress) best() Epoch {
	return p.Epochs[slices.IndexFunc(p.Epochs, func(e Epoch) bool { return e.Epoch == p.BestEpoch })]
}

// done returns the epochs so far. A round of several has one entry, under its last.
func (p progress) done() int {
	if len(p.Epochs) == 0 {
		return 0
	}
	return p.Epochs[len(p.Epochs)-1].Epoch
}

func (l *loop) finished() bool {
	done := l.progress.done()
	return done >= l.settings.Epochs || l.settings.Patience > 0 && done-l.progress.BestEpoch >= l.settings.Patience
}

// round returns the epochs for which the workload will train by itself, or zero.
func (l *loop) round() int {
	averager, ok := l.work.(workload.Averager)
	if !ok {
		return 0
	}
	var validations []Scores
	for _, epoch := range l.progress.Epochs {
		validations = append(validations, epoch.Val)
	}
	return averager.Round(validations, l.settings.Epochs-l.progress.done())
}

// write has rank 0 change the run, while the others may go on.
func (l *loop) write(change func() error) error {
	if world := l.Team.World(); world.Rank() == 0 {
		return world.Patiently(change)
	}
	return nil
}

func (l *loop) train(ctx context.Context) error {
	p := &l.progress
	if len(p.Epochs) > 0 {
		l.job.Note(fmt.Sprintf("resuming after epoch %d", p.done()))
	}
	for p.done() < l.settings.Epochs {
		if l.finished() {
			l.job.Note(fmt.Sprintf("stopping early: no better validation score since epoch %d (--patience %d)", p.BestEpoch, l.settings.Patience))
			break
		}
		epoch, err := l.learn(ctx)
		if err == nil {
			err = l.replan(ctx)
		}
		if err != nil {
			return err
		}
		if epoch.Val, err = l.evaluate(epoch, workload.Validation); err != nil {
			return err
		}
		best := p.BestEpoch == 0 || epoch.Val.Merit() > p.best().Val.Merit()
		if p.Epochs = append(p.Epochs, epoch); best {
			p.BestEpoch = epoch.Epoch
			if p.Test, err = l.evaluate(epoch, workload.Test); err != nil {
				return err
			}
		}
		if err := l.write(func() error { return l.save(best) }); err != nil {
			return err
		}
		l.job.Epoch(epoch, best)
	}
	return nil
}

// learn runs one epoch, or one round. The losses stay on the device until its end, so no step waits for the device.
func (l *loop) learn(ctx context.Context) (Epoch, error) {
	round := l.round()
	epoch := l.progress.done() + max(round, 1)
	steps := l.work.Steps(epoch)
	if l.losses.Rows() < steps {
		l.losses = kernels.Alloc[float32](l.Stream.Device(), steps, 1)
	}
	losses, meter := l.losses.RowRange(0, steps), startMeter(l.Team.World())
	kernels.Run(l.Stream, kernels.Sum{Out: losses})
	for step := range steps {
		if ctx.Err() != nil {
			return Epoch{}, context.Cause(ctx)
		}
		l.work.Learn(epoch, step, losses.RowRange(step, step+1), l.optimiser)
		if round == 0 {
			l.optimiser.Step()
		}
		meter.lap()
		l.job.Step(epoch, step+1, steps)
	}
	l.optimiser.Drain()
	l.Team.AllReduce(l.Stream, losses).Wait(l.Stream)
	done := Epoch{Epoch: epoch}
	for _, loss := range l.download(losses) {
		done.Loss += float64(loss) / float64(steps)
	}
	meter.stop(&done)
	return done, nil
}

// replan stores a changed plan before the epoch's checkpoint, so that a resumed run has it.
func (l *loop) replan(ctx context.Context) error {
	news, err := l.work.Replan(ctx)
	if err != nil || news == "" {
		return err
	}
	if err := agree(l.Team.World(), l.work.Plan()); err != nil {
		return err
	}
	l.job.Note(news)
	return l.write(func() error { return l.run.WritePlan(l.work.Plan()) })
}

func (l *loop) evaluate(epoch Epoch, split workload.Split) (Scores, error) {
	scores := l.work.Evaluate(split)
	if sum := epoch.Loss + scores.Merit(); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return nil, fmt.Errorf("training diverged in epoch %d: the loss or the scores are no longer finite; start again with a lower --lr and --force", epoch.Epoch)
	}
	return scores, nil
}
