package io

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/weftgraph/weft/io/internal/disk"
	"github.com/weftgraph/weft/io/internal/table"
)

// ReadCosts reads windows' costs: one a line, perhaps under a header, or as JSON. That is a list,
// or an object with "costs" and perhaps "allreduce", or a run's plan.
func ReadCosts(ctx context.Context, path string) (costs []float64, allReduce float64, err error) {
	source, err := table.OpenSource(path)
	if err != nil {
		return nil, 0, fmt.Errorf("no costs: %w", err)
	}
	defer source.Close()
	start, _ := source.Peek(512)
	if start = bytes.TrimLeft(start, "\ufeff \t\r\n"); bytes.IndexAny(start, "[{") == 0 {
		return readJSONCosts(source)
	}
	r := table.NewReader(ctx, source)
	for first := true; r.Next(); first = false {
		cell := bytes.Join(r.Cells, []byte(","))
		cost, err := strconv.ParseFloat(string(cell), 64)
		switch {
		case len(r.Cells) > 1 && (!first || !r.Wordy()):
			return nil, 0, r.Errorf("the line has %d cells; give one cost a line, with a decimal point", len(r.Cells))
		case err != nil && first && r.Wordy():
		case err != nil || !(cost >= 0 && cost <= 1e300):
			return nil, 0, r.Errorf("%q is no cost; make it a finite number, at least 0", cell)
		default:
			costs = append(costs, cost)
		}
	}
	return costs, 0, r.Err()
}

func readJSONCosts(source *table.Source) (costs []float64, allReduce float64, err error) {
	type given struct {
		Costs     []*float64
		AllReduce float64
	}
	var file struct {
		given
		Windows *given
	}
	text, err := io.ReadAll(source)
	text = bareNaN.ReplaceAll(bytes.TrimLeft(text, "\ufeff \t\r\n"), []byte("${1}null"))
	if err == nil && text[0] == '[' {
		err = json.Unmarshal(text, &file.Costs)
	} else if err == nil {
		err = json.Unmarshal(text, &file)
	}
	if err != nil {
		return nil, 0, fmt.Errorf(`%s: %w; give a list of finite numbers, or {"costs": […], "allreduce": 0.05}`, source.Path, err)
	}
	if file.Windows != nil {
		file.given = *file.Windows
	}
	for i, cost := range file.Costs {
		if cost == nil {
			return nil, 0, fmt.Errorf("%s: window %d costs NaN or null; make it a finite number, at least 0", source.Path, i)
		}
		costs = append(costs, *cost)
	}
	return costs, file.AllReduce, nil
}

// CheckFilePlace returns an error if a file is there, unless it may be replaced.
func CheckFilePlace(path string, force bool) error {
	if _, err := os.Lstat(path); err == nil && !force {
		return fmt.Errorf("%s exists; replace it by --force, or choose another place", path)
	}
	return nil
}

// WriteFile makes a file appear whole, or not at all.
func WriteFile(path string, write func(io.Writer) error) error { return disk.Write(path, write) }
