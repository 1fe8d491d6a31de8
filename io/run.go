package io

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/weftgraph/weft/io/internal/disk"
)

// What a run's folder holds beside its manifest.
const (
	runDataset     = "dataset"
	metricsFile    = "metrics.jsonl"
	resultFile     = "result.json"
	modelFile      = "model.h5"
	checkpointFile = "checkpoint.h5"
	previousFile   = "checkpoint.previous.h5"
)

// The names of a run's plan, and of a trace that a user asks to have in it.
const (
	PlanFile  = "plan.json"
	TraceFile = "trace.json"
)

// A Run is a run's folder. Its contents are values that the trainer defines, stored as JSON,
// and [Arrays]. Every file is replaced whole.
type Run struct {
	runManifest
	dir  string
	lock *os.File

	fellBack bool // whether the previous checkpoint is the last sound one
}

type runManifest struct {
	Stamp
	Fingerprint string `json:"fingerprint"` // of its dataset
	Settings    any    `json:"settings"`
}

// Data is what a run can train on: a stored dataset, or one that has just been imported.
type Data interface {
	Describe() Manifest
	Save(ctx context.Context, dir string, force bool) (*Dataset, error)
}

// Describe returns the dataset's manifest.
func (d *Dataset) Describe() Manifest { return d.Manifest }

// CheckRunPlace returns the error that making a run at dir would, before any work is spent.
func CheckRunPlace(dir string, force bool) error { return runFormat.checkFree(dir, force) }

// CreateRun makes a locked run, with the data inside, so that the run needs nothing else.
func CreateRun(ctx context.Context, dir string, force bool, settings any, data Data) (r *Run, err error) {
	r = &Run{runManifest: runManifest{Stamp: runFormat.stamp(), Settings: settings}, dir: dir}
	r.lock, err = runFormat.write(dir, force, &r.runManifest, func(scratch string) error {
		dataset, err := data.Save(ctx, filepath.Join(scratch, runDataset), false)
		if err == nil {
			r.Fingerprint = dataset.Fingerprint
		}
		return err
	})
	return r, err
}

// OpenRun opens a run, and decodes its settings.
func OpenRun(dir string, settings any) (*Run, error) {
	r := &Run{runManifest: runManifest{Settings: settings}, dir: dir}
	return r, runFormat.read(dir, &r.runManifest)
}

func (r *Run) path(name string) string { return filepath.Join(r.dir, name) }

// Lock keeps other jobs from writing the run, until Unlock or the end of the process.
func (r *Run) Lock() (err error) {
	r.lock, err = disk.Lock(r.dir)
	return err
}

// Unlock undoes Lock.
func (r *Run) Unlock() { r.lock.Close() }

// Dataset opens the data that the run trains on.
func (r *Run) Dataset() (*Dataset, error) {
	dataset, err := OpenDataset(r.path(runDataset))
	if err == nil && dataset.Fingerprint != r.Fingerprint {
		err = damaged(r.path(runDataset), errors.New("it is not the data that the run was made with"))
	}
	return dataset, err
}

// Restart stores the settings and the plan under which training now goes on, and removes the
// result of any earlier end, and what a killed job was writing.
func (r *Run) Restart(settings, plan any) error {
	disk.RemoveScratch(r.dir)
	if err := os.Remove(r.path(resultFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := r.WritePlan(plan); err != nil {
		return err
	}
	return writeJSON(r.path(runFormat.manifest), runManifest{runFormat.stamp(), r.Fingerprint, settings})
}

// WritePlan stores the plan.
func (r *Run) WritePlan(plan any) error { return writeJSON(r.path(PlanFile), plan) }

// ReadPlan returns an error that is fs.ErrNotExist if the run has no plan yet.
func (r *Run) ReadPlan(plan any) error { return readJSON(r.path(PlanFile), plan) }

// ReadPlan reads a plan from a file, or from a run's folder.
func ReadPlan(path string, plan any) error {
	if IsRun(path) {
		path = filepath.Join(path, PlanFile)
	}
	return readJSON(path, plan)
}

// WriteMetrics stores a line of JSON for each epoch so far.
func WriteMetrics[T any](r *Run, epochs []T) error {
	var lines bytes.Buffer
	for _, epoch := range epochs {
		if err := json.NewEncoder(&lines).Encode(epoch); err != nil {
			return err
		}
	}
	return disk.WriteBytes(r.path(metricsFile), lines.Bytes())
}

// WriteResult marks the run as finished.
func (r *Run) WriteResult(result any) error { return writeJSON(r.path(resultFile), result) }

// ReadResult returns an error that is fs.ErrNotExist if the run has not finished.
func (r *Run) ReadResult(result any) error { return readJSON(r.path(resultFile), result) }
