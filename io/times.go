package io

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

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

// doubt returns an error if numbers are likely to mean something else than their size suggests.
func (c *timeColumn) doubt(heading string) error {
	least, most := slices.Min(c.whole), slices.Max(c.whole)
	switch {
	case c.dates:
		return nil
	case !slices.ContainsFunc(c.whole, func(n int64) bool { _, ok := compactDate(n); return !ok }):
		return fmt.Errorf("times such as %d may be dates or counts; say which with --time-unit date, or with --time-unit s or ms", least)
	case strings.Contains(strings.ToLower(heading), "date") && least > 20_000 && most < 70_000:
		return fmt.Errorf("times such as %d under %q may be a spreadsheet's days; say so with --time-unit d, or else --time-unit s", least, heading)
	case least >= 1e8 && unitOf(least) != unitOf(most) && most/least >= 100:
		return fmt.Errorf("the times %d and %d seem to be in different units; write all one way, or insist with --time-unit", least, most)
	}
	return nil
}

func unitOf(n int64) timeUnit {
	return timeUnits[slices.IndexFunc(timeUnits, func(u timeUnit) bool { return n >= u.from })]
}

// compactDate reads 20240131 or 20240131120000 as Unix seconds.
func compactDate(n int64) (seconds int64, ok bool) {
	const layout = "20060102150405"
	text := strconv.FormatInt(n, 10)
	if len(text) != 8 && len(text) != len(layout) {
		return 0, false
	}
	t, err := time.Parse(layout[:len(text)], text)
	return t.Unix(), err == nil && t.Year() >= 1900 && t.Year() <= 2100
}

// convert applies --time-unit, and returns the unit that the column then has.
func (c *timeColumn) convert(flag string) (timeUnit, error) {
	switch at := slices.IndexFunc(timeUnits, func(u timeUnit) bool { return u.flag == flag }); {
	case c.dates && flag != "":
		return timeUnit{}, usage.Errorf("the times are dates, which have no unit; leave out --time-unit")
	case c.dates:
		return timeUnit{name: "dates"}, nil
	case flag == "":
		return unitOf(max(slices.Max(c.whole), -slices.Min(c.whole))), nil
	case at >= 0:
		return timeUnits[at], nil
	case flag == "d":
		const day = 86400
		c.billionths = append(c.billionths, make([]int32, len(c.whole)-len(c.billionths))...)
		for i, days := range c.whole {
			if max(days, -days) > 1e9 {
				return timeUnit{}, usage.Errorf("time %d is too large to be days; choose another --time-unit", days)
			}
			milliseconds := days*day*1e3 + int64(math.Round(float64(c.billionths[i])*day/1e6))
			c.whole[i], c.billionths[i] = milliseconds, 0
		}
		return timeUnit{name: "days", exponent: 3}, nil
	case flag == "date":
		for i, n := range c.whole {
			var ok bool
			if c.whole[i], ok = compactDate(n); !ok {
				return timeUnit{}, fmt.Errorf("time %d is no date such as 20240131 or 20240131120000; mend it, or choose another --time-unit", n)
			}
		}
		return timeUnit{name: "dates"}, nil
	}
	return timeUnit{}, usage.Errorf("--time-unit is %q; choose d, s, ms, us, ns or date", flag)
}

// ticks returns the times in the longest unit, from a second down to a nanosecond, that loses no
// digit. So one stream in seconds and in milliseconds gives one dataset. It uses the column up.
func (c *timeColumn) ticks(unit timeUnit) (ticks []int64, perSecond int64) {
	largest := max(slices.Max(c.whole), -slices.Min(c.whole))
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
	return ticks, perSecond / common
}

// describeTimes names the unit, and shows the first and last time as dates if they look like Unix times.
func describeTimes(ticks []int64, perSecond int64, unit timeUnit) string {
	first, last := slices.Min(ticks)/perSecond, slices.Max(ticks)/perSecond
	if first < 1e8 && unit.name != "dates" || unit.name == "days" {
		return fmt.Sprintf("times are %s, over %.3g days", unit.name, float64(last-first)/86400)
	}
	return fmt.Sprintf("times are %s, from %s to %s UTC", unit.name, time.Unix(first, 0).UTC().Format(time.DateTime), time.Unix(last, 0).UTC().Format(time.DateTime))
}
