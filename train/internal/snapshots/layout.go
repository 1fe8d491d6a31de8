package snapshots

import (
	"slices"

	"github.com/weftgraph/weft/model"
	"github.com/weftgraph/weft/nn"
)

// A layout is how some windows run through the model together, on as few rows as give the task its answers.
type layout struct {
	stages  []stage // by step
	which   []int32 // each node of each sample, among the model's results
	results int
}

// A stage is one step of a layout.
type stage struct {
	*frame      // nil where the model needs no graph
	carry, pick picks
}

// picks are some of so many rows. Nil stands for all of them, in order.
type picks struct {
	rows []int32
	from int
}

// pieces visits those of each distinct frame.
func (l layout) pieces(visit func(piece) bool) {
	for i, s := range l.stages {
		if s.frame == nil || i > 0 && s.frame == l.stages[i-1].frame {
			continue
		}
		for _, p := range s.pieces {
			if !visit(p) {
				return
			}
		}
	}
}

// snapshotsRead lists the snapshots whose aggregates a layout of so many windows asks for, in order.
// The list is valid until the next call.
func (w *Workload) snapshotsRead(windows int, window func(i int) int) []int {
	first, read := 0, w.memory.read[:0]
	if w.encoder.Layout == model.LastOnly {
		first = w.settings.Window - 1
	}
	for step := first; step < w.settings.Window; step++ {
		for i := range windows {
			read = append(read, window(i)-w.settings.Window+step)
		}
	}
	if w.memory.read = read; w.shares() {
		slices.Sort(read)
		return slices.Compact(read)
	}
	return read
}

func (w *Workload) shares() bool { return w.encoder.Layout == model.Stacked && w.settings.Reuse }

func (w *Workload) arrange(samples []sample) layout {
	nodes := 0
	for _, s := range samples {
		nodes += len(s.nodes)
	}
	l := layout{stages: w.memory.stages.Take(w.settings.Window), which: w.memory.ints.Take(nodes)[:0]}
	questions := w.memory.pieces.Take(len(samples)) // each window's distinct nodes, with the snapshot after it
	for i := range samples {
		questions[i] = w.ask(samples[i], &l)
		l.results += len(questions[i].nodes)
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
func (w *Workload) ask(s sample, l *layout) piece {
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
	return piece{s.t, w.memory.ints.Copy(w.marks.Marked)}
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
	return w.memory.ints.Copy(w.marks.Marked)
}

// prefixes picks from each of a frame's pieces as many first rows as the matching one of others has.
func (w *Workload) prefixes(f *frame, others []piece) picks {
	count := rowsOf(others)
	if count == rowsOf(f.pieces) {
		return picks{}
	}
	some := picks{rows: w.memory.ints.Take(count)[:0]}
	for i, p := range f.pieces {
		for row := range others[i].nodes {
			some.rows = append(some.rows, int32(some.from+row))
		}
		some.from += len(p.nodes)
	}
	return some
}

// nest gives each step a frame with a piece for each window. In an integrated model, what reaches
// a step's nodes must have its state from the step before, so the pieces grow backward in time.
func (w *Workload) nest(l layout, questions []piece) {
	last := len(l.stages) - 1
	for step := last; step >= 0 && (step == last || w.encoder.Layout != model.LastOnly); step-- {
		carried, wanted, f := step < last && w.encoder.Layout == model.Integrated, questions, w.newFrame(len(questions))
		if carried {
			wanted = l.stages[step+1].pieces
		}
		for i, q := range questions {
			t := q.t - len(l.stages) + step
			f.pieces[i] = piece{t, w.reach(t, wanted[i].nodes)}
		}
		if l.stages[step].frame = f; step == last || w.encoder.Layout == model.Stacked {
			l.stages[step].pick = w.prefixes(f, questions)
		}
		if carried {
			l.stages[step+1].carry = w.prefixes(f, wanted)
			l.stages[step+1].follow(f)
		}
	}
}

// share gives all steps one frame, with a piece for each snapshot however many windows hold it.
func (w *Workload) share(l layout, questions []piece) {
	read := w.snapshotsRead(len(questions), func(i int) int { return questions[i].t })
	f, asked, carried := w.newFrame(len(read)), w.memory.pieces.Take(len(read)), 0
	for step := range l.stages {
		l.stages[step] = stage{frame: f, pick: picks{rows: w.memory.ints.Take(l.results)}}
	}
	for i, t := range read {
		w.marks.Reset()
		first := 0
		for _, q := range questions {
			if step := t - (q.t - len(l.stages)); step >= 0 && step < len(l.stages) {
				for j, node := range q.nodes {
					w.marks.Add(node)
					l.stages[step].pick.rows[first+j] = int32(carried) + w.marks.Get(node)
				}
			}
			first += len(q.nodes)
		}
		asked[i], carried = piece{t, w.memory.ints.Copy(w.marks.Marked)}, carried+len(w.marks.Marked)
		f.pieces[i] = piece{t, w.reach(t, asked[i].nodes)}
	}
	l.stages[0].carry = w.prefixes(f, asked)
	for step := range l.stages {
		l.stages[step].pick.from = carried
	}
}

// steps feeds a layout to the device.
func (w *Workload) steps(l layout) []model.Step {
	index := func(p picks) nn.Index {
		if p.rows == nil {
			return nn.Index{}
		}
		return w.flights.Index(p.rows, p.from)
	}
	steps := w.memory.steps.Take(len(l.stages))
	for i, s := range l.stages {
		switch step := &steps[i]; {
		case s.frame == nil:
			continue
		case i > 0 && s.frame == l.stages[i-1].frame:
			step.Graph = steps[i-1].Graph
		default:
			step.Graph = s.graph()
		}
		steps[i].Features, steps[i].Carry, steps[i].Pick = steps[i].Graph.Features(), index(s.carry), index(s.pick)
	}
	w.flights.Send()
	return steps
}
