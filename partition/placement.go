package partition

import "github.com/weftgraph/weft/internal/scratch"

// A placement records where a method that places edges has put them, and makes owners of that.
type placement struct {
	stream *Stream
	loads  []int64  // each part's edges
	held   []uint64 // a bit for each node and part
	span   int
	ends   []*scratch.File // for each span of nodes, pairs of an edge's end and its part
}

func newPlacement(s *Stream, parts int) *placement {
	const leastVotes, mostFiles = 1 << 20, 256 // votes that are counted at a time
	span := min(max(leastVotes/parts, s.Nodes/mostFiles+1), s.Nodes)
	return &placement{s, make([]int64, parts), make([]uint64, s.Nodes*parts/64+1), span, s.graph.Space.Files((s.Nodes + span - 1) / span)}
}

// holds returns 1 if a part has an edge of a node, and otherwise 0.
func (p *placement) holds(part int, node int32) float64 {
	bit := uint(int(node)*len(p.loads) + part)
	return float64(int(p.held[bit/64] >> (bit % 64) & 1))
}

func (p *placement) put(u, v int32, part int) {
	p.loads[part]++
	for _, node := range [2]int32{u, v} {
		bit, file := uint(int(node)*len(p.loads)+part), p.ends[int(node)/p.span]
		p.held[bit/64] |= 1 << (bit % 64)
		file.Put(node)
		file.Put(int32(part))
	}
}

// owners gives each node in turn to the part that has most of its edges, room permitting.
func (p *placement) owners() ([]int32, error) {
	parts := len(p.loads)
	owners, seats, votes := make([]int32, p.stream.Nodes), newSeats(p.stream, parts), make([]int32, p.span*parts)
	for i, file := range p.ends {
		first := i * p.span
		clear(votes)
		if err := file.EachPair(func(node, part int32) { votes[(int(node)-first)*parts+int(part)]++ }); err != nil {
			return nil, err
		}
		file.Close()
		for node := first; node < min(first+p.span, len(owners)); node++ {
			owners[node] = seats.take(votes[(node-first)*parts:])
		}
	}
	return owners, nil
}

// placeEdges is a whole method that chooses each edge's part in one pass.
func placeEdges(s *Stream, parts int, choose func(p *placement, u, v int32) int) ([]int32, error) {
	p := newPlacement(s, parts)
	if err := s.EachEdge(func(u, v int32) { p.put(u, v, choose(p, u, v)) }); err != nil {
		return nil, err
	}
	return p.owners()
}
