package graph

import (
	"iter"
	"math"
	"math/big"
	"sort"

	"github.com/weftgraph/weft/internal/random"
)

// A StaticRecipe describes an undirected graph with communities, whose degrees follow a power law.
//
// Nodes have ages, which their numbers do not show. Each is joined to equally many older ones,
// drawn with a strong liking for the oldest, and so no edge comes twice.
type StaticRecipe struct {
	Nodes, Edges      int
	Features, Classes int     // a width, and a count
	Mixing            float64 // the share of edges that are drawn without regard to communities
	Seed              uint64
}

// Communities returns their number. Each has about √Nodes members, or more if the graph is dense.
func (r StaticRecipe) Communities() int {
	size := max(int(math.Sqrt(float64(r.Nodes))), 10*(r.Edges/r.Nodes))
	return max(r.Nodes/size, r.Classes, 1)
}

// strides returns the factors, modulo Nodes, from a node to its rank by age, and back.
func (r StaticRecipe) strides() (toRank, toNode int) {
	for toRank = r.Nodes * 5 / 8; ; toRank++ {
		if inverse := new(big.Int).ModInverse(big.NewInt(int64(toRank)), big.NewInt(int64(r.Nodes))); inverse != nil {
			return toRank, int(inverse.Int64())
		}
	}
}

// Pairs yields the edges by their first ends, with one byte of memory for each node.
func (r StaticRecipe) Pairs() iter.Seq2[int32, int32] {
	return func(yield func(u, v int32) bool) {
		key, communities := random.Seed(r.Seed).For("static"), r.Communities()
		toRank, toNode := r.strides()
		// Rank i has min(i, each) older neighbours, and the youngest have one more to make up the count.
		total := func(each int) int { return each*(each-1)/2 + each*(r.Nodes-each) }
		each := sort.Search(r.Nodes, func(each int) bool { return total(each) > r.Edges }) - 1
		young := r.Nodes - (r.Edges - total(each))
		taken, chosen := make([]bool, r.Nodes), []int(nil)
		for node := range r.Nodes {
			rank := node * toRank % r.Nodes
			count := min(rank, each)
			if rank >= young {
				count++
			}
			for i := range count {
				older := r.draw(key.At(rank).At(i), rank, communities, taken)
				taken[older], chosen = true, append(chosen, older)
				if !yield(int32(node), int32(older*toNode%r.Nodes)) {
					return
				}
			}
			for _, older := range chosen {
				taken[older] = false
			}
			chosen = chosen[:0]
		}
	}
}

// draw returns an older rank that is not taken. A community is the ranks with one remainder.
func (r StaticRecipe) draw(key random.Key, rank, communities int, taken []bool) int {
	const tries = 8
	inside := key.At(0).Float() >= r.Mixing && rank >= communities
	for try := 1; ; try++ {
		x := key.At(try).Float()
		older := int(x * x * x * float64(rank))
		switch {
		case try > 2*tries:
			older = key.At(try).Below(rank)
		case try <= tries && inside:
			older = rank%communities + communities*int(x*x*x*float64(rank/communities))
		}
		if !taken[older] {
			return older
		}
	}
}

// Rows yields each node's class and features in turn; the features are valid until the next.
// A class is some whole communities. Its members' features are so noisy a copy of its own that
// a model gains by asking the neighbours.
func (r StaticRecipe) Rows() iter.Seq2[int32, []float32] {
	return func(yield func(class int32, features []float32) bool) {
		key, communities := random.Seed(r.Seed).For("static features"), r.Communities()
		toRank, _ := r.strides()
		row, noise := make([]float32, r.Features), math.Sqrt(float64(r.Features))/2
		for node := range r.Nodes {
			class := node * toRank % r.Nodes % communities % max(r.Classes, 1)
			for i := range row {
				row[i] = float32(key.At(0).At(class).At(i).Normal()/noise + key.At(1).At(node).At(i).Normal())
			}
			if !yield(int32(class), row) {
				return
			}
		}
	}
}
