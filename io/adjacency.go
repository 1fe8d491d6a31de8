package io

import (
	"context"
	"fmt"
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/table"
)

// readAdjacency reads --graph, and returns distinct edges in order.
func readAdjacency(ctx context.Context, s *signal, o SignalOptions, note func(string)) (edges []graph.Edge, err error) {
	source, err := table.OpenSource(o.Graph)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	var rows *table.Reader
	isList := o.GraphFormat == "list"
	if !source.StartsWith(npySignature) {
		if rows = table.NewReader(ctx, source); !rows.Next() {
			if err := rows.Err(); err != nil {
				return nil, err
			}
			return nil, fmt.Errorf("%s holds no rows; fill it, or leave out --graph", o.Graph)
		}
		if isList, err = s.takesForList(rows, o); err != nil {
			return nil, err
		}
	}
	switch {
	case isList && rows != nil:
		return s.readList(rows, o, note)
	case isList || o.Columns != "" || o.Directed:
		return nil, usage.Errorf("%s is a matrix, which is taken as it stands; leave out --columns, --directed and --graph-format list", o.Graph)
	case rows == nil:
		edges, err = s.readArray(source)
	default:
		edges, err = s.readMatrix(rows, o.Graph)
	}
	if err != nil {
		return nil, err
	}
	note(fmt.Sprintf("%s: a matrix of %d edges, each from its row to its column", o.Graph, len(edges)))
	return distinct(edges, sum), nil
}

// takesForList tells a list from a matrix by the first row.
func (s *signal) takesForList(first *table.Reader, o SignalOptions) (bool, error) {
	cells, nodes := texts(first.Cells), len(s.ids.Names)
	_, isUsual := usualEdgeRoles(cells)
	square := len(cells) == nodes || len(cells) == nodes+1
	switch {
	case o.GraphFormat != "":
		return o.GraphFormat == "list", nil
	case o.Columns != "" || isUsual:
		return true, nil
	case !square && len(cells) > 3:
		return false, first.Errorf("the row has %d cells, but the signal has %d nodes; give a matrix a row and a column for each, or name a list's columns with --columns", len(cells), nodes)
	case square && (len(cells) == 2 || len(cells) == 3) && s.ids.has(cells[0]) && s.ids.has(cells[1]):
		return false, first.Errorf("with so few nodes, this may be a matrix or a list of edges; say which with --graph-format matrix or --graph-format list")
	}
	return !square, nil
}

func (s *signal) node(id []byte, _ uint8) (int32, error) {
	node, _ := s.ids.find(id, []uint8{0})
	if node < 0 {
		return 0, fmt.Errorf("id %q is none of the signal's, which run from %q to %q; write it as there, or if the row is a header, name the columns by it with --columns", id, s.ids.Names[0], s.ids.Names[len(s.ids.Names)-1])
	}
	return node, nil
}

func (s *signal) readList(rows *table.Reader, o SignalOptions, note func(string)) ([]graph.Edge, error) {
	edges, c, err := readEdgeList(rows, o.Columns, s.node)
	if err != nil {
		return nil, err
	}
	repeated := larger
	if c.weight >= 0 {
		repeated = sum
	}
	if edges = distinct(edges, repeated); !o.Directed {
		edges = bothWays(edges, larger)
	}
	if err := checkWeights(edges); err != nil {
		return nil, fmt.Errorf("%s: %w", o.Graph, err)
	}
	note(o.Graph + ": a list of edges; " + c.describe())
	return edges, nil
}

func (s *signal) readArray(source *table.Source) (edges []graph.Edge, err error) {
	matrix, shape, err := readNpy(source, false)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source.Path, err)
	}
	nodes := len(s.ids.Names)
	if !slices.Equal(shape, []int{nodes, nodes}) {
		return nil, fmt.Errorf("%s has shape %v, but the signal has %d nodes; save a matrix with a row and a column for each", source.Path, shape, nodes)
	}
	for at, x := range matrix.Values {
		if x < 0 {
			return nil, fmt.Errorf("%s: the weight %v at [%d, %d] is negative; mend it", source.Path, x, at/nodes, at%nodes)
		} else if x > 0 {
			edges = append(edges, graph.Edge{Src: int32(at / nodes), Dst: int32(at % nodes), Weight: x})
		}
	}
	return edges, nil
}

// readMatrix reads a square table from its first row on. Ids above it or beside it say which
// node a column or a row is; otherwise they stand in the signal's order.
func (s *signal) readMatrix(rows *table.Reader, path string) (edges []graph.Edge, err error) {
	nodes := len(s.ids.Names)
	first := len(rows.Cells) - nodes
	if first != 0 && first != 1 {
		return nil, rows.Errorf("the row has %d cells, but the signal has %d nodes; give the matrix a row and a column for each", len(rows.Cells), nodes)
	}
	top, wordy := texts(rows.Cells[first:]), rows.Wordy()
	header := wordy || slices.ContainsFunc(top, func(cell string) bool { return !isNumber(cell) })
	var labels []string
	count := 0
	for more := !header || rows.Next(); more; more, count = rows.Next(), count+1 {
		if first == 1 {
			labels = append(labels, string(rows.Cells[0]))
		}
		for column := range nodes {
			switch x, err := rows.Float(first + column); {
			case err != nil:
				return nil, err
			case x < 0:
				return nil, negativeWeight(rows, first+column)
			case x > 0:
				edges = append(edges, graph.Edge{Src: int32(count), Dst: int32(column), Weight: x})
			}
		}
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	above := int32(0) // rows that were read as weights, and are a header of numbers
	if _, err := numberingOf(top); !header && count == nodes+1 && err == nil {
		header, above, labels = true, 1, labels[first:]
		edges = slices.DeleteFunc(edges, func(e graph.Edge) bool { return e.Src == 0 })
	} else if count != nodes {
		return nil, fmt.Errorf("%s has %d rows, but the signal has %d nodes; give the matrix a row and a column for each", path, count, nodes)
	}
	if !header {
		top = labels
	} else if first == 0 {
		labels = top
	}
	sources, err := s.places(labels, path)
	if err != nil {
		return nil, err
	}
	destinations, err := s.places(top, path)
	for i := 0; err == nil && i < len(edges); i++ {
		edges[i].Src, edges[i].Dst = sources[edges[i].Src-above], destinations[edges[i].Dst]
	}
	return edges, err
}

// places returns the nodes of a matrix's rows or columns. They go by order if the names are none,
// or only count, or if the signal has no ids to match them with.
func (s *signal) places(names []string, path string) (nodes []int32, err error) {
	stranger := slices.IndexFunc(names, func(name string) bool { return !s.ids.has(name) })
	if names == nil || stranger >= 0 && (counts(names) || !s.named) {
		for node := range int32(len(s.ids.Names)) {
			nodes = append(nodes, node)
		}
		return nodes, nil
	}
	if stranger >= 0 {
		return nil, fmt.Errorf("%s: id %q is none of the signal's, such as %q; write the ids alike, or remove them to go by order", path, names[stranger], s.ids.Names[0])
	}
	if _, err := numberingOf(names); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, name := range names {
		nodes = append(nodes, s.ids.node([]byte(name), 0))
	}
	return nodes, nil
}
