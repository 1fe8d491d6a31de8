package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	stdio "io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/launch"
	"github.com/weftgraph/weft/spmd"
)

func slurmCommand() *cli.Command {
	const ask, start = "What to ask Slurm for:", "How the ranks start:"
	return &cli.Command{
		Name: "slurm", Usage: "write or submit a batch script that trains, and requeues itself at the time limit", ArgsUsage: "-- train DATASET -o RUN …",
		Description: "Example: weft slurm --nodes 2 --gpus-per-node 4 --time 4:00:00 --submit -- train data -o run",
		Action:      runSlurm,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write the script to `FILE`", DefaultText: "standard output"},
			switchFlag("force", "", "replace that file if it is there"),
			switchFlag("submit", "", "hand the script to sbatch, and print the job's id"),
			&cli.IntFlag{Name: "nodes", Category: ask, Value: 1, Usage: "`N` hosts"},
			&cli.StringFlag{Name: "gpus-per-node", Category: ask, Usage: "`G` GPUs on each, or a type and a count as in a100:4"},
			&cli.IntFlag{Name: "ranks-per-node", Category: ask, Usage: "`R` ranks on each", DefaultText: "one for each GPU, or else 1"},
			&cli.IntFlag{Name: "cpus-per-rank", Category: ask, Usage: "`C` processors for each rank", DefaultText: "the site's, often 1"},
			&cli.StringFlag{Name: "mem", Category: ask, Usage: "each host's memory, a `SIZE` such as 64G"},
			&cli.StringFlag{Name: "time", Category: ask, Usage: "the `LIMIT` of each start, such as 90, 4:00:00 or 2-0"},
			&cli.DurationFlag{Name: "warn", Category: ask, Usage: "save and requeue this `TIME` before the limit", DefaultText: "2m, or a quarter of a short limit"},
			&cli.StringFlag{Name: "partition", Category: ask, Usage: "the partition's `NAME`"},
			&cli.StringFlag{Name: "account", Category: ask, Usage: "the `NAME` of the account to charge"},
			&cli.StringFlag{Name: "job-name", Category: ask, Value: "weft", Usage: "the job's `NAME`"},
			&cli.GenericFlag{Name: "sbatch", Category: ask, Value: new(repeated), Usage: "one more long `OPTION` of sbatch, such as constraint=a100; may be repeated"},
			&cli.GenericFlag{Name: "module", Category: start, Value: new(repeated), Usage: "load the environment module `NAME` first; may be repeated"},
			&cli.StringFlag{Name: "mpi", Category: start, Usage: "the `PLUGIN` for srun --mpi", DefaultText: "the one that fits the MPI library"},
		},
	}
}

// repeated gathers a flag's values, commas and all.
type repeated []string

func (r *repeated) Set(value string) error { *r = append(*r, value); return nil }
func (r *repeated) String() string         { return strings.Join(*r, " ") }

func slurmJob(c *cli.Context) (launch.SlurmJob, error) {
	job := launch.SlurmJob{
		Name: c.String("job-name"), Partition: c.String("partition"), Account: c.String("account"),
		Nodes: c.Int("nodes"), RanksPerNode: c.Int("ranks-per-node"), CPUsPerRank: c.Int("cpus-per-rank"), GPUsPerNode: c.String("gpus-per-node"),
		Memory: c.String("mem"), Time: c.String("time"), Warn: c.Duration("warn"), Plugin: c.String("mpi"),
		Options: *c.Generic("sbatch").(*repeated), Modules: *c.Generic("module").(*repeated),
	}
	for _, count := range []string{"nodes", "ranks-per-node", "cpus-per-rank"} {
		if c.IsSet(count) && (c.Int(count) < 1 || c.Int(count) > 65533) {
			return job, usage.Errorf("--%s is %d; make it from 1 to 65533", count, c.Int(count))
		}
	}
	switch {
	case c.IsSet("warn") && job.Warn == 0:
		return job, usage.Errorf("--warn is 0s, which leaves no time to save; raise it")
	case c.Bool("force") && c.String("output") == "":
		return job, usage.Errorf("--force before the -- replaces the script's file, but there is no -o; to replace the run, put it after train")
	}
	return job, job.Check()
}

func runSlurm(c *cli.Context) error {
	job, err := slurmJob(c)
	if err != nil {
		return err
	}
	if err := addTraining(c, &job); err != nil {
		return err
	}
	path := c.String("output")
	if path != "" {
		if err := io.CheckFilePlace(path, c.Bool("force")); err != nil {
			return err
		}
	}
	if warning, err := job.ChoosePlugin(c.Context, func() (string, error) { return mpiOf(c.Context, job) }); err != nil {
		return err
	} else if warning != "" {
		warn("warning: " + warning)
	}
	result := slurmResult{Script: job.Script(), Ranks: job.Ranks(), MPI: job.Plugin, Path: path}
	if path != "" {
		if err := io.WriteFile(path, result.writeScript); err != nil {
			return err
		}
	}
	if c.Bool("submit") {
		var remarks string
		if result.JobID, remarks, err = launch.Submit(c.Context, result.Script); err != nil {
			return err
		} else if remarks != "" {
			warn(remarks)
		}
	}
	return result.show(c)
}

type slurmResult struct {
	Script string `json:"script"`
	Ranks  int    `json:"ranks"`
	MPI    string `json:"mpi"`
	Path   string `json:"path,omitempty"`
	JobID  string `json:"job_id,omitempty"`
}

func (r slurmResult) writeScript(w stdio.Writer) error {
	_, err := stdio.WriteString(w, r.Script)
	return err
}

func (r slurmResult) show(c *cli.Context) error {
	if !c.Bool("json") && r.JobID == "" && r.Path == "" {
		return r.writeScript(os.Stdout)
	}
	return show(c, r, func(w stdio.Writer) {
		if r.JobID != "" {
			fmt.Fprintf(w, "Submitted batch job %s\n", r.JobID)
		} else {
			fmt.Fprintf(w, "The script is in %s; submit it with sbatch.\n", r.Path)
		}
	})
}

// mpiOf names the MPI library that a job's ranks will load. Modules change that, so then the doctor is asked under them.
func mpiOf(ctx context.Context, job launch.SlurmJob) (string, error) {
	if len(job.Modules) == 0 {
		return spmd.MPIVersion(false)
	}
	var complaint bytes.Buffer
	doctor := job.Rehearse(ctx, job.Command[0], "doctor", "--json")
	doctor.Stderr = &complaint
	out, _ := doctor.Output() // a failure leaves no findings
	var diagnosis struct{ Checks []finding }
	_ = json.Unmarshal(out, &diagnosis)
	at := slices.IndexFunc(diagnosis.Checks, func(f finding) bool { return f.Name == "mpi" })
	if at < 0 {
		return "", fmt.Errorf("module load %s failed here: %s", strings.Join(job.Modules, " "), bytes.TrimSpace(complaint.Bytes()))
	}
	if mpi := diagnosis.Checks[at]; !mpi.OK {
		return "", errors.New(mpi.Problem)
	}
	return diagnosis.Checks[at].Found, nil
}
