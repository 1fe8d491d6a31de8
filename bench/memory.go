package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

// forgetPeak lowers this process's recorded peak to its present size, since the programs that it starts inherit that.
func forgetPeak() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) // without it, a peak may only be too high
}

// sharedPeak samples the proportional set sizes of a process and its children, in which a page that they
// share counts once, and returns their greatest sum in bytes. It rests between samples, to disturb no timing.
func sharedPeak(pid int, ended <-chan struct{}) (peak int64) {
	for {
		start, total := time.Now(), int64(0)
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if other, err := strconv.Atoi(entry.Name()); err == nil && (other == pid || procField(other, "status", "PPid") == int64(pid)) {
				total += procField(other, "smaps_rollup", "Pss") << 10
			}
		}
		peak = max(peak, total)
		select {
		case <-ended:
			return peak
		case <-time.After(min(100*time.Since(start), time.Second)):
		}
	}
}

// procField returns a number from a process's file, or zero if the process has ended.
func procField(pid int, file, name string) (value int64) {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	_, _ = fmt.Sscan(rest, &value)
	return value
}
