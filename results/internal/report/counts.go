package report

import (
	"strconv"
	"strings"
)

func traffic(all []*run) section {
	runs, notes := split(all, severalRanks, "One rank sends nothing")
	runs, more := split(runs, func(r *run) bool { return len(r.BytesSent) > 0 }, "No traffic was recorded")
	b := block{Notes: append(notes, more...), Table: newTable("Traffic", "Run", "Sent by all ranks", "Most by a rank", "State, all ranks", "Most state")}
	for _, r := range runs {
		sent, state := floats(r.BytesSent), floats(r.StateBytes)
		cells := []string{bytes.format(sum(sent)), bytes.format(largest(sent)), absent, absent}
		b.Charts = append(b.Charts, rankChart(r, "bytes sent", "sent", bytes, layer{"sent", r.Key.Style, sent}))
		if state != nil {
			cells[2], cells[3] = bytes.format(sum(state)), bytes.format(largest(state))
		}
		if sum(state) > 0 {
			b.Charts = append(b.Charts, rankChart(r, "state bytes", "state", bytes, layer{"state", r.Key.Style, state}))
		}
		b.Table.add(r.Key, cells...)
		b.Details = append(b.Details, rankTable(r, "Traffic", bytes, layer{name: "Sent", values: sent}, layer{name: "State", values: state}))
	}
	return section{ID: "traffic", Title: "Traffic", Blocks: []block{b}, Lead: "Since the job started or was resumed; for an unfinished run, the training steps of its epochs so far. " +
		"State is the node rows that a rank sent and received in training. Each chart has its own scale."}
}

func cache(all []*run) section {
	lookUps := func(r *run) (hits, total int64) {
		hits = sum(r.Tallies["cache_hits"])
		return hits, hits + sum(r.Tallies["cache_misses"])
	}
	runs, notes := split(all, func(r *run) bool { _, total := lookUps(r); return total > 0 }, "No cache look-ups were recorded")
	b := block{Notes: notes}
	var bars []bar
	for _, r := range runs {
		hits, total := lookUps(r)
		bars = append(bars, bar{r.Key.label(), r.Key.Style, 100 * float64(hits) / float64(total), percent(float64(hits), float64(total))})
	}
	if bars != nil {
		b.Charts = []*chart{barChart("Cache hits", "% of look-ups", 100, bars)}
	}
	runs, _ = split(all, func(r *run) bool { return len(r.Tallies) > 0 }, "")
	b.Table = runTable("Tallies", "Tally", runs)
	for _, name := range names(runs, func(r *run) map[string][]int64 { return r.Tallies }) {
		var cells []string
		for _, r := range runs {
			cell := absent
			if counts, ok := r.Tallies[name]; ok {
				cell = grouped(sum(counts))
			}
			cells = append(cells, cell)
		}
		b.Table.add(key{Name: strings.ReplaceAll(name, "_", " ")}, cells...)
	}
	return section{ID: "cache", Title: "Cache hits and tallies", Blocks: []block{b}, Lead: "A finished run's counts, summed over its ranks, since the job started or was resumed."}
}

func memory(all []*run) section {
	runs, notes := split(all, func(r *run) bool { return len(r.PeakMemoryBytes) > 0 }, "Known when the run has finished")
	b := block{Notes: notes, Table: newTable("Peak memory", "Run", "Ranks", "Largest rank", "Sum of ranks")}
	var top int64
	for _, r := range runs {
		top = max(top, largest(r.PeakMemoryBytes))
	}
	u := bytes.unit(float64(top))
	var bars []bar
	for _, r := range runs {
		peaks := floats(r.PeakMemoryBytes)
		bars = append(bars, bar{r.Key.label(), r.Key.Style, largest(peaks) / u.size, bytes.format(largest(peaks))})
		b.Table.add(r.Key, strconv.Itoa(len(peaks)), bytes.format(largest(peaks)), bytes.format(sum(peaks)))
		if len(peaks) > 1 {
			b.Details = append(b.Details, rankTable(r, "Peak memory", bytes, layer{name: "Peak", values: peaks}))
		}
	}
	if bars != nil {
		b.Charts = []*chart{barChart("Peak memory of the largest rank", "memory ("+u.name+")", 0, bars)}
	}
	return section{ID: "memory", Title: "Peak memory", Blocks: []block{b}, Lead: "The most host memory that each rank's process held. A GPU's own memory is not counted."}
}
