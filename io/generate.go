package io

import (
	"bufio"
	"cmp"
	"compress/gzip"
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
	s := &EventSet{Events: graph.Generate(recipe), IDs: IDs{Names: numerals(recipe.Nodes)}}
	s.columns().renumber()
	return s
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
	extension := extensionOf(path)
	return extension == ".txt" || extension == ".csv"
}

// SaveText writes generated events as a user might hold them: .csv with a header, or .txt with
// spaces and none.
func (s *EventSet) SaveText(path string, force bool) error {
	if s.EdgeFeatures.Width+s.NodeFeatures.Width > 0 {
		return usage.Errorf("%s cannot hold features; give -o a folder, to get a dataset", path)
	}
	return saveFile(path, force, func(out *bufio.Writer, extension string) error {
		format := "%s %s %d\n"
		if extension == ".csv" {
			format = "%s,%s,%d\n"
			fmt.Fprintln(out, "src,dst,time")
		}
		for i, time := range s.Time {
			fmt.Fprintf(out, format, s.IDs.Names[s.Src[i]], s.IDs.Names[s.Dst[i]], time)
		}
		return nil
	})
}

// extensionOf returns a name's extension, before any .gz.
func extensionOf(path string) string { return filepath.Ext(strings.TrimSuffix(path, ".gz")) }

// saveFile writes a generated file, through gzip if its name ends in .gz.
func saveFile(path string, force bool, write func(out *bufio.Writer, extension string) error) error {
	if err := CheckFilePlace(path, force); err != nil {
		return err
	}
	return disk.Write(path, func(to io.Writer) (err error) {
		if strings.HasSuffix(path, ".gz") {
			zipper, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // only a wrong level fails
			defer func() { err = cmp.Or(err, zipper.Close()) }()
			to = zipper
		}
		out := bufio.NewWriterSize(to, 64<<10)
		return cmp.Or(write(out, extensionOf(path)), out.Flush())
	})
}
