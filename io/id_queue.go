package io

import (
	"sync"

	"github.com/weftgraph/weft/io/internal/idtable"
)

// An idQueue numbers the ends of events in blocks, each on another goroutine while the next is read.
// The numbering is that goroutine's until [idQueue.wait] returns.
type idQueue struct {
	filling, busy idBlock
	worker        sync.WaitGroup
}

// An idBlock holds ids, a source and a destination by turns.
type idBlock struct {
	text  []byte
	ends  []int
	nodes [2][]int32  // the sources and the destinations, once they are numbered
	batch [2][][]byte // those that are being looked up, by table
}

// blockIDs is the most ids in a block.
const blockIDs = 1 << 14

// add appends an event's ends, and reports whether the block is full.
func (q *idQueue) add(src, dst []byte) (full bool) {
	b := &q.filling
	b.text = append(append(b.text, src...), dst...)
	b.ends = append(b.ends, len(b.text)-len(dst), len(b.text))
	return len(b.ends) == blockIDs || len(b.text) >= 1<<20
}

// wait returns the sources and destinations of the block that was last started. They are valid until the next start.
func (q *idQueue) wait() [2][]int32 {
	q.worker.Wait()
	return q.busy.nodes
}

// start begins to number the ids that were added. It must follow a wait.
func (q *idQueue) start(n *numbering) {
	q.filling, q.busy = q.busy, q.filling
	q.filling.text, q.filling.ends = q.filling.text[:0], q.filling.ends[:0]
	q.worker.Go(func() {
		b := q.busy // a copy, so that the two goroutines write to no shared line of the cache
		b.nodes = [2][]int32{b.nodes[0][:0], b.nodes[1][:0]}
		for from := 0; from < len(b.ends); from += idtable.Batch {
			b.number(n, from, min(from+idtable.Batch, len(b.ends)))
		}
		q.busy = b
	})
}

// number looks many ids up at once, so that the processor waits for their memory together.
func (b *idBlock) number(n *numbering, from, to int) {
	b.batch = [2][][]byte{b.batch[0][:0], b.batch[1][:0]}
	for i, start := from, 0; i < to; i++ {
		if i > 0 {
			start = b.ends[i-1]
		}
		id, side := b.text[start:b.ends[i]], uint8(i%2)
		kept := n.sideOf(side)
		node := n.nodeOf(n.tables[kept].Cached(id), side)
		if b.nodes[side] = append(b.nodes[side], node); node < 0 {
			b.batch[kept] = append(b.batch[kept], id)
		}
	}
	var numbers [2][idtable.Batch]int32
	for kept, ids := range b.batch {
		n.tables[kept].AddAll(ids, numbers[kept][:])
	}
	var next [2]int
	for i := from; i < to; i++ {
		side := uint8(i % 2)
		if node, kept := &b.nodes[side][i/2], n.sideOf(side); *node < 0 {
			*node = n.admit(numbers[kept][next[kept]], b.batch[kept][next[kept]], side)
			next[kept]++
		}
	}
}
