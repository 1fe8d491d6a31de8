package cli

import (
	"fmt"
	stdio "io"
	"runtime"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/kernels/cpu"
	"github.com/weftgraph/weft/kernels/cuda"
	"github.com/weftgraph/weft/nccl"
	"github.com/weftgraph/weft/plan/highs"
	"github.com/weftgraph/weft/spmd"
)

func doctorCommand() *cli.Command {
	return &cli.Command{
		Name: "doctor", Usage: "say what this machine has, and how to get what it lacks",
		Description: "Example: srun --gpus-per-node 1 weft doctor",
		Action:      doctor,
	}
}

// A finding is one thing that the doctor looked for.
type finding struct {
	Name    string `json:"name"`
	OK      bool   `json:"ok"`
	Found   string `json:"found,omitempty"`
	Problem string `json:"problem,omitempty"` // with its fix
	UsedFor string `json:"used_for"`
}

func examine(name, usedFor string, look func() (string, error)) finding {
	found, err := look()
	if err != nil {
		return finding{Name: name, Problem: err.Error(), UsedFor: usedFor}
	}
	return finding{Name: name, OK: true, Found: found, UsedFor: usedFor}
}

// A gpu is a card that CUDA or NVML knows of.
type gpu struct {
	Name   string `json:"name"`
	UUID   string `json:"uuid"`
	Usable bool   `json:"usable"`
	Detail string `json:"detail"`
}

func listGPUs(inventory cuda.Inventory) []gpu {
	gpus := []gpu{}
	add := func(name, uuid string, usable bool, detail string) {
		if !slices.ContainsFunc(gpus, func(g gpu) bool { return g.UUID == uuid }) {
			gpus = append(gpus, gpu{name, uuid, usable, strings.TrimSuffix(detail+", "+inventory.Memory(uuid), ", ")})
		}
	}
	if driver, err := cuda.Start(); err == nil {
		for _, card := range driver.Cards {
			add(card.Name, card.UUID, true, fmt.Sprintf("number %d, compute capability %.1f", card.Index, float64(card.Capability)/10))
		}
	}
	for _, card := range inventory.Cards {
		add(card.Name, card.UUID, false, "hidden from this process, or too old")
	}
	return gpus
}

// doctor exits with 0 whatever it finds, since nothing that can be missing is needed on a laptop.
func doctor(c *cli.Context) error {
	if err := arguments(c, 0, 0); err != nil {
		return err
	}
	inventory, noInventory := cuda.TakeInventory()
	findings := []finding{
		examine("cpu", "--device cpu", func() (string, error) {
			return fmt.Sprintf("%d processors; kernels for %s", runtime.GOMAXPROCS(0), strings.Join(cpu.InstructionSets(), ", ")), nil
		}),
		examine("hdf5", "datasets and runs", func() (string, error) { return io.HDF5Version(), nil }),
		examine("mpi", "mpirun and srun", func() (string, error) { return spmd.MPIVersion(false) }),
		examine("highs", "--schedule ilp", highs.Load),
		examine("cuda", "--device cuda", func() (string, error) {
			driver, err := cuda.Start()
			if err != nil {
				return "", err
			}
			return fmt.Sprintf("a driver for CUDA %s, through the %s", driver.Version, driver.Binding), nil
		}),
		examine("cublas", "--device cuda", cuda.BLAS),
		examine("nccl", "speed on several GPUs", nccl.Load),
		examine("nvml", "reporting GPU memory", func() (string, error) { return "driver " + inventory.Driver, noInventory }),
	}
	gpus := listGPUs(inventory)
	return show(c, map[string]any{"checks": findings, "gpus": gpus}, func(w stdio.Writer) {
		for _, f := range findings {
			if f.OK {
				fmt.Fprintf(w, "%s\tok\t%s\n", f.Name, f.Found)
			} else {
				fmt.Fprintf(w, "%s\tmissing\tneeded only for %s: %s\n", f.Name, f.UsedFor, f.Problem)
			}
		}
		for _, g := range gpus {
			fmt.Fprintf(w, "gpu\t%s\t%s, %s, %s\n", map[bool]string{true: "ok", false: "unusable"}[g.Usable], g.Name, g.Detail, g.UUID)
		}
	})
}
