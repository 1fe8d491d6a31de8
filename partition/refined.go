package partition

import (
	"math"

	"github.com/weftgraph/weft/internal/random"
)

func init() { Register("refined", refined) }

// mostSummary bounds a summary's edges on large graphs, where 2·N of them would be most of the memory and the time.
const mostSummary = 1 << 20

// A refinement improves owners by cycles of three steps. Label propagation over the stream gathers the
// nodes into small clusters. The graph of those clusters, cut down to its 2·N heaviest edges, is
// partitioned in memory (summary.go). Then more passes move single nodes (balance.go).
//
// All three lower the weight of the edges between parts. An edge weighs more the lower its ends'
// degrees, since a hub is replicated in most parts whichever of its edges are cut.
type refinement struct {
	*Stream
	nodes  []labelled
	owners []int32
	parts  int
	total  float64 // the weight of all arcs
	ties   *ties
}

// labelled is what a pass looks up of a neighbour, in one place.
type labelled struct {
	label int32
	half  float32 // its share of an edge's weight
}

// refined starts from SPRING's owners. Larger graphs get fewer cycles, down to one.
func refined(s *Stream, parts int, seed uint64) ([]int32, error) {
	owners, err := spring(s, parts, seed)
	if err != nil || parts == 1 || s.Edges == 0 {
		return owners, err
	}
	r := &refinement{Stream: s, nodes: make([]labelled, s.Nodes), owners: owners, parts: parts, ties: newTies(s.Nodes)}
	for node, degree := range s.Degrees {
		r.nodes[node].half = float32(math.Pow(float64(max(degree, 1)), -0.75))
		r.total += 2 * float64(r.nodes[node].half) * float64(degree)
	}
	for cycle := range int(min(max(1e7/(s.Edges+int64(s.Nodes)), 1), 3)) {
		key := random.Seed(seed).For("refined").At(cycle)
		if err := r.cluster(key.For("clusters"), cycle > 0); err != nil {
			return nil, err
		}
		summary, err := r.summarise()
		if err != nil {
			return nil, err
		}
		summary.partition(key.For("summary"), cycle == 0)
		for node := range r.nodes {
			r.nodes[node].label = summary.owners[r.nodes[node].label]
		}
		if err := r.polish(key.For("nodes")); err != nil {
			return nil, err
		}
	}
	return r.owners, nil
}

// tie adds up a node's edges by their other ends' labels.
func (r *refinement) tie(node int32, neighbours []int32) {
	r.ties.reset()
	own := r.nodes[node].half
	for _, neighbour := range neighbours {
		r.ties.add(r.nodes[neighbour].label, own+r.nodes[neighbour].half)
	}
}

func (r *refinement) massOf(node int32) mass { return mass{1, int64(r.Degrees[node])} }

// cluster labels the nodes with clusters of at most a 64th of a part, within their present parts if asked.
// A graph that fits as it is stays as it is.
func (r *refinement) cluster(key random.Key, withinParts bool) error {
	g := newGrouping(r.Nodes, r.massOf, newBalance(r).most.over(64))
	if withinParts {
		g.owners = r.owners
	}
	for node := range r.nodes {
		r.nodes[node].label = int32(node)
	}
	for pass := 0; pass < 3 && r.Edges > int64(r.mostEdges()); pass++ {
		err := r.EachNode(func(node int32, neighbours []int32) {
			r.tie(node, neighbours)
			r.nodes[node].label = g.join(node, r.nodes[node].label, r.massOf(node), r.ties, key.At(pass))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *refinement) mostEdges() int { return min(2*r.Nodes, mostSummary) }

// polish moves single nodes, whose labels are parts, under ever stricter balance.
func (r *refinement) polish(key random.Key) error {
	b := newBalance(r)
	for node, n := range r.nodes {
		b.loads[n.label].add(r.massOf(int32(node)), 1)
	}
	for pass, stiffness := range []float64{10, 100, 1000, rigid, rigid} {
		b.stiffness = stiffness
		err := r.EachNode(func(node int32, neighbours []int32) {
			r.tie(node, neighbours)
			r.owners[node] = b.move(r.nodes[node].label, r.massOf(node), r.ties, 1e-3, key.At(pass).At(int(node)))
			r.nodes[node].label = r.owners[node]
		})
		if err != nil {
			return err
		}
	}
	return nil
}
