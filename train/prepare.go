package train

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/events"
	"github.com/weftgraph/weft/train/internal/snapshots"
	"github.com/weftgraph/weft/train/internal/static"
)

// prepare makes the run's folder, or checks that the one there can be resumed, and returns it
// locked. Rank 0 does this alone, and refuses all that it can before anything is written.
func (job Job) prepare(ctx context.Context, ranks, room int) (*io.Run, error) {
	if err := job.checkTrace(); err != nil {
		return nil, err
	}
	if job.Resume && io.IsRun(job.Output) {
		var stored Settings
		run, err := io.OpenRun(job.Output, &stored)
		if err == nil {
			err = job.checkResumable(ctx, run, stored)
		}
		if err == nil {
			err = run.Lock()
		}
		return run, err
	}
	if job.Input == "" {
		return nil, usage.Errorf("%s holds no run to resume; name the dataset or file to start one", job.Output)
	}
	kind := "events"
	if dataset, err := io.OpenDataset(job.Input); err == nil {
		kind = dataset.Kind
	}
	settings := Defaults(kind)
	if kind == "snapshots" {
		settings.Batch *= ranks
	}
	given := job.Choose(&settings)
	if slices.Contains(given, "owners") && !slices.Contains(given, "exchange") {
		settings.Exchange = "shard" // or the owners might hold nothing of their own
	}
	replayed, err := job.replayed(&settings, given, ranks)
	if err = cmp.Or(err, Check(Defaults(kind), settings, given), io.CheckRunPlace(job.Output, job.Force)); err != nil {
		return nil, err
	}
	data, err := job.data(ctx)
	if err != nil {
		return nil, err
	}
	switch kind {
	case "events":
		err = checkEvents(data, settings, given, replayed)
	case "static":
		err = static.Check(data.(*io.Dataset), settings, ranks, room)
	default:
		err = snapshots.Check(data.(*io.Dataset), settings, room, replayed)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", job.Input, err)
	}
	run, err := io.CreateRun(ctx, job.Output, job.Force, settings, data)
	if err == nil && replayed != nil {
		err = run.WritePlan(replayed)
	}
	return run, err
}

func (job Job) data(ctx context.Context) (io.Data, error) {
	if !io.IsDataset(job.Input) {
		return io.ImportEvents(ctx, []string{job.Input}, job.Import, job.Note)
	}
	if job.Import != (io.EventOptions{}) {
		return nil, usage.Errorf("%s is a dataset already, so flags for importing do not apply; leave them out, or import the file again", job.Input)
	}
	return io.OpenDataset(job.Input)
}

func checkEvents(data io.Data, settings Settings, given []string, replayed *plan.Plan) (err error) {
	var stream *graph.Events
	if set, imported := data.(*io.EventSet); imported {
		stream = set.Events
	} else {
		dataset := data.(*io.Dataset)
		stream = &graph.Events{Src: make([]int32, dataset.Events), Dst: make([]int32, dataset.Events), Time: make([]int64, dataset.Events)}
		stream.EdgeFeatures.Width, stream.NodeFeatures.Width = dataset.EdgeFeatures, dataset.NodeFeatures
		if err := dataset.FillEvents(stream); err != nil {
			return err
		}
	}
	labels, err := events.ReadLabels(data.(events.LabelSource), settings)
	if err == nil && replayed != nil {
		err = events.CheckPlan(*replayed, stream.Nodes)
	}
	return cmp.Or(err, events.Check(stream, labels, settings, given))
}

// checkResumable lets only those settings change that change no step.
func (job Job) checkResumable(ctx context.Context, run *io.Run, stored Settings) error {
	chosen := stored
	given := job.Choose(&chosen)
	if err := Check(stored, chosen, given); err != nil {
		return err
	}
	for _, flag := range given {
		if !slices.Contains([]string{"epochs", "patience", "cache-size", "borders", "pipeline", "prefetch", "buckets", "micro-batches", "sample-on"}, flag) && values(chosen)[flag] != values(stored)[flag] {
			return usage.Errorf("a resumed run keeps its settings, so --%s cannot change; leave it out, or start again with --force", flag)
		}
	}
	if job.Plan != "" {
		var kept, named plan.Plan
		if err := io.ReadPlan(job.Plan, &named); err != nil || run.ReadPlan(&kept) != nil || !reflect.DeepEqual(kept, named) {
			return usage.Errorf("a resumed run keeps its plan, which is not %s; leave out --plan, or start again with --force", job.Plan)
		}
	}
	if job.Input == "" {
		if job.Import != (io.EventOptions{}) {
			return usage.Errorf("flags for importing need a file to import; leave them out")
		}
		return nil
	}
	data, err := job.data(ctx)
	if err != nil {
		return err
	}
	own, err := run.Dataset()
	if err != nil {
		return err
	}
	// Labels that only the file's layout names do not count against a run that has none.
	about, labelled := data.Describe(), own.LabelFingerprint != "" || job.Import.Labels != ""
	if about.Fingerprint != run.Fingerprint || labelled && about.LabelFingerprint != own.LabelFingerprint {
		return fmt.Errorf("%s was trained on other data than %s; leave that out to go on with the run's own, or start another run", job.Output, job.Input)
	}
	return nil
}
