package graph

import (
	"math"

	"github.com/weftgraph/weft/internal/random"
)

// A Recipe describes a stream to generate.
type Recipe struct {
	Nodes, Events              int
	EdgeFeatures, NodeFeatures int // widths
	Seed                       uint64
}

// Generate returns a stream with structure that a model can learn, and a memory of pairs alone
// cannot. Nodes differ in activity and belong to communities of about 25. An event answers a
// recent one (35%), repeats a recent one (25%), stays inside its source's community (35%) or goes
// anywhere (5%). Features are noisy copies of a vector that belongs to the community.
func Generate(r Recipe) *Events {
	const start, meanGap, recent = 1_700_000_000, 30, 300
	key := random.Seed(r.Seed).For("events")
	communities := max(r.Nodes/25, 1)
	e := &Events{
		Nodes: r.Nodes, TicksPerSecond: 1,
		Src: make([]int32, r.Events), Dst: make([]int32, r.Events), Time: make([]int64, r.Events),
	}
	skewed := func(k random.Key, n int) int { return int(k.Float() * k.Float() * float64(n)) }
	time := int64(start)
	for i := range r.Events {
		k := key.At(i)
		src := skewed(k.At(0), r.Nodes)
		dst, earlier := k.At(1).Below(r.Nodes), i-1-skewed(k.At(2), min(i, recent))
		switch kind := k.At(3).Float(); {
		case kind < 0.35 && i > 0:
			src, dst = int(e.Dst[earlier]), int(e.Src[earlier])
		case kind < 0.60 && i > 0:
			src, dst = int(e.Src[earlier]), int(e.Dst[earlier])
		case kind < 0.95:
			dst = src%communities + communities*skewed(k.At(1), r.Nodes/communities)
		}
		time += int64(math.Round(-meanGap * math.Log(1-k.At(4).Float())))
		e.Src[i], e.Dst[i], e.Time[i] = int32(src), int32(dst), time
	}
	e.EdgeFeatures = noisyCopies(key.For("edges"), r.Events, r.EdgeFeatures, func(i int) int { return int(e.Src[i]) % communities })
	e.NodeFeatures = noisyCopies(key.For("nodes"), r.Nodes, r.NodeFeatures, func(i int) int { return i % communities })
	return e
}

func noisyCopies(key random.Key, rows, width int, community func(row int) int) Features {
	f := Features{Width: width, Values: make([]float32, rows*width)}
	centres, noise := key.At(0), key.At(1)
	for at := range f.Values {
		f.Values[at] = float32(centres.At(community(at/width)).At(at%width).Normal() + noise.At(at).Normal()/2)
	}
	return f
}
