package snapshots

import (
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/nn"
)

// messages says which edges a node hears, and what each multiplies its source by.
type messages struct {
	nn.Aggregator
	// With a fanout, a node hears itself and that many others: those whose edges draw lowest under
	// the key. An edge draws the same in every snapshot, so a sample changes only as the deltas change it.
	fanout int
	key    random.Key

	draws []uint64
}

// factors are a topology's Source and Target for each node.
type factors struct{ source, target []float32 }

func (m *messages) factors(t *graph.Topology, of *stretch) *factors {
	if of.factors[t] == nil {
		each := func(function func(float32) float32) []float32 {
			values := slices.Repeat([]float32{1}, len(t.Degrees))
			for node := 0; function != nil && node < len(values); node++ {
				values[node] = function(t.Degrees[node])
			}
			return values
		}
		of.factors[t] = &factors{each(m.Message.Source), each(m.Message.Target)}
	}
	return of.factors[t]
}

// terms are a node's messages, in the order of their sources.
type terms struct {
	sources      []int32
	coefficients []float32 // without the node's own Target
}

// count returns how many messages a node gets.
func (m *messages) count(t *graph.Topology, node int32) int {
	if sources, _ := t.Into(node); m.fanout == 0 || len(sources) <= m.fanout {
		return len(sources)
	}
	return m.fanout + 1
}

// into sets out to a node's messages.
func (m *messages) into(out *terms, t *graph.Topology, f *factors, node int32) {
	sources, weights := t.Into(node)
	coefficients := slices.Grow(out.coefficients[:0], len(sources))[:len(sources)]
	for i, source := range sources {
		coefficients[i] = weights[i] * f.source[source]
	}
	for i := 0; m.Message.Weight != nil && i < len(sources); i++ {
		coefficients[i] = m.Message.Weight(weights[i]) * f.source[sources[i]]
	}
	out.sources, out.coefficients = append(out.sources[:0], sources...), coefficients
	if m.fanout > 0 && len(sources)-1 > m.fanout {
		m.sample(out, node)
	}
}

// sample thins a node's messages out. In a sum, those kept stand in for the rest, so that it is right on average.
func (m *messages) sample(out *terms, node int32) {
	key, boost := m.key.At(int(node)), float32(1)
	if m.Reduce == nn.BySum {
		boost = float32(len(out.sources)-1) / float32(m.fanout)
	}
	m.draws = m.draws[:0]
	for _, source := range out.sources {
		if source != node {
			m.draws = append(m.draws, uint64(key.At(int(source))))
		}
	}
	slices.Sort(m.draws)
	kept := 0
	for i, source := range out.sources {
		if coefficient := out.coefficients[i]; source == node {
			out.sources[kept], out.coefficients[kept], kept = source, coefficient, kept+1
		} else if uint64(key.At(int(source))) < m.draws[m.fanout] {
			out.sources[kept], out.coefficients[kept], kept = source, boost*coefficient, kept+1
		}
	}
	out.sources, out.coefficients = out.sources[:kept], out.coefficients[:kept]
}

// sparse is a sparse matrix being built on the host.
type sparse struct {
	starts, columns []int32
	values          []float32
}

func (s *sparse) reset() { *s = sparse{append(s.starts[:0], 0), s.columns[:0], s.values[:0]} }

func (s *sparse) add(column int32, value float32) {
	s.columns, s.values = append(s.columns, column), append(s.values, value)
}

func (s *sparse) endRow() { s.starts = append(s.starts, int32(len(s.columns))) }
