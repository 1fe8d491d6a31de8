// Package plan makes the decisions that all ranks must share. Its functions are pure: from sizes
// and costs alone, every rank computes the same answer in every run. It loads no library, and is
// handed its solver.
//
// Another trainer can schedule its own windows with a [Problem] alone.
package plan

// A Plan holds a run's decisions. All else is recomputed from it, the data and the seed.
type Plan struct {
	Ranks int `json:"ranks"`
	// Owners is the rule that gives each node's state to a rank.
	Owners string `json:"owners,omitempty"`
	// Placement is the rule that gives each window of snapshots to a rank.
	Placement string `json:"placement,omitempty"`
	// State is how a run on events keeps that state.
	State *State `json:"state,omitempty"`
	// Windows is the schedule of a run on snapshots.
	Windows *Windows `json:"windows,omitempty"`
}

// ForEvents plans the training of an event stream. Nodes are numbered as they first appear, and
// early ones are the busiest, so they are dealt out in turn rather than in ranges.
func ForEvents(ranks int) Plan { return Plan{Ranks: ranks, Owners: "modulo"} }

// Home returns the rank that owns an item under the rule "modulo", and the item's row there.
func (p Plan) Home(node int32) (rank int, row int32) {
	return int(node % int32(p.Ranks)), node / int32(p.Ranks)
}

// Owned returns how many of the items a rank owns under that rule.
func (p Plan) Owned(rank, nodes int) int { return (nodes - rank + p.Ranks - 1) / p.Ranks }

// A Span is the items from From up to To.
type Span struct{ From, To int }

// Len returns the number of items.
func (s Span) Len() int { return s.To - s.From }

// Batches returns how many batches of the given size the span makes. The last may be smaller.
func (s Span) Batches(size int) int { return (s.Len()-1)/size + 1 }

// Batch returns the i-th of them.
func (s Span) Batch(i, size int) Span {
	from := s.From + i*size
	return Span{from, from + min(size, s.To-from)}
}

// Share returns a rank's part of a batch. The parts are contiguous, in rank order, and as equal as can be.
func (p Plan) Share(batch Span, rank int) Span {
	return Span{batch.From + batch.Len()*rank/p.Ranks, batch.From + batch.Len()*(rank+1)/p.Ranks}
}
