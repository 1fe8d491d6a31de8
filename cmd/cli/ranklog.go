package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// A rankLog is one rank's account of a run. It keeps its lines until the run's folder is there.
type rankLog struct {
	mu    sync.Mutex
	early []byte
	file  *os.File
}

func (l *rankLog) printf(format string, args ...any) {
	line := fmt.Appendf(nil, "%s %s\n", time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n\t"))
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		l.early = append(l.early, line...)
	} else {
		_, _ = l.file.Write(line) // a full disk is the next checkpoint's to report
	}
}

// open goes on with the file at path, which stays open until the process ends.
func (l *rankLog) open(path string) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if l.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return err
	}
	if _, err := l.file.Write(l.early); err != nil {
		return err
	}
	return l.file.Sync() // a requeued job looks for its id here, perhaps after the host has died
}
