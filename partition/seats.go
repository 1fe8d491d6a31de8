package partition

// seats counts the nodes that parts own, while owners are chosen one at a time.
type seats struct {
	sizes    []int
	capacity int
}

func newSeats(s *Stream, parts int) seats { return seats{make([]int, parts), s.Capacity(parts)} }

// take seats a node in the part with the most votes among those with room, and among equals in the smallest.
func (s seats) take(votes []int32) int32 {
	best := -1
	for part, size := range s.sizes {
		if size < s.capacity && (best < 0 || votes[part] > votes[best] || votes[part] == votes[best] && size < s.sizes[best]) {
			best = part
		}
	}
	s.sizes[best]++
	return int32(best)
}
