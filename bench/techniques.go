package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weftgraph/weft/train"
)

// A trial is a technique, switched off and on. Its figure is better when it is lower.
type trial struct {
	system, technique string
	figure            string // what is measured, and on what
	off, on           series // off is nil for a technique that has no switch
	claim             string
}

// The marks of figures that no real cluster stands behind.
const (
	simulated = " (**simulated**)"
	throttled = " (**throttled**)"
)

func techniques(b *bench) table {
	t := newTable("System", "Technique", "Figure", "Off", "On", "Off over on", "The paper's claim")
	for _, trial := range slices.Concat(traffic(b), overlap(b), balance(b), schedules(b), reuse(b), streamedParts(b)) {
		off, gain := "", ""
		if trial.off != nil {
			off, gain = figure(trial.off.median()), fmt.Sprintf("%.2f", trial.off.over(trial.on))
		}
		t.add(trial.system, trial.technique, trial.figure, off, figure(trial.on.median()), gain, trial.claim)
	}
	return t
}

// traffic counts the state that travels in an epoch. The model is narrow, since its width changes no count of rows.
func traffic(b *bench) []trial {
	count := func(owners string) training {
		return b.train(b.trainer(b.dataset(wikipedia), "-n 4 --batch 600 --epochs 1 --width 8 --exchange shard --owners "+owners))
	}
	busiest := func(t training) series { return series{float64(slices.Max(t.StateBytes)) / sum(t.StateBytes) * 4} }
	ranged, cut, where := count("range"), count("mincut"), " on 4 ranks, "+b.nameOf(wikipedia)
	return []trial{{
		"Sven", "One row for each distinct node; off is counted, not run", "Rows of state sent" + where,
		series{ranged.tally("state_rows_by_occurrence")}, series{ranged.tally("state_rows_sent")}, "5.26 times the communication efficiency",
	}, {
		"Sven", "`--owners mincut`, against `range`", "The busiest rank's traffic over the mean" + where,
		busiest(ranged), busiest(cut), "Up to 59.2% less imbalance",
	}}
}

// overlap throttles one kind of collective until it takes as long as all else in an unpipelined step, and then turns techniques on.
func overlap(b *bench) (trials []trial) {
	const sven = "1.9 to 3.5 times as fast on 64 GPUs, with all its techniques"
	type switched struct{ system, technique, flags, claim string }
	epoch := func(link, flags string) command {
		c := b.trainer(b.dataset(collegeMsg), "-n 2 --batch 600 --epochs 1 --exchange shard "+flags).on(2)
		c.env = []string{"WEFT_SLOW_LINK=" + link}
		return c
	}
	const unsplit = "--split-updates=false " // since the link stands for one between hosts
	free := b.train(epoch("", unsplit+"--pipeline=false"))
	stateBytes := float64(free.StateBytes[0]) / 2
	for _, link := range []struct {
		carries, collective string
		bytes               float64
		techniques          []switched
	}{
		{"state", "all-to-all", stateBytes, []switched{
			{"Sven", "Prefetching and micro-batches", unsplit + "--buckets=false", sven},
			{"MSPipe", "`--staleness auto`, with prefetching and micro-batches", "--buckets=false --staleness auto", "Up to 2.45 times TGL's speed"},
		}},
		{"gradients", "all-reduce", float64(free.Epochs[0].BytesSent[0]) - stateBytes, []switched{
			{"Sven", "Buckets", unsplit + "--prefetch=false --micro-batches 1", sven},
			{"Sven", "`--late-gradients`, with prefetching and micro-batches", "--late-gradients", sven},
		}},
	} {
		slow := fmt.Sprintf("only=%s,bandwidth=%.0f", link.collective, link.bytes/free.epochSeconds())
		commands := []command{epoch(slow, unsplit+"--pipeline=false")}
		for _, s := range link.techniques {
			commands = append(commands, epoch(slow, s.flags))
		}
		all, what := b.inTurns(commands...), fmt.Sprintf("Seconds an epoch on 2 ranks, %s, with a slow link for %s%s", b.nameOf(collegeMsg), link.carries, throttled)
		for i, s := range link.techniques {
			trials = append(trials, trial{s.system, s.technique, what, all[0].epochSeconds(), all[1+i].epochSeconds(), s.claim})
		}
	}
	// Each system's rows stand together.
	slices.SortStableFunc(trials, func(a, b trial) int { return strings.Compare(b.system, a.system) })
	return trials
}

// balance trains on two ranks with profiled costs, on snapshots whose sizes differ fiftyfold.
func balance(b *bench) []trial {
	uneven := source{args: "generate snapshots --nodes 4000 --edges 8000 --snapshots 90", standIn: smallSeries}.with("--spread 50 --churn 0.01 --skew 0")
	epochs := func(schedule string) command {
		return b.trainer(b.dataset(uneven), "-n 2 --epochs 5 --patience 0 --costs profile --schedule "+schedule).on(2)
	}
	all, where := b.inTurns(epochs("psg --batch 2"), epochs("greedy")), " on 2 ranks, generated uneven snapshots"
	imbalance := func(t training) float64 { return t.typical(func(e train.Epoch) float64 { return e.Imbalance }) }
	overhead := func(t training) float64 {
		extra := max(t.Epochs[0].TrainSeconds-t.epochSeconds(), 0) + float64(t.Tallies["planning_microseconds"][0])/1e6
		return 100 * extra / (50*t.epochSeconds() + extra)
	}
	const greedy = "`--schedule greedy`, against `psg`"
	return []trial{
		{"DyGNeX", greedy, "Seconds an epoch" + where, all[0].epochSeconds(), all[1].epochSeconds(), "12.5% faster"},
		{"DyGNeX", greedy, "The slower rank's time over the mean, in those runs", all[0].each(imbalance), all[1].each(imbalance), ""},
		{"DyGNeX", "`--costs profile`", "The cost model's held-out error in %, in those runs", nil,
			all[1].each(func(t training) float64 { return 100 * t.plan.Windows.Profile.HeldOutError }), "Within 5%"},
		{"DyGNeX", "`--costs profile`", "Profiling and planning, in % of 50 such epochs", nil, all[1].each(overhead), "Under 3%"},
	}
}

// reuse trains on a series with wide features and few changes.
func reuse(b *bench) []trial {
	steady := source{args: "generate snapshots --nodes 10000 --edges 200000 --snapshots 24", standIn: smallSeries}.with("--node-feature-width 128 --churn 0.01")
	epochs := func(flags string) command {
		return b.trainer(b.dataset(steady), "--model gcrn-m1 --aggregate mean --window 4 --batch 1 --epochs 1 "+flags).on(1)
	}
	all := b.inTurns(epochs("--reuse=false"), epochs(""), epochs("--cache-size 10% --incremental=false"), epochs("--cache-size 10%"))
	const what = "Seconds an epoch of GCRN-M1 with `mean`, generated snapshots with 1% churn"
	hits := func(t training) float64 {
		return 100 * t.tally("cache_hits") / (t.tally("cache_hits") + t.tally("cache_misses"))
	}
	return []trial{
		{"ReInc", "`--reuse`", what, all[0].epochSeconds(), all[1].epochSeconds(), "2.9 to 12.8 times DynaGraph's speed, with all its techniques"},
		{"ReInc", "`--incremental`, with `--cache-size 10%`", what, all[2].epochSeconds(), all[3].epochSeconds(), ""},
		{"ReInc", "The planned cache", "Hits in %, with `--cache-size 10%` in that run", nil, all[3].each(hits), "52% with room for 10%"},
	}
}

// streamedParts cuts a graph into parts, and trains on them.
func streamedParts(b *bench) []trial {
	replication := func(method string) series {
		return series{b.open(facebook.with("--parts 8 --method " + method)).ReplicationFactor}
	}
	sync := func(every string) training {
		return b.train(b.trainer(b.dataset(cora.with("--parts 4")), "-n 2 --sync-every "+every))
	}
	sent := func(t training) (megabytes series) {
		for _, epoch := range t.Epochs {
			megabytes.add(float64(epoch.BytesSent[0]) / 1e6)
		}
		return series{sum(megabytes)}
	}
	wrong := func(t training) series { return series{100 - 100*t.Test["accuracy"]} }
	const averaging = "`--sync-every 5`, against `step`"
	stepped, averaged := sync("step"), sync("5")
	return []trial{
		{"CATGNN", "`--method spring`, against `hdrf`", "Replication factor of 8 parts, " + b.nameOf(facebook), replication("hdrf"), replication("spring"),
			"50% less replication, where the baselines' own edges count too"},
		{"CATGNN", averaging, "MB that a rank sends in training, 4 parts of " + b.nameOf(cora), sent(stepped), sent(averaged), ""},
		{"CATGNN", averaging, "Test error in %, in those runs", wrong(stepped), wrong(averaged), ""},
	}
}
