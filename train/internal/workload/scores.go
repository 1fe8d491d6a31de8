package workload

import (
	"math"
	"slices"

	"github.com/weftgraph/weft/internal/score"
)

// Scores are figures by name: "ap" and "auc", "rmse" and "mae", or "accuracy".
type Scores map[string]float64

// Merit is the figure by which epochs are compared. Higher is better.
func (s Scores) Merit() float64 {
	if rmse, ok := s["rmse"]; ok {
		return -rmse
	}
	if accuracy, ok := s["accuracy"]; ok {
		if auc, ok := s["auc"]; ok { // of two classes
			return auc
		}
		return accuracy
	}
	return s["ap"]
}

// Ranking scores true pairs against false ones. A NaN among them makes the scores NaN.
func Ranking(positives, negatives []float32) Scores {
	isNaN := func(x float32) bool { return math.IsNaN(float64(x)) }
	ap, auc := math.NaN(), math.NaN()
	if !slices.ContainsFunc(positives, isNaN) && !slices.ContainsFunc(negatives, isNaN) {
		ap, auc = score.Ranking(positives, negatives)
	}
	return Scores{"ap": ap, "auc": auc}
}
