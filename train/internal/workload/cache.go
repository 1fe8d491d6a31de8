package workload

import (
	"math"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/internal/usage"
)

// CacheBytes reads --cache-size: auto for a quarter of a device's room, bytes with a unit, or a percentage
// of all that could be kept. Where that is not known, all is zero.
func CacheBytes(text string, all float64, room int) (int, error) {
	if text == "auto" {
		return room / 4, nil
	}
	units, example := map[string]float64{"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}, "512MiB or 2GiB"
	if all > 0 {
		units["%"], example = all/100, "512MiB, 2GiB or 10%"
	} else {
		all = 1 << 60
	}
	for suffix, unit := range units {
		digits, found := strings.CutSuffix(text, suffix)
		if count, err := strconv.ParseFloat(digits, 64); found && err == nil && count >= 0 {
			return int(min(math.Round(count*unit), all)), nil
		}
	}
	return 0, usage.Errorf("--cache-size is %q; write it like %s, or as auto", text, example)
}
