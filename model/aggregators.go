package model

import (
	"math"

	"github.com/weftgraph/weft/nn"
)

// Aggregator returns the aggregator that --aggregate names: sym, sum, mean, max or min.
func Aggregator(name string) (nn.Aggregator, bool) {
	inverse := func(degree float32) float32 { return 1 / degree }
	inverseRoot := func(degree float32) float32 { return float32(1 / math.Sqrt(float64(degree))) }
	aggregator, ok := map[string]nn.Aggregator{
		"sym":  {Message: nn.Message{Source: inverseRoot, Target: inverseRoot}}, // Â = D^−½(A+I)D^−½
		"sum":  {},
		"mean": {Message: nn.Message{Target: inverse}},
		"max":  {Reduce: nn.ByMax},
		"min":  {Reduce: nn.ByMin},
	}[name]
	return aggregator, ok
}
