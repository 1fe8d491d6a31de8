package io

import (
	"bytes"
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

	// Until a date shows the order of day and month, those that could have either are held day first.
	order      table.Order
	shownBy    string
	undecided  []turnedDate
	whichFirst error
}

// A turnedDate is what a row's time is if the month comes first.
type turnedDate struct {
	row   int
	whole int64
}

var orderNames = map[table.Order]string{table.DayFirst: "day", table.MonthFirst: "month"}

// settle returns the seconds of the next row's date, which starts with two numbers.
func (c *timeColumn) settle(t table.Instant, rows *table.Reader, column int) (int64, error) {
	cell := rows.Cells[column]
	choices := func() string {
		mark := cell[bytes.IndexAny(cell, "/.-")]
		return fmt.Sprintf("--time-format %%d%[1]c%%m%[1]c%%Y or --time-format %%m%[1]c%%d%[1]c%%Y", mark)
	}
	switch {
	case t.Order == table.Undecided && c.order == table.MonthFirst:
		return t.IfMonthFirst, nil
	case t.Order == table.Undecided && c.order == 0:
		if c.undecided = append(c.undecided, turnedDate{len(c.whole), t.IfMonthFirst}); c.whichFirst == nil {
			c.whichFirst = rows.Errorf("time %q may have the day or the month first, and no other date shows which; say so with %s", cell, choices())
		}
	case c.order == 0:
		for i := 0; t.Order == table.MonthFirst && i < len(c.undecided); i++ {
			c.whole[c.undecided[i].row] = c.undecided[i].whole
		}
		c.order, c.shownBy, c.undecided = t.Order, string(cell), nil
	case t.Order != table.Undecided && t.Order != c.order:
		return 0, rows.Errorf("time %q has the %s first, but %q has the %s first; write all dates one way, or say which is right with %s", cell, orderNames[t.Order], c.shownBy, orderNames[c.order], choices())
	}
	return t.Whole, nil
}

func (c *timeColumn) add(t table.Instant) {
	if c.whole, c.dates = append(roomy(c.whole, 1), t.Whole), t.Date; t.Billionths != 0 {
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
		return fmt.Errorf("times such as %d under %s may be a spreadsheet's days; say so with --time-unit d, or else --time-unit s", least, heading)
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

// describe names the unit, and shows the first and last time as dates if they look like Unix times.
func (c *timeColumn) describe(ticks []int64, perSecond int64, unit timeUnit, zone string) string {
	first, last := slices.Min(ticks)/perSecond, slices.Max(ticks)/perSecond
	if first < 1e8 && unit.name != "dates" || unit.name == "days" {
		return fmt.Sprintf("times are %s, over %.3g days", unit.name, float64(last-first)/86400)
	}
	if c.order != 0 {
		unit.name += fmt.Sprintf(" with the %s first, as %q shows", orderNames[c.order], c.shownBy)
	}
	if zone != "" {
		unit.name += ", in " + zone + " unless they name a zone"
	}
	return fmt.Sprintf("times are %s, from %s to %s UTC", unit.name, time.Unix(first, 0).UTC().Format(time.DateTime), time.Unix(last, 0).UTC().Format(time.DateTime))
}
