package table

import (
	"bytes"
	"math"
	"strconv"
	"time"
)

// Float returns a cell as a finite 32-bit number.
func (r *Reader) Float(column int) (float32, error) {
	cell, err := r.decimalPoint(column)
	if err != nil {
		return 0, err
	}
	x, err := strconv.ParseFloat(string(cell), 32)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, r.Errorf("column %d holds %q, which is not a finite number; mend it, or leave the column out", column+1, r.Cells[column])
	}
	return float32(x), nil
}

// decimalPoint returns a cell with a point for its decimal comma. Outside files with semicolons,
// which have decimal commas by convention, 1,234 could also be a thousand and more.
func (r *Reader) decimalPoint(column int) ([]byte, error) {
	cell := r.Cells[column]
	if point := bytes.IndexByte(cell, '.'); r.delimiter == ';' && point >= 0 {
		if !mayMarkThousands(cell, point) {
			r.decimalPoints = true
		} else if r.doubtfulPoint == nil {
			r.doubtfulPoint = r.Errorf("the point in %q may mark decimals or thousands; save the file with commas between cells, and no separators in numbers", cell)
		}
	}
	comma := bytes.IndexByte(cell, ',')
	if comma < 0 {
		return cell, nil
	}
	if r.delimiter != ';' && mayMarkThousands(cell, comma) {
		return nil, r.Errorf("the comma in %q may mark decimals or thousands; save the file with decimal points and no separators", cell)
	}
	return bytes.Replace(cell, []byte(","), []byte("."), 1), nil
}

func mayMarkThousands(cell []byte, mark int) bool {
	whole := bytes.TrimLeft(cell[:mark], "+-")
	return len(cell)-mark == 4 && len(whole) > 0 && len(whole) <= 3 && whole[0] != '0'
}

// An Instant is an exact time: Whole + Billionths/10⁹, in seconds if it was written as a date,
// and otherwise in the file's own unit.
type Instant struct {
	Whole      int64
	Billionths int32
	Date       bool
}

// Time returns a cell as a number or an ISO 8601 date. A date without a zone is in UTC.
func (r *Reader) Time(column int) (Instant, error) {
	cell, err := r.decimalPoint(column)
	if err != nil {
		return Instant{}, err
	}
	if instant, ok := ParseTime(cell); ok {
		return instant, nil
	}
	return Instant{}, r.Errorf("time %q is neither a number nor a date such as 2024-01-31 12:00:00; write dates with the year first, or if the time is another column, name it with --columns", r.Cells[column])
}

var dateLayouts = []string{
	"2006-01-02 15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02", "2006-01-02 15:04",
	"2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05 Z0700", "2006-01-02 15:04:05 UTC",
	"2006-01-02 15:04Z07:00", "2006/01/02 15:04:05", "2006/01/02 15:04", "2006/01/02",
}

// ParseTime is [Reader.Time] for a bare cell.
func ParseTime(cell []byte) (Instant, bool) {
	if instant, ok := decimal(cell); ok {
		return instant, true
	}
	if len(cell) >= 10 && (cell[4] == '-' || cell[4] == '/') {
		text := string(cell)
		if len(text) > 10 && text[10] == 'T' {
			text = text[:10] + " " + text[11:]
		}
		for _, layout := range dateLayouts {
			if t, err := time.Parse(layout, text); err == nil {
				return Instant{t.Unix(), int32(t.Nanosecond()), true}, true
			}
		}
	}
	if x, err := strconv.ParseFloat(string(cell), 64); err == nil && bytes.ContainsAny(cell, "eE") {
		return decimal(strconv.AppendFloat(nil, x, 'f', -1, 64))
	}
	return Instant{}, false
}

// decimal parses digits with an optional sign and point, and drops decimals beyond the ninth.
func decimal(text []byte) (t Instant, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	place := int32(-1) // the next decimal's worth, once past the point
	for _, c := range text {
		switch digit := c - '0'; {
		case c == '.' && place < 0:
			place = 1e8
		case digit > 9 || place < 0 && t.Whole >= (1<<62)/10:
			return t, false
		case place < 0:
			t.Whole, ok = 10*t.Whole+int64(digit), true
		default:
			t.Billionths, place, ok = t.Billionths+place*int32(digit), place/10, true
		}
	}
	if negative {
		t.Whole, t.Billionths = -t.Whole, -t.Billionths
	}
	return t, ok
}
