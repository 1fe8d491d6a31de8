package settings

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/internal/option"
	"github.com/weftgraph/weft/model"
	"github.com/weftgraph/weft/plan"
)

// The conditions under which settings have an effect.
var (
	withForecast    = Condition{"--task forecast", func(s Settings) bool { return s.Task == "forecast" }}
	withReuse       = Condition{"--reuse", func(s Settings) bool { return s.Reuse || s.Kind() == Static }}
	withIncremental = Condition{"--incremental", func(s Settings) bool { return s.Incremental }}
	withBatch       = Condition{"--batch", func(s Settings) bool { return s.Batch > 0 }}
	withPipeline    = Condition{"--pipeline", func(s Settings) bool { return s.Pipeline }}
	withRecent      = Condition{"--sample recent", func(s Settings) bool { return s.Sample == "recent" }}
	withExactState  = Condition{"--staleness 1", func(s Settings) bool { return s.Staleness == "1" }}
	withStaleness   = Condition{"a --staleness above 1, or auto", func(s Settings) bool { return s.Staleness != "1" }}

	withEventTask = Condition{"--task event-labels or event-values", Settings.JudgesEvents}

	withNodeBatch = Condition{"--node-batch", func(s Settings) bool {
		return s.NodeBatch > 0 || s.Kind() == Static
	}}
	withAllReduce = Condition{"--sync-every step", func(s Settings) bool {
		return s.SyncEvery == "step" || s.Kind() != Static
	}}
	withTimelyGradients = Condition{"--late-gradients=false", func(s Settings) bool {
		return !s.LateGradients
	}}
	withSolver = Condition{"--schedule ilp or auto", func(s Settings) bool {
		return s.Schedule == "auto" || s.Schedule == "ilp"
	}}
	// The last layer of these models is as wide as the classes, and has one head. A user's may differ.
	withHiddenLayer = Condition{"--layers above 1", func(s Settings) bool {
		return s.Layers != 1 || !slices.Contains([]string{"gcn", "sage", "gat"}, s.Model)
	}}
	// For a static graph's links, the last layer gives vectors too.
	withVectors = Condition{withHiddenLayer.Text, func(s Settings) bool {
		return withHiddenLayer.Holds(s) || s.Kind() == Static && s.Task == "links"
	}}
)

// The ranges that take more than a bound or a list.
var (
	batchSize = rule("at least 1, or for a static graph 0 for all nodes", func(batch int, s Settings) bool {
		return batch >= 1 || batch == 0 && s.Kind() == Static
	})
	positive = rule("a number above 0", func(x float64, _ Settings) bool {
		return x > 0 && !math.IsInf(x, 0)
	})
	dividesWidth = rule("a divisor of --width", func(heads int, s Settings) bool {
		return heads >= 1 && s.Width%heads == 0
	})
	eventLayers = rule("from 1 to 4", func(layers int, s Settings) bool {
		return 0 <= layers && layers <= 4 || !s.OfEvents()
	})
	belowOne = rule("at least 0 and below 1", func(share float64, _ Settings) bool {
		return share >= 0 && float32(share) < 1
	})
	microBatchCount = rule("1, 2, 4 or 8, or 0 to adapt", func(count int, _ Settings) bool {
		return slices.Contains([]int{0, 1, 2, 4, 8}, count)
	})
	lagOrAuto = rule("from 1 to 32, or auto", func(text string, _ Settings) bool {
		lag, _ := strconv.Atoi(text)
		return text == "auto" || 1 <= lag && lag <= plan.MostStaleness && text == strconv.Itoa(lag)
	})
	taskOfData = rule("links or labels, with events also event-labels or event-values, and otherwise also forecast", func(task string, s Settings) bool {
		return task == "links" || task == "labels" || task == "forecast" && s.Kind() == Series || s.JudgesEvents() && s.OfEvents()
	})
	taskOfGraph = rule("labels or links, for a static graph", func(task string, s Settings) bool {
		return task == "labels" || task == "links" || s.Kind() != Static
	})
	taskOfPairs = rule("event-labels, or choose --model tgn: walks has no vectors of nodes to classify", func(task string, s Settings) bool {
		return task != "labels" || !s.OfPairs()
	})
	taskOfForecaster = rule("forecast, which is all that this --model does", func(task string, s Settings) bool {
		return task == "forecast" || s.Model != "lags" && s.Model != "gwnet" || option.Replaced[s.Model]
	})
	inverseOfLinks = rule("false, since it applies only with --task links", func(inverse bool, s Settings) bool {
		return !inverse || s.Task == "links"
	})
	aggregator = rule("sym, sum, mean, max or min", func(name string, _ Settings) bool {
		_, known := model.Aggregator(name)
		return known
	})
	allNodesForDecoder = rule("0, since --decoder feeds every node's prediction to its neighbours", func(nodes int, s Settings) bool {
		return nodes == 0 || !s.Decoder
	})
	syncPeriod = rule("a number of epochs, auto, or step", func(text string, _ Settings) bool {
		epochs, _ := strconv.Atoi(text)
		return text == "step" || text == "auto" || epochs >= 1
	})
)

func eventModels() []string { return append(model.Names(true), Walks) }

func modelNames() string {
	return fmt.Sprintf("%s for events; %s for static graphs; otherwise %s",
		strings.Join(eventModels(), ", "),
		strings.Join(model.StaticNames(), ", "),
		strings.Join(model.Names(false), ", "))
}
