package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	stdio "io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/train"
)

func infoCommand() *cli.Command {
	return &cli.Command{
		Name: "info", Usage: "describe a dataset or a run, and check its shards", ArgsUsage: "DATASET|RUN",
		Description: "Example: weft info run --json",
		Action:      info,
	}
}

func info(c *cli.Context) error {
	if err := arguments(c, 1, 1); err != nil {
		return err
	}
	path := c.Args().First()
	if io.IsRun(path) {
		return showRun(c, path)
	}
	if !io.IsDataset(path) {
		return fmt.Errorf("%s is neither a dataset nor a run; check the path, or make a dataset of a file with weft import", path)
	}
	dataset, err := verified(io.OpenDataset(path))
	if err != nil {
		return err
	}
	return showDataset(c, dataset.Manifest)
}

func verified(dataset *io.Dataset, err error) (*io.Dataset, error) {
	if err != nil {
		return nil, err
	}
	return dataset, dataset.Verify()
}

func showDataset(c *cli.Context, m io.Manifest) error {
	return show(c, m, func(w stdio.Writer) {
		writeDataset(w, m)
		fmt.Fprintf(w, "format version\t%d\n", m.FormatVersion)
	})
}

func writeDataset(w stdio.Writer, m io.Manifest) {
	fmt.Fprintf(w, "events\t%d\nnodes\t%d", m.Events, m.Nodes)
	if m.Bipartite {
		fmt.Fprint(w, ", bipartite")
	}
	fmt.Fprintf(w, "\ntime span\t%s s (%.1f days)\n", strconv.FormatFloat(m.TimeSpanSeconds, 'f', -1, 64), m.TimeSpanSeconds/86400)
	fmt.Fprintf(w, "features\t%d an event, %d a node\n", m.EdgeFeatures, m.NodeFeatures)
}

// runInfo describes a run's data under the same keys as a dataset's, and the run beside them.
type runInfo struct {
	io.Manifest
	Settings train.Settings `json:"settings"`
	Result   *train.Result  `json:"result"` // null until the run has finished
}

func showRun(c *cli.Context, path string) error {
	var about runInfo
	run, err := io.OpenRun(path, &about.Settings)
	if err != nil {
		return err
	}
	dataset, err := verified(run.Dataset())
	if err != nil {
		return err
	}
	about.Manifest = dataset.Manifest
	about.Stamp = run.Stamp
	if err := run.ReadResult(&about.Result); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := run.Verify(); err != nil {
		return err
	}
	settings, err := json.Marshal(about.Settings)
	if err != nil {
		return err
	}
	return show(c, about, func(w stdio.Writer) {
		writeDataset(w, about.Manifest)
		fmt.Fprintf(w, "format version\t%d\nsettings\t%s\n\n", about.FormatVersion, strings.NewReplacer(`{"`, "--", `,"`, " --", `":`, "=", `"`, "", "}", "").Replace(string(settings)))
		if about.Result == nil {
			fmt.Fprintf(w, "The run has not finished. If it is not running, go on with: weft train -o %s --resume\n", path)
		} else {
			writeScores(w, about.Result)
		}
	})
}
