package main

import (
	"fmt"
	"math"
	"slices"
)

// A series holds a figure for each round.
type series []float64

func (s *series) add(x float64) { *s = append(*s, x) }

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func (s series) mean() float64 { return sum(s) / float64(len(s)) }

// over returns the median of the rounds' ratios, in which the machine's changing speed cancels.
func (s series) over(below series) float64 {
	var ratios series
	for round := range s {
		ratios.add(s[round] / below[round])
	}
	return ratios.median()
}

func sum[T int64 | float64](values []T) (total float64) {
	for _, x := range values {
		total += float64(x)
	}
	return total
}

// figure writes a number with three digits, or with all that stand before the point.
func figure(x float64) string {
	if x <= 0 {
		return "0"
	}
	return fmt.Sprintf("%.*f", max(2-int(math.Floor(math.Log10(x))), 0), x)
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func mebibytes(bytes int64) string { return fmt.Sprint(bytes >> 20) }
