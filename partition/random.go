package partition

import "github.com/weftgraph/weft/internal/random"

func init() { Register("random", shuffled) }

// shuffled deals the nodes out evenly, without a look at the edges.
func shuffled(s *Stream, parts int, seed uint64) ([]int32, error) {
	key, owners := random.Seed(seed).For("owners"), make([]int32, s.Nodes)
	for node := range owners {
		other := key.At(node).Below(node + 1)
		owners[node] = owners[other]
		owners[other] = int32(node % parts)
	}
	return owners, nil
}
