package events

import (
	"runtime"
	"slices"
	"time"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/model"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/plan"
)

// The stages of a step, as metrics and traces name them.
const (
	sampleStage   = "sample"
	feedStage     = "feed"
	featuresStage = "features"
	readStage     = "read"
	updateStage   = "update"
	writeStage    = "write"
	trainStage    = "train"
)

// enter turns to a stage. While the stages are profiled, each has the device to itself.
func (w *Workload) enter(stage string) {
	if w.profile != nil {
		w.Stream.Wait()
		w.profile[w.stage] += time.Since(w.entered).Seconds()
		w.entered = time.Now()
	}
	w.stage = stage
	w.Team.World().Enter(stage)
}

func (w *Workload) lull() {
	if w.optimiser != nil {
		w.optimiser.Lull()
	}
}

// newPass returns a pass over some events, with the plan's lag if it learns.
func (w *Workload) newPass(span plan.Span, epoch int) pass {
	p := pass{span: span, size: w.settings.Batch, key: w.sampler.heldOutKey, lag: 1, ahead: w.settings.Prefetches() && w.plan.Ranks > 1}
	if epoch > 0 {
		p.key, p.learning, p.lag = w.sampler.trainingKey.At(epoch), true, w.plan.State.Staleness
	}
	return p
}

func (w *Workload) begin(p pass) {
	w.abandon()
	w.sampler.begin(p)
	w.state.pass, w.asked, w.unsent = p, 0, nil
	w.batches.Start(p.batches()+p.lag, w.settings.Prefetches() && w.profile == nil && runtime.NumCPU() > 1)
}

// abandon waits for all that is under way, which is nothing after a whole pass.
func (w *Workload) abandon() {
	w.batches.Stop()
	for _, b := range w.slots {
		if b.swapper != nil {
			b.swapper.Wait()
		}
		for flight := range b.flights {
			b.flights[flight].land(w.Stream, 1, 1)
		}
	}
}

// take returns a batch, having sent the orders of all whose rows may leave before the next step's end.
func (w *Workload) take(number int) *batch {
	p := w.state.pass
	for ; w.asked < min(number+p.lag+2, p.batches()+p.lag); w.asked++ {
		w.enter(sampleStage)
		b := w.batches.Item(w.asked)
		if w.enter(readStage); slices.Contains(w.state.flies[:], true) {
			if b.ask(w.Team.World()); !p.ahead {
				b.hear()
			}
		}
	}
	if w.unsent != nil {
		w.enter(writeStage)
		w.state.start(w.unsent, freshRows)
		w.unsent = nil
	}
	w.enter(feedStage)
	w.flights.Next()
	w.tape.Begin(p.learning)
	return w.batches.Item(number)
}

// run takes the pass's next batch through the model and advances the state. It passes use the logits
// of this rank's events, followed by those of their negatives.
func (w *Workload) run(number int, use func(logits nn.Tensor, b *batch)) {
	s, p, b := w.state, w.state.pass, w.take(number)
	feed, reader := w.flights.Feed, w.batches.Item(number+p.lag)
	var now, next *batch // whose stored rows and features leave in this step
	if !p.ahead || number == 0 {
		now = b
		s.lay(feed, now, number, storedRows)
		s.lay(feed, now, number, featureRows)
	}
	if p.ahead && number+1 < p.batches() {
		next = w.batches.Item(number + 1)
		s.lay(feed, next, number+1, storedRows)
		s.lay(feed, next, number+1, featureRows)
	}
	s.lay(feed, reader, number+p.lag, freshRows)
	s.feed(feed, b)
	in := w.load(b, feed)
	w.flights.Send()

	rows, state := w.update(b, now, next)
	if s.flies[freshRows] {
		w.enter(writeStage)
		mail := w.model.Mail(rows, w.tape.Constant(state.Matrix()), &w.mail).Matrix()
		if p.lag > 2 && number >= 2 { // the flight whose buffer this one takes
			w.batches.Item(number + p.lag - 2).flights[freshRows].land(w.Stream, 1, 1)
		}
		if travels := s.post(reader, number, mail); travels && p.ahead && p.lag > 1 {
			w.unsent = reader
		} else if travels {
			s.start(reader, freshRows)
		}
	}
	w.lull()
	w.enter(trainStage)
	if in.mixing != nil {
		state = state.Over(in.mixing, nn.BySum)
	}
	z, events := w.model.Embed(state, &w.roots[0]), len(b.events)
	use(w.model.Score(z.Rows(0, events).Expand(in.sources), z.Rows(events, 3*events), in.pairs), b)
	if w.batches.Release(); number == p.batches()-1 {
		w.drain()
	}
	w.enter("")
}

// update reads a batch's rows and has the model update them, a micro-batch as soon as it is there.
func (w *Workload) update(b, now, next *batch) (rows, state nn.Tensor) {
	s, ahead := w.state, w.state.pass.ahead
	if !ahead {
		w.enter(writeStage)
		s.store(w.tape, b)
	}
	if now != nil {
		w.enter(featuresStage)
		s.serve(now, featureRows)
		w.enter(readStage)
		s.serve(now, storedRows)
	}
	pieces := max(len(b.flights[storedRows].pieces), len(b.flights[freshRows].pieces), 1)
	w.cuts = w.cuts[:0]
	for i := range pieces + 1 {
		w.cuts = append(w.cuts, len(b.nodes)*i/pieces)
	}
	in := w.tape.Matrix(len(b.nodes), s.table.Cols())
	state = w.tape.InStrips(in, w.cuts, func(i int) {
		w.enter(readStage)
		b.flights[storedRows].land(w.Stream, i+1, pieces)
		b.flights[freshRows].land(w.Stream, i+1, pieces)
		gather(w.Stream, in.RowRange(w.cuts[i], w.cuts[i+1]), s.table, s.read.RowRange(w.cuts[i], w.cuts[i+1]))
		if ahead && i == pieces-1 {
			s.store(w.tape, b)
			b.flights[featureRows].land(w.Stream, 1, 1)
		}
		if next != nil && i == pieces-1 {
			s.serve(next, storedRows)
			s.serve(next, featureRows)
		}
		if i == pieces-1 {
			w.lull()
		}
		w.enter(updateStage)
	}, w.model.Update)
	return w.tape.Constant(in), state
}

// drain stores the writes of a pass's last batches.
func (w *Workload) drain() {
	p := w.state.pass
	for number := p.batches(); number < p.batches()+p.lag; number++ {
		b := w.take(number)
		w.state.feed(w.flights.Feed, b)
		w.flights.Send()
		w.enter(writeStage)
		w.state.store(w.tape, b)
		w.batches.Release()
	}
	w.abandon()
}

// inputs are those of a step that the model does not get through its roots or its mail.
type inputs struct {
	sources nn.Index
	pairs   nn.Tensor
	mixing  *nn.Adjacency
}

// load feeds a batch to the model.
func (w *Workload) load(b *batch, feed *nn.Feed) (in inputs) {
	lookup := func(table kernels.Matrix, rows []int32) nn.Tensor {
		if table.Cols() == 0 {
			return nn.Tensor{}
		}
		return w.tape.Constant(table).Expand(feed.Lookup(rows, table.Rows()))
	}
	featureRows := w.state.rowsOf(b, b.features)
	edgeFeatures := func(events []int32) nn.Tensor {
		for i := 0; len(featureRows) > 0 && i < len(events); i++ {
			events[i] = featureRows[events[i]]
		}
		return lookup(w.state.features, events)
	}
	nodes := b.nodes
	if m := &b.mixing; len(m.starts) > 0 {
		nodes, in.mixing = m.nodes, feed.Edges(m.starts, m.places, m.weights, len(b.nodes))
	}
	nodeFeatures, below := lookup(w.nodeFeatures, nodes), len(nodes)
	for len(w.ones) < max(len(b.levels[len(b.levels)-1].roots), len(b.mail.to)) {
		w.ones = append(w.ones, 1)
	}
	ones := w.tape.Constant(feed.Floats(w.ones, 1))
	for depth := len(b.levels) - 1; depth >= 0; depth-- {
		l, roots := &b.levels[depth], &w.roots[depth]
		*roots = model.Roots{
			NodeFeatures: nodeFeatures, Distinct: feed.Index(l.distinct, below), Ones: ones.Rows(0, len(l.roots)),
			Slots: feed.Segments(l.slotStarts, l.dropoutKeys), Neighbours: feed.Index(l.neighbours, below),
			Ages: w.tape.Constant(feed.Times(l.ages)), EdgeFeatures: edgeFeatures(l.slotEvents),
		}
		if below = len(l.roots); depth+1 < len(b.levels) {
			roots.Below = &w.roots[depth+1]
		} else {
			roots.Which = feed.Index(l.which, len(l.distinct))
		}
	}
	w.mail = model.Deliveries{
		To: feed.Lookup(b.mail.to, len(b.nodes)), From: feed.Lookup(b.mail.from, len(b.nodes)), Via: feed.Lookup(b.mail.via, len(b.nodes)),
		Times: w.tape.Constant(feed.Times(b.mail.times)), EdgeFeatures: edgeFeatures(b.mail.events), Ones: ones.Rows(0, len(b.mail.to)),
	}
	if w.sampler.needs.idle {
		w.roots[0].Idle = w.tape.Constant(feed.Floats(b.idle, 1))
	}
	if w.settings.PairFeatures {
		in.pairs = w.tape.Constant(feed.Floats(b.pairs, graph.PairFeatures))
	}
	in.sources = feed.Index(b.sources, len(b.events))
	return in
}
