package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestALostProfileIsReported(t *testing.T) {
	for _, lost := range profileKinds {
		for _, leaveEmpty := range []bool{false, true} {
			var running profiles
			folder := t.TempDir()
			path := filepath.Join(folder, lost.file)
			if err := running.start(folder, profileKinds); err != nil || os.Remove(path) != nil || leaveEmpty && os.WriteFile(path, nil, 0o644) != nil {
				t.Fatal("cannot lose a profile", err)
			}
			if err := running.stop(); err == nil || !strings.Contains(err.Error(), path) || strings.Count(err.Error(), folder) != 1 {
				t.Errorf("without %s: %v", lost.file, err)
			}
		}
	}
}
