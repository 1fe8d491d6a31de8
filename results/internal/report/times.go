package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/weftgraph/weft/train"
)

func times(all []*run) section {
	s := section{ID: "time", Title: "Time", Lead: "Training steps alone, without scoring. A stage's time is the mean over epochs and ranks. " +
		"Sampling, loading and collectives may run beside other stages, so the stages may add up to more than the epoch. Each chart has its own scale."}
	runs, notes := split(all, hasEpochs, "No epoch has ended yet")
	totals := newTable("Training time", "Run", "Epochs", "In all", "An epoch")
	for _, r := range runs {
		var total float64
		for _, e := range r.Epochs {
			total += e.TrainSeconds
		}
		totals.add(r.Key, strconv.Itoa(r.Done()), seconds.format(total), seconds.format(total/float64(max(r.Done(), 1))))
	}
	runs, more := split(runs, func(r *run) bool { return len(r.stages()) > 0 }, "No stages were recorded")
	b := block{Notes: append(notes, more...), Table: totals}
	for _, r := range runs {
		bars := r.stages()
		u := seconds.unit(bars[0].value)
		for i := range bars {
			bars[i].value /= u.size
		}
		c := barChart("time per stage", "time an epoch ("+u.name+")", 0, bars)
		c.Key, c.Summary = &r.Key, "Run "+r.Key.Letter+", "+c.Summary
		b.Charts = append(b.Charts, c)
	}
	s.Blocks = []block{b}
	return s
}

// stages returns each stage's seconds an epoch, the longest first.
func (r *run) stages() (bars []bar) {
	for _, stage := range names(r.measured(), func(e train.Epoch) map[string][]float64 { return e.StageSeconds }) {
		v := mean(r.perEpoch(func(e train.Epoch) []float64 { return e.StageSeconds[stage] }))
		bars = append(bars, bar{stage, r.Key.Style, v, seconds.format(v)})
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.value, a.value) })
	return bars
}

func (r *run) busy() []float64 {
	return r.perEpoch(func(e train.Epoch) []float64 { return e.BusySeconds })
}

func (r *run) waiting() []float64 {
	return r.perEpoch(func(e train.Epoch) []float64 { return e.WaitSeconds })
}

func balance(all []*run) section {
	runs, notes := split(all, severalRanks, "One rank has nothing to balance")
	runs, more := split(runs, func(r *run) bool { return len(r.measured()) > 0 }, "No times by rank were recorded")
	b := block{Notes: append(notes, more...), Table: newTable("Rank balance", "Run", "Ranks", "Imbalance", "Waiting", "Least busy", "Most busy")}
	for _, r := range runs {
		busy, waiting, epochs := r.busy(), r.waiting(), r.measured()
		var imbalances []float64
		for _, e := range epochs {
			imbalances = append(imbalances, e.Imbalance)
		}
		b.Table.add(r.Key, strconv.Itoa(len(busy)), fmt.Sprintf("%.2f", mean(imbalances)), percent(sum(waiting), sum(busy)+sum(waiting)),
			seconds.format(slices.Min(busy)), seconds.format(slices.Max(busy)))
		b.Charts = append(b.Charts, rankChart(r, "busy and waiting", "time an epoch", seconds, layer{"busy", "busy", busy}, layer{"waiting", "waiting", waiting}))
		b.Legend = []key{{Name: "busy", Style: "busy"}, {Name: "waiting", Style: "waiting"}}
		b.Details = append(b.Details, rankTable(r, "Times an epoch", seconds, layer{name: "Busy", values: busy}, layer{name: "Waiting", values: waiting}))
		if len(epochs) < len(r.Epochs) {
			b.Notes = append(b.Notes, fmt.Sprintf("%s was resumed on other ranks; its stages and ranks are shown from epoch %d.", r.Key.Letter, epochs[0].Epoch))
		}
	}
	return section{ID: "balance", Title: "Rank balance", Blocks: []block{b}, Lead: "Means over the epochs. A rank waits while it can do nothing until a collective ends. " +
		"Imbalance is the sum of each step's longest busy time over the sum of its mean: 1 at best."}
}

// severalRanks is also true of a run that has not yet said how many it has.
func severalRanks(r *run) bool { return r.Ranks != 1 }
