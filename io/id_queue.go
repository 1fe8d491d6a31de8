package io

import "github.com/weftgraph/weft/io/internal/idtable"

// An idQueue numbers the ends of events. It looks ids up many at once, so that the processor waits
// for their memory together.
type idQueue struct {
	nodes   [2][]int32 // the sources and the destinations; whole only after drain
	waiting []waitingID
	ids     [2][][]byte // those that wait, by table
	text    []byte      // holds the ids
}

type waitingID struct {
	side         uint8
	event, place int // the place is among its table's ids
}

// add appends the end of an event on one side.
func (q *idQueue) add(n *numbering, id []byte, side uint8) {
	kept := n.sideOf(side)
	node := n.nodeOf(n.tables[kept].Cached(id), side)
	if q.nodes[side] = append(roomy(q.nodes[side], 1), node); node >= 0 {
		return
	}
	q.waiting = append(q.waiting, waitingID{side, len(q.nodes[side]) - 1, len(q.ids[kept])})
	q.text = append(q.text, id...)
	q.ids[kept] = append(q.ids[kept], q.text[len(q.text)-len(id):])
	if len(q.waiting) == idtable.Batch || len(q.text) >= 1<<16 {
		q.drain(n)
	}
}

// drain numbers the ids that wait.
func (q *idQueue) drain(n *numbering) {
	var numbers [2][idtable.Batch]int32
	for kept, ids := range q.ids {
		n.tables[kept].AddAll(ids, numbers[kept][:])
	}
	for _, w := range q.waiting {
		kept := n.sideOf(w.side)
		q.nodes[w.side][w.event] = n.admit(numbers[kept][w.place], q.ids[kept][w.place], w.side)
	}
	q.waiting, q.text, q.ids[0], q.ids[1] = q.waiting[:0], q.text[:0], q.ids[0][:0], q.ids[1][:0]
}
