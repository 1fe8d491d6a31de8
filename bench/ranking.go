package main

import (
	"cmp"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	"github.com/weftgraph/weft/results"
)

// A splitStream is a stream, and the flags of weft train that give its published protocol.
type splitStream struct {
	data  source
	flags string
}

var tgbWikipedia = splitStream{wikipedia, "--split-at 1862652.1,2218288.6"}

// evaluate ranks the test split of the latest training, on one thread.
func (b *bench) evaluate(candidates string, cores int) (e results.Evaluation, took cost) {
	took = b.run(b.weft("eval $SCRATCH/run --device cpu --threads 1 --candidates "+candidates).on(cores), &e)
	return e, took
}

// ranked is what the seeds of one model find on one stream, against all destinations.
type ranked struct {
	mrr, hits                   series
	baselineMRR, baselineHits   map[string]float64 // the same for every seed
	beatenInTrain, beatenInEval []string
	shortlistMRR                float64 // of the first seed
}

func (b *bench) rankOnce(r *ranked, s splitStream, model string, seed int) {
	t := b.train(b.trainer(b.dataset(s.data), fmt.Sprintf("%s --model %s --seed %d", s.flags, model, seed)))
	e, _ := b.evaluate("all", 0)
	r.mrr.add(e.Test["mrr"])
	r.hits.add(e.Test["hits@10"])
	r.beatenInTrain = append(r.beatenInTrain, t.BeatenBy...)
	r.beatenInEval = append(r.beatenInEval, e.BeatenBy...)
	if seed == 0 {
		r.baselineMRR, r.baselineHits = map[string]float64{}, map[string]float64{}
		for name, scores := range e.Baselines {
			r.baselineMRR[name], r.baselineHits[name] = scores["mrr"], scores["hits@10"]
		}
		shortlisted, _ := b.evaluate("shortlist", 0)
		r.shortlistMRR = shortlisted.Test["mrr"]
	}
	log.Printf("%s on %s, up to seed %d: %s", model, s.data.name, seed, strings.Join(r.cells(), " | "))
}

func (r ranked) cells() []string {
	return []string{
		fmt.Sprintf("%.4f", r.mrr.mean()), fmt.Sprintf("%.4f", r.hits.mean()), highest(r.baselineMRR), highest(r.baselineHits),
		distinct(r.beatenInTrain) + "; " + distinct(r.beatenInEval), fmt.Sprintf("%.4f, %.4f", r.mrr[0], r.shortlistMRR),
	}
}

// highest names the baseline with the highest score, and gives that.
func highest(scores map[string]float64) string { return bestOf(scores, slices.MaxFunc) }

// lowest is highest for errors.
func lowest(errors map[string]float64) string { return bestOf(errors, slices.MinFunc) }

func bestOf(scores map[string]float64, pick func([]string, func(a, b string) int) string) string {
	best := pick(slices.Sorted(maps.Keys(scores)), func(a, b string) int { return cmp.Compare(scores[a], scores[b]) })
	return fmt.Sprintf("%.4f %s", scores[best], code(best))
}

func distinct(baselines []string) string {
	if len(baselines) == 0 {
		return "none"
	}
	return "`" + strings.Join(slices.Compact(slices.Sorted(slices.Values(baselines))), "`, `") + "`"
}

// rankStreams trains a model at its defaults, with the round as the seed.
func (b *bench) rankStreams(model string, streams ...splitStream) table {
	found := make([]ranked, len(streams))
	for seed := range b.rounds {
		for i, s := range streams {
			b.rankOnce(&found[i], s, model, seed)
		}
	}
	t := newTable("Data", "Flags", "MRR", "Hits@10", "Best baseline's MRR", "Best baseline's hits@10", "Beaten by: in `train`; in `eval`", "Seed 0's MRR: all, shortlist")
	t.note = fmt.Sprintf("The model is `%s`.", model)
	for i, s := range streams {
		t.add(append([]string{s.data.name, code(s.flags)}, found[i].cells()...)...)
	}
	return t
}

// ranking shows how well walks ranks the true destination among all, and what its shortlists lose.
func ranking(b *bench) table {
	return b.rankStreams("walks",
		tgbWikipedia, splitStream{data: collegeMsg}, splitStream{data: enron}, splitStream{data: bitcoin},
		splitStream{icews, "--split-at 7272,7992 --inverse"}, splitStream{beauty, "--split-at 998,999"},
	)
}

// rankingByTGN shows the same for TGN, on a stream where that takes only minutes.
func rankingByTGN(b *bench) table {
	return b.rankStreams("tgn", splitStream{data: collegeMsg})
}

// walksEpoch times walks beside its reference in PyTorch and Numba, whose first epoch compiles and does not count.
func walksEpoch(b *bench) table {
	o := b.race(race{
		work: "`walks` on %s", data: collegeMsg, cores: 1, epochs: 3, flags: "--model walks",
		peer: "walks_reference.py --queries 100 --events " + collegeMsgFile,
	}, func() {})[0]
	seconds := o.ours.epochSeconds()
	peerSeconds, ratio := o.againstPeer(seconds)
	t := newTable("Work", "weft, s", "The reference, s", "Ratio", "Peak MiB: weft, the reference")
	t.add(o.name(b), figure(seconds.median()), peerSeconds, ratio, o.peaks())
	return t
}

const processorTime = "Seconds are those of the processor, user and system."

// rankingTime times weft eval against all of Wikipedia's pages. How long a model has trained makes no difference to that.
func rankingTime(b *bench) table {
	seconds := func(model string) float64 {
		b.train(b.trainer(b.dataset(tgbWikipedia.data), tgbWikipedia.flags+" --epochs 1 --model "+model))
		_, took := b.evaluate("all", 1)
		return took.busy
	}
	var walks, tgn series
	for range b.rounds {
		walks.add(seconds("walks"))
		tgn.add(seconds("tgn"))
	}
	t := newTable("Work", "`walks`, s", "`tgn`, s", "Ratio")
	t.note = processorTime
	t.add("`weft eval --candidates all` on "+tgbWikipedia.data.name, figure(walks.median()), figure(tgn.median()), fmt.Sprintf("%.1f", tgn.over(walks)))
	return t
}

// top times weft predict for all the nodes of a stream, and of one ten times as large.
func top(b *bench) table {
	const eventsANode = 10
	seconds := func(model string, nodes int) float64 {
		data := b.once(fmt.Sprintf("generate events --nodes %d --edges %d", nodes, eventsANode*nodes))
		b.train(b.trainer(data, "--epochs 1 --split 5,5,90 --model "+model))
		return b.run(b.weft("predict $SCRATCH/run --top 10 --device cpu --threads 1 --force -o $SCRATCH/top.csv").on(1), nil).busy
	}
	t := newTable("Model", "20,000 nodes, s", "200,000 nodes, s", "Ratio")
	t.note = processorTime
	for _, model := range []string{"walks", "tgn"} {
		var small, large series
		for range b.rounds {
			small.add(seconds(model, 20_000))
			large.add(seconds(model, 200_000))
		}
		t.add(code(model), figure(small.median()), figure(large.median()), fmt.Sprintf("%.1f", large.over(small)))
	}
	return t
}
