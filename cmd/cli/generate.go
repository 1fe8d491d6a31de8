package cli

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/launch"
)

func generateCommand() *cli.Command {
	return &cli.Command{
		Name: "generate", Usage: "make data with structure that a model can learn",
		Subcommands: []*cli.Command{{
			Name: "events", Usage: "generate a stream of events", ArgsUsage: "-o PATH",
			Description: "Example: weft generate events -o stream --nodes 1000 --edges 30000",
			Flags: append(outputFlags("write a dataset to `PATH`, or text if it ends in .csv or .txt, with or without .gz"),
				&cli.IntFlag{Name: "nodes", Value: 1000, Usage: "draw from `N` nodes"},
				&cli.IntFlag{Name: "edges", Value: 30_000, Usage: "make `M` events"},
				&cli.IntFlag{Name: "edge-feature-width", Usage: "give each event `W` features"},
				&cli.IntFlag{Name: "node-feature-width", Usage: "give each node `W` features"},
				&cli.Uint64Flag{Name: "seed", Usage: "the `SEED` of the stream"},
			),
			Action: generateEvents,
		}},
	}
}

func generateEvents(c *cli.Context) error {
	if err := cmp.Or(arguments(c, 0, 0), launch.CheckAlone()); err != nil {
		return err
	}
	for _, rule := range []struct {
		flag        string
		least, most int
	}{{"nodes", 2, graph.MaxNodes}, {"edges", 1, graph.MaxEvents}, {"edge-feature-width", 0, 1 << 16}, {"node-feature-width", 0, 1 << 16}} {
		if n := c.Int(rule.flag); n < rule.least || n > rule.most {
			return usage.Errorf("--%s is %d; make it from %d to %d", rule.flag, n, rule.least, rule.most)
		}
	}
	recipe := graph.Recipe{
		Nodes: c.Int("nodes"), Events: c.Int("edges"), Seed: c.Uint64("seed"),
		EdgeFeatures: c.Int("edge-feature-width"), NodeFeatures: c.Int("node-feature-width"),
	}
	if !io.IsTextName(c.String("output")) {
		return saveDataset(c, func() (io.Data, error) { return io.GenerateEvents(recipe), nil })
	}
	events := io.GenerateEvents(recipe)
	if err := events.SaveText(c.String("output"), c.Bool("force")); err != nil {
		return err
	}
	return showDataset(c, events.Describe())
}
