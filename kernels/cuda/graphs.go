package cuda

import (
	"cmp"
	"fmt"
	"os"

	"github.com/weftgraph/weft/kernels/cuda/internal/driver"
)

// A stream whose steps repeat launches them as CUDA graphs.
//
// It holds back each launch that a recent step had too, byte for byte. The held run ends at any other
// launch (a dropout's salt, a window's place in the cache and a step's slot for its loss all change),
// at Adam, which ends a step, and at anything that must be ordered against it. The second time that a
// run comes, it is captured, and from then on it is one launch.
//
// A graph is found by all the bytes of its run and keeps their order, so it does what the launches
// would have done. Each has run plainly before, so its code is loaded, and cuBLAS has its own workspace:
// nothing allocates during a capture. Memory lives as long as the device, so no graph outlives an operand.

// These count launches.
const (
	shortestGraph = 3
	longestGraph  = 512
	mostCaptured  = 1 << 14 // in all graphs together
)

// worthwhile is how often a full set of graphs must have been launched, on average, for another to be made.
const worthwhile = 8

type repeats struct {
	history
	quiet func()

	held   run
	length int // of held, in launches

	graphs             map[string]driver.Graph // by their runs' bytes
	captured, replayed int                     // the launches in those graphs, and those that they have stood for
	useful             bool                    // whether a graph was launched since the history was last full
	over               bool                    // whether it has given up
}

func (s *stream) Repeat(quiet func()) {
	if s.repeats == nil && os.Getenv("WEFT_CUDA_GRAPHS") != "0" {
		s.repeats = &repeats{history: newHistory(), quiet: quiet, graphs: map[string]driver.Graph{}}
		s.keep(s.repeats.destroyGraphs)
	}
}

// hold reports whether it has taken a launch. If not, it holds nothing.
func (s *stream) hold(l launch) bool {
	r := s.repeats
	if r.full() {
		r.trim()
		r.over, r.useful = r.over || !r.useful, false
	}
	if l.kind == adamKind {
		r.step++
	} else if !r.over {
		before := len(r.held)
		if r.held = r.held.with(l, s.kernels); r.recent(r.held[before:]) {
			if r.length++; r.length == longestGraph {
				s.flush()
			}
			return true
		}
		r.held = r.held[:before]
	}
	s.flush()
	return false
}

// flush starts what is held.
func (s *stream) flush() {
	r := s.repeats
	if r == nil || r.length == 0 {
		return
	}
	held, length := r.held, r.length
	r.held, r.length = held[:0], 0
	s.Enter()
	defer s.Leave()
	if r.over || length < shortestGraph || !s.replay(held, length) {
		s.must("launch an operation", s.issueAll(held))
	}
}

func (s *stream) issueAll(held run) error {
	for l := range held.each(s.kernels) {
		if err := s.issue(l); err != nil {
			return err
		}
	}
	return nil
}

// replay reports whether it has started a run as a graph. If not, none of the run has started.
func (s *stream) replay(held run, length int) bool {
	r := s.repeats
	graph, found := r.graphs[string(held.bytes())]
	var err error
	if !found {
		if !r.again(held) || !s.makeRoom(length) {
			return false
		}
		graph, err = s.capture(held, length)
	}
	if err == nil {
		err = driver.LaunchGraph(s.handle, graph)
	}
	if err != nil { // if the card itself has failed, the plain launches report it
		fmt.Fprintf(os.Stderr, "%v goes on without CUDA graphs: %v\n", s.card, err)
		r.over = true
		return false
	}
	r.replayed, r.useful = r.replayed+length, true
	return true
}

// makeRoom reports whether another graph may be made. When there are too many, it starts afresh if they were worth making.
func (s *stream) makeRoom(length int) bool {
	r := s.repeats
	// Making or destroying a graph may wait for a collective, with no deadline.
	r.quiet()
	if r.captured+length > mostCaptured {
		r.history, r.over = newHistory(), r.replayed < worthwhile*r.captured
		s.must("destroy a graph", r.destroyGraphs())
	}
	return !r.over
}

func (s *stream) capture(held run, length int) (driver.Graph, error) {
	graph, err := driver.Capture(s.handle, func() error { return s.issueAll(held) })
	if err != nil {
		return 0, err
	}
	r := s.repeats
	r.graphs[string(held.bytes())], r.captured = graph, r.captured+length
	for _, one := range held.each(s.kernels) {
		r.pin(one)
	}
	return graph, nil
}

func (r *repeats) destroyGraphs() (err error) {
	for _, graph := range r.graphs {
		err = cmp.Or(err, driver.DestroyGraph(graph))
	}
	clear(r.graphs)
	r.captured, r.replayed = 0, 0
	return err
}
