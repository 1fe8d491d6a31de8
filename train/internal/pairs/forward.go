package pairs

import (
	"iter"

	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/task"
)

// How many pairs go through the network at once. On the host, their activations and gradients
// then stay in the second-level cache. Neither depends on the threads, so no sum's order does.
const (
	pairsOnHost = 768
	pairsOnGPU  = 1 << 16
)

func (e *Encoder) pairsAtOnce() int {
	if e.Device().IsHost() {
		return pairsOnHost
	}
	return pairsOnGPU
}

// groups cuts some pieces into runs that go through the network together.
func (e *Encoder) groups(pieces []piece) iter.Seq[[]piece] {
	return func(yield func([]piece) bool) {
		for len(pieces) > 0 {
			count := 0
			for pairs := 0; count < len(pieces) && pairs < e.pairsAtOnce(); count++ {
				pairs += len(pieces[count].examples.Roots)
			}
			if !yield(pieces[:count]) {
				return
			}
			pieces = pieces[count:]
		}
	}
}

// gathered is a group's pieces, one below the other.
type gathered struct {
	queries                            int // with any dummies
	pairs                              int // without
	sources, candidates, features      []float32
	starts, queryOf, types, latestType []int32
	sets                               []task.Examples
	stager                             task.Stager
}

func (g *gathered) gather(group []piece) {
	g.sources, g.candidates, g.features, g.sets = g.sources[:0], g.candidates[:0], g.features[:0], g.sets[:0]
	g.queryOf, g.types, g.latestType = g.queryOf[:0], g.types[:0], g.latestType[:0]
	g.starts = append(g.starts[:0], 0)
	for i := range group {
		p := &group[i]
		g.sources = append(g.sources, p.source...)
		g.candidates = append(g.candidates, p.candidates...)
		g.features = append(g.features, p.examples.Features...)
		g.sets = append(g.sets, p.examples)
		for range p.examples.Roots {
			g.queryOf = append(g.queryOf, int32(i))
		}
		g.starts = append(g.starts, int32(len(g.queryOf)))
		g.types = append(g.types, p.examples.Roots[0].Type)
		g.latestType = append(g.latestType, p.latestType...)
	}
	g.queries, g.pairs = len(group), len(g.queryOf)
}

// mostPairsToPad is the largest group that is padded. By estimate, a larger one takes a GPU longer to run than to launch.
const mostPairsToPad = 1 << 15

// pad appends dummy queries and pairs, so that a GPU meets only a few shapes.
func (g *gathered) pad(s shape) {
	const usual = 16
	queries, pairs := encoder.PaddedRows(g.queries, usual), encoder.PaddedRows(g.pairs, usual)
	g.queries = queries
	g.sources = encoder.PadWithFirst(g.sources, queries*s.source)
	g.candidates = encoder.PadWithFirst(g.candidates, pairs*s.candidate)
	g.features = encoder.PadWithFirst(g.features, pairs*g.sets[0].FeatureWidth)
	g.queryOf = encoder.PadPicks(g.queryOf, pairs, queries)
	g.types = encoder.PadPicks(g.types, queries, max(s.types, 1))
	g.latestType = encoder.PadPicks(g.latestType, pairs, s.types+1)
}

// infer returns a head's predictions for a group.
func (e *Encoder) infer(head task.Head, group []piece) nn.Tensor {
	e.ring.Next()
	e.tape.Begin(false)
	predictions, _ := e.forward(e.tape, head, group, false)
	return predictions
}

// forward puts a group on a tape that has begun. If it is learning, it returns the targets too.
func (e *Encoder) forward(tape *nn.Tape, head task.Head, group []piece, learning bool) (predictions nn.Tensor, targets task.Staged) {
	g, n := &e.gathered, e.network
	g.gather(group)
	if learning && e.addsDummies && g.pairs <= mostPairsToPad {
		g.pad(n.shape)
	}
	index := e.ring.Lookup
	if learning {
		index = e.ring.Index
	}
	in := inputs{
		sources:    tape.Constant(e.ring.Floats(g.sources, n.source)),
		candidates: tape.Constant(e.ring.Floats(g.candidates, n.candidate)),
		queryOf:    index(g.queryOf, g.queries),
	}
	if n.types > 0 {
		in.types = index(g.types, n.types)
		in.latestType = index(g.latestType, n.types+1)
	}
	features := tape.Constant(e.ring.Floats(g.features, g.sets[0].FeatureWidth))
	if learning { // last, since these have no dummies, and would shift the addresses of the rest
		targets = g.stager.Targets(e.ring.BatchUpload, g.sets)
		targets.Starts = e.ring.Rows(g.starts)
	}
	e.ring.Send()
	return head.Apply(task.Inputs{Roots: n.apply(in), Features: features}).Rows(0, g.pairs), targets
}
