package io

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/table"
)

// columns says where an event's parts stand in a row.
type columns struct {
	ends     [2]int // source and destination
	time     int
	features []int
	weighs   bool     // whether the one feature is a weight
	header   []string // nil if the first row is an event
	counting bool     // whether the first row is taken for an event, but may be pandas' header
	guessed  bool     // taken to be src, dst, time for want of any other word
}

var usualNames = map[string][]string{
	"src":  {"src", "source", "from", "u", "user", "sender", "head"},
	"dst":  {"dst", "destination", "dest", "target", "to", "v", "i", "item", "receiver", "recipient", "tail"},
	"time": {"time", "timestamp", "ts", "t", "date", "datetime"},
}

var requiredRoles = []string{"src", "dst", "time"}

// findColumns reads --columns, or failing that the header, against a table's first row. Beside the
// required roles there is one more: "feature" or "weight".
func findColumns(spec, extra string, first *table.Reader) (columns, error) {
	var c columns
	for _, cell := range first.Cells {
		c.header = append(c.header, string(cell))
	}
	var roles map[string][]int
	var err error
	known := append(slices.Clone(requiredRoles), extra)
	byName := strings.Contains(spec, "=")
	usual, isUsual := rolesOfUsualNames(c.header)
	switch {
	case byName:
		roles, err = rolesByName(spec, known, c.header)
	case spec != "":
		roles, err = rolesInOrder(spec, known, len(c.header))
	default:
		if roles = usual; isUsual {
			break
		}
		if first.Wordy() || len(c.header) != 3 {
			return c, first.Errorf("cannot tell which columns of %q are the source, the destination and the time; name them with --columns, in order (src,dst,_,time) or by header (src=NAME,dst=NAME,time=NAME)",
				abridge(bytes.Join(first.Cells, []byte(", "))))
		}
		roles, c.guessed = map[string][]int{"src": {0}, "dst": {1}, "time": {2}}, true
	}
	err = cmp.Or(err, checkCounts(roles, requiredRoles))
	for _, role := range requiredRoles {
		if err == nil && !byName && isUsual && roles[role][0] != usual[role][0] {
			err = fmt.Errorf("the header has its %s in column %d; to overrule it, name the columns by header, as in %s=NAME", role, usual[role][0]+1, role)
		}
	}
	if err != nil {
		return c, usage.Errorf("%w", first.Errorf("--columns %s: %w", spec, err))
	}
	c.ends, c.time, c.features = [2]int{roles["src"][0], roles["dst"][0]}, roles["time"][0], roles[extra]
	c.weighs = roles["weight"] != nil
	if !byName && !isUsual && (!first.Wordy() || c.header[c.time] == "") && (c.header[0] != "" || !counts(c.header[1:])) {
		c.header, c.counting = nil, counts(c.header)
	}
	return c, nil
}

// counts reports whether cells are 0, 1, 2…, as pandas names columns that have no names.
func counts(cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

func abridge(text []byte) string {
	if len(text) > 80 {
		return string(text[:80]) + "…"
	}
	return string(text)
}

func checkRole(role string, known []string) error {
	if !slices.Contains(known, role) {
		return fmt.Errorf("%q is no role; use %s, or _ to skip a column", role, strings.Join(known, ", "))
	}
	return nil
}

func checkCounts(roles map[string][]int, required []string) error {
	for _, role := range required {
		if len(roles[role]) != 1 {
			return fmt.Errorf("%s must be named once, not %d times", role, len(roles[role]))
		}
	}
	if len(roles["weight"]) > 1 {
		return fmt.Errorf("weight may be named once, not %d times", len(roles["weight"]))
	}
	return nil
}

func rolesByName(spec string, known, header []string) (map[string][]int, error) {
	roles, taken := map[string][]int{}, map[int]bool{}
	for item := range strings.SplitSeq(spec, ",") {
		role, name, _ := strings.Cut(item, "=")
		role, name = strings.TrimSpace(role), strings.TrimSpace(name)
		if err := checkRole(role, known); err != nil {
			return nil, err
		}
		column := slices.Index(header, name)
		if column < 0 {
			column = slices.IndexFunc(header, func(cell string) bool { return strings.EqualFold(cell, name) })
		}
		if column < 0 {
			return nil, fmt.Errorf("the header has no column %q, only %s", name, abridge([]byte(strings.Join(header, ", "))))
		}
		if slices.Contains(header[column+1:], header[column]) {
			return nil, fmt.Errorf("the header has two columns %q; name the columns in order instead", name)
		}
		if taken[column] {
			return nil, fmt.Errorf("column %q is named twice", name)
		}
		roles[role], taken[column] = append(roles[role], column), true
	}
	return roles, nil
}

// rolesInOrder lets a last role that ends in "..." stand for all the remaining columns.
func rolesInOrder(spec string, known []string, width int) (map[string][]int, error) {
	spec, open := strings.CutSuffix(spec, "...")
	list := strings.Split(spec, ",")
	for open && len(list) < width {
		list = append(list, list[len(list)-1])
	}
	if len(list) != width {
		return nil, fmt.Errorf("that names %d columns, but the file has %d; write _ for each one to skip", len(list), width)
	}
	roles := map[string][]int{}
	for column, role := range list {
		if role = strings.TrimSpace(role); role != "_" {
			if err := checkRole(role, known); err != nil {
				return nil, err
			}
			roles[role] = append(roles[role], column)
		}
	}
	return roles, nil
}

// rolesOfUsualNames reports whether a header names each role exactly once.
func rolesOfUsualNames(header []string) (map[string][]int, bool) {
	roles := map[string][]int{}
	for column, cell := range header {
		name := strings.TrimRight(strings.TrimSuffix(strings.ToLower(strings.TrimLeft(cell, "#%")), "id"), " _-")
		for role, names := range usualNames {
			if slices.Contains(names, name) {
				roles[role] = append(roles[role], column)
			}
		}
	}
	return roles, !slices.ContainsFunc(requiredRoles, func(role string) bool { return len(roles[role]) != 1 })
}

// describe says what was understood, and what is left unread.
func (c columns) describe(width int) string {
	name := func(column int) string {
		if c.header != nil && c.header[column] != "" {
			return fmt.Sprintf("%q", c.header[column])
		}
		return fmt.Sprintf("column %d", column+1)
	}
	text := fmt.Sprintf("src is %s, dst is %s, time is %s", name(c.ends[0]), name(c.ends[1]), name(c.time))
	if c.weighs {
		text += ", weight is " + name(c.features[0])
	} else if len(c.features) > 0 {
		text += fmt.Sprintf(", %d more are features", len(c.features))
	}
	if unread := width - 3 - len(c.features); unread > 0 {
		text += fmt.Sprintf("; columns left unread: %d", unread)
	}
	return text
}

// A timeLikeness watches a column for the signs of a time: numbers or dates, in order, or as large as Unix times.
type timeLikeness struct {
	unfit, unordered, varies, small bool
	rows                            int
	last                            int64
}

func (l *timeLikeness) see(cell []byte) {
	if l.unfit || l.unordered && l.small {
		return
	}
	t, ok := table.ParseTime(cell)
	l.unfit, l.small = !ok, l.small || !t.Date && t.Whole < 1e8
	if l.rows++; l.rows > 1 {
		l.unordered, l.varies = l.unordered || t.Whole < l.last, l.varies || t.Whole != l.last
	}
	l.last = t.Whole
}

// score ranks the columns of a file without a header.
func (l *timeLikeness) score() (score int) {
	if !l.unfit && !l.unordered && l.varies {
		score++
	}
	if !l.unfit && !l.small {
		score += 2
	}
	return score
}
