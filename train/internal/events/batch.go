package events

import (
	"math"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/workload"
)

// A batch is all that one rank's step needs and that does not depend on any state.
// A "place" is a position in nodes.
type batch struct {
	span   plan.Span // all ranks' events
	events []int32   // this rank's

	nodes  []int32 // the distinct ones to read, as they first occur
	levels []level // the first has the sources, the destinations, then the negatives, of which one stands for all unknown ones
	mixing mixing

	sources []int32 // each pair's source among the roots: true pairs, then false ones
	targets []int32 // each pair's other end, among the roots after the sources; empty if those are in order
	pairs   []float32
	idle    []float32

	labelled labelled
	mail     mail
	route
}

// A pass is some consecutive batches, for learning or for scoring.
type pass struct {
	span     plan.Span
	size     int
	key      random.Key // of negatives, dropout and uniform neighbours
	split    workload.Split
	learning bool
	blind    bool // whether it only advances the state
	lag      int  // batch i reads what batch i−lag wrote
	ahead    bool // whether rows are fetched a step early
}

func (p pass) batches() int { return p.span.Batches(p.size) }

// A sampler makes a pass's batches, in order. After them come as many without events as the lag, which carry the last writes.
type sampler struct {
	stream     *graph.Events
	history    *graph.History
	settings   workload.Settings
	statistics Statistics
	needs      needs
	labels     *Labels // nil for none
	rank       int
	homes      *plan.Homes
	replicated bool
	pass       pass

	trainingKey, heldOutKey random.Key
	// negative draws the false destination of an event.
	negative func(key random.Key, event int) int32
	// recent appends each root's latest events, the latest first and padded with −1 to --neighbours.
	recent func(to []int32, roots []root) []int32

	dealt    []int32 // the rank of each of the batch's events
	room     []int
	writes   [][]write // of the latest batches, by number modulo lag+1
	place    *workload.Marks
	standIn  int32 // the place of the nodes of which nothing is known, or −1
	marks    *workload.Marks
	ends     *workload.Marks // of events' ends, with more than one layer
	byEvent  *workload.Marks // with edge features on other ranks
	picked   []int32
	refs     []ref
	similars similars
}

// needs are what a model asks of its batches.
type needs struct {
	rowWidth, layers int
	slots, spread    int // neighbours that a root hears, and that an endpoint mails
	idle             bool
}

func newSampler(stream *graph.Events, history *graph.History, training int, settings workload.Settings, statistics Statistics, n needs, rank, ranks int) *sampler {
	seed := random.Seed(settings.Seed)
	s := &sampler{
		stream: stream, history: history, settings: settings, statistics: statistics, needs: n, rank: rank,
		trainingKey: seed.For("training"), heldOutKey: seed.For("held out"),
		room: make([]int, ranks), place: workload.NewMarks(stream.Nodes), marks: workload.NewMarks(stream.Nodes),
	}
	if s.recent = s.recentOnHost; n.layers > 1 {
		s.ends = workload.NewMarks(2 * stream.Len())
	}
	if ranks > 1 && stream.EdgeFeatures.Width > 0 {
		s.byEvent = workload.NewMarks(stream.Len())
	}
	early, all := stream.Destinations(training), stream.Destinations(stream.Len())
	s.negative = func(key random.Key, event int) int32 {
		pool := all
		if event < training { // so that no later event changes what is learned
			pool = early
		}
		return pool[key.At(event).At(0).Below(len(pool))]
	}
	return s
}

func (s *sampler) ranks() int { return len(s.room) }

func (s *sampler) begin(p pass) {
	for s.pass = p; len(s.writes) <= p.lag; {
		s.writes = append(s.writes, nil)
	}
}

// sample fills this rank's part of a batch.
func (s *sampler) sample(number int, b *batch) {
	if b.span = (plan.Span{}); number < s.pass.batches() {
		b.span = s.pass.span.Batch(number, s.pass.size)
	}
	s.dealt, b.events = s.homes.Deal(s.dealt[:0], s.stream.Src[b.span.From:b.span.To], s.room), b.events[:0]
	for i, rank := range s.dealt {
		if int(rank) == s.rank && !s.pass.blind {
			b.events = append(b.events, int32(b.span.From+i))
		}
	}
	s.findRoots(b)
	s.describePairs(b)
	s.mergeUnknown(b)
	s.findLevels(b)
	s.findWrites(b, &s.writes[number%(s.pass.lag+1)])
	s.mitigate(b)
	s.findLabelled(b)
	var arriving []write
	if number >= s.pass.lag {
		arriving = s.writes[(number-s.pass.lag)%(s.pass.lag+1)]
	}
	s.findRoute(b, arriving)
}

// blank reports whether a node's row is all zeros, since it has had no event before the batch.
func (s *sampler) blank(b *batch, node int32) bool {
	return s.needs.rowWidth == 0 || !s.history.Seen(node, b.span.From)
}

// placeOf adds a node to the batch. Unless features tell them apart, one blank node stands for all.
func (s *sampler) placeOf(b *batch, node int32) int32 {
	if !s.place.Add(node) {
		return s.place.Get(node)
	}
	if s.stream.NodeFeatures.Width == 0 && s.blank(b, node) {
		if s.standIn >= 0 {
			s.place.Set(node, int(s.standIn))
			return s.standIn
		}
		s.standIn = int32(len(b.nodes))
	}
	s.place.Set(node, len(b.nodes))
	b.nodes = append(b.nodes, node)
	return int32(len(b.nodes) - 1)
}

// idleSince returns the time of a node's last event before a horizon, or else of the stream's first.
func (s *sampler) idleSince(node int32, horizon int) int64 {
	if past := s.history.Of(node, horizon); len(past) > 0 {
		return s.stream.Time[past[len(past)-1]]
	}
	return s.stream.Time[0]
}

func (s *sampler) describePairs(b *batch) {
	roots, events := b.levels[0].roots, len(b.events)
	b.sources, b.pairs = b.sources[:0], b.pairs[:0]
	for pair, dst := range roots[events:] {
		b.sources, b.pairs = append(b.sources, int32(pair%events)), s.appendPair(b.pairs, roots[pair%events].node, dst)
	}
}

func (s *sampler) appendPair(to []float32, src int32, dst root) []float32 {
	if !s.settings.PairFeatures {
		return to
	}
	return s.history.AppendPair(to, src, dst.node, dst.time, int(dst.horizon), s.statistics.LogSpan)
}

func (s *sampler) describeIdle(b *batch) {
	b.idle = b.idle[:0]
	for _, r := range b.levels[0].roots {
		seconds := s.stream.Seconds(r.time - s.idleSince(r.node, b.span.From))
		b.idle = append(b.idle, s.statistics.Idle.Standard(float32(math.Log1p(seconds)), 0))
	}
}
