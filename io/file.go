package io

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/weftgraph/weft/io/internal/disk"
)

// CheckFilePlace returns an error if a file's folder is missing, or if the file is there and may not be replaced.
func CheckFilePlace(path string, force bool) error {
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s; make it, or choose another place", path, filepath.Dir(path))
	}
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file", path)
	} else if err == nil && !force {
		return fmt.Errorf("%s exists; replace it by --force, or choose another place", path)
	}
	return nil
}

// WriteFile makes a file appear whole, or not at all.
func WriteFile(path string, write func(io.Writer) error) error { return disk.Write(path, write) }
