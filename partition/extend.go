package partition

import "slices"

// extend gives the nodes after the kept ones to the parts that own most of their neighbours, room
// permitting. A node whose neighbours have no owners yet waits for a later pass, but not for ever.
func extend(s *Stream, parts int, kept []int32) ([]int32, error) {
	const mostPasses = 4
	waiting := s.Nodes - len(kept)
	owners := append(slices.Clone(kept), slices.Repeat([]int32{-1}, waiting)...)
	seats, votes := newSeats(s, parts), make([]int32, parts)
	for _, owner := range kept {
		seats.sizes[owner]++
	}
	for pass := 1; waiting > 0; pass++ {
		err := s.EachNode(func(node int32, neighbours []int32) {
			if owners[node] >= 0 {
				return
			}
			clear(votes)
			ready := pass == mostPasses
			for _, neighbour := range neighbours {
				if owner := owners[neighbour]; owner >= 0 {
					votes[owner]++
					ready = true
				}
			}
			if ready {
				owners[node] = seats.take(votes)
				waiting--
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return owners, nil
}
