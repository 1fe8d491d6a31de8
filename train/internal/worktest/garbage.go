package worktest

import (
	"testing"

	"github.com/weftgraph/weft/train/internal/workload"
)

// CheckNoGarbage fails if some work still allocates once it has been done a few times.
func CheckNoGarbage(t testing.TB, what string, work func()) {
	t.Helper()
	for range 2 * workload.InFlight { // each flight's memory must grow
		work()
	}
	if n := testing.AllocsPerRun(3, work); n > 0 {
		t.Errorf("%s: %v allocations", what, n)
	}
}
