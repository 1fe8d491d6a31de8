package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/weftgraph/weft/plan"
)

// schedules sets the schedulers against the lower bound, in simulation.
func schedules(b *bench) []trial {
	counted, uniform := eventCosts(b, collegeMsg), make([]float64, 10_000)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range uniform {
		uniform[i] = 1 + 3*random.Float64()
	}
	psg, _ := b.schedule(counted, 8, "psg")
	ilp, _ := b.schedule(counted, 8, "ilp")
	many, took := b.schedule(uniform, 512, "greedy")
	return []trial{
		{"DyGNeX", "`ilp`, against `psg`", "An epoch over its lower bound on 8 ranks, " + b.nameOf(collegeMsg) + simulated,
			series{psg.EpochSeconds / psg.LowerBound}, series{ilp.EpochSeconds / ilp.LowerBound}, "17.5% faster"},
		{"DyGNeX", "`greedy`", "Efficiency in % of 10,000 windows on 512 ranks" + simulated, nil, series{100 * many.Efficiency}, "95%, simulated"},
		{"DyGNeX", "`greedy`", "Seconds to plan those", nil, series{took.seconds}, "Up to 10"},
	}
}

// schedule prices the all-reduce at 2% of the mean window.
func (b *bench) schedule(costs []float64, ranks int, method string) (found plan.Estimate, took cost) {
	lines := strings.ReplaceAll(strings.Trim(fmt.Sprint(costs), "[]"), " ", "\n")
	check(os.WriteFile(b.expand("$SCRATCH/costs"), []byte(lines), 0o644))
	took = b.run(b.weft(fmt.Sprintf("schedule $SCRATCH/costs --ranks %d --allreduce %g --method %s", ranks, 0.02*sum(costs)/float64(len(costs)), method)), &found)
	return found, took
}

// eventCosts cuts a stream into equal spans, and prices each window of them by its events.
func eventCosts(b *bench, stream source) []float64 {
	const spans, window = 100, 4
	events, err := b.open(stream).ReadEvents()
	check(err)
	costs, first, last := make([]float64, spans-window+1), events.Time[0], events.Time[events.Len()-1]
	for _, t := range events.Time {
		span := int(min((t-first)*spans/(last-first), spans-1))
		for start := max(span-window+1, 0); start <= min(span, len(costs)-1); start++ {
			costs[start]++
		}
	}
	return costs
}
