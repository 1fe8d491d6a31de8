package partition

import (
	"cmp"
	"slices"

	"github.com/weftgraph/weft/internal/random"
)

func init() { Register("2ps", twoPhases) }

// twoPhases is 2PS-L (Mayer, Orujzade and Jacobsen 2022). It clusters the nodes, gives each cluster
// a home, places the edges whose ends share a home, and chooses between the two homes for the rest.
func twoPhases(s *Stream, parts int, seed uint64) ([]int32, error) {
	clusters, volumes, err := clusterUnderCap(s, 2*s.Edges/int64(parts))
	if err != nil {
		return nil, err
	}
	homes, p := homesByVolume(volumes, parts), newPlacement(s, parts)
	key, full := random.Seed(seed).For("2ps"), 105*s.Edges/int64(100*parts)+1
	// An edge whose part is full goes by the hash of its end of higher degree, or else to the lightest part.
	put := func(u, v int32, part int) {
		if p.loads[part] >= full {
			hub := u
			if s.Degrees[v] > s.Degrees[u] {
				hub = v
			}
			if part = key.At(int(hub)).Below(parts); p.loads[part] >= full {
				part = slices.Index(p.loads, slices.Min(p.loads))
			}
		}
		p.put(u, v, part)
	}
	err = s.EachEdge(func(u, v int32) {
		if home := homes[clusters[u]]; home == homes[clusters[v]] {
			put(u, v, int(home))
		}
	})
	if err != nil {
		return nil, err
	}
	err = s.EachEdge(func(u, v int32) {
		ofU, ofV := int(homes[clusters[u]]), int(homes[clusters[v]])
		if ofU == ofV {
			return
		}
		degree, volume := shareOf(s.Degrees[u], s.Degrees[v]), shareOf(volumes[clusters[u]], volumes[clusters[v]])
		held := func(part int) float64 { return (2-degree)*p.holds(part, u) + (1+degree)*p.holds(part, v) }
		if held(ofU)+volume >= held(ofV)+1-volume {
			put(u, v, ofU)
		} else {
			put(u, v, ofV)
		}
	})
	if err != nil {
		return nil, err
	}
	return p.owners()
}

// clusterUnderCap moves, for each edge, the end with less volume around it into the other's
// cluster, unless that would pass the cap. A volume is the sum of the members' degrees.
func clusterUnderCap(s *Stream, most int64) (clusters []int32, volumes []int64, err error) {
	clusters, volumes = make([]int32, s.Nodes), make([]int64, s.Nodes)
	for node, degree := range s.Degrees {
		clusters[node], volumes[node] = int32(node), int64(degree)
	}
	return clusters, volumes, s.EachEdge(func(u, v int32) {
		if volumes[clusters[u]]-int64(s.Degrees[u]) > volumes[clusters[v]]-int64(s.Degrees[v]) {
			u, v = v, u
		}
		if from, to, degree := clusters[u], clusters[v], int64(s.Degrees[u]); volumes[from] <= most && volumes[to]+degree <= most {
			volumes[from] -= degree
			volumes[to] += degree
			clusters[u] = to
		}
	})
}

// homesByVolume gives the clusters, from the largest down, to the part with the least volume.
func homesByVolume(volumes []int64, parts int) []int32 {
	var order []int32
	for cluster, volume := range volumes {
		if volume > 0 {
			order = append(order, int32(cluster))
		}
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(volumes[b], volumes[a]), cmp.Compare(a, b)) })
	homes, loads := make([]int32, len(volumes)), make([]int64, parts)
	for _, cluster := range order {
		home := slices.Index(loads, slices.Min(loads))
		homes[cluster], loads[home] = int32(home), loads[home]+volumes[cluster]
	}
	return homes
}
