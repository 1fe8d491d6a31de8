package cuda

import (
	"hash/maphash"
	"maps"
	"math"
)

const (
	// recentSteps outlasts the batches in flight, which take their memory in turn, so that a launch
	// which reads a batch returns only every third step.
	recentSteps = 4
	// mostRemembered bounds a history.
	mostRemembered = 1 << 16
)

// A history says what a stream has been given before. It keeps only hashes, since a wrong answer
// changes how launches are grouped and never what they do.
type history struct {
	seed     maphash.Seed
	step     int
	launches map[uint64]int // the last step in which each counts as recent
	runs     map[uint64]bool
}

func newHistory() history {
	return history{seed: maphash.MakeSeed(), launches: map[uint64]int{}, runs: map[uint64]bool{}}
}

func (h *history) hash(r run) uint64 { return maphash.Bytes(h.seed, r.bytes()) }

// recent notes a launch, and reports whether one of the last steps had it.
func (h *history) recent(one run) bool {
	key := h.hash(one)
	until, known := h.launches[key]
	h.launches[key] = max(until, h.step+recentSteps)
	return known && h.step <= until
}

// pin keeps a launch recent for good, so that a graph of evaluation is found again after an epoch of training.
func (h *history) pin(one run) { h.launches[h.hash(one)] = math.MaxInt }

// again notes a run, and reports whether it has come before.
func (h *history) again(r run) bool {
	key := h.hash(r)
	known := h.runs[key]
	h.runs[key] = true
	return known
}

func (h *history) full() bool { return len(h.launches)+len(h.runs) >= mostRemembered }

// trim forgets what is not recent or, if that frees too little, what is not pinned.
func (h *history) trim() {
	clear(h.runs)
	maps.DeleteFunc(h.launches, func(_ uint64, until int) bool { return until < h.step })
	if len(h.launches) > mostRemembered/2 {
		maps.DeleteFunc(h.launches, func(_ uint64, until int) bool { return until != math.MaxInt })
	}
}
