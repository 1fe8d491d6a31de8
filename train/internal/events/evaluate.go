package events

import (
	"fmt"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/workload"
)

// Protocol implements workload.Workload.
func (w *Workload) Protocol() string {
	protocol, tied := "one random negative destination for each event; every strictly earlier event is visible; scores pooled over the split", 0
	for _, span := range w.heldOut {
		for i := range span.Batches(w.settings.Batch) {
			batch := span.Batch(i, w.settings.Batch)
			for event := batch.From; event < batch.To && w.stream.Time[event] == w.stream.Time[batch.From-1]; event++ {
				tied++
			}
		}
	}
	if share := 100 * float64(tied) / float64(w.stream.Len()-w.training.To); share >= 0.1 {
		protocol += fmt.Sprintf("; %.1f%% of held-out events share their time with an earlier batch, which the model's state has seen and the baseline has not", share)
	}
	return protocol
}

// Evaluate implements workload.Workload. The state runs on from the events before the split.
func (w *Workload) Evaluate(split workload.Split) workload.Scores {
	return workload.Ranking(w.replay(w.heldOut[split]))
}

// longestShare bounds the events that this rank gets of any one of the spans.
func (w *Workload) longestShare(spans ...plan.Span) (events int) {
	for _, span := range spans {
		events = max(events, span.Len()/w.plan.Ranks+span.Batches(w.settings.Batch))
	}
	return events
}

// replay advances the state over some events without learning. On every rank, it returns the
// logits of all those events and of their negatives, which are the same in every epoch.
func (w *Workload) replay(span plan.Span) (positives, negatives []float32) {
	p, filled := w.newPass(span, 0), 0
	var places []int32 // of this rank's logits, among the positives and then the negatives
	w.begin(p)
	for number := range p.batches() {
		w.run(number, func(logits nn.Tensor, b *batch) {
			gather(w.Stream, w.logits.RowRange(filled, filled+2*len(b.events)), logits.Matrix(), kernels.Index{})
			filled += 2 * len(b.events)
			for _, offset := range [2]int{0, span.Len()} {
				for _, event := range b.events {
					places = append(places, event+int32(offset-span.From))
				}
			}
		})
	}
	mine, all := make([]float32, filled), make([]float32, 2*span.Len())
	kernels.Download(w.Stream, mine, w.logits.RowRange(0, filled))
	places = spmd.Concat(w.Team.World(), places)
	for i, logit := range spmd.Concat(w.Team.World(), mine) {
		all[places[i]] = logit
	}
	return all[:span.Len()], all[span.Len():]
}

// Baselines implements workload.Workload. EdgeBank (Poursafaei et al. 2022) scores 1 for a
// directed pair that has occurred before. It meets the model's negatives, and sees the same past.
func (w *Workload) Baselines(split workload.Split) map[string]workload.Scores {
	var positives, negatives []float32
	for event := w.heldOut[split].From; event < w.heldOut[split].To; event++ {
		horizon := w.stream.Earlier(event)
		seen := func(dst int32) float32 {
			count, _ := w.sampler.history.Between(w.stream.Src[event], dst, horizon)
			return float32(min(count, 1))
		}
		positives = append(positives, seen(w.stream.Dst[event]))
		negatives = append(negatives, seen(w.sampler.negative(w.sampler.heldOutKey, event)))
	}
	return map[string]workload.Scores{"edgebank": workload.Ranking(positives, negatives)}
}
