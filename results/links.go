package results

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/internal/score"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train"
)

// A judge puts the same questions about a split's events to the model and to the baselines.
type judge struct {
	stream     *graph.Events
	replay     *train.Replay
	span       plan.Span
	byBatch    bool
	pool       *pairPool // nil for random negatives
	candidates candidates
	entrants   []*entrant // the model first
	random     int64      // negatives that the pool could not give
}

// An entrant scores links, and keeps the outcome for each event of the split that this rank has judged.
type entrant struct {
	name                 string
	score                func(to []float32, questions []train.Question) []float32
	positives, negatives []float32
	ranks                []float64
}

// baselines need no learning. Beside EdgeBank, one ranks a source's partners by their latest event with it, in either direction.
func baselines(replay *train.Replay) []*entrant {
	h := replay.History()
	byPair := func(name string, score func(src, dst int32, horizon int) float32) *entrant {
		return &entrant{name: name, score: func(to []float32, questions []train.Question) []float32 {
			for _, q := range questions {
				for _, dst := range q.Dsts {
					to = append(to, score(q.Src, dst, q.Horizon))
				}
			}
			return to
		}}
	}
	return []*entrant{
		byPair("edgebank", replay.EdgeBank),
		byPair("latest_partners", func(src, dst int32, horizon int) float32 {
			_, forth := h.Between(src, dst, horizon)
			if _, back := h.Between(dst, src, horizon); max(forth, back) >= 0 {
				return float32(max(forth, back) - horizon)
			}
			return -math.MaxFloat32
		}),
	}
}

// mostPairs is about how many are asked at once.
const mostPairs = 1 << 16

// judgeBatch asks two questions of each event: of its true and its candidate destinations, and of its negative.
func (j *judge) judgeBatch(batch plan.Span) error {
	var drawn []graph.Link
	if j.pool != nil {
		drawn = j.pool.draw(batch)
		j.random += int64(batch.Len() - len(drawn))
	}
	var questions []train.Question
	var logits []float32
	for event, pairs := batch.From, 0; event < batch.To; event++ {
		q := train.Question{Event: event, Horizon: j.stream.Earlier(event), Src: j.stream.Src[event], Dsts: []int32{j.stream.Dst[event]}, Own: true}
		if j.byBatch {
			q.Horizon = min(q.Horizon, batch.From)
		}
		if j.candidates.of != nil {
			q.Dsts = j.candidates.of(q.Dsts, event)
		}
		if i := event - batch.From; i < len(drawn) {
			questions = append(questions, q, train.Question{Event: event, Horizon: q.Horizon, Src: drawn[i].Src, Dsts: []int32{drawn[i].Dst}})
		} else {
			questions = append(questions, q, train.Question{Event: event, Horizon: q.Horizon, Src: q.Src, Dsts: []int32{j.replay.Negative(event)}})
		}
		if pairs += len(q.Dsts); pairs < mostPairs && event < batch.To-1 {
			continue
		}
		for _, e := range j.entrants {
			if logits = e.score(logits[:0], questions); math.IsNaN(float64(slices.Max(logits))) {
				return errors.New("the model's scores are not numbers; train again with a lower --lr")
			}
			for i, rest := 0, logits; i < len(questions); i += 2 {
				at, n := questions[i].Event-j.span.From, len(questions[i].Dsts)
				e.positives[at], e.negatives[at], e.ranks[at], rest = rest[0], rest[n], score.Rank(rest[0], rest[1:n]), rest[n+1:]
			}
		}
		questions, pairs = questions[:0], 0
	}
	return nil
}

// scores sums up some of the split's events.
func (j *judge) scores(split train.Split, events []int, hits []int) Judged {
	all := map[string]train.Scores{}
	for _, e := range j.entrants {
		var positives, negatives []float32
		var ranks []float64
		for _, i := range events {
			positives, negatives, ranks = append(positives, e.positives[i]), append(negatives, e.negatives[i]), append(ranks, e.ranks[i])
		}
		scores := train.Scores{}
		if scores["ap"], scores["auc"] = score.Ranking(positives, negatives); j.candidates.of != nil {
			scores["mrr"] = score.MeanReciprocal(ranks)
			for _, k := range hits {
				scores[fmt.Sprint("hits@", k)] = score.Hits(ranks, k)
			}
		}
		all[e.name] = scores
	}
	model := all[""]
	maps.DeleteFunc(all, func(name string, _ train.Scores) bool { return name == "" })
	result := judged(split, model, all)
	result.Events = len(events)
	return result
}

// judgeLinks deals the split's batches to the ranks.
func (s *inquiry) judgeLinks(e *Evaluation, split train.Split, p Protocol) error {
	if p.Candidates == "0" && p.Hits != nil {
		return refuse("needs --candidates", option{"--hits", true})
	}
	set, err := s.readEvents()
	if err != nil {
		return err
	}
	j, caveat := &judge{stream: set.Events, byBatch: p.Visible == "batch"}, ""
	var all, ofNewNodes []int
	if err := s.Replay(set.Events, func(replay *train.Replay) (err error) {
		history, trained := replay.History(), replay.Span(train.Validation).From
		j.replay, j.span, caveat = replay, replay.Span(split), replay.Caveat()
		if j.candidates, err = s.newCandidates(cmp.Or(p.Candidates, defaultCandidates), set, j.span); err != nil {
			return err
		}
		if from, pooled := map[string]int{"historical": 0, "inductive": j.span.From}[p.Negatives]; pooled {
			j.pool = newPairPool(set.Events, history, from, random.Seed(s.Settings.Seed).For("negative pairs"))
		}
		j.entrants = append([]*entrant{{score: replay.Score}}, baselines(replay)...)
		for _, e := range j.entrants {
			e.positives, e.negatives, e.ranks = make([]float32, j.span.Len()), make([]float32, j.span.Len()), make([]float64, j.span.Len())
		}
		for i := range j.span.Len() {
			if all = append(all, i); !history.Seen(set.Src[j.span.From+i], trained) || !history.Seen(set.Dst[j.span.From+i], trained) {
				ofNewNodes = append(ofNewNodes, i)
			}
		}
		batches := j.span.Batches(s.Settings.Batch)
		for i := s.world.Rank(); i < batches && err == nil; i += s.world.Size() {
			batch := j.span.Batch(i, s.Settings.Batch)
			if err = replay.Advance(s.ctx, batch.From); err == nil {
				err = j.judgeBatch(batch)
			}
			s.Progress(min(i+s.world.Size(), batches), batches)
		}
		return err
	}); err != nil {
		return err
	}
	for _, e := range j.entrants { // each event has one rank's outcome, and the others' zeros
		e.positives, e.negatives, e.ranks = spmd.Total(s.world, e.positives), spmd.Total(s.world, e.negatives), spmd.Total(s.world, e.ranks)
	}
	if j.random = spmd.Total(s.world, []int64{j.random})[0]; p.Hits == nil {
		p.Hits = []int{1, 10}
	}
	if e.Judged, e.Protocol = j.scores(split, all, p.Hits), j.protocol(p, s.Settings.Batch)+caveat; ofNewNodes != nil {
		e.NewNodes = new(j.scores(split, ofNewNodes, p.Hits))
	}
	return nil
}

func (j *judge) protocol(p Protocol, batch int) string {
	text := "AP and AUC against one random negative destination for each event"
	if j.pool != nil {
		text = fmt.Sprintf("AP and AUC against one %s negative pair for each event, drawn by batches of %d", p.Negatives, batch)
	}
	if j.random > 0 {
		text += fmt.Sprintf(", and a random one for the %.1f%% that fall short", 100*float64(j.random)/float64(j.span.Len()))
	}
	if j.candidates.of != nil {
		text += "; MRR and hits against " + j.candidates.words + ", with ties counted half"
	}
	if j.byBatch {
		return text + fmt.Sprintf("; only earlier batches of %d events are visible; scores pooled over the split", batch)
	}
	return text + "; every strictly earlier event is visible; scores pooled over the split"
}
