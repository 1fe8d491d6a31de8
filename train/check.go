package train

import (
	"math"
	"slices"
	"strconv"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/model"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/train/internal/workload"
)

// Check refuses settings that are out of range, and flags among those given that would have no effect.
// Before is the settings as they were without those flags.
func Check(before, s Settings, given []string) error {
	known := values(before)
	for _, flag := range given {
		if _, ok := known[flag]; !ok {
			return usage.Errorf("--%s does not apply to this kind of data; leave it out", flag)
		}
	}
	static := before.Kind() == workload.Static
	entry, err := model.Find(s.Model, before.OfEvents())
	if static {
		entry, err = model.FindStatic(s.Model)
	}
	if err != nil {
		return usage.Errorf("--model: %w", err)
	}
	// The last layer of these models is as wide as the classes, and has one head. A user's may differ.
	onlyLast := static && s.Layers == 1 && slices.Contains([]string{"gcn", "sage", "gat"}, s.Model)
	for _, flag := range given {
		if !entry.Heeds(flag) {
			return usage.Errorf("--%s does not apply to --model %s; leave it out", flag, s.Model)
		}
		for _, need := range []struct {
			flags []string
			met   bool
			what  string
		}{
			{[]string{"horizon", "change", "decoder"}, s.Task == "forecast", "--task forecast"},
			{[]string{"incremental", "fall-back", "cache-size", "node-batch"}, s.Reuse || static, "--reuse"},
			{[]string{"width", "heads"}, !onlyLast, "--layers above 1"},
			{[]string{"fall-back"}, s.Incremental, "--incremental"},
			{[]string{"fanout"}, s.NodeBatch > 0 || static, "--node-batch"},
			{[]string{"fanout"}, s.Batch > 0, "--batch"},
			{[]string{"buckets", "late-gradients", "half-gradients"}, s.SyncEvery == "step" || !static, "--sync-every step"},
			{[]string{"gap", "node-limit", "time-limit"}, s.Schedule == "auto" || s.Schedule == "ilp", "--schedule ilp or auto"},
			{[]string{"prefetch", "buckets", "micro-batches"}, s.Pipeline, "--pipeline"},
			{[]string{"buckets"}, !s.LateGradients, "--late-gradients=false"},
			{[]string{"sample-on"}, s.Sample == "recent", "--sample recent"},
			{[]string{"mitigation"}, s.Staleness != "1", "a --staleness above 1, or auto"},
		} {
			if !need.met && slices.Contains(need.flags, flag) {
				return usage.Errorf("--%s applies only with %s; leave it out", flag, need.what)
			}
		}
	}
	return checkRanges(s, entry, known)
}

func checkRanges(s Settings, entry model.Entry, known map[string]any) error {
	_, aggregates := model.Aggregator(s.Aggregate)
	lag, _ := strconv.Atoi(s.Staleness)
	round, _ := strconv.Atoi(s.SyncEvery)
	for _, rule := range []struct {
		flag  string
		value any
		holds bool
		want  string
	}{
		{"epochs", s.Epochs, s.Epochs >= 1, "at least 1"},
		{"patience", s.Patience, s.Patience >= 0, "at least 1, or 0 never to stop early"},
		{"batch", s.Batch, s.Batch >= 1 || s.Batch == 0 && s.Kind() == workload.Static, "at least 1, or for a static graph 0 for all nodes"},
		{"lr", s.LearningRate, s.LearningRate > 0 && !math.IsInf(s.LearningRate, 0), "a number above 0"},
		{"width", s.Width, s.Width >= 1 && s.Width <= 8192, "from 1 to 8192"},
		{"heads", s.Heads, s.Heads >= 1 && s.Width%s.Heads == 0, "a divisor of --width"},
		{"neighbours", s.Neighbours, s.Neighbours >= 0, "at least 0"},
		{"dropout", s.Dropout, s.Dropout >= 0 && float32(s.Dropout) < 1, "at least 0 and below 1"},
		{"task", s.Task, slices.Contains([]string{"links", "forecast", "labels"}, s.Task), "links, forecast or labels"},
		{"task", s.Task, s.Task != "forecast" || known["window"] != nil, "links or labels"},
		{"window", s.Window, s.Window >= 1, "at least 1"},
		{"horizon", s.Horizon, s.Horizon >= 1, "at least 1"},
		{"layers", s.Layers, s.Layers >= 0 && s.Layers <= 4 || !s.OfEvents(), "from 1 to 4"},
		{"layers", s.Layers, s.Layers >= 0 && s.Layers <= 16, "from 1 to 16"},
		{"aggregate", s.Aggregate, aggregates, "sym, sum, mean, max or min"},
		{"fall-back", s.FallBack, s.FallBack > 0 && s.FallBack <= 2, "above 0 and at most 2"},
		{"borders", s.Borders, s.Borders == "overlap" || s.Borders == "fetch", "overlap or fetch"},
		{"node-batch", s.NodeBatch, s.NodeBatch >= 0, "at least 1, or 0 for all nodes"},
		{"node-batch", s.NodeBatch, s.NodeBatch == 0 || !s.Decoder, "0, since --decoder feeds every node's prediction to its neighbours"},
		{"fanout", s.Fanout, s.Fanout >= 1, "at least 1"},
		{"sample", s.Sample, s.Sample == "recent" || s.Sample == "uniform", "recent or uniform"},
		{"sample-on", s.SampleOn, s.SampleOn == "host" || s.SampleOn == "device", "host or device"},
		{"exchange", s.Exchange, slices.Contains([]string{"auto", "shard", "replicate"}, s.Exchange), "auto, shard or replicate"},
		{"owners", s.Owners, slices.Contains([]string{"range", "modulo", "mincut"}, s.Owners), "range, modulo or mincut"},
		{"micro-batches", s.MicroBatches, slices.Contains([]int{0, 1, 2, 4, 8}, s.MicroBatches), "1, 2, 4 or 8, or 0 to adapt"},
		{"staleness", s.Staleness, s.Staleness == "auto" || lag >= 1 && lag <= plan.MostStaleness && s.Staleness == strconv.Itoa(lag), "from 1 to 32, or auto"},
		{"mitigation", s.Mitigation, s.Mitigation >= 0 && s.Mitigation <= 1, "from 0 to 1"},
		{"sync-every", s.SyncEvery, s.SyncEvery == "step" || s.SyncEvery == "auto" || round >= 1, "a number of epochs, auto, or step"},
		{"weight-decay", s.WeightDecay, s.WeightDecay >= 0 && s.WeightDecay <= 1, "from 0 to 1"},
		{"schedule", s.Schedule, slices.Contains(plan.Methods(), s.Schedule), usage.Either(plan.Methods())},
		{"placement", s.Placement, s.Placement == "block" || s.Placement == "any", "block or any"},
		{"costs", s.Costs, s.Costs == "counted" || s.Costs == "profile", "counted or profile"},
		{"gap", s.Gap, s.Gap >= 0 && s.Gap <= 1, "from 0 to 1"},
		{"node-limit", s.NodeLimit, s.NodeLimit >= 0, "at least 1, or 0 for a few seconds' worth"},
		{"time-limit", s.TimeLimit, s.TimeLimit >= 0 && s.TimeLimit <= 1e9, "a number of seconds, or 0 for none"},
	} {
		if _, applies := known[rule.flag]; applies && entry.Heeds(rule.flag) && !rule.holds {
			return usage.Errorf("--%s is %v; make it %s", rule.flag, rule.value, rule.want)
		}
	}
	return nil
}
