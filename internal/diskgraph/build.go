package diskgraph

import (
	"slices"

	"github.com/weftgraph/weft/internal/scratch"
)

// leastRoom is how many arcs are sorted at a time, unless that would take too many files.
var leastRoom int64 = 2 << 20

// fullBuckets bounds the open files to twice as many.
const fullBuckets = 256

// stride keeps the table from nodes to buckets within the processor's cache.
const stride = 256

// A bucket holds the arcs that end in a range of nodes, in the order of the pairs. An arc is its
// node and the neighbour, which is complemented if the pair named it first.
type bucket struct {
	from, to int32
	size     int64
	arcs     *scratch.File
	firsts   flags // for each arc, whether no earlier one joins the same nodes
}

type builder struct {
	*Graph
	counts  []int64  // each node's arcs, with repeats
	nearby  []uint16 // the bucket of every stride-th node
	buckets []bucket
	room    int64

	keys       []uint64
	first      []bool
	neighbours []int32
}

// Build makes a graph of a file of pairs of different nodes, which it takes over.
//
// Each pair goes, as two arcs, to the buckets of its ends. Sorting a bucket gives its nodes'
// neighbours, and shows which of its arcs are repeats. A bucket keeps the order of the pairs, so
// a second walk over them meets each one's verdict as the next flag of its bucket.
func Build(space *scratch.Space, pairs *scratch.File, nodes int, progress func(done, buckets int)) (*Graph, error) {
	arcs := pairs.Bytes() / 4
	b := &builder{
		Graph: &Graph{Space: space, Degrees: make([]int32, nodes), edges: pairs, lists: space.File()},
		room:  max(leastRoom, arcs/fullBuckets+1),
	}
	if err := b.fillBuckets(pairs); err != nil {
		return nil, err
	}
	b.keys, b.first = make([]uint64, min(b.room, arcs)), make([]bool, min(b.room, arcs))
	for i := range b.buckets {
		progress(i, len(b.buckets))
		sort := b.sort
		if b.buckets[i].size > b.room {
			sort = b.sortHub
		}
		if err := sort(&b.buckets[i]); err != nil {
			return nil, err
		}
		b.buckets[i].arcs.Close()
		defer b.buckets[i].firsts.file.Close()
	}
	if b.Edges, b.BothWays = b.Edges/2, b.BothWays/2; 2*b.Edges == arcs {
		return b.Graph, space.Err()
	}
	defer pairs.Close()
	return b.Graph, b.dropRepeats(pairs)
}

func (b *builder) fillBuckets(pairs *scratch.File) error {
	b.counts = make([]int64, len(b.Degrees))
	if err := pairs.EachPair(func(u, v int32) { b.counts[u]++; b.counts[v]++ }); err != nil {
		return err
	}
	for node, count := range b.counts {
		if node == 0 || b.buckets[len(b.buckets)-1].size+count > b.room {
			b.buckets = append(b.buckets, bucket{from: int32(node), arcs: b.Space.File(), firsts: flags{file: b.Space.File()}})
		}
		last := &b.buckets[len(b.buckets)-1]
		if last.to, last.size = int32(node+1), last.size+count; node%stride == 0 {
			b.nearby = append(b.nearby, uint16(len(b.buckets)-1))
		}
	}
	return pairs.EachPair(func(u, v int32) {
		ofU, ofV := b.bucketOf(u).arcs, b.bucketOf(v).arcs
		ofU.Put(u)
		ofU.Put(v)
		ofV.Put(v)
		ofV.Put(^u)
	})
}

func (b *builder) bucketOf(node int32) *bucket {
	i := b.nearby[uint32(node)/stride]
	for b.buckets[i].to <= node {
		i++
	}
	return &b.buckets[i]
}

// bothWays is the union of the two directions that unpack returns.
const bothWays = 3

func unpack(word int32) (neighbour int32, direction uint8) {
	sign := word >> 31
	return word ^ sign, uint8(1 - sign)
}

// sort groups a bucket's arcs by node, and orders each group by keys of 31 bits of neighbour,
// 31 of place in the bucket, and 2 of direction.
func (b *builder) sort(bucket *bucket) error {
	var start, place int64
	for node := bucket.from; node < bucket.to; node++ {
		b.counts[node], start = start, start+b.counts[node]
	}
	err := bucket.arcs.EachPair(func(node, word int32) {
		neighbour, direction := unpack(word)
		b.keys[b.counts[node]] = uint64(neighbour)<<33 | uint64(place)<<2 | uint64(direction)
		b.counts[node]++
		place++
	})
	if err != nil {
		return err
	}
	clear(b.first)
	start = 0
	for node := bucket.from; node < bucket.to; node++ {
		keys := b.keys[start:b.counts[node]]
		slices.Sort(keys)
		for i := 0; i < len(keys); {
			first, directions := keys[i], uint64(0)
			for ; i < len(keys) && keys[i]>>33 == first>>33; i++ {
				directions |= keys[i]
			}
			b.first[first>>2&(1<<31-1)] = true
			b.addNeighbour(int32(first>>33), uint8(directions&bothWays))
		}
		start = b.counts[node]
		b.finishNode(node)
	}
	for _, first := range b.first[:bucket.size] {
		bucket.firsts.put(first)
	}
	bucket.firsts.rewind()
	return nil
}

// sortHub is sort for a single node with more arcs than there is room for.
func (b *builder) sortHub(bucket *bucket) error {
	seen := make([]uint8, len(b.Degrees))
	err := bucket.arcs.EachPair(func(_, word int32) {
		neighbour, direction := unpack(word)
		bucket.firsts.put(seen[neighbour] == 0)
		seen[neighbour] |= direction
	})
	for neighbour, directions := range seen {
		if directions != 0 {
			b.addNeighbour(int32(neighbour), directions)
		}
	}
	b.finishNode(bucket.from)
	bucket.firsts.rewind()
	return err
}

func (b *builder) addNeighbour(neighbour int32, directions uint8) {
	if b.neighbours = append(b.neighbours, neighbour); directions == bothWays {
		b.BothWays++
	}
}

func (b *builder) finishNode(node int32) {
	b.lists.PutList(node, b.neighbours)
	b.Degrees[node] = int32(len(b.neighbours))
	b.Edges += int64(len(b.neighbours))
	b.neighbours = b.neighbours[:0]
}

func (b *builder) dropRepeats(pairs *scratch.File) error {
	b.edges = b.Space.File()
	return pairs.EachPair(func(u, v int32) {
		first := b.bucketOf(u).firsts.next()
		if b.bucketOf(v).firsts.next(); first {
			b.edges.Put(u)
			b.edges.Put(v)
		}
	})
}

// flags are bits in a file, which are first all put and then all read.
type flags struct {
	file   *scratch.File
	reader *scratch.Reader
	word   int32
	used   uint8 // bits of the word
}

func (f *flags) put(flag bool) {
	if flag {
		f.word |= 1 << f.used
	}
	if f.used++; f.used == 32 {
		f.file.Put(f.word)
		f.word, f.used = 0, 0
	}
}

func (f *flags) rewind() {
	f.file.Put(f.word)
	f.reader, f.used = f.file.Reader(), 32
}

func (f *flags) next() bool {
	if f.used == 32 {
		for _, f.word = range f.reader.Take(1) { // which is empty if the space has stopped
			f.used = 0
		}
	}
	f.used++
	return f.word>>(f.used-1)&1 != 0
}
