package io

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/disk"
)

// GenerateEvents returns a generated stream, whose ids are numbers.
func GenerateEvents(recipe graph.Recipe) *EventSet {
	return arrange(graph.Generate(recipe), IDs{Names: numerals(recipe.Nodes)})
}

// GenerateSeries returns generated snapshots or a signal, whose ids and classes are numbers.
func GenerateSeries(recipe graph.SeriesRecipe) *Series {
	s := &Series{
		signal: recipe.Signal, directed: recipe.Directed, width: max(recipe.Features, 1),
		ids: IDs{Names: numerals(recipe.Nodes)}, classes: numerals(recipe.Classes),
	}
	s.deltas, s.labels = graph.GenerateSeries(recipe)
	return s
}

// numerals returns "0", "1", "2"…
func numerals(count int) (names []string) {
	for i := range count {
		names = append(names, strconv.Itoa(i))
	}
	return names
}

// IsTextName reports whether a path ends in .txt or .csv, with or without .gz.
func IsTextName(path string) bool {
	extension := filepath.Ext(strings.TrimSuffix(path, ".gz"))
	return extension == ".txt" || extension == ".csv"
}

// SaveText writes generated events as a user might hold them: .csv with a header, or .txt with
// spaces and none.
func (s *EventSet) SaveText(path string, force bool) error {
	if s.EdgeFeatures.Width+s.NodeFeatures.Width > 0 {
		return usage.Errorf("%s cannot hold features; give -o a folder, to get a dataset", path)
	}
	if err := CheckFilePlace(path, force); err != nil {
		return err
	}
	name, zipped := strings.CutSuffix(path, ".gz")
	return disk.Write(path, func(to io.Writer) (err error) {
		if zipped {
			zipper := gzip.NewWriter(to)
			defer func() { err = errors.Join(err, zipper.Close()) }()
			to = zipper
		}
		out, format := bufio.NewWriter(to), "%s %s %d\n"
		if filepath.Ext(name) == ".csv" {
			format = "%s,%s,%d\n"
			fmt.Fprintln(out, "src,dst,time")
		}
		for i, time := range s.Time {
			fmt.Fprintf(out, format, s.IDs.Names[s.Src[i]], s.IDs.Names[s.Dst[i]], time)
		}
		return out.Flush()
	})
}
