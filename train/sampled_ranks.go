package train

import (
	"context"
	"maps"

	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/events"
	"github.com/weftgraph/weft/train/internal/settings"
	"github.com/weftgraph/weft/train/internal/snapshots"
	"github.com/weftgraph/weft/train/internal/task/links"
)

// AP against one random negative hides a weak ranker, and ranking a whole split can take longer than training.
// So training ranks a sample of the held-out links, each within its shortlist, at under a fifth of its own time.

// How many links are ranked for each that an epoch has learned from. They follow from what a candidate costs each encoder.
const (
	sampleOfVectors    = 1.0 / 1000 // of test, for each epoch
	sampleOfPairs      = 1.0 / 100
	validationOfPairs  = 1.0 / 40 // after each epoch, since it chooses the best
	leastSampleVectors = 50
	leastSamplePairs   = 300
)

// ranksLinks is false on a static graph, since shortlists are made from links in time order.
func (l *loop) ranksLinks() bool {
	return l.settings.Task == "links" && l.settings.Kind() != settings.Static
}

// rankInTrainer ranks a sample with the trainer itself, which can if it keeps no state.
func (l *loop) rankInTrainer(ctx context.Context, setup links.RankingSetup) (ranking *links.Ranking, err error) {
	var model linkModel
	if trainer, ofSeries := l.trainer.(*snapshots.Trainer); ofSeries {
		model = linkModelOfSeries(trainer.Encoder, l.settings)
	} else {
		model = linkModelOfStream(l.trainer.(encoder.Replay), l.settings)
	}
	if err := l.World().WithoutDeadline(func() error {
		ranking, err = model.rankShare(ctx, l.World(), sampleProtocol, setup)
		return err
	}); err != nil {
		return nil, err
	}
	gather(l.World(), ranking)
	return ranking, nil
}

var sampleProtocol = LinkProtocol{Candidates: links.Shortlist}

func validationSample(modelAlone bool) links.RankingSetup {
	return links.RankingSetup{Split: Validation, Sample: validationOfPairs, LeastSample: leastSamplePairs, ModelAlone: modelAlone}
}

// rankValidation adds to an epoch's scores those that choose the best epoch of an encoder of pairs.
func (l *loop) rankValidation(ctx context.Context, scores Scores) error {
	if !l.ranksLinks() || !l.settings.OfPairs() {
		return nil
	}
	ranking, err := l.rankInTrainer(ctx, validationSample(true))
	if err == nil {
		addRanks(ranking, scores, nil)
	}
	return err
}

// rankTest adds the sample's scores to the best weights' evaluation, and to the baselines' of validation if the model has them there.
func (l *loop) rankTest(ctx context.Context, test *Evaluation, r *Result) (err error) {
	if !l.ranksLinks() {
		return nil
	}
	var ranking *links.Ranking
	epochs := float64(l.progress.done())
	if l.settings.OfPairs() {
		if ranking, err = l.rankInTrainer(ctx, validationSample(false)); err != nil {
			return err
		}
		addRanks(ranking, Scores{}, r.ValBaselines)
		ranking, err = l.rankInTrainer(ctx, links.RankingSetup{Split: Test, Sample: epochs * sampleOfPairs, LeastSample: leastSamplePairs})
	} else {
		ranking, err = l.rankApart(ctx, links.RankingSetup{Split: Test, Sample: epochs * sampleOfVectors, LeastSample: leastSampleVectors})
	}
	if ranking == nil || err != nil {
		return err
	}
	addSample(ranking, test, r)
	return nil
}

// addSample adds the ranks of a sample to the evaluation of its split.
func addSample(ranking *links.Ranking, test *Evaluation, r *Result) {
	addRanks(ranking, test.Scores, test.Baselines)
	test.Protocol += "; MRR, hits and NDCG of a sample, against " + ranking.Against()
	r.RankedLinks = len(ranking.Events)
}

// rankApart runs the best model on each rank alone, as weft eval would. It returns nil if that would cost too much.
func (l *loop) rankApart(ctx context.Context, setup links.RankingSetup) (ranking *links.Ranking, err error) {
	if !l.suitsOneRank() {
		l.job.Note("the data is too large for each rank to rank it alone, so there is no MRR here; weft eval gives it")
		return nil, nil
	}
	if !l.settings.OfEvents() {
		return l.rankInTrainer(ctx, setup)
	}
	p, err := l.bestPredictor()
	if err != nil {
		return nil, err
	}
	if err := l.replayAlone(p, func(replay encoder.Replay) (err error) {
		ranking, err = linkModelOfStream(replay, p.Settings).rankShare(ctx, l.World(), sampleProtocol, setup)
		return err
	}); err != nil {
		return nil, err
	}
	gather(l.World(), ranking)
	return ranking, nil
}

// replayAlone lets use run a predictor's model over the trainer's stream, on this rank alone. Any state goes on
// from the last use. All ranks call it together.
func (l *loop) replayAlone(p *Predictor, use func(encoder.Replay) error) error {
	return p.alone(func(rank encoder.Rank) (err error) {
		if trainer, keepsState := l.trainer.(*events.Trainer); !keepsState {
			l.replay, l.replayRank = l.trainer.(encoder.Replay), l.Rank
		} else if l.replay == nil {
			if l.replay, err = trainer.ReplayAlone(rank); err != nil {
				return err
			}
			l.replayRank = rank
		}
		return p.withWeights(l.replayRank, l.replay, func() error { return use(l.replay) })
	})
}

// suitsOneRank reports whether a rank has the room and the time to take all data through the model alone. All ranks call it together.
func (l *loop) suitsOneRank() bool {
	const manyEvents = 1 << 20
	s := l.settings
	s.CacheSize = "auto"
	slow := l.dataset.Events > manyEvents && l.World().Size() > l.progress.done() // it replays what all have shared
	copies := trainersOf(s)
	if s.OfEvents() { // whose replay stands beside the trainer
		copies++
	}
	fits := checkMemory(l.dataset.Manifest, 0, s, 1, l.Device(), copies) == nil
	return !slow && allTrue(l.World(), fits)
}

func allTrue(world *spmd.World, mine bool) bool {
	for _, theirs := range spmd.AllGatherObject(world, mine) {
		mine = mine && theirs
	}
	return mine
}

// addRanks adds a sample's scores to those of a whole split, which keep their AP and AUC.
func addRanks(ranking *links.Ranking, model Scores, baselines map[string]Scores) {
	add := func(to, from Scores) {
		maps.DeleteFunc(from, func(name string, _ float64) bool { return name == "ap" || name == "auc" })
		maps.Copy(to, from)
	}
	ofModel, ofBaselines, _ := ranking.Scores(func(int) bool { return true })
	add(model, ofModel)
	for name, scores := range baselines {
		add(scores, ofBaselines[name])
	}
}
