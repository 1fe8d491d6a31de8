package workload

import (
	"math"
	"slices"

	"github.com/weftgraph/weft/internal/random"
)

// SplitNodes deals the labelled nodes 70/15/15 at random. The others are in no split.
func SplitNodes(classes []int32, seed uint64) []Split {
	splits := slices.Repeat([]Split{-1}, len(classes))
	var labelled []int
	for node, class := range classes {
		if class >= 0 {
			labelled = append(labelled, node)
		}
	}
	random.Shuffle(random.Seed(seed).For("labelled nodes"), labelled)
	for i, node := range labelled {
		splits[node] = min(Split(i/max(len(labelled)*15/100, 1)), Training)
	}
	return splits
}

// Right is 1 if the first highest logit is the class's, NaN if a logit is, and otherwise 0.
func Right(logits []float32, class int) float64 {
	if top := slices.Max(logits); math.IsNaN(float64(top)) {
		return math.NaN()
	} else if slices.Index(logits, top) == class {
		return 1
	}
	return 0
}

// Classification scores a row of logits for each true class. Of two classes one is often rare, so
// if both occur it also scores how the second is ranked against the first.
func Classification(logits []float32, classes []int32) Scores {
	width, right := len(logits)/len(classes), 0.0
	var margins [2][]float32
	for i, class := range classes {
		row := logits[i*width:][:width]
		if right += Right(row, int(class)); width == 2 {
			margins[class] = append(margins[class], row[1]-row[0])
		}
	}
	scores := Scores{}
	if margins[0] != nil && margins[1] != nil {
		scores = Ranking(margins[1], margins[0])
	}
	scores["accuracy"] = right / float64(len(classes))
	return scores
}
