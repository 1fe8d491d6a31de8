package io

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io/internal/table"
)

// intervals are the pairs that occur in each snapshot's own time, an edge for each row.
type intervals struct {
	pairs    [][]graph.Edge
	weighted bool     // whether a column gave weights
	seconds  float64  // from the first event to the last
	files    []string // if a folder was read
}

// nanoseconds reads --every.
func nanoseconds(every string) (uint64, error) {
	number, unit := every, 1.0
	for suffix, seconds := range map[string]float64{"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400} {
		if rest, ok := strings.CutSuffix(every, suffix); ok {
			number, unit = rest, seconds
		}
	}
	x, err := strconv.ParseFloat(number, 64)
	if x *= unit; err == nil && x >= 1e-9 && x < 1.8e10 {
		whole, part := math.Modf(x)
		return uint64(whole)*1e9 + uint64(math.Round(part*1e9)), nil
	}
	return 0, usage.Errorf("--every is %q; write a length above zero and under 500 years, such as 90s, 15m, 6h, 7d or 2w, or a number of seconds", every)
}

// scaled returns a·b/c, or the largest number if that overflows.
func scaled(a, b, c uint64) uint64 {
	high, low := bits.Mul64(a, b)
	if high >= c {
		return math.MaxUint64
	}
	quotient, _ := bits.Div64(high, low, c)
	return quotient
}

// cutEvents reads a file of events, and cuts its time by --count or --every.
func cutEvents(ctx context.Context, path string, o SnapshotOptions, ids *numbering, note func(string)) (in intervals, err error) {
	if (o.Count > 0) == (o.Every != "") {
		return in, usage.Errorf("say how to cut %s with either --count N or --every 7d", path)
	}
	var every uint64
	if o.Every != "" {
		if every, err = nanoseconds(o.Every); err != nil {
			return in, err
		}
	}
	e, err := readEventFile(ctx, path, EventOptions{Columns: o.Columns, TimeUnit: o.TimeUnit, extraRole: "weight"}, ids, note)
	if err != nil {
		return in, err
	}
	first := slices.Min(e.Time)
	span := slices.Max(e.Time) - first
	count, times, over := o.Count, uint64(o.Count), uint64(span)+1
	if every > 0 {
		times, over = 1e9/uint64(e.TicksPerSecond), every
		count = int(min(scaled(uint64(span), times, over), MaxSnapshots)) + 1
	}
	if count > MaxSnapshots {
		return in, usage.Errorf("that cuts the %.3g days of %s into more than %d snapshots; choose longer intervals, or check --time-unit", e.Seconds(span)/86400, path, MaxSnapshots)
	}
	in = intervals{pairs: make([][]graph.Edge, count), weighted: e.EdgeFeatures.Width > 0, seconds: e.Seconds(span)}
	for i, time := range e.Time {
		at, edge := scaled(uint64(time-first), times, over), graph.Edge{Src: e.Src[i], Dst: e.Dst[i], Weight: 1}
		if in.weighted {
			edge.Weight = e.EdgeFeatures.Values[i]
		}
		in.pairs[at] = append(in.pairs[at], edge)
	}
	return in, nil
}

// readFolder reads an edge list for each snapshot. An empty file is a snapshot without edges.
func readFolder(ctx context.Context, dir string, o SnapshotOptions, ids *numbering, note func(string)) (in intervals, err error) {
	if o.Count > 0 || o.Every+o.TimeUnit != "" {
		return in, usage.Errorf("each file in %s is a snapshot, and has no times; leave out --count, --every and --time-unit", dir)
	}
	if in.files, err = filesOf(dir); err != nil {
		return in, err
	}
	model := "" // the first file with edges
	for _, path := range in.files {
		edges, c, err := readEdgeFile(ctx, path, o.Columns, ids)
		switch {
		case err != nil:
			return in, err
		case len(edges) > 0 && model == "":
			model, in.weighted = path, c.weight >= 0
			note(path + ": " + c.describe())
		case len(edges) > 0 && in.weighted != (c.weight >= 0):
			return in, fmt.Errorf("only one of %s and %s has weights; write all files one way", model, path)
		}
		in.pairs = append(in.pairs, edges)
	}
	if model == "" {
		return in, fmt.Errorf("%s holds no edges; it needs a file for each snapshot, with a source and a destination in each row", dir)
	}
	note(fmt.Sprintf("%s: %d snapshots, from %s to %s", dir, len(in.files), filepath.Base(in.files[0]), filepath.Base(in.files[len(in.files)-1])))
	if warning := ids.warning(); warning != "" {
		note(dir + ": " + warning)
	}
	return in, nil
}

func readEdgeFile(ctx context.Context, path, spec string, ids *numbering) (edges []graph.Edge, c edgeColumns, err error) {
	if info, err := os.Stat(path); ctx.Err() != nil || err == nil && info.Size() == 0 {
		return nil, c, context.Cause(ctx)
	}
	source, err := table.OpenSource(path)
	if err != nil {
		return nil, c, err
	}
	defer source.Close()
	rows := table.NewReader(ctx, source)
	if !rows.Next() {
		return nil, c, rows.Err()
	}
	return readEdgeList(rows, spec, func(id []byte, side uint8) (int32, error) { return ids.node(id, side), nil })
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// filesOf lists a folder's files in natural order, without hidden ones and inner folders.
func filesOf(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.Name()[0] != '.' && !isFolder(path) {
			paths = append(paths, path)
		}
	}
	if len(paths) > MaxSnapshots {
		return nil, fmt.Errorf("%s holds more than %d files; import a part of them", dir, MaxSnapshots)
	}
	slices.SortFunc(paths, compareNaturally)
	return paths, err
}

var digits = regexp.MustCompile(`\d+`)

// compareNaturally orders names by the values of their numbers, so that 2 comes before 10.
func compareNaturally(a, b string) int {
	pad := func(number string) string { return strings.Repeat("0", max(24-len(number), 0)) + number }
	return cmp.Or(cmp.Compare(digits.ReplaceAllStringFunc(a, pad), digits.ReplaceAllStringFunc(b, pad)), cmp.Compare(a, b))
}
