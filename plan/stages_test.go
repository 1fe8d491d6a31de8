package plan

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// simulate plays batches through the five stages, each as early as it may start, and returns the steady time from one to the next.
func simulate(s Stages, lag int) float64 {
	const batches = 6000
	var sampled, read, trained, half float64
	written := make([]float64, batches+1)
	for i := 1; i <= batches; i++ {
		sampled += s.Sample
		fetched := max(sampled, read) + s.Features
		read = max(fetched, written[max(i-lag, 0)]) + s.Read
		start := max(read, trained)
		trained, written[i] = start+s.Train, max(start+s.Update, written[i-1])+s.Write
		if i == batches/2 {
			half = max(trained, written[i])
		}
	}
	return (max(trained, written[batches]) - half) / (batches / 2)
}

func TestStalenessIsTheLeastLagThatASimulationNeeds(t *testing.T) {
	r, seen := rand.New(rand.NewPCG(1, 1)), map[int]int{}
	for range 500 {
		draw := func() float64 { return float64(r.IntN(20)) }
		s := Stages{Sample: draw(), Features: draw() / 4, Read: draw(), Train: 1 + draw(), Write: draw()}
		s.Update = float64(r.IntN(int(s.Train) + 1))
		want := 1
		for unhindered := simulate(s, 1<<30); simulate(s, want) > unhindered+0.02; {
			want++
		}
		if seen[want]++; s.Staleness() != want {
			t.Errorf("%+v: got %d, but the simulation needs %d", s, s.Staleness(), want)
		}
	}
	if len(seen) < 3 {
		t.Errorf("the cases need only %v", seen)
	}
}

func TestPieces(t *testing.T) {
	for o, want := range map[Overlap]int{{0, 1, 100, 1}: 1, {100, 1, 100, 1}: 8, {100, 10, 100, 10}: 4, {10, 20, 100, 20}: 1} {
		if got := o.Pieces(8); got != want {
			t.Errorf("%+v: %d pieces", o, got)
		}
	}
}

func TestDealGivesEqualSharesAndPrefersOwners(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 200 {
		p := Plan{Ranks: 1 + r.IntN(5), Owners: []string{"range", "mincut"}[r.IntN(2)], State: &State{Owners: make([]int32, 9)}}
		for node := range p.State.Owners {
			p.State.Owners[node] = r.Int32N(int32(p.Ranks))
		}
		sources := make([]int32, r.IntN(30))
		for i := range sources {
			sources[i] = r.Int32N(9)
		}
		dealt := p.Homes(9).Deal(nil, sources, make([]int, p.Ranks))
		got, own, home := make([]int, p.Ranks), make([]int, p.Ranks), make([]int, p.Ranks)
		for i, rank := range dealt {
			owner := p.State.Owners[sources[i]]
			got[rank]++
			if own[owner]++; rank == owner {
				home[owner]++
			}
		}
		for rank := range p.Ranks {
			share := p.Share(Span{To: len(sources)}, rank).Len()
			if got[rank] != share || p.Owners == "mincut" && home[rank] != min(own[rank], share) || p.Owners == "range" && !slices.IsSorted(dealt) {
				t.Fatalf("%s with %v deals %v as %v", p.Owners, p.State.Owners, sources, dealt)
			}
		}
	}
}

func TestMinCutFindsPlantedHomesWithinBalance(t *testing.T) {
	const nodes, ranks = 600, 3
	r, needs := rand.New(rand.NewPCG(3, 3)), [][]int32{make([]int32, nodes), make([]int32, nodes), make([]int32, nodes)}
	for node := range nodes {
		for rank := range ranks {
			needs[rank][node] = r.Int32N(5)
		}
		needs[min(node/150, ranks-1)][node] += 20 // the last rank would like half the nodes
	}
	count := func(owners []int32) Traffic {
		loads := make([]int64, ranks)
		for node, owner := range owners {
			for rank := range int32(ranks) {
				if rank != owner {
					loads[rank] += int64(needs[rank][node])
					loads[owner] += int64(needs[rank][node])
				}
			}
		}
		return Traffic{needs, loads}
	}
	owners := MinCut(nodes, ranks, count)
	homes := Plan{Ranks: ranks, Owners: "mincut", State: &State{Owners: owners}}.Homes(nodes)
	if got, modulo := count(owners).Loads, count(ForEvents(ranks).Homes(nodes).Rank).Loads; slices.Max(got) > slices.Max(modulo)/2 || slices.Max(homes.Rows) > 210 {
		t.Errorf("loads %v against %v, with %v nodes", got, modulo, homes.Rows)
	}
}
