package score

import (
	"math"
	"math/rand/v2"
	"testing"
)

// bruteForce follows the definitions pair by pair.
func bruteForce(positives, negatives []float32) (ap, auc float64) {
	for _, p := range positives {
		var hits, misses float64
		for _, other := range positives {
			if other >= p {
				hits++
			}
		}
		for _, n := range negatives {
			switch {
			case n > p:
				misses++
			case n == p:
				misses, auc = misses+1, auc+0.5
			default:
				auc++
			}
		}
		ap += hits / (hits + misses)
	}
	return ap / float64(len(positives)), auc / float64(len(positives)*len(negatives))
}

func TestRankingMatchesBruteForce(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		levels := 1 + r.IntN(20) // few levels make ties
		draw := func() []float32 {
			list := make([]float32, 1+r.IntN(30))
			for i := range list {
				list[i] = float32(r.IntN(levels))
			}
			return list
		}
		positives, negatives := draw(), draw()
		ap, auc := Ranking(positives, negatives)
		if wantAP, wantAUC := bruteForce(positives, negatives); math.Abs(ap-wantAP)+math.Abs(auc-wantAUC) > 1e-12 {
			t.Fatalf("%v against %v: got %v and %v, want %v and %v", positives, negatives, ap, auc, wantAP, wantAUC)
		}
	}
}
