package workload

import "github.com/weftgraph/weft/internal/usage"

// CacheBytes reads --cache-size: auto for a quarter of a device's room, bytes with a unit, or a percentage
// of all that could be kept. Where that is not known, all is zero.
func CacheBytes(text string, all float64, room int) (int, error) {
	if text == "auto" {
		return room / 4, nil
	}
	bytes, ok := usage.Size(text, all)
	example := "512MiB or 2GiB"
	if all > 0 {
		bytes, example = min(bytes, int(all)), "512MiB, 2GiB or 10%"
	}
	if ok {
		return bytes, nil
	}
	return 0, usage.Errorf("--cache-size is %q; write it like %s, or as auto", text, example)
}
