package main

import (
	"cmp"
	"fmt"
	"strings"
)

// A race sets weft against a peer, on the same data and cores, and for as many epochs.
type race struct {
	work    string // with %s for the data
	data    source
	cores   int
	epochs  int
	score   string
	flags   string // of weft
	entries []entry
	peer    string // a script and its arguments
	costly  bool   // whether it has a single round, unless -rounds is given
}

// An entry is one way to run weft in a race, and one row.
type entry struct {
	name, flags string
	ranks       bool
	// With a file, the time is that of the whole command, and it trains for as many epochs as the goal takes.
	file string
	goal float64
}

// A peerTurn is what a peer prints, and what it took.
type peerTurn struct {
	Seconds float64            `json:"epoch_wall_s"`
	Share   float64            `json:"timed_share"`      // of the batches; zero for all
	Windows int                `json:"training_windows"` // zero without snapshots
	Scores  map[string]float64 `json:"scores"`
	cost
}

// epochSeconds returns the time for as much work as weft's epoch holds.
func (p peerTurn) epochSeconds(ours training) float64 {
	if p.Windows > 0 {
		return p.Seconds / float64(p.Windows) * float64(len(ours.plan.Windows.Costs))
	}
	return p.Seconds / cmp.Or(p.Share, 1)
}

// An outcome is an entry's turns, and those of its race's peer. A quick run has no peer.
type outcome struct {
	race   race
	entry  entry
	ours   turns
	theirs []peerTurn
}

// hold runs races, and makes their table.
func (b *bench) hold(races ...race) table {
	var rates series
	var outcomes []outcome
	for _, r := range races {
		if r.entries == nil {
			r.entries = []entry{{}}
		}
		var theirs []peerTurn
		ours := make([]turns, len(r.entries))
		rounds := b.rounds
		if r.costly && !b.roundsGiven && rounds > 1 {
			rounds, r.work = 1, r.work+" (one round)"
		}
		for range rounds {
			for i, e := range r.entries {
				rates.add(productRate())
				ours[i] = append(ours[i], b.enter(r, e))
			}
			if !b.quick {
				var p peerTurn
				p.cost = b.run(b.peer(fmt.Sprintf("%s --epochs %d --threads %d", r.peer, r.epochs, r.cores)).on(r.cores), &p)
				theirs = append(theirs, p)
			}
		}
		for i, e := range r.entries {
			outcomes = append(outcomes, outcome{r, e, ours[i], theirs})
		}
	}
	t := newTable("Work", "Cores", "Epochs", "weft, s", "PyG, s", "Ratio", "Share of floor", "Peak MiB: weft, PyG", "Test score: weft, PyG")
	t.note = fmt.Sprintf("SGEMM: %.1f GFLOP/s on one core.", rates.median()/1e9)
	for _, o := range outcomes {
		t.add(o.row(b.nameOf(o.race.data), rates.median())...)
	}
	return t
}

func (b *bench) enter(r race, e entry) training {
	const mostEpochs = 5
	turn := func(data string, epochs int) training {
		c := b.trainer(data, fmt.Sprintf("%s %s --patience 0 --epochs %d", r.flags, e.flags, epochs)).on(r.cores)
		c.ranks = e.ranks
		return b.train(c)
	}
	if e.file == "" {
		return turn(b.dataset(r.data), r.epochs)
	}
	for epochs := 1; ; epochs++ {
		if t := turn(b.file(e.file), epochs); t.Test[r.score] >= e.goal || b.quick {
			return t
		} else if epochs == mostEpochs {
			check(fmt.Errorf("%d epochs on %s reach %.4f, and not %v", epochs, e.file, t.Test[r.score], e.goal))
		}
	}
}

func (o outcome) row(data string, rate float64) []string {
	r, e, ours, theirs := o.race, o.entry, o.ours, o.theirs
	seconds, last := ours.epochSeconds(), ours[len(ours)-1]
	floor := percent(ours.each(training.operations).over(seconds) / rate / float64(r.cores))
	if e.file != "" {
		seconds, floor = ours.each(func(t training) float64 { return t.seconds }), ""
	}
	peerSeconds, ratio, peaks, scores := "", "", mebibytes(ours.peak()), fmt.Sprintf("%s %.3f", scoreName(r.score), last.Test[r.score])
	if len(theirs) > 0 {
		var times series
		peak, mark := int64(0), ""
		for round, p := range theirs {
			times.add(p.epochSeconds(ours[round]))
			peak = max(peak, p.peak)
		}
		if share := theirs[0].Share; 0 < share && share < 1 {
			mark = fmt.Sprintf(" (from %.0f%% of the batches)", 100*share)
		}
		peerSeconds, ratio = figure(times.median())+mark, fmt.Sprintf("%.2f", times.over(seconds))
		peaks, scores = peaks+", "+mebibytes(peak), fmt.Sprintf("%s, %.3f%s", scores, theirs[0].Scores["test_"+r.score], mark)
	}
	return []string{
		strings.TrimSuffix(fmt.Sprintf(r.work, data)+", "+e.name, ", "), fmt.Sprint(r.cores), fmt.Sprint(len(last.Epochs)),
		figure(seconds.median()), peerSeconds, ratio, floor, peaks, scores,
	}
}

func scoreName(key string) string {
	if key == "accuracy" {
		return "Accuracy"
	}
	return strings.ToUpper(key)
}
