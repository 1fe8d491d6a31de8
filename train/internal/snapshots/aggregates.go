package snapshots

import (
	"time"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/workload"
)

// aggregates is the global cache: each snapshot's aggregated features, which depend on no weight.
//
// An aggregate is computed from scratch at the first snapshot of a shard, and wherever a change
// falls back. Any other is the one before it plus a change, and a miss replays the changes from
// the nearest one at hand. So its bits depend on no order of access and no size of cache.
type aggregates struct {
	stream     *kernels.Stream
	flights    *workload.Flights
	store      *store
	messages   *messages
	statistics *workload.Scaler
	nodes      int
	fallBack   float64 // the share of all terms beyond which a change is not worth making; zero for never

	wanted           map[int]subset // the nodes to aggregate, by a stretch's first snapshot; empty for all
	lasting, fetched *kernels.Arena // until the next reset; until fetched shards are dropped
	scratch          *kernels.Arena
	cache            *plan.Cache
	table            kernels.Matrix // the slots, one below the other
	slotRows         int

	hits, misses, patched, fromScratch, fellBack int64
	missTime                                     time.Duration

	before, now terms
	altered     []bool
	whole       sparse
}

// reset empties the cache, and sizes it for aggregates of the wanted nodes of so many snapshots.
func (a *aggregates) reset(wanted map[int]subset, snapshots, bytes int) {
	a.wanted, a.slotRows = wanted, a.nodes
	if len(wanted) > 0 {
		a.slotRows = 1
		for _, nodes := range wanted {
			a.slotRows = max(a.slotRows, len(nodes.members))
		}
	}
	for _, held := range a.store.loaded {
		held.part = nil
	}
	width := a.store.dataset.NodeFeatures
	slots := max(min(snapshots, bytes/(4*a.slotRows*width)), 1)
	a.lasting.Release(kernels.Mark{})
	a.cache, a.table = plan.NewCache(slots), a.lasting.Matrix(slots*a.slotRows, width)
}

func (a *aggregates) slots() int { return a.table.Rows() / a.slotRows }

// of returns the rows of the table that hold a snapshot's aggregate, one for each node of its part, before their Target.
// They are valid until the next miss.
func (a *aggregates) of(t int) plan.Span {
	_, held := a.store.at(t)
	start, p := time.Now(), a.partOf(held)
	rowsOf := func(slot int) plan.Span {
		return plan.Span{From: slot * a.slotRows, To: slot*a.slotRows + p.nodes.count(a.nodes)}
	}
	entry := func(slot int) kernels.Matrix { return a.table.RowRange(rowsOf(slot).From, rowsOf(slot).To) }

	base := t
	from, cached := a.cache.Find(base)
	for ; !cached && base > held.first && a.fallBack > 0 && !a.changeTo(held, base-held.first).fallBack; from, cached = a.cache.Find(base) {
		base--
	}
	slot, hit := a.cache.Use(t)
	if hit {
		a.hits++
		return rowsOf(slot)
	}
	a.misses++
	if !cached {
		a.compute(entry(slot), held, base)
	} else if from != slot {
		kernels.Run(a.stream, kernels.Join{Out: entry(slot), Parts: [8]kernels.Source{{In: entry(from)}}})
	}
	for next := base + 1; next <= t; next++ {
		a.apply(entry(slot), p, a.changeTo(held, next-held.first))
		a.patched++
	}
	a.missTime += time.Since(start)
	return rowsOf(slot)
}

// compute aggregates from scratch.
func (a *aggregates) compute(out kernels.Matrix, held *stretch, t int) {
	p, snapshot := held.part, &held.Snapshots[t-held.first]
	if a.fromScratch++; t > held.first && a.fallBack > 0 {
		a.fellBack++
	}
	factors := a.messages.factors(snapshot.Topology, held)
	a.whole.reset()
	for row := range out.Rows() {
		a.messages.into(&a.now, snapshot.Topology, factors, p.nodes.member(row))
		a.addTerms(&a.whole, p, snapshot)
		a.whole.endRow()
	}
	a.reduce(out, p, &a.whole, false)
}

func (a *aggregates) apply(entry kernels.Matrix, p *part, c *change) {
	if len(c.amend.columns) > 0 {
		a.reduce(entry, p, &c.amend, true)
	}
	if len(c.redone) > 0 {
		a.scratch.Release(kernels.Mark{})
		rows, redone := a.flights.Rows(c.redone), a.scratch.Matrix(len(c.redone), entry.Cols())
		a.reduce(redone, p, &c.redo, false)
		kernels.Run(a.stream, kernels.Put{Out: entry, In: redone, Rows: rows})
	}
}

func (a *aggregates) reduce(out kernels.Matrix, p *part, terms *sparse, accumulate bool) {
	by := a.flights.Sparse(terms.starts, terms.columns, terms.values)
	a.flights.Send()
	if how := a.messages.Reduce; how == nn.BySum {
		kernels.Run(a.stream, kernels.SegmentSum{Out: out, In: p.features, By: by, Accumulate: accumulate})
	} else {
		kernels.Run(a.stream, kernels.SegmentMax{Out: out, In: p.features, By: by, Least: how == nn.ByMin, Accumulate: accumulate})
	}
}
