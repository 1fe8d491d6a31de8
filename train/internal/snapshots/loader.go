package snapshots

import (
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/spmd"
)

// A loader reads the shards that the coming steps will not find in the store, while the present one computes.
type loader struct {
	*spmd.Pipeline[*[]*stretch]
	store   *store
	missing [][]int // by step
	step    int     // the next to deliver
	latest  *graph.Topology
}

func newLoader(world *spmd.World, s *store) *loader {
	l := &loader{store: s}
	l.Pipeline = spmd.NewPipeline(world, "load", []*[]*stretch{{}, {}}, func(step int, read *[]*stretch) {
		for _, shard := range l.missing[step] {
			*read = append(*read, readStretch(s.dataset, shard, &l.latest))
		}
	})
	return l
}

// begin is told each step's shards.
func (l *loader) begin(shards [][]int, ahead bool) {
	l.Stop()
	coming, count := map[int]bool{}, 0
	for step, all := range shards {
		slices.Sort(all)
		shards[step] = slices.DeleteFunc(slices.Compact(all), func(shard int) bool { return coming[shard] || l.store.loaded[shard] != nil })
		for _, shard := range shards[step] {
			coming[shard], count = l.store.keeps[shard], count+1
		}
	}
	l.missing, l.step, l.latest = shards, 0, l.store.latest
	l.Start(len(shards), ahead && count > 0)
}

// deliver puts the next step's shards in the store.
func (l *loader) deliver() {
	read := l.Item(l.step)
	l.step++
	for _, held := range *read {
		l.store.add(held)
	}
	*read = nil
	l.Release()
}
