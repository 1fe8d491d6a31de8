package snapshots

import (
	"math"
	"time"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/spmd"
)

// A store reads shards as a rank first needs them, and so reads no others.
type store struct {
	dataset *io.Dataset
	// keeps holds the shards that stay once read. The others are fetched again for each step that needs them.
	keeps     map[int]bool
	keptTime  time.Duration // that reading those took
	loaded    map[int]*stretch
	recent    *stretch // the last one asked for
	latest    *graph.Topology
	bytesRead int64
}

// A stretch is one shard's snapshots.
type stretch struct {
	*graph.Stretch
	first   int // its first snapshot's number
	kept    bool
	factors map[*graph.Topology]*factors
	part    *part // what the device has of it
}

func (s *store) deltas(shard int) []graph.Delta {
	deltas, bytes, err := s.dataset.ReadDeltas(shard)
	if err != nil {
		panic(kernels.Failure{Err: err})
	}
	s.bytesRead += bytes
	return deltas
}

// at returns a snapshot and its stretch.
func (s *store) at(t int) (*graph.Snapshot, *stretch) {
	if held := s.recent; held != nil && t >= held.first && t < held.first+len(held.Snapshots) {
		return &held.Snapshots[t-held.first], held
	}
	shard := t / s.dataset.ShardLength
	held := s.loaded[shard]
	if held == nil {
		start := time.Now()
		held = &stretch{
			Stretch: graph.Unfold(s.dataset.Nodes, s.dataset.NodeFeatures, s.deltas(shard), s.latest),
			first:   shard * s.dataset.ShardLength, kept: s.keeps[shard], factors: map[*graph.Topology]*factors{},
		}
		s.loaded[shard], s.latest = held, held.Snapshots[len(held.Snapshots)-1].Topology
		if held.kept {
			s.keptTime += time.Since(start)
		}
	}
	s.recent = held
	return &held.Snapshots[t-held.first], held
}

// dropFetched forgets the shards that are not kept.
func (s *store) dropFetched() {
	s.recent = nil
	for shard, held := range s.loaded {
		if !held.kept {
			delete(s.loaded, shard)
		}
	}
}

// Statistics turn each feature x into (x − Mean)/Deviation. They come from the training
// snapshots alone, and are saved with the weights.
type Statistics struct {
	Mean      []float64 `json:"mean"`
	Deviation []float64 `json:"deviation"`

	known float64 // values of the first feature
}

// standard returns a feature as the model sees it. A missing one stays NaN.
func (s *Statistics) standard(x float32, column int) float32 {
	return float32((float64(x) - s.Mean[column]) / s.Deviation[column])
}

// moments are a count, a mean and a sum of squared distances from it. They merge without cancellation.
type moments struct{ Count, Mean, Squares float64 }

func (m *moments) merge(other moments) {
	if other.Count > 0 {
		count, gap := m.Count+other.Count, other.Mean-m.Mean
		*m = moments{count, m.Mean + gap*other.Count/count, m.Squares + other.Squares + gap*gap*m.Count*other.Count/count}
	}
}

// measure has each rank look at its own span of snapshots.
func (s *store) measure(world *spmd.World, span plan.Span) *Statistics {
	mine, lives := make([]moments, s.dataset.NodeFeatures), []float64{}
	for t := span.From; t < span.To; t++ {
		snapshot, held := s.at(t)
		if t == span.From || t == held.first {
			lives = make([]float64, len(held.Features.Values)/held.Features.Width)
		}
		for _, row := range snapshot.Rows {
			lives[row]++
		}
		if t+1 < span.To && t+1 < held.first+len(held.Snapshots) {
			continue
		}
		for row, count := range lives {
			for j, x := range held.Features.Row(row) {
				if !math.IsNaN(float64(x)) {
					mine[j].merge(moments{Count: count, Mean: float64(x)})
				}
			}
		}
	}
	statistics, all := new(Statistics), spmd.Gather(world, mine)
	for j := range mine {
		var total moments
		for _, theirs := range all {
			total.merge(theirs[j])
		}
		if j == 0 {
			statistics.known = total.Count
		}
		deviation := 1.0
		if total.Squares > 0 {
			deviation = math.Sqrt(total.Squares / total.Count)
		}
		statistics.Mean, statistics.Deviation = append(statistics.Mean, total.Mean), append(statistics.Deviation, deviation)
	}
	return statistics
}
