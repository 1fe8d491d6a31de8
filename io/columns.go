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
	width    int
	ends     [2]int // source and destination
	time     int
	clock    int // the time of day, if it has a column of its own, or -1
	label    int // or -1
	features []int
	weighs   bool     // whether the one feature is a weight
	header   []string // nil if there is none
	atHeader bool     // whether the header is the first row, and not a line above it
	counting bool     // whether the first row is taken for an event, but may be pandas' header
	guessed  bool     // whether only the rows can show that the last column is the time

	layout      string // the name of a recognised one
	separateIDs bool   // whether that layout numbers sources and destinations apart
	structure   string // as KONECT's first line has it
}

// rolesInHeader reports whether names are a header: the one that --columns picks from, or else one of known names.
func rolesInHeader(spec string, extra, names []string) (map[string][]int, bool) {
	switch {
	case spec == "":
		return rolesOfKnownNames(names)
	case strings.Contains(spec, "="):
		roles, err := rolesByName(spec, slices.Concat(requiredRoles, extra), names)
		return roles, err == nil && checkCounts(roles, requiredRoles) == nil
	}
	return rolesOfUsualNames(names)
}

// findColumns reads --columns, or failing that the header or the layout, against a table's first row.
// The extra roles are those that may be named beside the required ones.
func findColumns(spec string, extra []string, first *table.Reader) (c columns, err error) {
	c = columns{width: len(first.Cells), clock: -1, label: -1, header: texts(first.Cells), atHeader: true}
	c.structure, _ = first.Konect()
	known, inOrder := slices.Concat(requiredRoles, extra), spec != "" && !strings.Contains(spec, "=")
	roles, named := rolesInHeader(spec, extra, c.header)
	widened := false
	if !named && !inOrder && (spec != "" || !first.Wordy()) {
		first.TakeHeading(func(names []string) bool {
			header := spread(slices.Clone(names), c.width)
			if roles, named = rolesInHeader(spec, extra, header); named && len(header) == c.width {
				c.header, c.atHeader, widened = header, false, len(names) < c.width
			}
			named = !c.atHeader
			return named
		})
	}
	switch {
	case inOrder:
		usual := roles
		roles, err = rolesInOrder(spec, known, c.width)
		err = cmp.Or(err, checkCounts(roles, requiredRoles))
		for _, role := range requiredRoles {
			if err == nil && named && roles[role][0] != usual[role][0] {
				err = fmt.Errorf("the header has its %s in column %d; to overrule it, name the columns by header, as in %s=NAME", role, usual[role][0]+1, role)
			}
		}
	case spec != "":
		roles, err = rolesByName(spec, known, c.header)
		err = cmp.Or(err, checkCounts(roles, requiredRoles))
	case !named:
		if likely, err := c.guess(first); !likely {
			return c, cmp.Or(err, first.Errorf("cannot tell which columns of %q are the source, the destination and the time; name them with --columns, in order (src,dst,_,time) or by header (src=NAME,dst=NAME,time=NAME)",
				abridge(bytes.Join(first.Cells, []byte(", ")))))
		}
		c.header, c.atHeader, c.counting = nil, false, counts(c.header)
		return c, nil
	}
	if err != nil {
		return c, usage.Errorf("%w", first.Errorf("--columns %s: %w", spec, err))
	}
	c.ends, c.time = [2]int{roles["src"][0], roles["dst"][0]}, roles["time"][0]
	c.features, c.weighs = append(roles["feature"], roles["weight"]...), roles["weight"] != nil
	c.clock, c.label = append(roles["clock"], -1)[0], append(roles["label"], -1)[0]
	if spec == "" {
		if c.recognise(widened); !slices.Contains(extra, "feature") {
			c.features, c.label = nil, -1
		}
	}
	if !named && !first.AtHeader() && (!first.Wordy() || c.header[c.time] == "") && (c.header[0] != "" || !counts(c.header[1:])) {
		c.header, c.atHeader, c.counting = nil, false, counts(c.header)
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
	for _, role := range []string{"clock", "weight", "label"} {
		if len(roles[role]) > 1 {
			return fmt.Errorf("%s may be named once, not %d times", role, len(roles[role]))
		}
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
		namesakes := columnsNamed(header, header[column:column+1]) // an array or a list of features has many
		if len(namesakes) > 1 && role != "feature" {
			return nil, fmt.Errorf("the header has two columns %q; name the columns in order instead", name)
		}
		if taken[column] {
			return nil, fmt.Errorf("column %q is named twice", name)
		}
		roles[role], taken[column] = append(roles[role], namesakes...), true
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

func (c *columns) name(column int) string {
	if c.header != nil && c.header[column] != "" {
		return fmt.Sprintf("%q", c.header[column])
	}
	return fmt.Sprintf("column %d", column+1)
}

// describe says what was understood, and what is left unread.
func (c *columns) describe() string {
	text := fmt.Sprintf("src is %s, dst is %s, time is %s", c.name(c.ends[0]), c.name(c.ends[1]), c.name(c.time))
	if c.layout != "" {
		text = "the layout is that of " + c.layout + ": " + text
	}
	used := make([]bool, c.width)
	for _, column := range append([]int{c.ends[0], c.ends[1], c.time}, c.features...) {
		used[column] = true
	}
	if c.clock >= 0 {
		text, used[c.clock] = text+", clock is "+c.name(c.clock), true
	}
	if c.label >= 0 {
		text, used[c.label] = text+", label is "+c.name(c.label), true
	}
	if c.weighs {
		text += ", weight is " + c.name(c.features[0])
	} else if len(c.features) > 0 {
		text += fmt.Sprintf(", %d more are features", len(c.features))
	}
	var unread []string
	for column := range used {
		if !used[column] {
			unread = append(unread, c.name(column))
		}
	}
	if unread != nil {
		text += fmt.Sprintf("; columns left unread: %d (%s)", len(unread), table.List(slices.Compact(unread)))
	}
	return text
}
