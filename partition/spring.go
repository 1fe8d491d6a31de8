package partition

import (
	"cmp"
	"slices"
)

func init() { Register("spring", spring) }

// spring is SPRING (Huang et al. 2024). It clusters the nodes in one pass, merges each cluster toward its
// richest neighbour, and gives the clusters, largest first, to the part with the fewest nodes. What does not
// fit within a part's capacity goes to the smallest part, which is weft's addition.
func spring(s *Stream, parts int, _ uint64) ([]int32, error) {
	clusters, richest, err := springClusters(s, 2*s.Edges/int64(10*parts))
	if err != nil {
		return nil, err
	}
	sizes := mergeClusters(s, clusters, richest, s.Capacity(parts))
	homes, promised := richest, make([]int32, parts)
	for _, cluster := range slices.Backward(bySize(sizes)) {
		home := slices.Index(promised, slices.Min(promised))
		homes[cluster], promised[home] = int32(home), promised[home]+sizes[cluster]
	}
	seats, owners, none := newSeats(s, parts), clusters, make([]int32, parts)
	for node, cluster := range clusters {
		if owners[node] = homes[cluster]; seats.sizes[owners[node]] < seats.capacity {
			seats.sizes[owners[node]]++
		} else {
			owners[node] = -1
		}
	}
	for node, owner := range owners {
		if owner < 0 {
			owners[node] = seats.take(none)
		}
	}
	return owners, nil
}

// springClusters moves, for each arc between clusters whose volumes are at most a threshold, the end in
// the lighter to the other. It also finds each node's neighbour of highest degree, or the node itself.
func springClusters(s *Stream, threshold int64) (clusters, richest []int32, err error) {
	clusters, richest = singletons(s.Nodes), singletons(s.Nodes)
	volumes := make([]int64, s.Nodes)
	for node, degree := range s.Degrees {
		volumes[node] = int64(degree)
	}
	return clusters, richest, s.EachEdge(func(u, v int32) {
		for _, arc := range [2][2]int32{{u, v}, {v, u}} {
			if from, to := arc[0], arc[1]; richest[to] == to || s.Degrees[from] > s.Degrees[richest[to]] {
				richest[to] = from
			}
		}
		if volumes[clusters[u]] > volumes[clusters[v]] {
			u, v = v, u
		}
		if from, to := clusters[u], clusters[v]; volumes[to] <= threshold {
			volumes[from] -= int64(s.Degrees[u])
			volumes[to] += int64(s.Degrees[u])
			clusters[u] = to
		}
	})
}

func singletons(count int) []int32 {
	numbers := make([]int32, count)
	for i := range numbers {
		numbers[i] = int32(i)
	}
	return numbers
}

// bySize lists the clusters that have nodes, the smallest first.
func bySize(sizes []int32) []int32 {
	order := slices.DeleteFunc(singletons(len(sizes)), func(cluster int32) bool { return sizes[cluster] == 0 })
	slices.SortFunc(order, func(a, b int32) int { return int(cmp.Or(sizes[a]-sizes[b], a-b)) })
	return order
}

// mergeClusters merges, from the smallest, each cluster into that of its members' richest neighbour, if
// the two fit a part. It renumbers the nodes' clusters, and returns their sizes.
func mergeClusters(s *Stream, clusters, richest []int32, capacity int) (sizes []int32) {
	sizes = make([]int32, s.Nodes)
	toward, into := make([]int32, s.Nodes), singletons(s.Nodes)
	for node, cluster := range clusters {
		if sizes[cluster]++; sizes[cluster] == 1 || s.Degrees[richest[node]] > s.Degrees[toward[cluster]] {
			toward[cluster] = richest[node]
		}
	}
	find := func(cluster int32) int32 {
		for into[cluster] != cluster {
			into[cluster] = into[into[cluster]]
			cluster = into[cluster]
		}
		return cluster
	}
	for _, cluster := range bySize(sizes) {
		if other := find(clusters[toward[cluster]]); other != cluster && int(sizes[cluster]+sizes[other]) <= capacity {
			into[cluster], sizes[other], sizes[cluster] = other, sizes[other]+sizes[cluster], 0
		}
	}
	for node, cluster := range clusters {
		clusters[node] = find(cluster)
	}
	return sizes
}
