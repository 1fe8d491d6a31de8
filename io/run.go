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
	planFile       = "plan.json"
	metricsFile    = "metrics.jsonl"
	resultFile     = "result.json"
	modelFile      = "model.h5"
	checkpointFile = "checkpoint.h5"
)

// A Run is a run's folder. Its contents are values that the trainer defines, stored as JSON,
// and [Arrays]. Every file is replaced whole.
type Run struct {
	Stamp
	dir  string
	lock *os.File
}

type runManifest struct {
	Stamp
	Settings any `json:"settings"`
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

// CreateRun makes a run's folder, with the data inside, so that the run needs nothing else.
func CreateRun(ctx context.Context, dir string, force bool, settings any, data Data) error {
	return runFormat.write(dir, force, runManifest{runFormat.stamp(), settings}, func(scratch string) error {
		_, err := data.Save(ctx, filepath.Join(scratch, runDataset), false)
		return err
	})
}

// OpenRun opens a run, and decodes its settings.
func OpenRun(dir string, settings any) (*Run, error) {
	manifest := runManifest{Settings: settings}
	if err := runFormat.read(dir, &manifest); err != nil {
		return nil, err
	}
	return &Run{Stamp: manifest.Stamp, dir: dir}, nil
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
func (r *Run) Dataset() (*Dataset, error) { return OpenDataset(r.path(runDataset)) }

// Restart stores the settings and the plan under which training now goes on, and removes the
// result of any earlier end.
func (r *Run) Restart(settings, plan any) error {
	if err := os.Remove(r.path(resultFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := writeJSON(r.path(planFile), plan); err != nil {
		return err
	}
	return writeJSON(r.path(runFormat.manifest), runManifest{runFormat.stamp(), settings})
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

// WriteModel stores the best model.
func (r *Run) WriteModel(a Arrays) error { return a.write(r.path(modelFile)) }

// ReadModel fills a, and returns an error that is fs.ErrNotExist if no epoch has ended.
func (r *Run) ReadModel(a Arrays) error { return a.read(r.path(modelFile)) }

// WriteCheckpoint stores all that training needs to go on.
func (r *Run) WriteCheckpoint(a Arrays) error { return a.write(r.path(checkpointFile)) }

// ReadCheckpoint is like ReadModel.
func (r *Run) ReadCheckpoint(a Arrays) error { return a.read(r.path(checkpointFile)) }

// Verify checks the model and the checkpoint, if there are any, against their checksums.
func (r *Run) Verify() error {
	for _, name := range []string{modelFile, checkpointFile} {
		if err := (Arrays{About: new(any)}).read(r.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
