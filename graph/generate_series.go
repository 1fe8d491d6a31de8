package graph

import (
	"math"
	"slices"

	"github.com/weftgraph/weft/internal/random"
)

// A SeriesRecipe describes snapshots, or a signal, to generate.
type SeriesRecipe struct {
	Nodes        int
	Edges        int // directed ones in each snapshot; an undirected graph rounds down to an even number
	Snapshots    int
	Features     int     // the width, at least 1
	Classes      int     // of the labels, or zero for none
	Skew         float64 // node i is drawn in proportion to (i+1)^−Skew
	Churn        float64 // the share of edges replaced from one snapshot to the next
	Spread       float64 // if above 1, each snapshot has Edges divided by a random power of this, from 0 to 1
	FeatureChurn float64 // the share of nodes whose features change; a signal's value always does
	Missing      float64 // the share of a signal's values that are missing
	Signal       bool
	Directed     bool
	Weighted     bool
	Seed         uint64
}

// GenerateSeries returns a series with structure that a model can learn. Only its first delta is full.
// Nodes belong to communities. A new edge stays inside one (90%), and often starts at a node that
// has just gained an edge (50%). Features are noisy copies of a vector that belongs to the community,
// and a label is the community modulo Classes. A signal's first feature is described at [diffusion].
func GenerateSeries(r SeriesRecipe) (deltas []Delta, labels []int32) {
	r.Features = max(r.Features, 1)
	key := random.Seed(r.Seed).For("series")
	communities := min(max(r.Nodes/max(25, 4*r.Edges/r.Nodes), r.Classes, 1), r.Nodes)
	edges := &wiring{SeriesRecipe: r, communities: communities, present: map[Link]struct{}{}}
	rows := noisyCopies(key.For("nodes"), r.Nodes, r.Features, func(node int) int { return node % communities })
	centres, order := key.For("nodes").At(0), make([]int32, r.Nodes) // as in noisyCopies
	for node := range order {
		order[node] = int32(node)
	}
	everyone := slices.Clone(order)
	signal := diffusion{state: make([]float64, r.Nodes), communities: communities, missing: r.Missing}
	deltas = make([]Delta, r.Snapshots)
	for t := range deltas {
		d, k := &deltas[t], key.At(t)
		edges.rewire(k.For("edges"), d, t == 0)
		if d.Changed = everyone; t > 0 {
			count := share(k.For("count"), r.FeatureChurn, r.Nodes)
			d.Changed = slices.Sorted(slices.Values(drawLast(k.For("changed"), order, count)))
			for _, node := range d.Changed {
				centre, noise := centres.At(int(node)%communities), k.For("noise").At(int(node))
				for i := range r.Features {
					rows.Row(int(node))[i] = float32(centre.At(i).Normal() + noise.At(i).Normal()/2)
				}
			}
		}
		if r.Signal {
			signal.step(k.For("signal"), t, d, rows)
			d.Changed, d.Links = everyone, nil
		}
		d.Features = slices.Grow(d.Features, len(d.Changed)*r.Features)
		for _, node := range d.Changed {
			d.Features = append(d.Features, rows.Row(int(node))...)
		}
	}
	for node := 0; r.Classes > 0 && node < r.Nodes; node++ {
		labels = append(labels, int32(node%communities%r.Classes))
	}
	return deltas, labels
}

// share rounds a share of n at random, so that a small one is right on average.
func share(k random.Key, part float64, n int) int { return min(int(part*float64(n)+k.Float()), n) }

// drawLast moves a random choice of a list's items to its end, and returns them in place.
func drawLast[T any](k random.Key, list []T, count int) []T {
	for last := len(list) - 1; last >= len(list)-count; last-- {
		at := k.At(last).Below(last + 1)
		list[at], list[last] = list[last], list[at]
	}
	return list[len(list)-count:]
}

// wiring is a generated graph. It holds an undirected edge once, in the direction that was drawn.
type wiring struct {
	SeriesRecipe
	communities int
	pairs       []Edge
	present     map[Link]struct{}
	recent      []Link
}

// rewire fills a delta's edges and links. No pair is removed and added at once.
func (w *wiring) rewire(k random.Key, d *Delta, first bool) {
	count, room := w.Edges, w.Nodes*(w.Nodes-1)
	if !w.Directed {
		count, room = count/2, room/2
	}
	var old []Edge
	if count = int(float64(min(count, room)) / math.Pow(max(w.Spread, 1), k.For("size").Float())); !first {
		grown := count - len(w.pairs)
		count = min(share(k.For("count"), w.Churn, min(count, len(w.pairs)))+max(grown, 0), room-len(w.pairs))
		old = slices.Clone(drawLast(k.For("old"), w.pairs, count-grown))
		w.pairs = w.pairs[:len(w.pairs)-len(old)]
	}
	for i := range count {
		edge := w.draw(k.At(i))
		w.pairs, d.Links = append(w.pairs, edge), append(d.Links, Link{edge.Src, edge.Dst})
	}
	for _, edge := range old {
		delete(w.present, w.name(edge))
	}
	d.Removed, d.Added, w.recent = w.listed(old), w.listed(w.pairs[len(w.pairs)-count:]), d.Links
}

func (w *wiring) name(e Edge) Link {
	if w.Directed {
		return Link{e.Src, e.Dst}
	}
	return Link{min(e.Src, e.Dst), max(e.Src, e.Dst)}
}

// listed returns pairs as a delta lists them.
func (w *wiring) listed(pairs []Edge) (edges []Edge) {
	for _, e := range pairs {
		if edges = append(edges, e); !w.Directed {
			edges = append(edges, Edge{e.Dst, e.Src, e.Weight})
		}
	}
	slices.SortFunc(edges, CompareEdges)
	return edges
}

// draw returns a pair that was absent, and marks it. Where the likely pairs are used up, it takes any.
func (w *wiring) draw(key random.Key) Edge {
	const patience = 16
	for try := 0; ; try++ {
		k := key.At(try)
		src, dst := k.At(0).Below(w.Nodes), k.At(1).Below(w.Nodes)
		if try < patience {
			if src = w.skewed(k.At(0), w.Nodes); len(w.recent) > 0 && k.At(2).Float() < 0.5 {
				src = int(w.recent[k.At(3).Below(len(w.recent))].Dst)
			}
			if community := src % w.communities; k.At(4).Float() < 0.9 {
				dst = community + w.communities*w.skewed(k.At(1), (w.Nodes-1-community)/w.communities+1)
			} else {
				dst = w.skewed(k.At(1), w.Nodes)
			}
		}
		edge := Edge{int32(src), int32(dst), 1}
		if _, taken := w.present[w.name(edge)]; !taken && src != dst {
			if w.present[w.name(edge)] = struct{}{}; w.Weighted {
				edge.Weight = float32(0.5 + k.At(5).Float())
			}
			return edge
		}
	}
}

// skewed draws from [0, n) by inverting the distribution whose density on [1, n+1) is x^−Skew.
func (w *wiring) skewed(k random.Key, n int) int {
	u, top, power := k.Float(), float64(n+1), 1-w.Skew
	if math.Abs(power) < 1e-9 {
		return min(int(math.Pow(top, u)-1), n-1)
	}
	return min(int(math.Pow(1+u*(math.Pow(top, power)-1), 1/power)-1), n-1)
}

// A diffusion makes a signal's values: a wave with a period of 12 steps, whose phase belongs to
// the community, plus a state that spreads along the edges, plus noise.
type diffusion struct {
	edges       []Edge
	state       []float64
	communities int
	missing     float64
}

// step follows a delta's edges, and writes the values at time t into the first column of rows.
func (s *diffusion) step(key random.Key, t int, d *Delta, rows Features) {
	if len(d.Removed)+len(d.Added) > 0 {
		s.edges = d.Apply(s.edges)
	}
	before, edges := slices.Clone(s.state), s.edges
	for node := range s.state {
		sum, weight, k := before[node], 1.0, key.At(node)
		for ; len(edges) > 0 && int(edges[0].Dst) == node; edges = edges[1:] {
			sum, weight = sum+float64(edges[0].Weight)*before[edges[0].Src], weight+float64(edges[0].Weight)
		}
		s.state[node] = 0.9*sum/weight + 0.2*k.At(0).Normal()
		wave := math.Sin(2 * math.Pi * (float64(t)/12 + float64(node%s.communities)/float64(s.communities)))
		if rows.Row(node)[0] = float32(wave + s.state[node] + 0.05*k.At(1).Normal()); k.At(2).Float() < s.missing {
			rows.Row(node)[0] = float32(math.NaN())
		}
	}
}
