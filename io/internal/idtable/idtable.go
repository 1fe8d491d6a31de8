// Package idtable numbers ids as they come, in about 25 bytes beside each id's text and with no
// pointers for the collector to follow. It knows no file.
package idtable

import (
	"bytes"
	"hash/maphash"
	"strconv"
)

// A Table gives each distinct text the next number. Its zero value is empty.
type Table struct {
	text  []byte
	ends  []int64
	slots []int32 // an open hash table of numbers plus one, at most half full
	// numerals caches the same for ids that are small whole numbers, by value. It spares the
	// two further misses of the processor's cache that comparing a text costs.
	numerals []int32
}

var seed = maphash.MakeSeed()

// Len returns the number of ids.
func (t *Table) Len() int { return len(t.ends) }

// Name returns an id in place.
func (t *Table) Name(number int32) []byte {
	if number == 0 {
		return t.text[:t.ends[0]]
	}
	return t.text[t.ends[number-1]:t.ends[number]]
}

// slot returns where an id is, or would go.
func (t *Table) slot(id []byte, hash uint64) *int32 {
	mask := uint64(len(t.slots) - 1)
	for at := hash; ; at++ {
		if slot := &t.slots[at&mask]; *slot == 0 || bytes.Equal(t.Name(*slot-1), id) {
			return slot
		}
	}
}

// Find returns an id's number, or -1.
func (t *Table) Find(id []byte) int32 {
	if t.slots == nil {
		return -1
	}
	return *t.slot(id, maphash.Bytes(seed, id)) - 1
}

// Numeral returns the value of an id that is a whole number as AddNumeral would write it.
func Numeral(id []byte) (value int64, ok bool) {
	if len(id) == 0 || len(id) > 18 || id[0] == '0' && len(id) > 1 {
		return 0, false
	}
	for _, c := range id {
		if c-'0' > 9 {
			return 0, false
		}
		value = 10*value + int64(c-'0')
	}
	return value, true
}

// AddNumerals is AddNumeral for many values in turn. It is several times as fast, since the
// processor waits for their places in memory together.
func (t *Table) AddNumerals(values []int64, numbers []int32) {
	clear(numbers)
	for i, value := range values {
		if uint64(value) < uint64(len(t.numerals)) {
			numbers[i] = t.numerals[value]
		}
	}
	for i, value := range values {
		if numbers[i]--; numbers[i] < 0 {
			numbers[i] = t.AddNumeral(value)
		}
	}
}

// AddNumeral is Add for the decimal text of a value.
func (t *Table) AddNumeral(value int64) int32 {
	if uint64(value) < uint64(len(t.numerals)) && t.numerals[value] != 0 {
		return t.numerals[value] - 1
	}
	var text [20]byte
	number := t.Add(strconv.AppendInt(text[:0], value, 10))
	t.cache(value, number)
	return number
}

func (t *Table) cache(value int64, number int32) {
	if value >= 0 && value < 1<<16+4*int64(t.Len()) {
		if lacking := int(value) + 1 - len(t.numerals); lacking > 0 {
			t.numerals = append(t.numerals, make([]int32, lacking)...)
		}
		t.numerals[value] = number + 1
	}
}

// Cached returns an id's number if it is among the cached numerals, or else -1.
func (t *Table) Cached(id []byte) int32 {
	if value, ok := Numeral(id); ok && value < int64(len(t.numerals)) {
		return t.numerals[value] - 1
	}
	return -1
}

// Batch is the most ids that AddAll takes.
const Batch = 512

// AddAll is Add for many ids in turn, whose places in memory the processor waits for together.
func (t *Table) AddAll(ids [][]byte, numbers []int32) {
	var hashes [Batch]uint64
	for i, id := range ids {
		hashes[i] = maphash.Bytes(seed, id)
	}
	if len(t.text) > 0 { // these passes only bring the slots, the ends and the texts into the processor's cache
		var ends [Batch]int64
		for i := range ids {
			numbers[i] = t.slots[hashes[i]&uint64(len(t.slots)-1)]
		}
		for i := range ids {
			ends[i] = t.ends[max(numbers[i]-1, 0)]
		}
		for i := range ids {
			numbers[i] = int32(t.text[max(ends[i]-1, 0)])
		}
	}
	for i, id := range ids {
		numbers[i] = t.add(id, hashes[i])
		if value, ok := Numeral(id); ok {
			t.cache(value, numbers[i])
		}
	}
}

// Add returns an id's number, which is new if the id is.
func (t *Table) Add(id []byte) int32 { return t.add(id, maphash.Bytes(seed, id)) }

func (t *Table) add(id []byte, hash uint64) int32 {
	if 2*t.Len() >= len(t.slots) {
		t.grow()
	}
	slot := t.slot(id, hash)
	if *slot == 0 {
		t.text = append(t.text, id...)
		t.ends = append(t.ends, int64(len(t.text)))
		*slot = int32(t.Len())
	}
	return *slot - 1
}

func (t *Table) grow() {
	t.slots = make([]int32, max(2*len(t.slots), 64))
	mask := uint64(len(t.slots) - 1)
	for number := range int32(t.Len()) {
		at := maphash.Bytes(seed, t.Name(number))
		for t.slots[at&mask] != 0 {
			at++
		}
		t.slots[at&mask] = number + 1
	}
}
