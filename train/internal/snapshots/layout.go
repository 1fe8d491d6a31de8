package snapshots

import (
	"slices"

	"github.com/weftgraph/weft/model"
)

// A layout is how some windows run through the model together, on as few rows as give the task its answers.
type layout struct {
	frames      []*frame  // by step; nil where the model needs no graph
	carry, pick [][]int32 // by step; nil for all rows in order
	carryFrom   []int     // how many rows each picks from
	pickFrom    []int
	which       []int32 // each node of each sample, among the model's results
	results     int
}

// A question is one window's distinct nodes.
type question struct {
	t     int // the snapshot after the window
	nodes []int32
}

// snapshotsRead lists the snapshots whose aggregates a layout of the given windows asks for, in order.
func (w *Workload) snapshotsRead(windows []int) (read []int) {
	first := 0
	if w.encoder.Layout == model.LastOnly {
		first = w.settings.Window - 1
	}
	for step := first; step < w.settings.Window; step++ {
		for _, t := range windows {
			read = append(read, t-w.settings.Window+step)
		}
	}
	if w.shares() {
		slices.Sort(read)
		return slices.Compact(read)
	}
	return read
}

func (w *Workload) shares() bool { return w.encoder.Layout == model.Stacked && w.settings.Reuse }

func (w *Workload) arrange(samples []*sample) *layout {
	steps := w.settings.Window
	l := &layout{frames: make([]*frame, steps), carry: make([][]int32, steps), pick: make([][]int32, steps), carryFrom: make([]int, steps), pickFrom: make([]int, steps)}
	var questions []question
	for _, s := range samples {
		q := w.ask(s, l)
		questions, l.results = append(questions, q), l.results+len(q.nodes)
	}
	if w.shares() {
		w.share(l, questions)
	} else {
		w.nest(l, questions)
	}
	return l
}

// ask lists a sample's distinct nodes. Of those that are idle throughout the window, with no edge
// and features of zero, one stands for all.
func (w *Workload) ask(s *sample, l *layout) question {
	idle := func(node int32) bool {
		for t := s.t - w.settings.Window; t < s.t; t++ {
			if snapshot, _ := w.store.at(t); snapshot.Rows[node] != 0 || !snapshot.Alone(node) {
				return false
			}
		}
		return true
	}
	collapse, standIn := w.settings.Reuse && w.encoder.Layout != model.Whole && !w.settings.Decoder, int32(-1)
	w.marks.Reset()
	for _, node := range s.nodes {
		if collapse && idle(node) {
			if standIn < 0 {
				standIn = node
			}
			node = standIn
		}
		w.marks.Add(node)
		l.which = append(l.which, int32(l.results)+w.marks.Get(node))
	}
	return question{s.t, slices.Clone(w.marks.Marked)}
}

// reach returns the given nodes, and after them all that the model can carry to them within one
// snapshot. Without reuse, that is every node.
func (w *Workload) reach(t int, nodes []int32) []int32 {
	everyNode := !w.settings.Reuse || w.encoder.Layout == model.Whole
	if len(nodes) == len(w.everyNode) || w.hops == 0 && !everyNode {
		return nodes
	}
	w.marks.Reset(nodes...)
	for i := 0; everyNode && i < len(w.everyNode); i++ {
		w.marks.Add(w.everyNode[i])
	}
	snapshot, held := w.store.at(t)
	factors, done := w.messages.factors(snapshot.Topology, held), 0
	for hop := 0; !everyNode && hop < w.hops; hop++ {
		rim := w.marks.Marked[done:]
		for _, node := range rim {
			w.messages.into(&w.heard, snapshot.Topology, factors, node)
			for _, source := range w.heard.sources {
				w.marks.Add(source)
			}
		}
		done += len(rim)
	}
	return slices.Clone(w.marks.Marked)
}

// prefixes picks the first counts[i] rows of each of a frame's pieces. It returns nil if that is all of them.
func prefixes(f *frame, count func(piece int) int) (picks []int32) {
	at := 0
	for i, p := range f.pieces {
		for row := range count(i) {
			picks = append(picks, int32(at+row))
		}
		at += len(p.nodes)
	}
	if len(picks) == at {
		return nil
	}
	return append([]int32{}, picks...)
}

// nest gives each step a frame with a piece for each window. In an integrated model, what reaches
// a step's nodes must have its state from the step before, so the pieces grow backward in time.
func (w *Workload) nest(l *layout, questions []question) {
	last := len(l.frames) - 1
	for step := last; step >= 0 && (step == last || w.encoder.Layout != model.LastOnly); step-- {
		f := &frame{w: w}
		for i, q := range questions {
			if t := q.t - len(l.frames) + step; step < last && w.encoder.Layout == model.Integrated {
				f.pieces = append(f.pieces, piece{t, w.reach(t, l.frames[step+1].pieces[i].nodes)})
			} else {
				f.pieces = append(f.pieces, piece{t, w.reach(t, q.nodes)})
			}
		}
		l.frames[step] = f
		if step == last || w.encoder.Layout == model.Stacked {
			l.pick[step], l.pickFrom[step] = prefixes(f, func(i int) int { return len(questions[i].nodes) }), f.rows()
		}
		if step < last && w.encoder.Layout == model.Integrated {
			l.carry[step+1], l.carryFrom[step+1] = prefixes(f, func(i int) int { return len(l.frames[step+1].pieces[i].nodes) }), f.rows()
			l.frames[step+1].follow(f)
		}
	}
}

// share gives all steps one frame, with a piece for each snapshot however many windows hold it.
func (w *Workload) share(l *layout, questions []question) {
	var windows []int
	for _, q := range questions {
		windows = append(windows, q.t)
	}
	f, asked, carried := &frame{w: w}, []int{}, 0
	starts := make([]int, len(questions)+1)
	for i, q := range questions {
		starts[i+1] = starts[i] + len(q.nodes)
	}
	for step := range l.frames {
		l.frames[step], l.pick[step] = f, make([]int32, l.results)
	}
	for _, t := range w.snapshotsRead(windows) {
		w.marks.Reset()
		for i, q := range questions {
			if step := t - (q.t - len(l.frames)); step >= 0 && step < len(l.frames) {
				for j, node := range q.nodes {
					w.marks.Add(node)
					l.pick[step][starts[i]+j] = int32(carried) + w.marks.Get(node)
				}
			}
		}
		asked, carried = append(asked, len(w.marks.Marked)), carried+len(w.marks.Marked)
		f.pieces = append(f.pieces, piece{t, w.reach(t, slices.Clone(w.marks.Marked))})
	}
	l.carry[0], l.carryFrom[0] = prefixes(f, func(i int) int { return asked[i] }), f.rows()
	for step := range l.frames {
		l.pickFrom[step] = carried
	}
}

// steps feeds a layout to the device.
func (w *Workload) steps(l *layout) []model.Step {
	steps := make([]model.Step, len(l.frames))
	for i, f := range l.frames {
		switch step := &steps[i]; {
		case f == nil:
			continue
		case i > 0 && f == l.frames[i-1]:
			step.Graph = steps[i-1].Graph
		default:
			step.Graph = f.graph()
		}
		steps[i].Features = steps[i].Graph.Features()
		if l.carry[i] != nil {
			steps[i].Carry = w.flights.Index(l.carry[i], l.carryFrom[i])
		}
		if l.pick[i] != nil {
			steps[i].Pick = w.flights.Index(l.pick[i], l.pickFrom[i])
		}
	}
	w.flights.Send()
	return steps
}
