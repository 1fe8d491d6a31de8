package train

import (
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/workload"
)

// Settings decide what a run computes. They are saved with it, each under its flag's name.
type Settings = workload.Settings

// Defaults returns the settings that flags change, for a dataset of the kind "events", "snapshots", "signal" or "static".
// They are for one rank: on snapshots, a job's batch is two windows for each of its ranks.
func Defaults(kind string) Settings {
	s := Settings{Epochs: 10, Patience: 3, Heads: 2, Pipeline: true, Prefetch: true, Buckets: true}
	if kind == "events" {
		s.Model, s.Task, s.Batch, s.LearningRate, s.Width = "tgn", "links", 200, 1e-3, 100
		s.Neighbours, s.Dropout, s.PairFeatures = 10, 0.1, true
		s.Sample, s.SampleOn, s.Exchange, s.Owners, s.Staleness, s.Mitigation = "recent", "host", "auto", "modulo", "1", 1
		return s
	}
	if kind == "static" {
		s.Model, s.Epochs, s.Patience, s.LearningRate, s.Width, s.Dropout = "gcn", 200, 0, 1e-2, 64, 0.5
		s.WeightDecay, s.SyncEvery, s.Fanout, s.CacheSize = 5e-4, "step", 10, "auto"
		return s
	}
	s.Model, s.LearningRate, s.Width, s.Aggregate, s.Horizon, s.Change = "tgcn", 1e-2, 64, "sym", 3, true
	s.Reuse, s.Incremental, s.FallBack, s.CacheSize, s.Borders, s.Fanout = true, true, 0.5, "auto", "overlap", 10
	s.Schedule, s.Placement, s.Costs, s.Gap = "auto", "block", "counted", plan.DefaultGap
	if s.Task, s.Window, s.Batch = "links", 4, 2; kind == "signal" {
		s.Task, s.Window, s.Batch = "forecast", 12, 32
	}
	return s
}

// values returns the settings by flag.
func values(s Settings) map[string]any {
	byFlag := map[string]any{}
	s.Each(func(flag string, value any) { byFlag[flag] = value })
	return byFlag
}
