package results

import (
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/plan"
)

// A pairPool draws the negatives of Poursafaei et al. (2022): pairs that occurred before a batch, and do not in it.
type pairPool struct {
	stream *graph.Events
	firsts []int32 // the first event of each pair, in order
	key    random.Key
}

// newPairPool takes the pairs that first occur from some event on.
func newPairPool(stream *graph.Events, history *graph.History, from int, key random.Key) *pairPool {
	p := &pairPool{stream: stream, key: key}
	for event := from; event < stream.Len(); event++ {
		if count, _ := history.Between(stream.Src[event], stream.Dst[event], event); count == 0 {
			p.firsts = append(p.firsts, int32(event))
		}
	}
	return p
}

// draw returns distinct pairs: one for each event of a batch, or as many as there are.
func (p *pairPool) draw(batch plan.Span) (pairs []graph.Link) {
	linkOf := func(event int) graph.Link { return graph.Link{Src: p.stream.Src[event], Dst: p.stream.Dst[event]} }
	present := map[graph.Link]bool{}
	for event := batch.From; event < batch.To; event++ {
		present[linkOf(event)] = true
	}
	earlier, _ := slices.BinarySearch(p.firsts, int32(p.stream.Earlier(batch.From)))
	for place := range p.key.At(batch.From).Order(earlier) {
		if link := linkOf(int(p.firsts[place])); !present[link] {
			if pairs = append(pairs, link); len(pairs) == batch.Len() {
				break
			}
		}
	}
	return pairs
}

// candidates are the false destinations among which an event's own is ranked.
type candidates struct {
	words string
	// of appends an event's. It is nil if nothing is ranked.
	of func(to []int32, event int) []int32
}

// defaultCandidates is as many as most of the Temporal Graph Benchmark's streams have.
const defaultCandidates = "20"

// newCandidates reads --candidates. As in the Temporal Graph Benchmark, a true link of the same source and time is never one.
func (s *inquiry) newCandidates(choice string, set *io.EventSet, span plan.Span) (c candidates, err error) {
	pool, key := set.Destinations(set.Len()), random.Seed(s.Settings.Seed).For("candidates")
	var truths map[graph.Link]bool
	truthsFrom := -1
	isFalse := func(event int, dst int32) bool {
		if from := set.Earlier(event); from != truthsFrom {
			truths, truthsFrom = map[graph.Link]bool{}, from
			for tied := from; tied < set.Len() && set.Time[tied] == set.Time[event]; tied++ {
				truths[graph.Link{Src: set.Src[tied], Dst: set.Dst[tied]}] = true
			}
		}
		return !truths[graph.Link{Src: set.Src[event], Dst: dst}]
	}
	listed := func(int) []int32 { return pool }
	count, notNumber := strconv.Atoi(choice)
	_, notFile := os.Stat(choice)
	if (notNumber == nil || choice == "all" || choice == "nodes") && s.Import != (io.EventOptions{}) {
		return c, usage.Errorf("flags for reading times apply to a file of --candidates; leave them out")
	}
	switch {
	case notNumber == nil && count == 0:
		return c, nil
	case notNumber == nil && count > 0 && count < len(pool):
		c.words, c.of = fmt.Sprintf("%d random destinations", count), func(to []int32, event int) []int32 {
			full := len(to) + count
			for place := range key.At(event).Order(len(pool)) {
				if isFalse(event, pool[place]) {
					if to = append(to, pool[place]); len(to) == full {
						break
					}
				}
			}
			return to
		}
		return c, nil
	case choice == "all" || notNumber == nil && count > 0:
		c.words = fmt.Sprintf("all %d destinations", len(pool))
	case choice == "nodes" && set.IDs.Sides != nil:
		return c, usage.Errorf("in a bipartite graph only destinations can be candidates; use --candidates all")
	case choice == "nodes":
		c.words, pool = fmt.Sprintf("all %d nodes", set.Nodes), every(set.Nodes)
	case notFile != nil:
		return c, usage.Errorf("--candidates is %q; give a number from 0, all, nodes, or a file that is there", choice)
	default:
		c.words = "the candidates in " + choice
		if listed, err = set.ReadCandidates(s.ctx, choice, s.Import, s.Note); err != nil {
			return c, err
		}
		for event := span.From; event < span.To; event++ {
			if !slices.ContainsFunc(listed(event), func(dst int32) bool { return isFalse(event, dst) }) {
				return c, fmt.Errorf("%s has no false candidate for the event from %q to %q at %s; list some for each of the split's events, which are numbers %d to %d in time order",
					choice, set.IDs.Names[set.Src[event]], set.IDs.Names[set.Dst[event]], set.Moment(set.Time[event]), span.From+1, span.To)
			}
		}
	}
	c.of = func(to []int32, event int) []int32 {
		for _, dst := range listed(event) {
			if isFalse(event, dst) {
				to = append(to, dst)
			}
		}
		return to
	}
	return c, nil
}

func every(nodes int) []int32 {
	all := make([]int32, nodes)
	for node := range all {
		all[node] = int32(node)
	}
	return all
}
