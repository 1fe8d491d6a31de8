package snapshots

import (
	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/workload"
)

// A store reads shards as a rank first needs them, and so reads no others.
type store struct {
	dataset *io.Dataset
	// keeps holds the shards that stay once read. The others are fetched again for each step that needs them.
	keeps     map[int]bool
	loaded    map[int]*stretch
	recent    *stretch // the last one asked for
	latest    *graph.Topology
	bytesRead int64
}

// A stretch is one shard's snapshots.
type stretch struct {
	*graph.Stretch
	first   int   // its first snapshot's number
	bytes   int64 // of its file
	kept    bool
	factors map[*graph.Topology]*factors
	part    *part // what the device has of it
}

func readDeltas(dataset *io.Dataset, shard int) ([]graph.Delta, int64) {
	deltas, bytes, err := dataset.ReadDeltas(shard)
	if err != nil {
		panic(kernels.Failure{Err: err})
	}
	return deltas, bytes
}

// readStretch reads a shard. It shares the latest graph if that is also its first, and makes its last the latest.
func readStretch(dataset *io.Dataset, shard int, latest **graph.Topology) *stretch {
	deltas, bytes := readDeltas(dataset, shard)
	held := &stretch{
		Stretch: graph.Unfold(dataset.Nodes, dataset.NodeFeatures, deltas, *latest),
		first:   shard * dataset.ShardLength, bytes: bytes, factors: map[*graph.Topology]*factors{},
	}
	*latest = held.Snapshots[len(held.Snapshots)-1].Topology
	return held
}

func (s *store) add(held *stretch) {
	shard := held.first / s.dataset.ShardLength
	s.loaded[shard], held.kept, s.bytesRead = held, s.keeps[shard], s.bytesRead+held.bytes
}

// at returns a snapshot and its stretch.
func (s *store) at(t int) (*graph.Snapshot, *stretch) {
	if held := s.recent; held != nil && t >= held.first && t < held.first+len(held.Snapshots) {
		return &held.Snapshots[t-held.first], held
	}
	shard := t / s.dataset.ShardLength
	if s.loaded[shard] == nil {
		s.add(readStretch(s.dataset, shard, &s.latest))
	}
	s.recent = s.loaded[shard]
	return &s.recent.Snapshots[t-s.recent.first], s.recent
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

// measure has each rank look at its own span of snapshots.
func (s *store) measure(world *spmd.World, span plan.Span) workload.Moments {
	mine, lives := make(workload.Moments, s.dataset.NodeFeatures), []float64{}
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
			mine.Add(held.Features.Row(row), count)
		}
	}
	return mine.Pool(world)
}
