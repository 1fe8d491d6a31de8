// Package nvidia knows where users keep NVIDIA's libraries.
package nvidia

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weftgraph/weft/internal/dl"
)

// Search looks for the sonames, best first: on the loader's path, in a CUDA toolkit, in the conda
// environment, and in pip's nvidia packages. The environment variable named by setting overrides it.
func Search(setting string, sonames ...string) dl.Search {
	search := dl.Search{Setting: setting, Files: slices.Clone(sonames), Name: strings.Join(sonames, " or ")}
	for _, folder := range folders() {
		for _, soname := range sonames {
			found, _ := filepath.Glob(filepath.Join(folder, soname)) // a malformed pattern finds nothing
			search.Files = append(search.Files, found...)
		}
	}
	return search
}

func folders() (patterns []string) {
	add := func(roots []string, below ...string) {
		for _, root := range roots {
			for _, folder := range below {
				if root != "" {
					patterns = append(patterns, filepath.Join(root, folder))
				}
			}
		}
	}
	add([]string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), os.Getenv("NCCL_HOME"), os.Getenv("CONDA_PREFIX"), "/usr/local/cuda"}, "lib64", "lib")
	pythons := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")}
	if python, err := exec.LookPath("python3"); err == nil {
		pythons = append(pythons, filepath.Dir(filepath.Dir(python)))
	}
	if home, err := os.UserHomeDir(); err == nil {
		pythons = append(pythons, filepath.Join(home, ".local"))
	}
	add(append(pythons, "/usr/local"), "lib*/python3*/*-packages/nvidia/*/lib")
	return patterns
}
