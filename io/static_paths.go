package io

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/table"
)

// fileOf returns the archive of ARCHIVE:NAME, and any other path as it is.
func fileOf(path string) string {
	if _, err := os.Stat(path); err != nil {
		if colon := strings.LastIndexByte(path, ':'); colon > 0 && !isFolder(path[:colon]) {
			if _, err := os.Stat(path[:colon]); err == nil {
				return path[:colon]
			}
		}
	}
	return path
}

// isPipe reports whether a path can be read only once.
func isPipe(path string) bool {
	info, err := os.Stat(path)
	return path == table.Stdin || err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
}

// isSameTable is isSameFile for standard input and the files in an archive too.
func isSameTable(a, b string) bool {
	fileA, fileB := fileOf(a), fileOf(b)
	return a == b || isSameFile(fileA, fileB) && a[len(fileA):] == b[len(fileB):]
}

// checkPaths refuses a file that is missing, and a pipe that is named twice. A path may be empty.
func checkPaths(paths ...string) error {
	for i, path := range paths {
		if _, err := os.Stat(fileOf(path)); err != nil && path != "" && path != table.Stdin {
			return fmt.Errorf("%s: %w; check the path", path, errors.Unwrap(err))
		}
		for _, earlier := range paths[:i] {
			if isPipe(path) && isSameTable(earlier, path) {
				return usage.Errorf("%s is given twice, but can be read only once; save it as a file", shownPath(path))
			}
		}
	}
	return nil
}

func shownPath(path string) string { return nameOf([]string{path}) }
