package settings

import (
	"maps"
	"math"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/plan"
)

// The headings of the help.
const (
	ofTraining      = "Training:"
	ofModel         = "The model:"
	ofOverlap       = "Communication, with the same result:"
	ofApproximation = "Communication, with another result:"
	ofEvents        = "With events:"
	ofSeries        = "With snapshots and signals:"
	ofForecast      = "With --task forecast:"
	ofSpeed         = "With snapshots and signals, for speed and memory:"
	ofBalance       = "With snapshots and signals, on several ranks:"
	ofStatic        = "With a static graph, beside --fanout and --cache-size:"
)

type (
	byDataset = map[string]any
	byModel   = map[string]any
)

// ofForecasters gives a default to each of the models that are made for forecasts, and perhaps to others.
func ofForecasters(value any, others ...byModel) byModel {
	all := byModel{"lags": value, "dcrnn": value, "gwnet": value}
	for _, more := range others {
		maps.Copy(all, more)
	}
	return all
}

var table = []Row{
	{
		Name: "model", Group: ofModel,
		Help:     "the model's `NAME`: ",
		MoreHelp: modelNames,
		Default:  "tgcn", Defaults: byDataset{Events: "tgn", Static: "gcn"},
	},
	{
		Name: "epochs", Group: ofTraining,
		Help:    "train for at most `E` epochs",
		Default: 10, Defaults: byDataset{Static: 200}, ModelDefaults: byModel{Walks: 5, "lags": 30},
		Range:     []Rule{atLeast(1, "at least 1")},
		Resumable: true,
	},
	{
		Name: "patience", Group: ofTraining,
		Help:    "stop after `P` epochs without a better validation score; 0 never stops",
		Default: 3, Defaults: byDataset{Static: 0}, ModelDefaults: ofForecasters(0),
		Range:     []Rule{atLeast(0, "at least 1, or 0 never to stop early")},
		Resumable: true,
	},
	{
		Name: "refit", Group: ofTraining,
		Help:      "once the scores are taken, let the best model learn from the held-out data too, and save that one",
		Default:   false,
		Resumable: true,
	},
	{
		Name: "batch", Group: ofTraining,
		Help: "`B` events, windows or nodes a step, over all ranks; " +
			"for snapshots the default is for each rank, and for a static graph 0 is all",
		Default: 2, Defaults: byDataset{Events: 200, "signal": 32, Static: 0}, ModelDefaults: ofForecasters(16),
		Range: []Rule{batchSize},
	},
	{
		Name: "lr", Field: "LearningRate", Group: ofTraining,
		Help:    "Adam's learning `RATE`",
		Default: 1e-2, Defaults: byDataset{Events: 1e-3}, ModelDefaults: ofForecasters(3e-3, byModel{Walks: 1e-2}),
		Range: []Rule{positive},
	},
	{
		Name: "lr-schedule", Field: "RateSchedule", Group: ofTraining,
		Help:    "`HOW` the rate falls: constant, linear or cosine over --epochs, or restarts, which falls within each epoch",
		Default: "constant", ModelDefaults: ofForecasters("cosine", byModel{Walks: "restarts"}), Before: "constant",
		Range: []Rule{oneOf("constant", "linear", "cosine", "restarts")},
		Needs: []Condition{withAllReduce},
	},
	{
		Name: "clip", Group: ofTraining,
		Help:    "scale the gradients down to at most this `NORM`; 0 never does",
		Default: 0.0, ModelDefaults: ofForecasters(5.0),
		Range: []Rule{between(0, 1e9, "above 0, or 0 for none")},
		Needs: []Condition{withAllReduce},
	},
	{
		Name: "seed", Group: ofTraining,
		Help:    "the `SEED` of all that is random",
		Default: uint64(0),
	},
	{
		Name: "width", Group: ofModel,
		Help:    "the width `W` of states and embeddings",
		Default: 64, Defaults: byDataset{Events: 100}, ModelDefaults: byModel{Walks: 64, "gwnet": 32},
		Range: []Rule{between(1, 8192, "from 1 to 8192")},
		Needs: []Condition{withVectors},
	},
	{
		Name: "heads", Group: ofModel, OfNodeVectors: true,
		Help:    "`H` attention heads",
		Default: 2,
		Range:   []Rule{dividesWidth},
		Needs:   []Condition{withHiddenLayer},
	},
	{
		Name: "layers", Group: ofModel, OfNodeVectors: true,
		Help:    "`L` graph layers; 0 for the model's own number",
		Default: 0,
		Range:   []Rule{eventLayers, waveLayers, between(0, 16, "from 1 to 16")},
	},
	{
		Name: "pipeline", Group: ofOverlap,
		Help:    "overlap communication and loading with computation, by the three flags for it",
		Default: true, Before: true,
		Resumable: true,
	},
	{
		Name: "prefetch", Group: ofOverlap, OfNodeVectors: true,
		Help:    "sample, load and fetch ahead of the step",
		Default: true, Before: true,
		Needs:     []Condition{withPipeline},
		Resumable: true,
	},
	{
		Name: "buckets", Group: ofOverlap,
		Help:    "sum gradients as the backward pass finishes them",
		Default: true, Before: true,
		Needs:     []Condition{withAllReduce, withPipeline, withTimelyGradients},
		Resumable: true,
	},
	{
		Name: "late-gradients", Group: ofApproximation,
		Help:    "apply gradients a step late, so that their sum overlaps a whole step",
		Default: false,
		Needs:   []Condition{withAllReduce},
	},
	{
		Name: "half-gradients", Group: ofApproximation,
		Help:    "send gradients as bfloat16",
		Default: false,
		Needs:   []Condition{withAllReduce},
	},
	{
		Name: "neighbours", Group: ofEvents, For: []string{Events}, OfNodeVectors: true,
		Help:    "attend over `K` of a node's events, or with apan mail their partners",
		Default: 10,
		Range:   []Rule{atLeast(0, "at least 0")},
	},
	{
		Name: "dropout", Group: ofModel, OfNodeVectors: true,
		Help:    "the `SHARE` to drop: of attention weights or hidden layers, and of each layer's input with a static graph",
		Default: 0.1, Defaults: byDataset{Static: 0.5}, ModelDefaults: byModel{"gwnet": 0.3},
		Range: []Rule{belowOne},
	},
	{
		Name: "pair-features", Group: ofEvents, For: []string{Events}, OfNodeVectors: true,
		Help:    "let the scorer see how often and how lately two nodes met",
		Default: true,
	},
	{
		Name: "sample", Group: ofEvents, For: []string{Events}, OfNodeVectors: true,
		Help:    "`WHICH` events those are: recent or uniform",
		Default: "recent", Before: "recent",
		Range: []Rule{oneOf("recent", "uniform")},
	},
	{
		Name: "sample-on", Group: ofEvents, For: []string{Events}, OfNodeVectors: true,
		Help:    "`WHERE` recent events are found: host or device",
		Default: "host", Before: "host",
		Range:     []Rule{oneOf("host", "device")},
		Needs:     []Condition{withRecent},
		Resumable: true,
	},
	{
		Name: "exchange", Group: ofOverlap, For: []string{Events}, OfNodeVectors: true,
		Help:    "with events, `WHO` holds a node's state: shard for its owner, replicate for all, or auto",
		Default: "auto", Before: "shard",
		Range:   []Rule{oneOf("auto", "shard", "replicate")},
		Planned: true,
	},
	{
		Name: "owners", Group: ofOverlap, For: []string{Events}, OfNodeVectors: true,
		Help:    "with events, the `RULE` that gives nodes to ranks: range, modulo or mincut",
		Default: "modulo", Before: "modulo",
		Range:   []Rule{oneOf("range", "modulo", "mincut")},
		Planned: true,
	},
	{
		Name: "micro-batches", Group: ofOverlap, For: []string{Events}, OfNodeVectors: true,
		Help:      "with events, update rows in `N` pieces as they arrive: 1, 2, 4 or 8; 0 adapts",
		Default:   0,
		Range:     []Rule{microBatchCount},
		Needs:     []Condition{withPipeline},
		Resumable: true,
	},
	{
		Name: "split-updates", Group: ofOverlap, For: []string{Events}, OfNodeVectors: true,
		Help:    "with events on one host's CPU, have one rank update a node that several read, where that pays",
		Default: true, Before: false,
		Needs: []Condition{withExactState, withTimelyGradients},
	},
	{
		Name: "staleness", Group: ofApproximation, For: []string{Events}, OfNodeVectors: true,
		Help:    "with events, train on state that is `K` batches old, or auto for the least that hides its exchange; 1 is exact",
		Default: "1", Before: "1",
		Range:   []Rule{lagOrAuto},
		Planned: true,
	},
	{
		Name: "mitigation", Group: ofApproximation, For: []string{Events}, OfNodeVectors: true,
		Help:    "with staleness, a long idle node keeps this `SHARE` of its state and takes the rest from similar ones, as in 0.95",
		Default: 1.0, Before: 1.0,
		Range: []Rule{between(0.0, 1, "from 0 to 1")},
		Needs: []Condition{withStaleness},
	},
	{
		Name: "task", Group: ofTraining,
		Help:    "`WHAT` to predict: links, forecast, labels of nodes, or with events their own event-labels or event-values",
		Default: "links", Defaults: byDataset{"signal": "forecast", Static: "labels"},
		Before: "links", BeforeFor: byDataset{Static: "labels"},
		Range: []Rule{taskOfGraph, taskOfData, taskOfPairs, taskOfForecaster},
	},
	{
		Name: "inverse", Group: ofEvents, For: []string{Events},
		Help:    "also learn and ask each event backward, under a type of its own, as for a knowledge graph",
		Default: false,
		Range:   []Rule{inverseOfLinks},
	},
	{
		Name: "label-delay", Group: ofEvents, For: []string{Events},
		Help:    "hide an event's label or value for this `TIME` after it, such as 12h or 7d",
		Default: "0", Before: "0",
		Range: []Rule{aDelay},
		Needs: []Condition{withEventTask},
	},
	{
		Name: "split", Group: ofTraining,
		Help: "the `SHARES` of training, validation and test, in time order, or at random of a static graph's edges; " +
			"auto is 70,15,15, for a forecast 70,10,20, and for a static graph 85,5,10",
		Default: "auto", Before: "auto",
		Range: []Rule{threeShares},
		Needs: []Condition{withoutSplitAt, withSplitOfEdges},
	},
	{
		Name: "split-at", Group: ofTraining, For: []string{Events, Series},
		Help:    "`A,B`: the last times or dates of training and of validation, or for a series their last steps, from 1",
		Default: "none", Before: "none",
		Range: []Rule{twoTimes},
	},
	{
		Name: "look-back", Group: ofForecast, For: []string{Series},
		Help:    "let a held-out window's inputs lie before its split; its targets never do",
		Default: true, Before: false,
		Needs: []Condition{withForecast},
	},
	{
		Name: "window", Group: ofSeries, For: []string{Series},
		Help:    "look at `W` snapshots",
		Default: 4, Defaults: byDataset{"signal": 12},
		Range: []Rule{atLeast(1, "at least 1")},
	},
	{
		Name: "horizon", Group: ofForecast, For: []string{Series},
		Help:    "forecast `H` steps",
		Default: 3,
		Range:   []Rule{atLeast(1, "at least 1")},
		Needs:   []Condition{withForecast},
	},
	{
		Name: "change", Group: ofForecast, For: []string{Series},
		Help:    "forecast the change from the last value, not the value",
		Default: true,
		Needs:   []Condition{withForecast},
	},
	{
		Name: "decoder", Group: ofForecast, For: []string{Series},
		Help:    "forecast step by step with a second model, taught with the true values",
		Default: false,
		Range:   []Rule{decoderOfOne},
		Needs:   []Condition{withForecast},
	},
	{
		Name: "targets", Group: ofForecast, For: []string{Series},
		Help:    "the `CHANNELS` to forecast, from 1; the others are inputs",
		Default: "1", Before: "1",
		Range: []Rule{someTargets},
		Needs: []Condition{withForecast},
	},
	{
		Name: "known-ahead", Group: ofForecast, For: []string{Series},
		Help:    "the `CHANNELS` whose values are known for the steps to forecast too, such as holidays",
		Default: "none", Before: "none",
		Range: []Rule{otherChannels},
		Needs: []Condition{withForecast},
	},
	{
		Name: "season", Group: ofForecast, For: []string{Series},
		Help:    "tell the model what is usual at the same phase of a period of `N` steps; auto takes that from the dates or the values",
		Default: "none", ModelDefaults: ofForecasters("auto"), Before: "none",
		Range: []Rule{aSeason},
		Needs: []Condition{withForecast},
	},
	{
		Name: "transform", Group: ofForecast, For: []string{Series},
		Help:    "`HOW` to model the targets: none, log for log(1 + value), or auto for log where they are skewed and never negative",
		Default: "none", ModelDefaults: ofForecasters("auto"), Before: "none",
		Range: []Rule{oneOf("none", "log", "auto")},
		Needs: []Condition{withForecast},
	},
	{
		Name: "quantiles", Group: ofForecast, For: []string{Series},
		Help:    "also forecast these `QUANTILES`, such as 0.1,0.9, calibrated on validation",
		Default: "none", Before: "none",
		Range: []Rule{someQuantiles},
		Needs: []Condition{withForecast},
	},
	{
		Name: "loss", Group: ofForecast, For: []string{Series},
		Help:    "the `ERROR` that a forecast is trained on: squared, absolute or huber",
		Default: "squared", ModelDefaults: ofForecasters("huber", byModel{"lags": "absolute"}), Before: "squared",
		Range: []Rule{oneOf("squared", "absolute", "huber")},
		Needs: []Condition{withForecast},
	},
	{
		Name: "aggregate", Group: ofSeries, For: []string{Series},
		Help:    "`HOW` a node aggregates its neighbours: sym, sum, mean, max or min",
		Default: "sym",
		Range:   []Rule{aggregator},
	},
	{
		Name: "reuse", Group: ofSpeed, For: []string{Series},
		Help:    "compute nothing twice, and nothing that cannot reach the loss",
		Default: true,
	},
	{
		Name: "incremental", Group: ofSpeed, For: []string{Series},
		Help:    "make a snapshot's aggregate from the one before",
		Default: true,
		Needs:   []Condition{withReuse},
	},
	{
		Name: "fall-back", Group: ofSpeed, For: []string{Series},
		Help:    "aggregate from scratch when more than this `SHARE` of the terms change",
		Default: 0.5,
		Range:   []Rule{between(math.SmallestNonzeroFloat64, 2, "above 0 and at most 2")},
		Needs:   []Condition{withReuse, withIncremental},
	},
	{
		Name: "cache-size", Group: ofSpeed, For: []string{Series, Static},
		Help:      "each rank's `ROOM` for aggregates or parts, such as 512MiB, or 10% of all aggregates",
		Default:   "auto",
		Needs:     []Condition{withReuse},
		Resumable: true,
	},
	{
		Name: "borders", Group: ofSpeed, For: []string{Series},
		Help:      "`HOW` to get a neighbouring rank's snapshots: overlap keeps them, fetch reads them each time",
		Default:   "overlap",
		Range:     []Rule{oneOf("overlap", "fetch")},
		Resumable: true,
	},
	{
		Name: "node-batch", Group: ofSpeed, For: []string{Series},
		Help:    "train on about `N` nodes at a time; 0 for all",
		Default: 0,
		Range:   []Rule{atLeast(0, "at least 1, or 0 for all nodes"), allNodesForDecoder},
		Needs:   []Condition{withReuse},
	},
	{
		Name: "fanout", Group: ofSpeed, For: []string{Series, Static},
		Help:    "with --node-batch, or a static graph's --batch, sample `K` neighbours of a node",
		Default: 10,
		Range:   []Rule{atLeast(1, "at least 1")},
		Needs:   []Condition{withNodeBatch, withBatch},
	},
	{
		Name: "schedule", Group: ofBalance, For: []string{Series},
		Help:    "`HOW` to deal windows to steps and ranks: " + usage.Either(plan.Methods()),
		Default: "auto", Before: "psg",
		Range:   []Rule{oneOf(plan.Methods()...)},
		Planned: true,
	},
	{
		Name: "placement", Group: ofBalance, For: []string{Series},
		Help:    "`WHICH` windows a rank may get: a block of consecutive ones, or any",
		Default: "block", Before: "block",
		Range:   []Rule{oneOf("block", "any")},
		Planned: true,
	},
	{
		Name: "costs", Group: ofBalance, For: []string{Series},
		Help:    "`HOW` to price windows: counted, or profile to time the first epoch",
		Default: "counted", Before: "counted",
		Range:   []Rule{oneOf("counted", "profile")},
		Planned: true,
	},
	{
		Name: "gap", Group: ofBalance, For: []string{Series},
		Help:    "stop ilp once no schedule can be shorter by this `SHARE`",
		Default: plan.DefaultGap,
		Range:   []Rule{between(0.0, 1, "from 0 to 1")},
		Needs:   []Condition{withSolver},
		Planned: true,
	},
	{
		Name: "node-limit", Group: ofBalance, For: []string{Series},
		Help:    "stop ilp after `N` nodes of its search; 0 for a few seconds' worth",
		Default: 0,
		Range:   []Rule{atLeast(0, "at least 1, or 0 for a few seconds' worth")},
		Needs:   []Condition{withSolver},
		Planned: true,
	},
	{
		Name: "time-limit", Group: ofBalance, For: []string{Series},
		Help:    "stop ilp after so many `SECONDS`, which may give another plan in each run; 0 for none",
		Default: 0.0,
		Range:   []Rule{between(0, 1e9, "a number of seconds, or 0 for none")},
		Needs:   []Condition{withSolver},
		Planned: true,
	},
	{
		Name: "sync-every", Group: ofStatic, For: []string{Static},
		Help:    "average the parts' models every `K` epochs, or by auto; step sums gradients in every step",
		Default: "step",
		Range:   []Rule{syncPeriod},
	},
	{
		Name: "weight-decay", Group: ofTraining,
		Help:    "add the weights times this `FACTOR` to the gradients",
		Default: 0.0, Defaults: byDataset{Static: 5e-4},
		Range: []Rule{between(0.0, 1, "from 0 to 1")},
	},
}
