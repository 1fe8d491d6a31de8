package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func plannedHits(accesses []int, slots int) (hits int) {
	c := NewCache(slots)
	c.Foresee(accesses)
	for _, item := range accesses {
		if _, hit := c.Use(item); hit {
			hits++
		}
	}
	return hits
}

// bestHits tries every eviction.
func bestHits(accesses, held []int, slots int) (hits int) {
	switch {
	case len(accesses) == 0:
		return 0
	case slices.Contains(held, accesses[0]):
		return 1 + bestHits(accesses[1:], held, slots)
	case len(held) < slots:
		return bestHits(accesses[1:], append(slices.Clone(held), accesses[0]), slots)
	}
	for i := range held {
		next := slices.Clone(held)
		next[i] = accesses[0]
		hits = max(hits, bestHits(accesses[1:], next, slots))
	}
	return hits
}

// hitsBy evicts the item for which worth is least.
func hitsBy(accesses []int, slots int, worth func(item, now int) int) (hits int) {
	var held []int
	for now, item := range accesses {
		switch {
		case slices.Contains(held, item):
			hits++
		case len(held) < slots:
			held = append(held, item)
		default:
			held[slices.Index(held, slices.MinFunc(held, func(a, b int) int { return worth(a, now) - worth(b, now) }))] = item
		}
	}
	return hits
}

func TestCacheMatchesBruteForce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		accesses, slots := make([]int, 12), 1+r.IntN(3)
		for i := range accesses {
			accesses[i] = r.IntN(5)
		}
		if got, want := plannedHits(accesses, slots), bestHits(accesses, nil, slots); got != want {
			t.Fatalf("%v in %d slots: %d hits, but %d are possible", accesses, slots, got, want)
		}
	}
}

// epochs returns three epochs' accesses to 100 snapshots by windows of 12, for each of some batches of nodes.
func epochs(shuffled bool, batches int, sequenceFirst bool) (accesses []int) {
	const snapshots, window = 100, 12
	for epoch := range uint64(3) {
		var seed *uint64
		if shuffled {
			seed = &epoch
		}
		schedule := ForSnapshots(1).Schedule(snapshots-window+1, 1, seed)
		for turn := range batches * len(schedule) {
			batch, step := turn/len(schedule), turn%len(schedule)
			if !sequenceFirst {
				batch, step = turn%batches, turn/batches
			}
			for t := range window {
				accesses = append(accesses, batch*snapshots+schedule[step][0][0]+t)
			}
		}
	}
	return accesses
}

// hitRates returns each policy's hits on windows, in percent.
func hitRates(shuffled bool, slots int) map[string]float64 {
	accesses := epochs(shuffled, 1, true)
	uses := func(item int, among []int) (count, last, first int) {
		first = len(among)
		for at, other := range among {
			if other == item {
				count, last, first = count+1, at, min(first, at)
			}
		}
		return count, last, first
	}
	rate := func(hits int) float64 { return 100 * float64(hits) / float64(len(accesses)) }
	return map[string]float64{
		"planned": rate(plannedHits(accesses, slots)),
		"LRU":     rate(hitsBy(accesses, slots, func(item, now int) int { _, last, _ := uses(item, accesses[:now]); return last })),
		"LFU":     rate(hitsBy(accesses, slots, func(item, now int) int { count, _, _ := uses(item, accesses[:now]); return count })),
		"Belady":  rate(hitsBy(accesses, slots, func(item, now int) int { _, _, next := uses(item, accesses[now:]); return -next })),
	}
}

// batchHitRates returns the planned cache's hits in either order of eight batches of nodes, in percent.
func batchHitRates(slots int) map[string]float64 {
	rate := func(accesses []int) float64 {
		return 100 * float64(plannedHits(accesses, slots)) / float64(len(accesses))
	}
	return map[string]float64{"sequence-first": rate(epochs(false, 8, true)), "node-first": rate(epochs(false, 8, false))}
}

var cacheSlots = []int{10, 30, 60}

func TestCacheBeatsLRUAndLFUOnWindows(t *testing.T) {
	for _, shuffled := range []bool{false, true} {
		for _, slots := range cacheSlots {
			if rates := hitRates(shuffled, slots); rates["planned"] < max(rates["LRU"], rates["LFU"], rates["Belady"]) {
				t.Errorf("shuffled %v, %d slots: the planned cache is not the best: %v", shuffled, slots, rates)
			}
		}
	}
}

func TestSequenceFirstBeatsNodeFirst(t *testing.T) {
	for _, slots := range cacheSlots {
		if rates := batchHitRates(slots); rates["sequence-first"] < rates["node-first"]+1 {
			t.Errorf("%d slots: sequence-first does not win: %v", slots, rates)
		}
	}
}

// BenchmarkCachePolicies reports simulated hit rates. Its times mean nothing.
func BenchmarkCachePolicies(b *testing.B) {
	for _, slots := range cacheSlots {
		for order, rates := range map[string]map[string]float64{
			"ordered":  hitRates(false, slots),
			"shuffled": hitRates(true, slots),
			"batches":  batchHitRates(slots),
		} {
			b.Run(fmt.Sprintf("%s/%d_slots", order, slots), func(b *testing.B) {
				for policy, rate := range rates {
					b.ReportMetric(rate, policy)
				}
			})
		}
	}
}

func TestScheduleHasEachWindowOnceInItsRanksBlock(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for seed := range uint64(200) {
		p, windows, batch := ForSnapshots(1+r.IntN(5)), 1+r.IntN(30), 1+r.IntN(9)
		var seen []int
		for _, step := range p.Schedule(windows, batch, &seed) {
			for rank, mine := range step {
				block := p.Block(windows, rank)
				if len(mine) > (batch+p.Ranks-1)/p.Ranks || slices.ContainsFunc(mine, func(w int) bool { return w < block.From || w >= block.To }) {
					t.Fatalf("rank %d of %d, with block %v, gets %v of a batch of %d", rank, p.Ranks, block, mine, batch)
				}
				seen = append(seen, mine...)
			}
		}
		if slices.Sort(seen); len(seen) != windows || len(slices.Compact(seen)) != windows {
			t.Fatalf("%d windows became %v", windows, seen)
		}
	}
}
