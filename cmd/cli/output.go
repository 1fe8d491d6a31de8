package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/weftgraph/weft/train"
)

// show prints a command's result on standard output: as JSON, or as text whose tabs make columns.
func show(c *cli.Context, value any, text func(w io.Writer)) error {
	if c.Bool("json") {
		return json.NewEncoder(os.Stdout).Encode(value)
	}
	columns := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	text(columns)
	return columns.Flush()
}

// A console shows progress on standard error, with a bar if that is a terminal.
type console struct {
	quiet, terminal bool
	bar             *progressbar.ProgressBar
}

func newConsole(c *cli.Context) *console {
	return &console{quiet: c.Bool("quiet"), terminal: term.IsTerminal(int(os.Stderr.Fd()))}
}

func (c *console) note(text string) {
	if !c.quiet {
		fmt.Fprintln(os.Stderr, text)
	}
}

func (c *console) step(epoch, done, steps int) {
	if c.quiet || !c.terminal {
		return
	}
	if done == 1 {
		c.bar = progressbar.NewOptions(steps,
			progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(fmt.Sprintf("epoch %2d", epoch)),
			progressbar.OptionThrottle(barInterval), progressbar.OptionClearOnFinish(), progressbar.OptionShowCount(), progressbar.OptionSetWidth(30))
	}
	_ = c.bar.Set(done) // a bar that cannot be drawn is no reason to stop
}

const barInterval = 100 * time.Millisecond

// report prints an error on a line of its own.
func (c *console) report(err error) {
	if c.terminal {
		fmt.Fprint(os.Stderr, "\r\x1b[K")
	}
	report(err)
}

func (c *console) epoch(e train.Epoch, best bool) {
	line := fmt.Sprintf("epoch %2d  loss %.4f  %.2f s  val", e.Epoch, e.Loss, e.TrainSeconds)
	for _, name := range slices.Sorted(maps.Keys(e.Val)) {
		line += fmt.Sprintf(" %s %.4f", strings.ToUpper(name), e.Val[name])
	}
	if best {
		line += "  best"
	}
	if len(e.BusySeconds) > 1 {
		line += fmt.Sprintf("\n          busy %s s  waiting %s s  imbalance %.2f", byRank(e.BusySeconds), byRank(e.WaitSeconds), e.Imbalance)
	}
	c.note(line)
}

// byRank lists a few ranks' seconds, or gives the range of many.
func byRank(seconds []float64) string {
	if len(seconds) > 4 {
		return fmt.Sprintf("%.2f to %.2f", slices.Min(seconds), slices.Max(seconds))
	}
	return strings.Trim(fmt.Sprintf("%.2f", seconds), "[]")
}

// writeScores sets a model's scores beside its baselines'.
func writeScores(w io.Writer, r *train.Result) {
	names := slices.Sorted(maps.Keys(r.Test))
	for _, split := range []string{"val", "test"} {
		for _, name := range names {
			fmt.Fprintf(w, "\t%s %s", split, strings.ToUpper(name))
		}
	}
	row := func(label string, splits ...train.Scores) {
		fmt.Fprint(w, "\n", label)
		for _, scores := range splits {
			for _, name := range names {
				fmt.Fprintf(w, "\t%.4f", scores[name])
			}
		}
	}
	row(fmt.Sprintf("%s, epoch %d", r.Model, r.BestEpoch), r.Val, r.Test)
	for _, name := range slices.Sorted(maps.Keys(r.Baselines)) {
		row(name, r.ValBaselines[name], r.Baselines[name])
	}
	fmt.Fprintf(w, "\nProtocol: %s.\n", r.Protocol)
}
