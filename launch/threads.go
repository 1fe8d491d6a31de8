package launch

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/weftgraph/weft/spmd"
)

// mostThreads caps the default. A step's operations are too small to share among more.
const mostThreads = 16

// A seat is where a rank runs.
type seat struct {
	Host string
	CPUs unix.CPUSet
}

// seats returns every rank's seat.
func seats(world *spmd.World) []seat {
	var mine seat
	mine.Host, _ = os.Hostname()             // without a name, all ranks count as one host's
	_ = unix.SchedGetaffinity(0, &mine.CPUs) // an empty set counts as shared
	return spmd.Gather(world, mine)
}

// fairThreads divides the processors that this rank may use among the ranks that may use them too.
func fairThreads(all []seat, rank int) int {
	mine, sharers := all[rank], 0
	for _, other := range all {
		overlap := mine.CPUs.Count() == 0
		for i, word := range mine.CPUs {
			overlap = overlap || word&other.CPUs[i] != 0
		}
		if other.Host == mine.Host && overlap {
			sharers++
		}
	}
	return min(max(runtime.GOMAXPROCS(0)/sharers, 1), mostThreads)
}
