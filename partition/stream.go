package partition

import (
	"slices"

	"github.com/weftgraph/weft/internal/diskgraph"
)

// A Stream is an undirected graph on disk, without loops or repeated edges. Its nodes are numbered
// from zero as they first appear. A method may pass over it any number of times. A pass ends
// early, with an error, if the job is interrupted or the disk fails.
type Stream struct {
	Nodes   int
	Edges   int64
	Degrees []int32

	graph  *diskgraph.Graph
	passes int
	onPass func(pass int)
}

// newStream gives a method its own degrees, so that it cannot spoil the shards'.
func newStream(g *diskgraph.Graph) *Stream {
	return &Stream{Nodes: len(g.Degrees), Edges: g.Edges, Degrees: slices.Clone(g.Degrees), graph: g, onPass: func(int) {}}
}

// EachEdge visits every edge once, in the order and the direction of its first row in the file.
func (s *Stream) EachEdge(visit func(u, v int32)) error {
	s.passes++
	s.onPass(s.passes)
	return s.graph.EachEdge(visit)
}

// EachNode visits every node in rising order, isolated ones too, with all its neighbours in rising
// order. The list is valid only during the visit.
func (s *Stream) EachNode(visit func(node int32, neighbours []int32)) error {
	s.passes++
	s.onPass(s.passes)
	return s.graph.EachNode(visit)
}

// Capacity returns the most nodes that a balanced part owns: 5% above the mean, or the mean
// rounded up if that is more.
func (s *Stream) Capacity(parts int) int {
	return max(105*s.Nodes/(100*parts), (s.Nodes+parts-1)/parts)
}
