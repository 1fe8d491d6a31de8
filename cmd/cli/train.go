package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/launch"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train"
)

// mostLocalRanks keeps a slip of the finger from flooding a host.
const mostLocalRanks = 256

func trainCommand() *cli.Command {
	const where = "Where it runs:"
	flags := slices.Concat(outputFlags("write the run to the folder `RUN`"), eventFlags(), []cli.Flag{
		switchFlag("resume", "", "go on after the run's last finished epoch, or start it if it is not there"),
		&cli.StringFlag{Name: "plan", Usage: "follow the plan of another `RUN`, or a copy of its plan.json"},
		&cli.StringFlag{Name: "trace", Usage: "write a timeline of all ranks and stages to `FILE`, for Perfetto"},
		&cli.IntFlag{Name: "ranks", Aliases: []string{"n"}, Category: where, Usage: "start `N` ranks on this host", DefaultText: "1, or those of mpirun or srun"},
		&cli.IntFlag{Name: "threads", Category: where, Usage: "`T` threads for each rank's kernels on the CPU", DefaultText: "its share of the processors"},
		&cli.StringFlag{Name: "device", Category: where, Value: "auto", Usage: "the `KIND` of device: cpu, cuda, or auto for GPUs if every rank has one"},
		switchFlag("tf32", where, "let a GPU's matrix products round their inputs to 10 bits of mantissa"),
		&cli.BoolFlag{Name: "nccl", Category: where, Value: true, Usage: "let GPUs talk through NCCL rather than through the host"},
		&cli.DurationFlag{Name: "timeout", Category: where, Value: 10 * time.Minute, Usage: "the longest `TIME` to wait for another rank"},
	})
	for _, s := range settings() {
		flags = append(flags, s.flag)
	}
	return &cli.Command{
		Name: "train", Usage: "train a model, and score it beside a baseline", ArgsUsage: "DATASET|EVENT-FILE -o RUN",
		Description: "Example: weft train CollegeMsg.txt.gz -o run -n 2",
		Flags:       flags, Action: runTrain,
	}
}

func checkTrain(c *cli.Context) error {
	inputs := 1
	if c.Bool("resume") {
		inputs = 0
	}
	switch ranks, threads := c.Int("ranks"), c.Int("threads"); {
	case c.Bool("resume") && c.Bool("force"):
		return usage.Errorf("--resume keeps a run and --force replaces it; choose one")
	case c.IsSet("ranks") && (ranks < 1 || ranks > mostLocalRanks):
		return usage.Errorf("-n is %d; make it from 1 to %d", ranks, mostLocalRanks)
	case c.IsSet("threads") && (threads < 1 || threads > 1024):
		return usage.Errorf("--threads is %d; make it from 1 to 1024", threads)
	case c.Duration("timeout") < time.Second:
		return usage.Errorf("--timeout is %v; make it at least 1s", c.Duration("timeout"))
	}
	return cmp.Or(arguments(c, inputs, 1), deviceOptions(c).Check())
}

func deviceOptions(c *cli.Context) launch.DeviceOptions {
	return launch.DeviceOptions{Kind: c.String("device"), Threads: c.Int("threads"), TF32: c.Bool("tf32"), NoNCCL: !c.Bool("nccl")}
}

func runTrain(c *cli.Context) error {
	if err := checkTrain(c); err != nil {
		return err
	}
	spawn, err := launch.MustSpawn(c.Int("ranks"))
	if err != nil {
		return err
	}
	if spawn {
		status, err := launch.Spawn(c.Context, c.Int("ranks"))
		if err != nil {
			return err
		}
		return reported(status)
	}
	world, err := launch.World()
	if err != nil {
		return err
	}
	console := newConsole(c)
	console.quiet = console.quiet || world.Rank() > 0
	var result *train.Result
	err = world.Run(c.Context, c.Duration("timeout"), func(ctx context.Context) (err error) {
		result, err = trainRank(ctx, c, world, console)
		return err
	}, console.report)
	if err != nil || world.Rank() > 0 {
		return reported(statusOf(err))
	}
	return show(c, result, func(w io.Writer) {
		writeScores(w, result)
		fmt.Fprintf(w, "The best model is saved in %s.\n", c.String("output"))
	})
}

// trainRank is the program of one rank.
func trainRank(ctx context.Context, c *cli.Context, world *spmd.World, console *console) (*train.Result, error) {
	station, err := launch.OpenStation(world, deviceOptions(c))
	if err != nil {
		return nil, err
	}
	defer station.Abort()
	for _, note := range station.Notes {
		console.note(note)
	}
	result, err := train.Run(ctx, station.Team, station.Kind, train.Job{
		Input: c.Args().First(), Import: eventOptions(c), Output: c.String("output"), Force: c.Bool("force"), Resume: c.Bool("resume"),
		Plan: c.String("plan"), Trace: c.String("trace"), Choose: chooser(c, settings()),
		Note: console.note, Step: console.step, Epoch: console.epoch,
	})
	if err != nil {
		return nil, err
	}
	return result, station.Close()
}
