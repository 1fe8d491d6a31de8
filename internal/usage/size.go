package usage

import (
	"math"
	"strconv"
	"strings"
)

// Size reads a number of bytes such as 512MiB, or a percentage of a whole that is above zero.
func Size(text string, whole float64) (bytes int, ok bool) {
	for suffix, unit := range map[string]float64{"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "%": whole / 100} {
		digits, found := strings.CutSuffix(text, suffix)
		if count, err := strconv.ParseFloat(digits, 64); found && err == nil && count >= 0 && unit > 0 {
			return int(min(math.Round(count*unit), 1<<60)), true
		}
	}
	return 0, false
}
