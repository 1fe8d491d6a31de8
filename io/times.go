package io

import (
	"slices"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/table"
)

// A timeUnit is 10^−exponent seconds. Numbers of at least from are taken to be in it, since in
// any longer unit they would lie thousands of years ahead.
type timeUnit struct {
	flag, name string
	exponent   int
	from       int64
}

var timeUnits = []timeUnit{
	{"ns", "nanoseconds", 9, 1e17}, {"us", "microseconds", 6, 1e14}, {"ms", "milliseconds", 3, 1e11}, {"s", "seconds", 0, 0},
}

// A timeColumn collects times exactly, before their unit is known.
type timeColumn struct {
	whole      []int64
	billionths []int32 // ends at the last time that has any
	dates      bool
}

func (c *timeColumn) add(t table.Instant) {
	if c.whole = append(c.whole, t.Whole); t.Billionths != 0 {
		c.billionths = append(c.billionths, make([]int32, len(c.whole)-len(c.billionths))...)
		c.billionths[len(c.whole)-1] = t.Billionths
	}
}

func power(exponent int) int64 {
	result := int64(1)
	for range exponent {
		result *= 10
	}
	return result
}

// ticks returns the times in the longest unit, from a second down to a nanosecond, that loses no
// digit. So one stream in seconds and in milliseconds gives one dataset. It uses the column up.
func (c *timeColumn) ticks(flag string) (ticks []int64, perSecond int64, understood string, err error) {
	largest := max(slices.Max(c.whole), -slices.Min(c.whole))
	at := slices.IndexFunc(timeUnits, func(u timeUnit) bool {
		return u.flag == flag || flag == "" && (largest >= u.from && !c.dates || u.exponent == 0)
	})
	if at < 0 {
		return nil, 0, "", usage.Errorf("--time-unit is %q; choose s, ms, us or ns", flag)
	}
	unit := timeUnits[at]
	if understood = unit.name; c.dates {
		understood = "dates"
		if flag != "" {
			return nil, 0, "", usage.Errorf("the times are dates, which have no unit; leave out --time-unit")
		}
	}

	decimals := 0
	for c.billionths != nil && unit.exponent+decimals < 9 && largest < (1<<62)/power(decimals+1) {
		decimals++
	}
	scale, dropped := power(decimals), power(9-decimals)
	ticks, perSecond = c.whole, power(unit.exponent+decimals)
	common := perSecond
	for i := range ticks {
		if ticks[i] *= scale; i < len(c.billionths) {
			ticks[i] += int64(c.billionths[i]) / dropped
		}
		for common > 1 && ticks[i]%common != 0 {
			common /= 10
		}
	}
	for i := 0; common > 1 && i < len(ticks); i++ {
		ticks[i] /= common
	}
	return ticks, perSecond / common, understood, nil
}
