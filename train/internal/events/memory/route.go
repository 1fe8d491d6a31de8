package memory

import (
	"github.com/weftgraph/weft/internal/sparseset"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/events/sample"
)

// The three all-to-all exchanges of a batch.
const (
	// storedRows come from their owners' tables.
	storedRows = iota
	// freshRows come from the mail of the batch a lag before: all that this rank holds and, when rows are
	// prefetched, all that it reads, since their owners do not have them yet.
	freshRows
	// featureRows are the features of events.
	featureRows
	exchanges
	// ownTable marks a row that comes by no exchange.
	ownTable = exchanges
)

// A rowSource is the row at a position in a request to a rank, or else a row of this rank's own table.
type rowSource struct{ exchange, rank, at int32 }

// A Batch is a sampled batch with the route of its rows.
type Batch struct {
	sample.Batch

	exchanges [exchanges]allToAll
	requests  *spmd.Swapper[int32]
	nodeLists *spmd.Swapper[int32] // of all ranks, where updates may be split

	reads      []rowSource // by local index
	stores     []rowSource // of the fresh rows that this rank holds
	storeNodes []int32     // whose those are
	storeAt    []int32     // where they go in its table
	features   []rowSource // by distinct event

	// Occurrences counts the rows that would be sent if each use of another rank's node were one.
	Occurrences int
}

// request asks a rank for a row.
func (b *Batch) request(exchange int, rank, row int32) rowSource {
	r := &b.exchanges[exchange].toRecv[rank]
	r.rows = append(r.rows, row)
	return rowSource{int32(exchange), rank, int32(len(r.rows) - 1)}
}

// endStrip counts all that has been requested as needed by the end of a strip.
func (b *Batch) endStrip(strip int) {
	for i := range b.exchanges {
		for rank := range b.exchanges[i].toRecv {
			r := &b.exchanges[i].toRecv[rank]
			r.ends[strip+1] = int32(len(r.rows))
		}
	}
}

// sendRequests starts to tell the ranks which of their rows this one wants. A rank of which it wants none gets no message.
func (b *Batch) sendRequests(world *spmd.World) {
	if b.requests == nil {
		b.requests = spmd.NewSwapper[int32](world)
	}
	b.requests.Wait() // those of the last batch in this memory, if nothing needed them
	for rank, message := range b.requests.Send {
		message = message[:0]
		for i := range b.exchanges {
			r := &b.exchanges[i].toRecv[rank]
			message = append(message, r.ends[:]...)
			message = append(message, r.rows...)
		}
		if len(message) == exchanges*(Strips+1) {
			message = message[:0]
		}
		b.requests.Send[rank] = message
	}
	b.requests.Start()
}

// receiveRequests waits to hear which of this rank's rows the others want.
func (b *Batch) receiveRequests() {
	b.requests.Wait()
	for rank, message := range b.requests.Recv {
		for i := range b.exchanges {
			r := &b.exchanges[i].toSend[rank]
			clear(r.ends[:])
			message = message[copy(r.ends[:], message):]
			count := r.ends[Strips]
			r.rows, message = message[:count], message[count:]
		}
	}
}

// RowsFrom returns how many rows of state the batch gets from a rank.
func (b *Batch) RowsFrom(rank int) int {
	return len(b.exchanges[storedRows].toRecv[rank].rows) + len(b.exchanges[freshRows].toRecv[rank].rows)
}

// ReadsStored reports whether the node of a local index is read from its owner's table.
func (b *Batch) ReadsStored(local int) bool {
	r := b.reads[local]
	return r.exchange == storedRows || r.exchange == ownTable && r.at > 0
}

// A Router says where each row of a batch comes from. It takes a pass's batches in order, and moves nothing.
type Router struct {
	*sample.Config
	// Replicated has every rank hold every node's row. Otherwise only its owner does.
	Replicated bool

	pass      Pass
	deals     []sample.Deal  // of the latest batches, by number modulo lag+1
	requested *sparseset.Set // the arriving writes that this rank reads
	fresh     []rowSource    // by their number in that set
	events    *sparseset.Set // nil unless some edge features are on other ranks
}

// NewRouter returns a router for the batches of a sampler.
func NewRouter(c *sample.Config) *Router {
	stream := c.History.Events
	r := &Router{Config: c, requested: sparseset.New(stream.Nodes)}
	if c.Ranks > 1 && stream.EdgeFeatures.Width > 0 {
		r.events = sparseset.New(stream.Len())
	}
	return r
}

// Begin starts a pass.
func (r *Router) Begin(p Pass) {
	r.pass = p
	for len(r.deals) <= p.Lag {
		r.deals = append(r.deals, sample.Deal{})
	}
}

// HeldRow returns a node's row in this rank's table, or −1. Row 0 stays zeros.
func (r *Router) HeldRow(node int32) int32 {
	switch {
	case r.Replicated:
		return 1 + node
	case r.owns(node):
		return 1 + r.Homes.Row[node]
	}
	return -1
}

func (r *Router) owns(node int32) bool { return int(r.Homes.Rank[node]) == r.Rank }

// Route fills in the route of a sampled batch.
func (r *Router) Route(number int, b *Batch) {
	ring, lag := r.deals[:r.pass.Lag+1], r.pass.Lag
	ring[number%len(ring)].CopyFrom(&b.Deal)
	var arriving *sample.Deal // nil in a pass's first batches
	if number >= lag {
		arriving = &ring[(number-lag)%len(ring)]
	}
	for i := range b.exchanges {
		b.exchanges[i].reset(r.Ranks)
	}
	r.routeReads(b, arriving)
	r.routeStores(b, arriving)
	r.routeFeatures(b)
	b.endStrip(Strips - 1)
	r.countOccurrences(b)
}

func (r *Router) routeReads(b *Batch, arriving *sample.Deal) {
	r.requested.Reset()
	r.fresh, b.reads = r.fresh[:0], b.reads[:0]
	for strip := range Strips {
		for local := len(b.Nodes) * strip / Strips; local < len(b.Nodes)*(strip+1)/Strips; local++ {
			node := b.Nodes[local]
			source, write := rowSource{exchange: ownTable, at: r.HeldRow(node)}, int32(-1)
			if arriving != nil && r.pass.Prefetch {
				write = arriving.WriteOf(node)
			}
			switch {
			case write >= 0:
				source = r.requestFresh(b, arriving, write)
			case !b.HasState[local]:
				source.at = 0
			case source.at < 0:
				source = b.request(storedRows, r.Homes.Rank[node], 1+r.Homes.Row[node])
			}
			b.reads = append(b.reads, source)
		}
		b.endStrip(strip)
	}
}

// requestFresh asks for an arriving row, once.
func (r *Router) requestFresh(b *Batch, arriving *sample.Deal, write int32) rowSource {
	if r.requested.Add(write) {
		w := arriving.Write(write)
		r.fresh = append(r.fresh, b.request(freshRows, w.Rank, w.Position))
	}
	return r.fresh[r.requested.Number(write)]
}

func (r *Router) routeStores(b *Batch, arriving *sample.Deal) {
	b.stores, b.storeNodes, b.storeAt = b.stores[:0], b.storeNodes[:0], b.storeAt[:0]
	store := func(write int32) {
		node := arriving.Write(write).Node
		b.stores = append(b.stores, r.requestFresh(b, arriving, write))
		b.storeNodes = append(b.storeNodes, node)
		b.storeAt = append(b.storeAt, r.HeldRow(node))
	}
	switch {
	case arriving == nil:
	case r.Replicated:
		for write := range int32(arriving.Writes()) {
			store(write)
		}
	default:
		for _, write := range arriving.OwnedBy(r.Rank) {
			store(write)
		}
	}
}

// routeFeatures requests the features of the batch's distinct events, which are owned by event modulo ranks.
// It replaces each event in the batch's slots and mail by its position among those.
func (r *Router) routeFeatures(b *Batch) {
	b.features = b.features[:0]
	if r.events == nil {
		return
	}
	r.events.Reset()
	for i := range b.Levels {
		r.routeEvents(b, b.Levels[i].SlotEvents)
	}
	r.routeEvents(b, b.Mail.Events)
}

func (r *Router) routeEvents(b *Batch, events []int32) {
	for i, event := range events {
		if r.events.Add(event) {
			owner, row := plan.Plan{Ranks: r.Ranks}.Home(event)
			source := rowSource{exchange: ownTable, at: row}
			if owner != r.Rank {
				source = b.request(featureRows, int32(owner), row)
			}
			b.features = append(b.features, source)
		}
		events[i] = r.events.Number(event)
	}
}

func (r *Router) countOccurrences(b *Batch) {
	b.Occurrences = 0
	if r.Ranks == 1 || r.Needs.RowWidth == 0 {
		return
	}
	count := func(node int32) {
		if !r.owns(node) {
			b.Occurrences++
		}
	}
	last := &b.Levels[len(b.Levels)-1]
	for _, root := range last.Roots {
		count(root.Node)
	}
	for _, local := range last.Neighbours {
		count(b.Nodes[local])
	}
	for _, end := range b.Levels[0].Roots[:2*len(b.Events)] { // for their writes
		count(end.Node)
	}
}
