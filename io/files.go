package io

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/table"
)

// companion matches what lies beside the tables in a folder: notes, the marks that Spark leaves, and
// the other files of KONECT, DyGLib, TGL and TGB.
var companion = regexp.MustCompile(`(?i)^(_.*|readme.*|license.*|meta\..*|ent\..*|ml_.*\.npy|.*\.(pt|pkl|md)|(ext|int)_(full|train)\.npz|labels\.csv|.*_node_(labels|feat).*\.csv)$`)

// tablesOf lists the files that together hold one table: those that are named, and those in the named
// folders but for the others, which flags name. It also returns what to call them all.
func tablesOf(paths []string, note func(string), others ...string) (files []string, name string, err error) {
	if len(paths) == 0 {
		return nil, "", usage.Errorf("there is nothing to import; name a file")
	}
	for _, path := range paths {
		if path == table.Stdin || !isFolder(path) {
			files = append(files, path)
			continue
		}
		inside, err := tablesIn(path, others, note)
		if err != nil {
			return nil, "", err
		}
		files = append(files, inside...)
	}
	seen := map[string]bool{}
	for _, file := range files {
		if seen[filepath.Clean(file)] {
			return nil, "", usage.Errorf("%s is given twice; give each file once", file)
		}
		seen[filepath.Clean(file)] = true
	}
	if name = nameOf(paths); len(files) > 1 {
		note(fmt.Sprintf("%s: %d files, from %s to %s", name, len(files), filepath.Base(files[0]), filepath.Base(files[len(files)-1])))
	}
	return files, name, nil
}

// nameOf is what messages call an import's input.
func nameOf(paths []string) string {
	switch {
	case len(paths) == 0:
		return "nothing"
	case len(paths) > 1:
		return fmt.Sprintf("%s and %d more", paths[0], len(paths)-1)
	case paths[0] == table.Stdin:
		return "standard input"
	}
	return paths[0]
}

func tablesIn(dir string, others []string, note func(string)) (files []string, err error) {
	if IsDataset(dir) || IsRun(dir) {
		return nil, fmt.Errorf("%s is a dataset or a run already; give a user's file, or a folder of them", dir)
	}
	entries, err := entriesOf(dir)
	if err != nil {
		return nil, err
	}
	var passed []string
	for _, path := range entries {
		switch name := filepath.Base(path); {
		case name == "nodes-00000.h5":
			return nil, fmt.Errorf("%s is a dataset that has lost its %s; restore it from a copy, or import the dataset again", dir, datasetFormat.manifest)
		case slices.ContainsFunc(others, func(other string) bool { return isSameFile(path, other) }):
		case isFolder(path) || isEmptyFile(path) || companion.MatchString(name):
			passed = append(passed, name)
		default:
			files = append(files, path)
		}
	}
	if files == nil {
		return nil, fmt.Errorf("%s holds no tables; name the files, or the inner folders that hold them", dir)
	}
	if passed != nil {
		note(fmt.Sprintf("%s: files and inner folders passed over: %d (%s)", dir, len(passed), table.List(passed)))
	}
	return files, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isSameFile(a, b string) bool {
	one, err := os.Stat(a)
	other, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(one, other)
}

func isEmptyFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() == 0
}

// entriesOf lists what is in a folder in natural order, without what is hidden.
func entriesOf(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name()[0] != '.' {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	if len(paths) > MaxSnapshots {
		return nil, fmt.Errorf("%s holds more than %d files; import a part of them", dir, MaxSnapshots)
	}
	slices.SortFunc(paths, compareNaturally)
	return paths, err
}

// filesOf is entriesOf without inner folders.
func filesOf(dir string) ([]string, error) {
	paths, err := entriesOf(dir)
	return slices.DeleteFunc(paths, isFolder), err
}

var digits = regexp.MustCompile(`\d+`)

// compareNaturally orders names by the values of their numbers, so that 2 comes before 10.
func compareNaturally(a, b string) int {
	pad := func(number string) string { return strings.Repeat("0", max(24-len(number), 0)) + number }
	return cmp.Or(cmp.Compare(digits.ReplaceAllStringFunc(a, pad), digits.ReplaceAllStringFunc(b, pad)), cmp.Compare(a, b))
}
