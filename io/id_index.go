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

// An idQueue numbers the ends of many events at once, so that the processor waits for their memory together.
type idQueue struct {
	keys  []idKey // a source's, a destination's, and so on
	text  []byte
	ends  []int
	nodes []int32
}

// add reports whether the queue is long enough.
func (q *idQueue) add(n *numbering, src, dst []byte) (full bool) {
	for side, id := range [2][]byte{src, dst} {
		q.keys, q.text = append(q.keys, idKey{}), append(q.text, id...)
		q.ends = append(q.ends, len(q.text))
		q.keys[len(q.keys)-1].set(id, n.sideOf(uint8(side)))
	}
	return len(q.keys) >= 512 || len(q.text) >= 1<<16
}

// drain appends the nodes of the queued ids.
func (q *idQueue) drain(n *numbering, src, dst *[]int32) {
	q.nodes = q.nodes[:0]
	for i := range q.keys { // these two passes only bring the slots, and then the long ids, near
		q.nodes = append(q.nodes, n.slots[n.home(&q.keys[i])].node)
	}
	for i, node := range q.nodes {
		if node > 0 && int(q.keys[i][shortID]>>1) > shortID {
			q.nodes[i] = int32(n.Names[node-1][0])
		}
	}
	lists, start := [2]*[]int32{src, dst}, 0
	for i, end := range q.ends {
		list := lists[i%2]
		*list, start = append(roomy(*list, 1), n.nodeOf(&q.keys[i], q.text[start:end], uint8(i%2))), end
	}
	q.keys, q.text, q.ends = q.keys[:0], q.text[:0], q.ends[:0]
}
