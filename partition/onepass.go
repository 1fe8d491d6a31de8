package partition

import (
	"slices"

	"github.com/weftgraph/weft/internal/random"
)

func init() {
	Register("dbh", hashByDegree)
	Register("greedy", greedy)
	Register("hdrf", replicateHubsFirst)
}

// hashByDegree is DBH (Xie et al. 2014): an edge goes where the hash of its end of lower degree says.
func hashByDegree(s *Stream, parts int, seed uint64) ([]int32, error) {
	key := random.Seed(seed).For("dbh")
	return placeEdges(s, parts, func(_ *placement, u, v int32) int {
		if s.Degrees[v] < s.Degrees[u] {
			u = v
		}
		return key.At(int(u)).Below(parts)
	})
}

// greedy is PowerGraph's rule (Gonzalez et al. 2012): an edge goes to a part that has its ends.
func greedy(s *Stream, parts int, _ uint64) ([]int32, error) {
	return placeEdges(s, parts, func(p *placement, u, v int32) int { return p.best(u, v, 1, 1) })
}

// replicateHubsFirst is HDRF (Petroni et al. 2015): as greedy, but an end x weighs 2 − d_x/(d_u+d_v),
// by the degrees seen so far.
func replicateHubsFirst(s *Stream, parts int, _ uint64) ([]int32, error) {
	seen := make([]int32, s.Nodes)
	return placeEdges(s, parts, func(p *placement, u, v int32) int {
		seen[u]++
		seen[v]++
		share := shareOf(seen[u], seen[v])
		return p.best(u, v, 2-share, 1+share)
	})
}

func shareOf[T int32 | int64](a, b T) float64 { return float64(a) / (float64(a) + float64(b)) }

// best returns the part with the highest sum of the weights of the ends that it holds, and of
//
//	(max load − load)/(1 + max load − min load)
func (p *placement) best(u, v int32, weightU, weightV float64) (best int) {
	most := slices.Max(p.loads)
	spread, highest := float64(1+most-slices.Min(p.loads)), -1.0
	for part, load := range p.loads {
		if score := weightU*p.holds(part, u) + weightV*p.holds(part, v) + float64(most-load)/spread; score > highest {
			best, highest = part, score
		}
	}
	return best
}
