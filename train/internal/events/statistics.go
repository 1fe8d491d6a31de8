package events

import (
	"math"

	"github.com/weftgraph/weft/graph"
)

// Statistics are all that a model takes from its data beside its weights. They come from the
// training split alone, and are saved with the weights.
type Statistics struct {
	// LogSpan is log(1 + the training split's length in seconds), the scale of pair features.
	LogSpan float64 `json:"log_span"`
	Edges   *Scaler `json:"edge_features,omitempty"`
	Nodes   *Scaler `json:"node_features,omitempty"`
}

// A Scaler turns each feature x into (x − Mean)/Deviation.
type Scaler struct {
	Mean      []float64 `json:"mean"`
	Deviation []float64 `json:"deviation"`
}

// measure looks at the first events of a stream, and at the nodes in them.
func measure(stream *graph.Events, events int) *Statistics {
	seen := make([]bool, stream.Nodes)
	for i := range events {
		seen[stream.Src[i]], seen[stream.Dst[i]] = true, true
	}
	return &Statistics{
		LogSpan: math.Log1p(max(stream.Seconds(stream.Time[events-1]-stream.Time[0]), 1)),
		Edges:   fit(stream.EdgeFeatures, func(event int) bool { return event < events }),
		Nodes:   fit(stream.NodeFeatures, func(node int) bool { return seen[node] }),
	}
}

// fit uses Welford's running sums, which stay exact for a constant column. That gets a deviation of 1.
func fit(f graph.Features, counts func(row int) bool) *Scaler {
	if f.Width == 0 {
		return nil
	}
	s, n := &Scaler{make([]float64, f.Width), make([]float64, f.Width)}, 0.0
	for row := range len(f.Values) / f.Width {
		if !counts(row) {
			continue
		}
		n++
		for j, x := range f.Row(row) {
			before := float64(x) - s.Mean[j]
			s.Mean[j] += before / n
			s.Deviation[j] += before * (float64(x) - s.Mean[j])
		}
	}
	for j, squares := range s.Deviation {
		if s.Deviation[j] = math.Sqrt(squares / n); squares == 0 {
			s.Deviation[j] = 1
		}
	}
	return s
}

// apply scales in place.
func (s *Scaler) apply(f graph.Features) {
	for row := range len(f.Values) / f.Width {
		for j, x := range f.Row(row) {
			f.Row(row)[j] = float32((float64(x) - s.Mean[j]) / s.Deviation[j])
		}
	}
}
