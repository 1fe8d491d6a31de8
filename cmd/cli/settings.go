package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/model"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train"
)

// A setting is the flag of one field of train.Settings.
type setting struct {
	flag cli.Flag
	// choose copies the flag's value, and reports whether the user gave one.
	choose func(c *cli.Context, to *train.Settings) bool
	// copy copies the field, and reports whether that changed it.
	copy func(to, from *train.Settings) bool
}

func settings() []setting {
	type s = train.Settings
	const training, shape, events, series, speed = "Training:", "The model:", "With events:", "With snapshots and signals:", "With snapshots and signals, for speed and memory:"
	const overlap, inexact = "Communication, with the same result:", "Communication, with another result:"
	const balance, static = "With snapshots and signals, on several ranks:", "With a static graph, beside --fanout and --cache-size:"
	models := fmt.Sprintf("the model's `NAME`: %s for events; %s for static graphs; otherwise %s",
		strings.Join(model.Names(true), ", "), strings.Join(model.StaticNames(), ", "), strings.Join(model.Names(false), ", "))
	return []setting{
		bind(training, "epochs", "train for at most `E` epochs", func(s *s) *int { return &s.Epochs }),
		bind(training, "patience", "stop after `P` epochs without a better validation score; 0 never stops", func(s *s) *int { return &s.Patience }),
		bind(training, "batch", "`B` events, windows or nodes a step, over all ranks; for snapshots the default is for each rank, and for a static graph 0 is all", func(s *s) *int { return &s.Batch }),
		bind(training, "lr", "Adam's learning `RATE`", func(s *s) *float64 { return &s.LearningRate }),
		bind(training, "seed", "the `SEED` of all that is random", func(s *s) *uint64 { return &s.Seed }),
		bind(shape, "model", models, func(s *s) *string { return &s.Model }),
		bind(shape, "width", "the width `W` of states and embeddings", func(s *s) *int { return &s.Width }),
		bind(shape, "heads", "`H` attention heads", func(s *s) *int { return &s.Heads }),
		bind(shape, "dropout", "the `SHARE` to drop: of attention weights with events, and of each layer's input with a static graph", func(s *s) *float64 { return &s.Dropout }),
		bind(shape, "layers", "`L` graph layers; 0 for the model's own number", func(s *s) *int { return &s.Layers }),

		bind(overlap, "pipeline", "overlap communication and loading with computation, by the three flags for it", func(s *s) *bool { return &s.Pipeline }),
		bind(overlap, "prefetch", "sample, load and fetch ahead of the step", func(s *s) *bool { return &s.Prefetch }),
		bind(overlap, "buckets", "sum gradients as the backward pass finishes them", func(s *s) *bool { return &s.Buckets }),
		bind(overlap, "micro-batches", "with events, update rows in `N` pieces as they arrive: 1, 2, 4 or 8; 0 adapts", func(s *s) *int { return &s.MicroBatches }),
		bind(overlap, "exchange", "with events, `WHO` holds a node's state: shard for its owner, replicate for all, or auto", func(s *s) *string { return &s.Exchange }),
		bind(overlap, "owners", "with events, the `RULE` that gives nodes to ranks: range, modulo or mincut", func(s *s) *string { return &s.Owners }),

		bind(inexact, "late-gradients", "apply gradients a step late, so that their sum overlaps a whole step", func(s *s) *bool { return &s.LateGradients }),
		bind(inexact, "half-gradients", "send gradients as bfloat16", func(s *s) *bool { return &s.HalfGradients }),
		bind(inexact, "staleness", "with events, train on state that is `K` batches old, or auto for the least that hides its exchange; 1 is exact", func(s *s) *string { return &s.Staleness }),
		bind(inexact, "mitigation", "with staleness, a long idle node keeps this `SHARE` of its state and takes the rest from similar ones, as in 0.95", func(s *s) *float64 { return &s.Mitigation }),

		bind(events, "neighbours", "attend over `K` of a node's events, or with apan mail their partners", func(s *s) *int { return &s.Neighbours }),
		bind(events, "sample", "`WHICH` events those are: recent or uniform", func(s *s) *string { return &s.Sample }),
		bind(events, "sample-on", "`WHERE` recent events are found: host or device", func(s *s) *string { return &s.SampleOn }),
		bind(events, "pair-features", "let the scorer see how often and how lately two nodes met", func(s *s) *bool { return &s.PairFeatures }),

		bind(series, "task", "`WHAT` to predict: links, forecast or labels", func(s *s) *string { return &s.Task }),
		bind(series, "window", "look at `W` snapshots", func(s *s) *int { return &s.Window }),
		bind(series, "horizon", "forecast `H` steps", func(s *s) *int { return &s.Horizon }),
		bind(series, "change", "forecast the change from the last value, not the value", func(s *s) *bool { return &s.Change }),
		bind(series, "decoder", "forecast step by step with a second model, taught with the true values", func(s *s) *bool { return &s.Decoder }),
		bind(series, "aggregate", "`HOW` a node hears its neighbours: sym, sum, mean, max or min", func(s *s) *string { return &s.Aggregate }),

		bind(speed, "reuse", "compute nothing twice, and nothing that cannot reach the loss", func(s *s) *bool { return &s.Reuse }),
		bind(speed, "incremental", "make a snapshot's aggregate from the one before", func(s *s) *bool { return &s.Incremental }),
		bind(speed, "fall-back", "aggregate from scratch when more than this `SHARE` of the terms change", func(s *s) *float64 { return &s.FallBack }),
		bind(speed, "cache-size", "each rank's `ROOM` for aggregates or parts, such as 512MiB, or 10% of all aggregates", func(s *s) *string { return &s.CacheSize }),
		bind(speed, "borders", "`HOW` to get a neighbouring rank's snapshots: overlap keeps them, fetch reads them each time", func(s *s) *string { return &s.Borders }),
		bind(speed, "node-batch", "train on about `N` nodes at a time; 0 for all", func(s *s) *int { return &s.NodeBatch }),
		bind(speed, "fanout", "with --node-batch, or a static graph's --batch, sample `K` neighbours of a node", func(s *s) *int { return &s.Fanout }),

		bind(static, "sync-every", "average the parts' models every `K` epochs, or by auto; step sums gradients in every step", func(s *s) *string { return &s.SyncEvery }),
		bind(static, "weight-decay", "add the weights times this `FACTOR` to the gradients", func(s *s) *float64 { return &s.WeightDecay }),

		bind(balance, "schedule", "`HOW` to deal windows to steps and ranks: "+usage.Either(plan.Methods()), func(s *s) *string { return &s.Schedule }),
		bind(balance, "placement", "`WHICH` windows a rank may get: a block of consecutive ones, or any", func(s *s) *string { return &s.Placement }),
		bind(balance, "costs", "`HOW` to price windows: counted, or profile to time the first epoch", func(s *s) *string { return &s.Costs }),
		bind(balance, "gap", "stop ilp once no schedule can be shorter by this `SHARE`", func(s *s) *float64 { return &s.Gap }),
		bind(balance, "node-limit", "stop ilp after `N` nodes of its search; 0 for a few seconds' worth", func(s *s) *int { return &s.NodeLimit }),
		bind(balance, "time-limit", "stop ilp after so many `SECONDS`, which may give another plan in each run; 0 for none", func(s *s) *float64 { return &s.TimeLimit }),
	}
}

func settingFlags() (flags []cli.Flag) {
	for _, s := range settings() {
		flags = append(flags, s.flag)
	}
	return flags
}

// chooser returns a function that copies the given flags to the settings, and lists them.
func chooser(c *cli.Context, among []setting) func(*train.Settings) []string {
	return func(chosen *train.Settings) (given []string) {
		for _, s := range among {
			if s.choose(c, chosen) {
				given = append(given, s.flag.Names()[0])
			}
		}
		return given
	}
}

// defaultsOf words a flag's default, which may depend on the kind of data.
func defaultsOf(name string) string {
	var values, byKind []string
	for _, kind := range []string{"events", "snapshots", "signal", "static"} {
		train.Defaults(kind).Each(func(flag string, value any) {
			if flag == name {
				values, byKind = append(values, fmt.Sprint(value)), append(byKind, fmt.Sprint(value, " for ", kind))
			}
		})
	}
	if len(slices.Compact(values)) == 1 {
		return values[0]
	}
	return strings.Join(byKind, ", ")
}

func bind[T comparable](category, name, text string, field func(*train.Settings) *T) setting {
	s := setting{choose: func(c *cli.Context, to *train.Settings) bool {
		if c.IsSet(name) {
			*field(to) = c.Value(name).(T)
		}
		return c.IsSet(name)
	}, copy: func(to, from *train.Settings) bool {
		before := *field(to)
		*field(to) = *field(from)
		return *field(to) != before
	}}
	switch usual := defaultsOf(name); any(field).(type) {
	case func(*train.Settings) *int:
		s.flag = &cli.IntFlag{Name: name, Category: category, Usage: text, DefaultText: usual}
	case func(*train.Settings) *uint64:
		s.flag = &cli.Uint64Flag{Name: name, Category: category, Usage: text, DefaultText: usual}
	case func(*train.Settings) *float64:
		s.flag = &cli.Float64Flag{Name: name, Category: category, Usage: text, DefaultText: usual}
	case func(*train.Settings) *string:
		s.flag = &cli.StringFlag{Name: name, Category: category, Usage: text, DefaultText: usual}
	default:
		s.flag = &cli.BoolFlag{Name: name, Category: category, Usage: text, DefaultText: usual}
	}
	return s
}
