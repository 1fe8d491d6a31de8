package snapshots

import (
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/train/internal/workload"
)

// links tells the next snapshot's pairs from random ones, by w·ReLU(A·z_src + B·z_dst).
// A sample's nodes are the sources, the destinations and the negatives.
type links struct {
	*Workload
	fromSrc, fromDst, decide *nn.Linear
	firstSeen                map[graph.Link]int
}

func newLinks(w *Workload) task {
	p, width := w.params, w.settings.Width
	return &links{Workload: w, fromSrc: nn.NewLinear(p, "from_src", width, width), fromDst: nn.NewProjection(p, "from_dst", width, width), decide: nn.NewLinear(p, "decide", width, 1)}
}

// destinations returns the nodes that negatives are drawn among. In a bipartite graph, a node of
// the sources' side would be too easy to tell.
func destinations(dataset *io.Dataset, nodes []int32) ([]int32, error) {
	if !dataset.Bipartite {
		return nodes, nil
	}
	sides, err := dataset.ReadSides()
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(nodes), func(node int32) bool { return sides[node] == 0 }), nil
}

func (k *links) protocol() string {
	among := map[bool]string{true: "the destinations' side", false: "all nodes"}[k.store.dataset.Bipartite]
	return "the pairs that occur in the next snapshot, each against one random destination among " + among + "; scores pooled over the split"
}

func (k *links) sample(t int, f focus) sample {
	next, _ := k.store.at(t)
	held := k.memory.ints.Take(len(next.Links))[:0]
	for i, link := range next.Links {
		if f.holds == nil || f.holds(link.Src) {
			held = append(held, int32(i))
		}
	}
	n := len(held)
	s := sample{t: t, nodes: k.memory.ints.Take(3 * n), rows: 2 * n, whole: 2 * len(next.Links), terms: n}
	for at, i := range held {
		negative := k.destinations[f.key.At(t).At(int(i)).Below(len(k.destinations))]
		s.nodes[at], s.nodes[n+at], s.nodes[2*n+at] = next.Links[i].Src, next.Links[i].Dst, negative
	}
	return s
}

func (k *links) predict(z nn.Tensor, which []int32, samples []sample) nn.Tensor {
	pairs := len(which) / 3 * 2
	src, dst := k.memory.ints.Take(pairs)[:0], k.memory.ints.Take(pairs)[:0]
	for _, s := range samples {
		n := s.rows / 2
		src, dst, which = append(append(src, which[:n]...), which[:n]...), append(dst, which[n:3*n]...), which[3*n:]
	}
	return k.logits(k.pick(z, src), k.pick(z, dst))
}

func (k *links) logits(src, dst nn.Tensor) nn.Tensor {
	return k.decide.Apply(nn.Sum(k.fromSrc.Apply(src), k.fromDst.Apply(dst)).ReLU())
}

func (k *links) loss(loss kernels.Matrix, logits nn.Tensor, samples []sample, scale float32) {
	at := 0
	for _, s := range samples {
		k.tape.Logistic(loss, logits.Rows(at, at+s.rows), s.rows/2, scale)
		at += s.rows
	}
}

// seen reports whether a link occurs before snapshot t.
func (k *links) seen(link graph.Link, t int) bool {
	if k.firstSeen == nil { // the one thing that needs every shard
		k.firstSeen = map[graph.Link]int{}
		for t := 0; t < k.store.dataset.Snapshots; {
			deltas, _ := readDeltas(k.store.dataset, t/k.store.dataset.ShardLength)
			for _, delta := range deltas {
				for _, link := range delta.Links {
					if _, seen := k.firstSeen[link]; !seen {
						k.firstSeen[link] = t
					}
				}
				t++
			}
		}
	}
	first, seen := k.firstSeen[link]
	return seen && first < t
}

func (k *links) baselines() map[string]func(sample) []float32 {
	k.seen(graph.Link{}, 0) // now, while the other ranks are patient
	byPair := func(score func(last *graph.Snapshot, link graph.Link, t int) float32) func(sample) []float32 {
		return func(s sample) (scores []float32) {
			last, _ := k.store.at(s.t - 1)
			for i, dst := range s.nodes[s.rows/2:] {
				scores = append(scores, score(last, graph.Link{Src: s.nodes[i%(s.rows/2)], Dst: dst}, s.t))
			}
			return scores
		}
	}
	one := map[bool]float32{true: 1}
	return map[string]func(sample) []float32{
		"persistence": byPair(func(last *graph.Snapshot, link graph.Link, _ int) float32 { return one[last.Has(link.Src, link.Dst)] }),
		"degree":      byPair(func(last *graph.Snapshot, link graph.Link, _ int) float32 { return last.Degrees[link.Dst] }),
		"edgebank":    byPair(func(_ *graph.Snapshot, link graph.Link, t int) float32 { return one[k.seen(link, t)] }),
	}
}

func (*links) judge(t *tally, s sample, logits []float32) {
	t.positives, t.negatives = append(t.positives, logits[:s.rows/2]...), append(t.negatives, logits[s.rows/2:]...)
}

func (*links) score(t *tally) workload.Scores { return workload.Ranking(t.positives, t.negatives) }
