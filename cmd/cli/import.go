package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/launch"
)

func importCommand() *cli.Command {
	return &cli.Command{
		Name: "import", Usage: "turn a file into a dataset",
		Subcommands: []*cli.Command{{
			Name: "events", Usage: "import a table of timestamped interactions", ArgsUsage: "FILE -o DATASET",
			Description: "Example: weft import events orders.csv -o orders --columns src=buyer,dst=item,time=when --bipartite",
			Flags:       append(outputFlags("write the dataset to the folder `DATASET`"), eventFlags()...),
			Action:      importEvents,
		}},
	}
}

// eventFlags say how to read a file of events.
func eventFlags() []cli.Flag {
	const category = "Reading a file of events:"
	text := func(name, usage string) cli.Flag {
		return &cli.StringFlag{Name: name, Category: category, Usage: usage}
	}
	return []cli.Flag{
		text("columns", "the `ROLES` of the columns: in order (time,src,_,dst,feature...) or by header (src=buyer,dst=item,time=when,feature=price)"),
		text("time-unit", "the `UNIT` of numeric times: d, s, ms, us, ns, or date for 20240131 and 20240131120000 (default: by their size)"),
		switchFlag("bipartite", category, "sources and destinations have separate ids"),
		text("edge-features", "a table or .npy `FILE` with a row of numbers for each event"),
		text("node-features", "a table `FILE` of an id and numbers in each row, or a .npy whose row i is id i's"),
		text("src-features", "a `FILE` like --node-features, for the sources of a bipartite graph"),
		text("dst-features", "a `FILE` like --node-features, for its destinations"),
	}
}

func eventOptions(c *cli.Context) io.EventOptions {
	return io.EventOptions{
		Columns: c.String("columns"), TimeUnit: c.String("time-unit"), Bipartite: c.Bool("bipartite"),
		EdgeFeatures: c.String("edge-features"), NodeFeatures: c.String("node-features"),
		SrcFeatures: c.String("src-features"), DstFeatures: c.String("dst-features"),
	}
}

func importEvents(c *cli.Context) error {
	if err := cmp.Or(arguments(c, 1, 1), launch.CheckAlone()); err != nil {
		return err
	}
	return saveDataset(c, func() (io.Data, error) {
		return io.ImportEvents(c.Context, c.Args().First(), eventOptions(c), newConsole(c).note)
	})
}

// saveDataset checks -o, and only then makes the data to store there.
func saveDataset(c *cli.Context, produce func() (io.Data, error)) error {
	dir, force := c.String("output"), c.Bool("force")
	if err := io.CheckDatasetPlace(dir, force); err != nil {
		return err
	}
	data, err := produce()
	if err != nil {
		return err
	}
	dataset, err := data.Save(c.Context, dir, force)
	if err != nil {
		return err
	}
	return showDataset(c, dataset.Manifest)
}
