package events

import "slices"

// mail lists the rows that this rank writes.
type mail struct {
	to, from, via []int32 // places
	events        []int32 // which the route turns into rows of features
	times         []int64
}

// A write is a node's new row, and where it is made: at a position of one rank's mail.
type write struct{ node, writer, position int32 }

// findWrites gives each recipient in the whole batch its last event. Every rank works this out
// alike, so each row has one writer, and all know which.
func (s *sampler) findWrites(b *batch, writes *[]write) {
	m, e := &b.mail, s.stream
	*m, *writes = mail{m.to[:0], m.from[:0], m.via[:0], m.events[:0], m.times[:0]}, (*writes)[:0]
	if s.needs.rowWidth == 0 {
		return
	}
	s.marks.Reset()
	clear(s.room)
	deliver := func(node, via, event int32) {
		if !s.marks.Add(node) {
			return
		}
		writer := s.dealt[int(event)-b.span.From]
		*writes = append(*writes, write{node, writer, int32(s.room[writer])})
		if s.room[writer]++; int(writer) == s.rank {
			m.to, m.via, m.from = append(m.to, s.placeOf(b, node)), append(m.via, s.placeOf(b, via)), append(m.from, s.placeOf(b, e.Other(event, via)))
			m.events, m.times = append(m.events, event), append(m.times, e.Time[event]-e.Time[0])
		}
	}
	for event := int32(b.span.To - 1); event >= int32(b.span.From); event-- {
		deliver(e.Dst[event], e.Dst[event], event)
		deliver(e.Src[event], e.Src[event], event)
	}
	for event := int32(b.span.To - 1); s.needs.spread > 0 && event >= int32(b.span.From); event-- {
		for _, end := range [2]int32{e.Dst[event], e.Src[event]} {
			past := s.history.Of(end, e.Earlier(int(event)))
			for _, earlier := range slices.Backward(past[max(len(past)-s.needs.spread, 0):]) {
				deliver(e.Other(earlier, end), end, event)
			}
		}
	}
}
