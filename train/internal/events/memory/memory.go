// Package memory holds a rank's share of the nodes' states and the events' features, and exchanges
// them with the other ranks. It knows rows, and nothing of what a model makes of them.
//
// Batch i reads the rows as batch i−lag left them. Each step makes three all-to-all exchanges: stored
// state, edge features, and the state that batch i−lag wrote. A rank requests all that it gets, steps ahead.
//
// The rows that batch i−lag writes are sent by their writers as soon as its updater has run, under the
// rest of its step, and are stored during step i. Every other row that batch i reads is the same in the
// table a step earlier, so it is prefetched under all of step i−1. Thus nothing is late unless the link
// is full, and the result is that of doing all in turn. With a lag above 1 the writes are sent at the
// start of the next step, behind the gradients.
//
// A table has inboxes after the rows that it holds, so one index gathers a batch's rows from wherever they are:
//
//	state:     zeros │ held rows │ stored rows │ fresh rows × lag
//	features:  owned rows │ inbox × 2
//
// docs/internals/step.md follows one step through. The exchange is Sven's (Xia et al. 2023), and the staleness
// MSPipe's (Sheng et al. 2024).
package memory

import (
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/events/sample"
	"github.com/weftgraph/weft/train/internal/task"
)

// The stages of a step, as metrics and traces name them.
const (
	SampleStage   = "sample"
	UploadStage   = "feed"
	FeaturesStage = "features"
	ReadStage     = "read"
	UpdateStage   = "update"
	WriteStage    = "write"
	TrainStage    = "train"
)

// A Pass is a sampler's, with the way that its rows are fetched. After its batches come as many
// without events as the lag, which store the last writes.
type Pass struct {
	sample.Pass
	Prefetch bool // whether rows are fetched a step early
}

// Hooks tie a memory to the step that it serves.
type Hooks struct {
	// Batch returns one of the pass's batches, once it is sampled and routed.
	Batch func(number int) *Batch
	// Enter is told of each stage.
	Enter func(stage string)
	// LinkIdle is told when the step will wait for no exchange for a while.
	LinkIdle func()
}

// A Memory is one rank's tables and their exchanges.
type Memory struct {
	// MicroBatches is how many the exchange on the critical path is split into.
	MicroBatches int
	Traffic      Traffic

	rank   encoder.Rank
	hooks  Hooks
	router *Router
	used   [exchanges]bool

	table        kernels.Matrix // [held + storedInbox + lag·freshInbox, row width]
	held         int            // with the row of zeros
	storedInbox  int
	freshInbox   int
	storedBuffer kernels.Matrix // to send from
	freshBuffers [2]kernels.Matrix
	ownFresh     kernels.Matrix // for the part of the fresh inbox that this rank holds

	features      kernels.Matrix // [ownedEvents + 2·featureInbox, feature width]
	ownedEvents   int
	featureInbox  int
	featureBuffer kernels.Matrix

	splitter *splitter // nil unless updates may be split

	pass      Pass
	requested int    // batches whose requests have been sent
	unsent    *Batch // whose fresh rows are packed, and leave in the next step
	step      stagedStep
	resumed   resumed
	transfer  transfer
	boundary  *kernels.Event // see outsideGraphs
	rows      []int32        // scratch
}

// usualReaders is to how many ranks a send buffer at first expects a fresh row to go.
const usualReaders = 4

// Traffic counts the rows that training has sent to and received from other ranks.
type Traffic struct{ StateSent, StateReceived, Features int64 }

// New makes room for batches of a size, and lags up to a limit. Features are this rank's share, standardised.
func New(rank encoder.Rank, router *Router, hooks Hooks, features []float32, batchSize, lag int) *Memory {
	stream, others := router.History.Events, router.Ranks-1
	width, most := router.Needs.RowWidth, router.Size(batchSize).Bounds()
	alloc := func(rows, cols int) kernels.Matrix { return kernels.Alloc[float32](rank.Device(), rows, cols) }
	m := &Memory{
		MicroBatches: 1,
		rank:         rank,
		hooks:        hooks,
		router:       router,
		boundary:     rank.Device().NewEvent(),
		held:         1 + router.Homes.Rows[router.Rank],
		freshInbox:   most.Writes,
		used: [exchanges]bool{
			storedRows:  width > 0 && others > 0 && !router.Replicated,
			freshRows:   width > 0,
			featureRows: router.events != nil,
		},
	}
	if router.Replicated {
		m.held = 1 + stream.Nodes
	}
	if m.used[storedRows] {
		m.storedInbox = most.Reads
		m.storedBuffer = alloc(min(2*most.Reads, others*min(most.Reads, m.held)), width)
		m.ownFresh = alloc(min(most.Writes, 2*most.OwnWrites), width)
	}
	m.table = alloc(m.held+m.storedInbox+lag*m.freshInbox, width)
	if others > 0 {
		for i := range min(lag, len(m.freshBuffers)) {
			m.freshBuffers[i] = alloc(min(router.Ranks, usualReaders)*most.OwnWrites, width)
		}
	}

	width = stream.EdgeFeatures.Width
	if width == 0 {
		return m
	}
	m.ownedEvents = len(features) / width
	if others > 0 {
		m.featureInbox = most.Events
		m.featureBuffer = alloc(min(2*most.Events, others*min(most.Events, m.ownedEvents)), width)
	}
	m.features = alloc(m.ownedEvents+2*m.featureInbox, width)
	kernels.Upload(rank.Stream, m.features.RowRange(0, m.ownedEvents), features)
	return m
}

// Held returns the rows that this rank holds, as [Router.HeldRow] numbers them.
func (m *Memory) Held() kernels.Matrix { return m.table.RowRange(0, m.held) }

// Features returns the table that [Memory.FeatureRows] indexes.
func (m *Memory) Features() kernels.Matrix { return m.features }

// OwnedFeatures returns the rows of the events that this rank owns.
func (m *Memory) OwnedFeatures() kernels.Matrix { return m.features.RowRange(0, m.ownedEvents) }

// ExtraBytes returns the memory that a lag takes beyond that of 1.
func (m *Memory) ExtraBytes(lag int) int {
	return 4 * m.table.Cols() * ((lag-1)*m.freshInbox + m.freshBuffers[1].Rows())
}

// Clear sets every node's state to zeros.
func (m *Memory) Clear() { encoder.Zero(m.rank.Stream, m.Held()) }

// Begin starts a pass. Nothing of the last may be under way.
func (m *Memory) Begin(p Pass) {
	m.router.Begin(p)
	m.pass, m.requested, m.unsent = p, 0, nil
	m.resumed.rows, m.resumed.stored = nil, 0
}

// Wait waits for all that a batch has under way.
func (m *Memory) Wait(b *Batch) {
	if b.requests != nil {
		b.requests.Wait()
	}
	if b.nodeLists != nil {
		b.nodeLists.Wait()
	}
	for i := range b.exchanges {
		b.exchanges[i].wait(m.rank.Stream)
	}
}

// start sends a packed exchange. Without prefetching, only micro-batches overlap with other work.
func (m *Memory) start(b *Batch, exchange int) {
	a, table := &b.exchanges[exchange], m.table
	if exchange == featureRows {
		table = m.features
	}
	sent, received := a.start(m.rank, table)
	if !m.pass.Prefetch && len(a.microBatches) == 1 {
		a.wait(m.rank.Stream)
	}
	switch {
	case m.pass.Split != task.Training:
	case exchange == featureRows:
		m.Traffic.Features += int64(sent + received)
	default:
		m.Traffic.StateSent += int64(sent)
		m.Traffic.StateReceived += int64(received)
	}
}

// tableRows returns the rows of a table at which some of a batch's sources are. They are valid until the next call.
func (m *Memory) tableRows(b *Batch, sources []rowSource) []int32 {
	m.rows = m.rows[:0]
	for _, s := range sources {
		row := s.at
		if s.exchange != ownTable {
			row = b.exchanges[s.exchange].rowOf(s)
		}
		m.rows = append(m.rows, row)
	}
	return m.rows
}

// FeatureRows turns the events of a batch's slots or mail into rows of [Memory.Features], in place.
func (m *Memory) FeatureRows(b *Batch, events []int32) []int32 {
	if rows := m.tableRows(b, b.features); len(rows) > 0 {
		for i, event := range events {
			events[i] = rows[event]
		}
	}
	return events
}
