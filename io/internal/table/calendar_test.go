package table

import (
	"strings"
	"testing"
	"time"
)

func TestDates(t *testing.T) {
	for _, c := range []struct{ cell, format, zone, want string }{
		{cell: "2024-1-5", want: "2024-01-05T00:00:00Z"},
		{cell: "2024.01.31 7:05", want: "2024-01-31T07:05:00Z"},
		{cell: "2024-01-31 12:00:00,25 +0530", want: "2024-01-31T06:30:00.25Z"},
		{cell: "20240131T120000Z", want: "2024-01-31T12:00:00Z"},
		{cell: "31.01.2024", want: "2024-01-31T00:00:00Z"},
		{cell: "1/31/2024 12:30 AM", want: "2024-01-31T00:30:00Z"},
		{cell: "1/31/2024, 12:30:01 pm", want: "2024-01-31T12:30:01Z"},
		{cell: "Sept 3, 2024", want: "2024-09-03T00:00:00Z"},
		{cell: "Wed, 31 Jan 2024 12:00:00 GMT+1", want: "2024-01-31T11:00:00Z"},
		{cell: "Wed Jan  3 12:00:00 -0100 2024", want: "2024-01-03T13:00:00Z"},
		{cell: "31/Jan/2024:12:00:00 +0000", want: "2024-01-31T12:00:00Z"},
		{"2024-07-01 12:00", "", "Europe/Berlin", "2024-07-01T10:00:00Z"},
		{"2024-07-01T12:00:00Z", "", "Europe/Berlin", "2024-07-01T12:00:00Z"},
		{"2024-07-01", "", "-03:30", "2024-07-01T03:30:00Z"},
		{"2/1/69 1:02 PM", "%m/%d/%y", "", "1969-02-01T13:02:00Z"},
		{"2/1/68", "%-d/%-m/%y", "", "2068-01-02T00:00:00Z"},
		{"202402", "%Y%m", "", "2024-02-01T00:00:00Z"},
		{"2024-01-31 12:00:00.5 EST", "%F %T.%f EST", "-05:00", "2024-01-31T17:00:00.5Z"},

		{cell: "2023-02-29"}, {cell: "2024-01-00"}, {cell: "13/13/2024"}, {cell: "1/31/24"}, {cell: "2024-01-31 24:00:00"},
		{cell: "2024-01-31 12:60"}, {cell: "2024-01-31 13:00 PM"}, {cell: "2024-01-31 12:00:00 EST"}, {cell: "2024-01-31 12"}, {cell: "31 Ju 2024"},
		{cell: "2024-03-31 02:30", zone: "Europe/Berlin"},
		{cell: "31/01/2024", format: "%m/%d/%Y"},
		{cell: "1700000000", format: "%Y"},
	} {
		calendar, err := NewCalendar(c.format, c.zone)
		got := ""
		if at, ok := calendar.Parse([]byte(c.cell)); ok {
			got = time.Unix(at.Whole, int64(at.Billionths)).UTC().Format(time.RFC3339Nano)
		}
		if err != nil || got != c.want {
			t.Errorf("%q: got %q and %v, want %q", c.cell, got, err, c.want)
		}
	}
	for _, c := range [][3]string{
		{"dd/mm/yyyy", "", "lacks the year"}, {"%d/%M/%Y", "", "lacks the year or the month"}, {"%F %H:%m", "", "%m twice"},
		{"%Y %", "", "a code other than"}, {"%F %I:%M", "", "without %p"}, {"", "Mars/Olympus", "is not known"},
	} {
		if _, err := NewCalendar(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v", c, err)
		}
	}
}

// FuzzDate lets no text in any layout crash the parser, and holds ISO dates to package time.
func FuzzDate(f *testing.F) {
	f.Add("2024-02-29T23:59:59.123456789-11:30", "")
	f.Add("2024-02-30 00:00:00", "%F %T")
	f.Add("Tue 1.2.24 1:00pm", "%a %d.%m.%y %I:%M%p")
	f.Fuzz(func(t *testing.T, cell, format string) {
		if calendar, err := NewCalendar(format, ""); err == nil {
			calendar.Parse([]byte(cell))
		}
		got, ok := ParseTime([]byte(cell))
		for _, layout := range []string{time.RFC3339Nano, time.DateTime, time.DateOnly} {
			want, err := time.Parse(layout, cell)
			if err == nil && want.Format(layout) == cell && (!ok || got.Whole != want.Unix() || int(got.Billionths) != want.Nanosecond()) {
				t.Errorf("got %v and %v, want %v", got, ok, want)
			}
			if err != nil && ok && got.Date && len(cell) == len(layout) && cell[4] == '-' && layout == time.DateOnly && cell[7] == '-' && isDigit(cell[9]) {
				t.Errorf("got %v for no date", got)
			}
		}
	})
}
