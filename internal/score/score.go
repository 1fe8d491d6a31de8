// Package score computes the figures by which predictions are judged.
package score

import "slices"

// Ranking returns the average precision and the area under the ROC curve of scores pooled over
// true and false pairs. Tied scores share one threshold, as in scikit-learn. Neither list may
// be empty or hold a NaN.
func Ranking(positives, negatives []float32) (ap, auc float64) {
	pos, neg := slices.Clone(positives), slices.Clone(negatives)
	slices.Sort(pos)
	slices.Sort(neg)
	atOrAbove, above := len(neg), len(neg) // neg[atOrAbove:] ≥ threshold, neg[above:] > threshold
	for end := len(pos); end > 0; {
		threshold, start := pos[end-1], end-1
		for start > 0 && pos[start-1] == threshold {
			start--
		}
		for above > 0 && neg[above-1] > threshold {
			above--
		}
		for atOrAbove > 0 && neg[atOrAbove-1] >= threshold {
			atOrAbove--
		}
		tied, hits := float64(end-start), float64(len(pos)-start)
		ap += tied * hits / (hits + float64(len(neg)-atOrAbove))
		auc += tied * float64(atOrAbove+above) / 2
		end = start
	}
	return ap / float64(len(pos)), auc / float64(len(pos)) / float64(len(neg))
}
