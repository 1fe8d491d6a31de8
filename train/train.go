// Package train is the program that every rank runs. [Run] opens a run and drives an encoder and its task
// through epochs, scores and checkpoints. A [Predictor] asks the model that it saved.
// The package knows no command line, and prints nothing.
package train

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/assemble"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/streams"
)

// Run does a job on this rank's device, whose kind it records. Every rank returns the result.
func Run(ctx context.Context, team *spmd.Team, deviceKind string, job Job) (*Result, error) {
	world := team.World()
	job = job.withCallbacks()
	if err := agree(world, "version of weft", job.Version); err != nil {
		return nil, err
	}
	isNew := world.Rank() == 0 && !job.resumesARun()
	var reading streams.Reading // that rank 0 has made to check a new run's events
	if world.Rank() == 0 {
		var locked *io.Run
		if err := world.WithoutDeadline(func() (err error) {
			locked, err = job.prepare(ctx, team, &reading)
			return err
		}); err != nil {
			return nil, err
		}
		defer locked.Unlock()
		debug.FreeOSMemory() // of the import and the checks
	}
	if spmd.AllGatherObject(world, isNew)[0] { // which also waits for the folder
		job.Set = nil // the run's settings have had it
	}

	l := &loop{Rank: encoder.NewRank(team), job: job}
	l.Progress = func(work string, done, total int) { l.report(ctx, work, done, total) }
	l.Warnings = once(job.Warn)
	err := world.WithoutDeadline(func() error { return l.open(ctx, &reading) })
	if l.trainer != nil {
		defer l.trainer.Close()
	}
	if err != nil {
		return nil, err
	}
	result, err := l.finish(ctx, deviceKind)
	if err == nil {
		publishRun(ctx, world, job.Output) // so that any rank may go on to read what rank 0 has written
	}
	return result, err
}

// open loads the run, its data and any checkpoint.
func (l *loop) open(ctx context.Context, reading *streams.Reading) (err error) {
	if err := awaitRun(ctx, l.World(), l.job.Output); err != nil {
		return err
	}
	if l.run, err = io.OpenRun(l.job.Output, &l.settings); err != nil {
		return err
	}
	if err := l.job.Opened(); err != nil {
		return err
	}
	l.job.choose(&l.settings)
	if err := cmp.Or(
		agree(l.World(), "dataset", l.run.Fingerprint),
		agree(l.World(), "settings", l.settings, l.job.CheckpointSteps, l.job.Trace != ""),
	); err != nil {
		return err
	}
	if l.dataset, err = l.run.Dataset(); err != nil {
		return err
	}
	settings := l.settings
	given, err := l.storedPlan(&settings)
	if err != nil {
		return err
	}
	// A run goes on with the statistics that its model has. If that file is lost, they are measured again.
	var saved modelAbout
	if l.run.ReadModel(io.Arrays{About: &saved}) != nil {
		saved = modelAbout{}
	}
	if slices.Contains(spmd.AllGatherObject(l.World(), saved.Statistics == nil), true) {
		saved.Statistics = nil // all ranks measure, or none
	}
	known := assemble.Known{Statistics: saved.Statistics, Plan: given, Reading: reading}
	trainer, err := assemble.Trainer(ctx, l.Rank, l.dataset, settings, known)
	if err != nil {
		return err
	}
	l.trainer = trainer
	return l.restore()
}

// finish trains a run that is open until it has finished, and returns its result.
func (l *loop) finish(ctx context.Context, deviceKind string) (*Result, error) {
	world := l.World()
	if l.job.Trace != "" {
		world.Trace()
	}
	// A collective follows, so once any rank says what it trains, a signal stops all of them in good order.
	l.job.Stoppable(func() { world.Ask(spmd.Stop) })
	if err := cmp.Or(
		agree(world, "plan", l.trainer.Plan()),
		agree(world, "checkpoint", l.progress, l.position),
	); err != nil {
		return nil, err
	}
	stored := new(Result)
	whole := l.finished() && l.run.ReadResult(stored) == nil && l.run.Verify() == nil &&
		l.settings.Refit == (stored.ScoresOf != "")
	if !slices.Contains(spmd.AllGatherObject(world, whole), false) {
		limit := "--patience"
		if l.progress.done() >= l.settings.Epochs {
			limit = "--epochs"
		}
		l.job.Note("the run has finished, and is left as it is; raise " + limit + " to go on")
		test := &Evaluation{Scores: stored.Test, Baselines: stored.Baselines}
		test.judge(Test, l.settings)
		l.conclude(stored, test)
		return stored, nil
	}
	if err := l.write(func() error { return l.run.Restart(l.settings, l.trainer.Plan()) }); err != nil {
		return nil, err
	}
	l.job.Note(l.trainer.Describe())
	defer func() { _ = l.writer.flush() }() // a job that fails still keeps its last checkpoint, if it can
	if l.finished() {
		if err := l.repair(); err != nil {
			return nil, err
		}
	}
	if err := l.train(ctx); err != nil {
		return nil, err
	}
	var result *Result
	err := l.stoppable("before the test", func() (err error) {
		if result, err = l.result(ctx, deviceKind); err != nil {
			return err
		}
		if err := l.write(l.writer.flush); err != nil { // since it may hold the best model
			return err
		}
		if err := l.finishModel(ctx, result); err != nil {
			return err
		}
		result.PeakMemoryBytes = peakMemory(world)
		return nil
	})
	if err := cmp.Or(err, l.write(l.writer.flush)); err != nil {
		return nil, err
	}
	if err := l.write(func() error { return l.run.WriteResult(result) }); err != nil || l.job.Trace == "" {
		return result, err
	}
	return result, l.writeTrace()
}

// agree checks that all ranks have the same things.
func agree(world *spmd.World, what string, things ...any) error {
	text, err := json.Marshal(things)
	if err != nil {
		return err
	}
	hashes := spmd.AllGatherObject(world, sha256.Sum256(text))
	for rank, hash := range hashes {
		if hash != hashes[0] {
			return spmd.Together(fmt.Errorf("ranks 0 and %d differ in their %s; "+
				"start all ranks with one command, one weft and one folder", rank, what))
		}
	}
	return nil
}
