package io

import (
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"
)

// An idSlot is a place in an open hash table. It holds a short id whole, so that finding one touches one
// line of memory where a map touches three. That, and [idQueue], keep a row's time from growing with the nodes.
type idSlot struct {
	idKey
	node int32 // plus one
}

// An idKey is an id's length and side, and its bytes or else their hash.
type idKey [12]byte

const shortID = len(idKey{}) - 1

var (
	idSeed   = maphash.MakeSeed()
	idFactor = rand.Uint64() | 1 // where an id lies changes no result
)

func (k *idKey) set(id []byte, side uint8) {
	if *k = (idKey{}); len(id) <= shortID {
		copy(k[:], id)
	} else {
		binary.LittleEndian.PutUint64(k[:], maphash.Bytes(idSeed, id))
	}
	k[shortID] = byte(min(len(id), shortID+1))<<1 | side
}

func (k *idKey) hash() uint64 {
	x := (binary.LittleEndian.Uint64(k[:]) ^ uint64(binary.LittleEndian.Uint32(k[8:]))*0x9e3779b97f4a7c15) * idFactor
	return (x ^ x>>32) * 0xd6e8feb86659fd93 >> 32
}

func (n *numbering) home(key *idKey) int { return int(key.hash()) & (len(n.slots) - 1) }

// slot returns where an id is, or would go.
func (n *numbering) slot(key *idKey, id []byte) *idSlot {
	for at := n.home(key); ; at = (at + 1) & (len(n.slots) - 1) {
		if s := &n.slots[at]; s.node == 0 || s.idKey == *key && (len(id) <= shortID || n.Names[s.node-1] == string(id)) {
			return s
		}
	}
}

// grow keeps the table at most half full.
func (n *numbering) grow() {
	old := n.slots
	n.slots = make([]idSlot, max(2*len(old), 64))
	for i := range old {
		if old[i].node != 0 {
			at := n.home(&old[i].idKey)
			for n.slots[at].node != 0 {
				at = (at + 1) & (len(n.slots) - 1)
			}
			n.slots[at] = old[i]
		}
	}
}

// An idQueue numbers the ends of events. It looks ids up many at once, so that the processor waits
// for their memory together.
type idQueue struct {
	nodes   [2][]int32 // the sources and the destinations; whole only after drain
	waiting []waitingID
	text    []byte
	near    []int32
	// numerals holds the nodes, plus one, of ids that are small whole numbers. It is far smaller than the slots.
	numerals [2][]int32
}

type waitingID struct {
	key        idKey
	side       uint8
	event, end int // its text ends at end
}

// numeral returns the value of an id that is a whole number under ten million in its shortest form, or else -1.
func numeral(id []byte) (value int) {
	if len(id) == 0 || len(id) > 7 || id[0] == '0' && len(id) > 1 {
		return -1
	}
	for _, c := range id {
		if !isDigit(c) {
			return -1
		}
		value = 10*value + int(c-'0')
	}
	return value
}

// add appends the end of an event on one side.
func (q *idQueue) add(n *numbering, id []byte, side uint8) {
	node := int32(-1)
	if known, value := q.numerals[n.sideOf(side)], numeral(id); uint(value) < uint(len(known)) {
		node = known[value] - 1
	}
	if q.nodes[side] = append(roomy(q.nodes[side], 1), node); node >= 0 {
		return
	}
	q.text = append(q.text, id...)
	q.waiting = append(q.waiting, waitingID{side: side, event: len(q.nodes[side]) - 1, end: len(q.text)})
	if q.waiting[len(q.waiting)-1].key.set(id, n.sideOf(side)); len(q.waiting) >= 512 || len(q.text) >= 1<<16 {
		q.drain(n)
	}
}

// drain numbers the ids that wait.
func (q *idQueue) drain(n *numbering) {
	q.near = q.near[:0]
	for i := range q.waiting { // these two passes only bring the slots, and then the long ids, into the cache
		q.near = append(q.near, n.slots[n.home(&q.waiting[i].key)].node)
	}
	for i, node := range q.near {
		if node > 0 && int(q.waiting[i].key[shortID]>>1) > shortID {
			q.near[i] = int32(n.Names[node-1][0])
		}
	}
	start := 0
	for i := range q.waiting {
		w := &q.waiting[i]
		id := q.text[start:w.end]
		node := n.nodeOf(&w.key, id, w.side)
		q.nodes[w.side][w.event], start = node, w.end
		if known, value := &q.numerals[n.sideOf(w.side)], numeral(id); value >= 0 && value < 1<<16+8*len(n.Names) {
			*known = append(*known, make([]int32, max(value+1-len(*known), 0))...)
			(*known)[value] = node + 1
		}
	}
	q.waiting, q.text = q.waiting[:0], q.text[:0]
}
