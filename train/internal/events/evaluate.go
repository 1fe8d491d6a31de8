package events

import (
	"fmt"
	"slices"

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
	size, filled := w.settings.Batch, 0
	for i := range span.Batches(size) {
		w.run(span.Batch(i, size), w.sampler.heldOutKey, false, func(logits nn.Tensor, events int) {
			kernels.Run(w.Stream, kernels.Join{Out: w.logits.RowRange(filled, filled+2*events), Parts: [8]kernels.Source{{In: logits.Matrix()}}})
			filled += 2 * events
		})
	}
	mine := make([]float32, filled)
	kernels.Download(w.Stream, mine, w.logits.RowRange(0, filled))
	all := make([][]float32, w.plan.Ranks)
	spmd.Swap(w.Team.World(), slices.Repeat([][]float32{mine}, w.plan.Ranks), all)
	for i := range span.Batches(size) {
		for rank, logits := range all {
			n := w.plan.Share(span.Batch(i, size), rank).Len()
			positives, negatives, all[rank] = append(positives, logits[:n]...), append(negatives, logits[n:2*n]...), logits[2*n:]
		}
	}
	return positives, negatives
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
