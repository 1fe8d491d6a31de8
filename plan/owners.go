package plan

import (
	"errors"
	"fmt"
	"slices"
)

// State is how a run on events keeps its nodes' rows.
type State struct {
	// Exchange is "shard" if only its owner holds a row, and "replicate" if every rank does.
	Exchange string `json:"exchange"`
	// Staleness k has batch i read the rows as batch i−k left them. It is exact at 1.
	Staleness int `json:"staleness"`
	// Stages and Cap are what an automatic staleness was chosen from.
	Stages *Stages `json:"stages,omitempty"`
	Cap    int     `json:"cap,omitempty"`
	// Owners lists each node's rank, under the rule "mincut".
	Owners []int32 `json:"owners,omitempty"`
}

// MostStaleness bounds the batches in flight.
const MostStaleness = 32

// CheckState returns an error unless a plan from a file can train a stream of so many nodes.
func (p Plan) CheckState(nodes int) error {
	s := p.State
	switch {
	case s == nil || !slices.Contains([]string{"range", "modulo", "mincut"}, p.Owners) || s.Exchange != "shard" && s.Exchange != "replicate":
		return errors.New("it has no owners and exchange for events")
	case s.Staleness < 1 || s.Staleness > MostStaleness:
		return fmt.Errorf("its staleness is %d", s.Staleness)
	case p.Owners == "mincut" && (len(s.Owners) != nodes || slices.Min(s.Owners) < 0 || int(slices.Max(s.Owners)) >= p.Ranks):
		return fmt.Errorf("its owners are not those of %d nodes on %d ranks", nodes, p.Ranks)
	}
	return nil
}

// Homes say which rank owns each node, and at which of its rows.
type Homes struct {
	Rank, Row []int32
	Rows      []int // by rank

	bySource bool
}

// Homes applies the plan's rule of owners to so many nodes.
func (p Plan) Homes(nodes int) *Homes {
	h := &Homes{Rank: make([]int32, nodes), Row: make([]int32, nodes), Rows: make([]int, p.Ranks), bySource: p.Owners == "mincut"}
	for node := range nodes {
		rank := node % p.Ranks
		if h.bySource {
			rank = int(p.State.Owners[node])
		} else if p.Owners == "range" {
			rank = node * p.Ranks / nodes
		}
		h.Rank[node], h.Row[node] = int32(rank), int32(h.Rows[rank])
		h.Rows[rank]++
	}
	return h
}

// Deal appends the rank of each event of a batch, given their sources. Every rank gets as many as its
// [Plan.Share]. Under "mincut" an event goes to its source's owner while that has room, the latest first
// since those are the ones that write. Otherwise the shares are contiguous. Room is scratch, an entry for each rank.
func (h *Homes) Deal(ranks, sources []int32, room []int) []int32 {
	for rank := range room {
		room[rank] = Plan{Ranks: len(room)}.Share(Span{To: len(sources)}, rank).Len()
	}
	ranks = slices.Grow(ranks, len(sources))[:len(ranks)+len(sources)]
	dealt := ranks[len(ranks)-len(sources):]
	for i, source := range slices.Backward(sources) {
		if dealt[i] = -1; h.bySource && room[h.Rank[source]] > 0 {
			dealt[i] = h.Rank[source]
			room[dealt[i]]--
		}
	}
	for i, rank := 0, 0; i < len(dealt); i++ {
		if dealt[i] < 0 {
			for room[rank] == 0 {
				rank++
			}
			dealt[i] = int32(rank)
			room[rank]--
		}
	}
	return ranks
}
