package io

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/table"
)

var errHeavy = errors.New("an edge's weights add up to more than 32 bits hold; scale them down")

func sum(a, b float32) float32    { return a + b }
func larger(a, b float32) float32 { return max(a, b) }

// distinct sorts edges in place, drops those of weight zero, and joins the weights of a pair.
func distinct(edges []graph.Edge, join func(a, b float32) float32) []graph.Edge {
	slices.SortFunc(edges, func(a, b graph.Edge) int {
		if order := graph.CompareEdges(a, b); order != 0 {
			return order
		}
		return cmp.Compare(a.Weight, b.Weight) // so that no sum depends on the order of the rows
	})
	kept := edges[:0]
	for _, e := range edges {
		if last := len(kept) - 1; last >= 0 && graph.CompareEdges(kept[last], e) == 0 {
			kept[last].Weight = join(kept[last].Weight, e.Weight)
		} else if e.Weight != 0 {
			kept = append(kept, e)
		}
	}
	return kept
}

// bothWays returns distinct edges as an undirected graph's.
func bothWays(edges []graph.Edge, join func(a, b float32) float32) []graph.Edge {
	both := append(make([]graph.Edge, 0, 2*len(edges)), edges...)
	for _, e := range edges {
		if e.Src != e.Dst {
			both = append(both, graph.Edge{Src: e.Dst, Dst: e.Src, Weight: e.Weight})
		}
	}
	return distinct(both, join)
}

func checkWeights(edges []graph.Edge) error {
	if slices.ContainsFunc(edges, func(e graph.Edge) bool { return !isWeight(e.Weight) }) {
		return errHeavy
	}
	return nil
}

func negativeWeight(rows *table.Reader, column int) error {
	return rows.Errorf("the weight %s in column %d is negative; mend it, or in a list leave the weights out with --columns", rows.Cells[column], column+1)
}

// edgeColumns says where an edge's parts stand in a row of a list.
type edgeColumns struct {
	ends    [2]int
	weight  int // or -1
	width   int
	header  bool
	guessed bool
}

var texts = table.Texts

func isNumber(cell string) bool {
	_, err := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return err == nil
}

// usualEdgeRoles reports whether a header names a source and a destination, once each.
func usualEdgeRoles(header []string) (map[string][]int, bool) {
	roles, _ := rolesOfUsualNames(header)
	for column, cell := range header {
		if slices.Contains([]string{"weight", "w"}, strings.ToLower(cell)) {
			roles["weight"] = append(roles["weight"], column)
		}
	}
	return roles, checkCounts(roles, requiredRoles[:2]) == nil
}

// findEdgeColumns is findColumns for a list of edges, which has no times.
func findEdgeColumns(spec string, first *table.Reader) (c edgeColumns, err error) {
	known, cells := []string{"src", "dst", "weight"}, texts(first.Cells)
	roles, isUsual := usualEdgeRoles(cells)
	c = edgeColumns{weight: -1, width: len(cells), header: isUsual || first.AtHeader()}
	switch {
	case strings.Contains(spec, "="):
		roles, err = rolesByName(spec, known, cells)
		c.header = true
	case spec != "":
		roles, err = rolesInOrder(spec, known, c.width)
	case isUsual:
	case !first.AtHeader() && (c.width == 2 || c.width == 3 && isNumber(cells[2])):
		roles, err = rolesInOrder(strings.Join(known[:c.width], ","), known, c.width)
		c.guessed = true
	default:
		return c, first.Errorf("cannot tell which columns of %q are the source, the destination and the weight; name them with --columns, in order (src,dst,_,weight) or by header (src=NAME,dst=NAME)",
			abridge(bytes.Join(first.Cells, []byte(", "))))
	}
	if err = cmp.Or(err, checkCounts(roles, known[:2])); err != nil {
		return c, usage.Errorf("%w", first.Errorf("--columns %s: %w", spec, err))
	}
	if c.ends = [2]int{roles["src"][0], roles["dst"][0]}; roles["weight"] != nil {
		c.weight = roles["weight"][0]
		c.header = c.header || first.Wordy()
	}
	return c, nil
}

func (c edgeColumns) describe() string {
	text, used := fmt.Sprintf("src is column %d, dst is column %d", c.ends[0]+1, c.ends[1]+1), 2
	if c.weight >= 0 {
		text, used = text+fmt.Sprintf(", weight is column %d", c.weight+1), 3
	}
	if c.width > used {
		text += fmt.Sprintf("; columns left unread: %d", c.width-used)
	}
	return text
}

// weigh checks a row, and returns its edge without the ends.
func (c edgeColumns) weigh(rows *table.Reader) (edge graph.Edge, err error) {
	if edge.Weight, err = 1, checkEnds(rows, c.ends); err != nil || c.weight < 0 {
		return edge, err
	}
	if edge.Weight, err = rows.Float(c.weight); err == nil && edge.Weight < 0 {
		err = negativeWeight(rows, c.weight)
	}
	return edge, err
}

// readEdgeList reads a list from its first row on, at which rows stands. It returns a row's edge
// as it is, with weight 1 if no column holds one.
func readEdgeList(rows *table.Reader, spec string, node func(id []byte, side uint8) (int32, error)) (edges []graph.Edge, c edgeColumns, err error) {
	if c, err = findEdgeColumns(spec, rows); err != nil {
		return nil, c, err
	}
	var unsure error // stands until another row shows that ids can be words
	if !c.header && rows.Wordy() {
		unsure = rows.Errorf("the row may be a header, since no other is all words; if so, name the columns by it, as in --columns src=%s,dst=%s, and if not, put a header src,dst above it", rows.Cells[c.ends[0]], rows.Cells[c.ends[1]])
	}
	for more := !c.header || rows.Next(); more; more = rows.Next() {
		if unsure != nil && len(edges) > 0 && rows.Wordy() {
			unsure = nil
		}
		edge, err := c.weigh(rows)
		if err != nil {
			if err = rows.Drop(err); err != nil {
				return nil, c, err
			}
			continue
		}
		if edge.Weight >= 1e8 && c.guessed {
			return nil, c, rows.Errorf("%s may be a weight or a time; say which with --columns src,dst,weight or --columns src,dst,_", rows.Cells[c.weight])
		}
		for side, end := range [2]*int32{&edge.Src, &edge.Dst} {
			if *end, err = node(rows.Cells[c.ends[side]], uint8(side)); err != nil {
				return nil, c, rows.Errorf("%w", err)
			}
		}
		edges = append(edges, edge)
	}
	if len(edges) < 2 {
		unsure = nil
	}
	return edges, c, cmp.Or(rows.Err(), unsure)
}
