// Package train is the program that every rank runs: it opens a run, and drives a workload
// through epochs, scores and checkpoints. It knows no flags, and prints nothing.
package train

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/events"
	"github.com/weftgraph/weft/train/internal/snapshots"
	"github.com/weftgraph/weft/train/internal/static"
	"github.com/weftgraph/weft/train/internal/workload"
)

// A Job is what the user asked for.
type Job struct {
	Input  string // a dataset or a file of events; it may be empty when a run is resumed
	Import io.EventOptions
	Output string
	Force  bool
	Resume bool
	Plan   string // a run, or its plan's file, whose decisions to follow; empty to make them
	Trace  string // a file for the timeline of all ranks; empty for none
	// Choose changes the settings that the user named: the defaults, or a resumed run's own. It returns their flags.
	Choose func(*Settings) []string

	// Note, Step and Epoch report progress, on rank 0 alone.
	Note  func(text string)
	Step  func(epoch, done, steps int)
	Epoch func(epoch Epoch, best bool)
}

// Scores are figures by name, such as "ap" and "auc".
type Scores = workload.Scores

// A Result is what a finished run found. Val and Test are those of the best epoch.
type Result struct {
	Model         string            `json:"model"`
	Ranks         int               `json:"ranks"`
	Device        string            `json:"device"`
	Epochs        []Epoch           `json:"epochs"`
	BestEpoch     int               `json:"best_epoch"`
	Val           Scores            `json:"val"`
	Test          Scores            `json:"test"`
	ValBaselines  map[string]Scores `json:"val_baselines"`
	Baselines     map[string]Scores `json:"baselines"`
	Protocol      string            `json:"protocol"`
	WeightsSHA256 string            `json:"weights_sha256"` // of the final weights

	// By rank, since the job started or was resumed.
	BytesSent       []int64            `json:"bytes_sent"`
	StateBytes      []int64            `json:"state_bytes"`
	PeakMemoryBytes []int64            `json:"peak_memory_bytes"`
	Tallies         map[string][]int64 `json:"tallies,omitempty"`
}

// Run does a job on this rank's device, whose kind it records. Every rank returns the result.
func Run(ctx context.Context, team *spmd.Team, deviceKind string, job Job) (*Result, error) {
	world := team.World()
	if world.Rank() == 0 {
		var locked *io.Run
		if err := world.Patiently(func() (err error) { locked, err = job.prepare(ctx, world.Size(), team.Device().Room()); return err }); err != nil {
			return nil, err
		}
		defer locked.Unlock()
	} else {
		job.Note, job.Step, job.Epoch = func(string) {}, func(int, int, int) {}, func(Epoch, bool) {}
	}
	world.Barrier()

	l := &loop{Rank: workload.Rank{Team: team, Stream: team.Device().NewStream()}, job: job}
	if err := world.Patiently(func() error { return l.open(ctx) }); err != nil {
		return nil, err
	}
	defer l.work.Close()
	if job.Trace != "" {
		world.Trace()
	}
	if err := agree(world, l.settings, l.work.Plan(), l.run.Fingerprint, l.progress); err != nil {
		return nil, err
	}
	if stored := new(Result); !slices.Contains(spmd.Gather(world, l.finished() && l.run.ReadResult(stored) == nil), false) {
		job.Note("the run has finished, and is left as it is; raise --epochs or --patience to go on")
		return stored, nil
	}
	if err := l.write(func() error { return l.run.Restart(l.settings, l.work.Plan()) }); err != nil {
		return nil, err
	}
	job.Note(l.work.Describe())
	if err := l.train(ctx); err != nil {
		return nil, err
	}
	result := l.result(deviceKind)
	if err := l.write(func() error { return l.run.WriteResult(result) }); err != nil || job.Trace == "" {
		return result, err
	}
	return result, l.writeTrace()
}

// open loads the run, its data and any checkpoint.
func (l *loop) open(ctx context.Context) (err error) {
	if !io.IsRun(l.job.Output) {
		return fmt.Errorf("%s is not visible from this host; give -o a folder that all hosts share", l.job.Output)
	}
	if l.run, err = io.OpenRun(l.job.Output, &l.settings); err != nil {
		return err
	}
	l.job.Choose(&l.settings)
	dataset, err := l.run.Dataset()
	if err != nil {
		return err
	}
	if err := l.keepPlan(); err != nil {
		return err
	}
	if l.work, err = l.load(ctx, dataset); err != nil {
		return err
	}
	return l.restore()
}

func (l *loop) load(ctx context.Context, dataset *io.Dataset) (workload.Workload, error) {
	if dataset.Kind == "static" {
		return static.New(l.Rank, dataset, l.settings)
	}
	if dataset.Kind != "events" {
		return snapshots.New(ctx, l.Rank, dataset, l.settings)
	}
	stream, err := dataset.ReadShare(l.Team.World().Rank(), l.Team.World().Size())
	if err != nil {
		return nil, err
	}
	settings := l.settings
	settings.Staleness = cmp.Or(l.keptStaleness, settings.Staleness)
	return events.New(l.Rank, stream, settings, nil)
}

// agree checks that all ranks start from the same things.
func agree(world *spmd.World, things ...any) error {
	text, err := json.Marshal(things)
	if err != nil {
		return err
	}
	hashes := spmd.Gather(world, sha256.Sum256(text))
	if hashes[world.Rank()] != hashes[0] {
		return errors.New("the settings, plan, dataset or checkpoint differ from rank 0's; start all ranks with one command, and one weft")
	}
	return nil
}

func (l *loop) result(deviceKind string) *Result {
	world := l.Team.World()
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail with these arguments
	r := &Result{
		Model: l.settings.Model, Ranks: world.Size(), Device: deviceKind, Epochs: l.progress.Epochs, BestEpoch: l.progress.BestEpoch,
		Val: l.progress.best().Val, Test: l.progress.Test, Protocol: l.work.Protocol(),
		ValBaselines: l.work.Baselines(workload.Validation), Baselines: l.work.Baselines(workload.Test),
		WeightsSHA256: l.weightsHash(),
	}
	tallies := l.work.Tallies()
	tallies["bytes_sent"], tallies["peak_memory_bytes"] = world.BytesSent(), usage.Maxrss<<10
	r.Tallies = map[string][]int64{}
	for _, theirs := range spmd.Gather(world, tallies) {
		for name, count := range theirs {
			r.Tallies[name] = append(r.Tallies[name], count)
		}
	}
	for name, list := range map[string]*[]int64{"bytes_sent": &r.BytesSent, "state_bytes": &r.StateBytes, "peak_memory_bytes": &r.PeakMemoryBytes} {
		*list = make([]int64, world.Size())
		copy(*list, r.Tallies[name])
		delete(r.Tallies, name)
	}
	return r
}
