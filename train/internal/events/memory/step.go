package memory

import (
	"fmt"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/train/internal/encoder"
)

// A step calls Request, Prepare, Stage, Read and Write, in that order. One without events calls Store after Stage.

// A stagedStep is what Prepare and Stage have found for the rest of a step.
type stagedStep struct {
	number int
	batch  *Batch
	// The batches whose stored rows and features are sent in this step: before its updater, and after. Either may be nil.
	fetchNow, fetchNext *Batch
	started             []*allToAll // the exchanges that this step starts

	reads             kernels.Index // [nodes], rows of the table
	stores, storeAt   kernels.Index
	firstStore        int   // if the rows to store are consecutive, the first; or else −1
	microBatchBorders []int // among the nodes
}

// Request sends the requests of all batches whose rows may be sent before the next step's end,
// and the writes that the last step held back.
func (m *Memory) Request(number int) {
	p := m.pass
	for ; m.requested < min(number+p.Lag+2, p.Batches()+p.Lag); m.requested++ {
		m.hooks.Enter(SampleStage)
		b := m.hooks.Batch(m.requested)
		m.hooks.Enter(ReadStage)
		if m.used == [exchanges]bool{} {
			continue
		}
		b.sendRequests(m.rank.World())
		if m.maySplit() {
			b.sendNodes(m.rank.World())
		}
		if !p.Prefetch {
			b.receiveRequests()
		}
	}
	if m.unsent != nil {
		m.hooks.Enter(WriteStage)
		m.sendUnsent()
	}
}

func (m *Memory) sendUnsent() {
	if m.unsent != nil {
		m.start(m.unsent, freshRows)
		m.unsent = nil
	}
}

// Prepare computes the offsets of the exchanges that a step starts.
func (m *Memory) Prepare(number int) {
	p, s := m.pass, &m.step
	s.number, s.batch = number, m.hooks.Batch(number)
	s.fetchNow, s.fetchNext, s.started = nil, nil, s.started[:0]
	if number < p.Batches() {
		if !p.Prefetch || number == 0 {
			s.fetchNow = m.prepareAllToAll(number, storedRows, featureRows)
		}
		if p.Prefetch && number+1 < p.Batches() {
			s.fetchNext = m.prepareAllToAll(number+1, storedRows, featureRows)
		}
		m.prepareAllToAll(number+p.Lag, freshRows)
	}
}

// Stage stages the indices by which a step reads, sends and stores, in that order. A dummy node reads the first node's row.
func (m *Memory) Stage(upload *nn.BatchUpload) {
	s := &m.step
	m.rows = encoder.PadWithFirst(m.tableRows(s.batch, s.batch.reads), len(s.batch.Nodes))
	if m.maySplit() {
		s.reads = upload.Rows(m.splitter.stage(upload, s.batch, m.rows))
	} else {
		s.reads = upload.Rows(m.rows)
	}
	for _, a := range s.started {
		a.sendRows = upload.Rows(a.sendList)
	}
	m.stageStores(upload, s.batch)
}

// prepareAllToAll computes the offsets of some of a batch's exchanges.
// Only the exchange on the critical path is split into micro-batches.
func (m *Memory) prepareAllToAll(number int, which ...int) *Batch {
	b := m.hooks.Batch(number)
	critical := storedRows
	if m.pass.Prefetch {
		critical = freshRows
	}
	inboxes := [exchanges]int{
		storedRows:  m.held,
		freshRows:   m.held + m.storedInbox + number%m.pass.Lag*m.freshInbox,
		featureRows: m.ownedEvents + number%2*m.featureInbox,
	}
	for _, exchange := range which {
		if !m.used[exchange] {
			continue
		}
		microBatches := 1
		if exchange == critical {
			microBatches = m.MicroBatches
		}
		b.receiveRequests()
		b.exchanges[exchange].prepare(microBatches, inboxes[exchange])
		m.step.started = append(m.step.started, &b.exchanges[exchange])
	}
	return b
}

func (m *Memory) stageStores(upload *nn.BatchUpload, b *Batch) {
	s := &m.step
	rows, inbox := m.tableRows(b, b.stores), int32(b.exchanges[freshRows].inbox)
	for _, row := range rows {
		if int(row-inbox) >= len(rows) {
			s.stores, s.storeAt, s.firstStore = upload.Rows(rows), upload.Rows(b.storeAt), -1
			return
		}
	}
	// The whole inbox is stored, so it needs no gathering: its rows' places are put in its order.
	m.rows = append(m.rows, b.storeAt...)
	storeAt := m.rows[len(rows):]
	for i, row := range rows {
		storeAt[row-inbox] = b.storeAt[i]
	}
	s.storeAt, s.firstStore = upload.Rows(storeAt), int(inbox)
}

// Read gathers the batch's rows, [nodes, row width], and has a model update each micro-batch as soon as it has arrived.
func (m *Memory) Read(tape *nn.Tape, update func(rows nn.Tensor) nn.Tensor) (rows, state nn.Tensor) {
	s, stream := &m.step, m.rank.Stream
	stored, fresh := &s.batch.exchanges[storedRows], &s.batch.exchanges[freshRows]
	m.restore(s.number)
	if !m.pass.Prefetch {
		m.hooks.Enter(WriteStage)
		m.Store()
	}
	if s.fetchNow != nil {
		m.hooks.Enter(FeaturesStage)
		m.serve(s.fetchNow, featureRows)
		m.hooks.Enter(ReadStage)
		m.serve(s.fetchNow, storedRows)
	}

	nodes, parts := len(s.batch.Nodes), max(len(stored.microBatches), len(fresh.microBatches), 1)
	split := m.maySplit() && m.splitter.pays
	if split { // its order is not that of the micro-batches
		parts = 1
	}
	s.microBatchBorders = s.microBatchBorders[:0]
	for i := range parts {
		s.microBatchBorders = append(s.microBatchBorders, len(s.batch.reads)*i/parts)
	}
	s.microBatchBorders = append(s.microBatchBorders, nodes) // the last takes any dummies
	in := tape.Matrix(nodes, m.table.Cols())
	arrive := func(i int) {
		m.hooks.Enter(ReadStage)
		stored.waitFor(stream, i+1, parts)
		fresh.waitFor(stream, i+1, parts)
		from, to := s.microBatchBorders[i], s.microBatchBorders[i+1]
		encoder.GatherRows(stream, in.RowRange(from, to), m.table, s.reads.RowRange(from, to))
		if i == parts-1 {
			m.afterLastRead()
		}
		m.hooks.Enter(UpdateStage)
	}
	if split {
		arrive(0)
		return m.splitter.update(tape.Constant(in), update)
	}
	state = tape.InStrips(in, s.microBatchBorders, arrive, update)
	return tape.Constant(in), state
}

// afterLastRead stores the fresh rows and prefetches the next batch's, now that the inboxes are free.
func (m *Memory) afterLastRead() {
	s := &m.step
	if m.pass.Prefetch {
		m.Store()
		s.batch.exchanges[featureRows].wait(m.rank.Stream)
	}
	if s.fetchNext != nil {
		m.restore(s.number + 1)
		m.serve(s.fetchNext, storedRows)
		m.serve(s.fetchNext, featureRows)
	}
	m.hooks.LinkIdle()
}

// serve sends what the others have requested from a table.
func (m *Memory) serve(b *Batch, exchange int) {
	if !m.used[exchange] {
		return
	}
	buffer, table := &m.storedBuffer, m.table
	if exchange == featureRows {
		buffer, table = &m.featureBuffer, m.features
	}
	m.pack(&b.exchanges[exchange], buffer, table)
	m.start(b, exchange)
}

// Write sends the step's mail, [deliveries, row width], to the batch that is the first to read it.
func (m *Memory) Write(mail kernels.Matrix) {
	if mail.Cols() != m.table.Cols() {
		panic(fmt.Sprintf("the model's Mail returned rows of %v, but its fields are %d wide", mail, m.table.Cols()))
	}
	number, lag, stream := m.step.number, m.pass.Lag, m.rank.Stream
	reader := m.hooks.Batch(number + lag)
	fresh := &reader.exchanges[freshRows]
	if m.router.Ranks == 1 {
		inbox := m.table.RowRange(fresh.inbox, fresh.inbox+m.freshInbox)
		m.pack(fresh, &inbox, mail)
		return
	}
	buffers := min(lag, len(m.freshBuffers))
	if lag > buffers && number >= buffers { // the exchange whose buffer this one takes may still run
		m.hooks.Batch(number + lag - buffers).exchanges[freshRows].wait(stream)
	}
	m.pack(fresh, &m.freshBuffers[number%buffers], mail)
	if m.pass.Prefetch && lag > 1 {
		m.unsent = reader
	} else {
		m.start(reader, freshRows)
	}
}

// Store puts the fresh rows that this rank holds into its table.
func (m *Memory) Store() {
	s, stream := &m.step, m.rank.Stream
	m.restore(s.number)
	s.batch.exchanges[freshRows].wait(stream)
	m.outsideGraphs(func() {
		var rows kernels.Matrix
		if s.firstStore < 0 {
			rows = gatherInto(stream, &m.ownFresh, m.table, s.stores)
		} else {
			rows = m.table.RowRange(s.firstStore, s.firstStore+s.storeAt.Rows())
		}
		kernels.Run(stream, kernels.Put{Out: m.Held(), In: rows, Rows: s.storeAt})
	})
}

// pack gathers an exchange's rows into a buffer, which is the exchange's until it has finished.
func (m *Memory) pack(a *allToAll, buffer *kernels.Matrix, from kernels.Matrix) {
	m.outsideGraphs(func() { a.sendBuffer = gatherInto(m.rank.Stream, buffer, from, a.sendRows) })
}

// outsideGraphs launches work on rows that are not padded. An event on either side keeps it out of
// the step's CUDA graphs, of which each of its sizes would otherwise make new ones.
func (m *Memory) outsideGraphs(launch func()) {
	m.rank.Stream.Record(m.boundary)
	launch()
	m.rank.Stream.Record(m.boundary)
}
