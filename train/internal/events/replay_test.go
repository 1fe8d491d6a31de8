package events

import (
	"math"
	"testing"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/workload"
)

// A replay that was trained on fewer events, and is given all but the last, foresees the last as the trainer scores it.
func TestOutlookIsWhatTheTrainerWouldScoreNext(t *testing.T) {
	whole := graph.Generate(graph.Recipe{Nodes: 30, Events: 121, EdgeFeatures: 3, NodeFeatures: 2, Seed: 1})
	for i := range whole.Time {
		whole.Time[i] += int64(i) // no ties
	}
	known, last := clone(whole), whole.Len()-1
	known.Src, known.Dst, known.Time, known.EdgeFeatures.Values = known.Src[:last], known.Dst[:last], known.Time[:last], known.EdgeFeatures.Values[:3*last]
	for _, model := range []string{"tgn", "jodie", "apan", "tgat"} {
		settings := tiny(model)
		settings.Batch = 1
		alone(t, func(rank workload.Rank) {
			w := mustNew(rank, whole, settings, nil)
			defer w.Close()
			w.state.clear()
			want, _ := w.replay(plan.Span{To: whole.Len()})
			replay, _, err := NewReplay(rank, clone(known), 80, nil, settings, &w.sampler.statistics)
			if err != nil {
				panic(err)
			}
			outlook, _ := replay.Outlook(t.Context(), whole.Time[last])
			if got := outlook.Links(whole.Src[last:], whole.Dst[last:]); math.Abs(float64(got[0]-want[last])) > 1e-6 {
				t.Errorf("%s: got %v, want %v", model, got, want[last])
			}
		})
	}
}
