package report

import (
	"math"
	"strconv"
)

// An axis maps values from low to high onto coordinates from start to end.
type axis struct {
	low, high, step float64
	start, end      float64
}

// roundAxis covers a range with about five round steps.
func roundAxis(low, high float64) axis {
	if high-low <= 1e-9*math.Abs(high) { // a single value, or a flat line
		if margin := math.Abs(high) / 20; margin > 0 {
			low, high = low-margin, high+margin
		} else {
			high = 1
		}
	}
	step := roundStep((high - low) / 5)
	return axis{low: math.Floor(low/step+1e-9) * step, high: math.Ceil(high/step-1e-9) * step, step: step}
}

// countAxis is for epochs or ranks: its ticks are whole, and each has half a place on either side.
func countAxis(first, last int) axis {
	return axis{low: float64(first) - 0.5, high: float64(last) + 0.5, step: max(roundStep(float64(last-first)/8), 1)}
}

// roundStep rounds up to 1, 2 or 5 times a power of ten.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least*(1-1e-9) {
			return factor * power
		}
	}
	return 10 * power
}

func (a axis) place(v float64) float64 {
	return tenth(a.start + (v-a.low)/(a.high-a.low)*(a.end-a.start))
}

func tenth(v float64) float64 { return math.Round(10*v) / 10 }

type tick struct {
	value float64
	text  string
}

func (a axis) ticks() (ticks []tick) {
	const most = 12 // bounds the loop whatever a file holds
	decimals := -int(math.Floor(math.Log10(a.step) + 1e-9))
	for i := math.Ceil(a.low/a.step - 1e-6); i <= a.high/a.step+1e-6 && len(ticks) < most; i++ {
		v := i * a.step
		text := strconv.FormatFloat(v, 'f', max(decimals, 0), 64)
		if v == 0 {
			text = "0"
		} else if len(text) > 7 {
			text = strconv.FormatFloat(v, 'g', 6, 64)
		}
		ticks = append(ticks, tick{v, text})
	}
	return ticks
}
