package io

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/weftgraph/weft/io/internal/disk"
	"github.com/weftgraph/weft/io/internal/hdf5"
)

// HDF5Version returns the version of the linked HDF5 library.
func HDF5Version() string { return hdf5.Version() }

// A folderFormat is one of the two kinds of folder that weft stores.
type folderFormat struct {
	name     string // as its manifest states it
	manifest string
	version  int      // the newest that this release reads, and the one that it writes
	contents []string // patterns for all else that belongs in it
}

var (
	datasetFormat = folderFormat{"weft dataset", "manifest.json", 1, []string{"*-[0-9][0-9][0-9][0-9][0-9].h5"}}
	runFormat     = folderFormat{"weft run", "run.json", 1, []string{runDataset, PlanFile, TraceFile, previousFile, metricsFile, resultFile, modelFile, checkpointFile, logsFolder, profilesFolder}}
)

// A Stamp opens every manifest.
type Stamp struct {
	Format        string `json:"format"`
	FormatVersion int    `json:"format_version"`
}

func (f folderFormat) stamp() Stamp { return Stamp{f.name, f.version} }

func (f folderFormat) holds(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, f.manifest))
	return err == nil
}

// IsDataset reports whether a path is a dataset's folder.
func IsDataset(path string) bool { return datasetFormat.holds(path) }

// IsRun reports whether a path is a run's folder.
func IsRun(path string) bool { return runFormat.holds(path) }

// read checks a folder's stamp, and only then decodes its manifest.
func (f folderFormat) read(dir string, manifest any) error {
	path := filepath.Join(dir, f.manifest)
	if !f.holds(dir) {
		return fmt.Errorf("%s is not a %s, since it has no %s; check the path", dir, f.name, f.manifest)
	}
	var stamp Stamp
	if err := readJSON(path, &stamp); err != nil {
		return err
	}
	if stamp.Format != f.name {
		return fmt.Errorf("%s does not describe a %s; check the path", path, f.name)
	}
	if stamp.FormatVersion > f.version {
		return fmt.Errorf("%s has format version %d, but this weft reads up to %d; use a newer weft", dir, stamp.FormatVersion, f.version)
	}
	return readJSON(path, manifest)
}

// checkFree returns nil if nothing is at dir, or if force is given and all that is there is a
// folder of this format. Even force never removes a file of the user's.
func (f folderFormat) checkFree(dir string, force bool) error {
	entries, err := os.ReadDir(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 && !isWorkingFolder(dir):
		return nil
	case err != nil || f.read(dir, new(Stamp)) != nil || isWorkingFolder(dir):
		return fmt.Errorf("%s is in use for something else; give -o a new folder", dir)
	case !force && f.name == runFormat.name:
		return fmt.Errorf("%s already holds a run; go on with it by --resume, replace it by --force, or choose another place with -o", dir)
	case !force:
		return fmt.Errorf("%s already holds a dataset; replace it by --force, or choose another place with -o", dir)
	}
	for _, entry := range entries {
		name := entry.Name()
		matches := func(pattern string) bool { ok, _ := filepath.Match(pattern, name); return ok }
		if name != f.manifest && !disk.IsScratch(name) && !slices.ContainsFunc(f.contents, matches) {
			return notOurs(filepath.Join(dir, name))
		}
	}
	if stray := strayAmongRankFiles(dir); stray != "" {
		return notOurs(stray)
	}
	if inner := filepath.Join(dir, runDataset); IsDataset(inner) {
		return datasetFormat.checkFree(inner, force)
	}
	return nil
}

func notOurs(path string) error {
	return fmt.Errorf("%s is not weft's, and --force would remove it; move it, or choose another place with -o", path)
}

func isWorkingFolder(dir string) bool { return isSameFile(".", dir) }

// write makes a folder appear whole, with its manifest, and returns its lock.
func (f folderFormat) write(dir string, force bool, manifest any, fill func(scratch string) error) (*os.File, error) {
	return disk.WriteFolder(dir, func(scratch string) error {
		if err := fill(scratch); err != nil {
			return err
		}
		return writeJSON(filepath.Join(scratch, f.manifest), manifest)
	}, func() error { return f.checkFree(dir, force) })
}

func writeJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return disk.WriteBytes(path, append(text, '\n'))
}

func readJSON(path string, value any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return damaged(path, json.Unmarshal(text, value))
}

func damaged(path string, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%s is damaged (%w); restore it from a copy, or make its folder again", path, cause)
}
