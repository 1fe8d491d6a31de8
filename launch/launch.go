// Package launch starts local ranks, finds out who started this one, and gives it its world
// and its device. It knows nothing of what the ranks do.
package launch

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/kernels/cuda"
	"github.com/weftgraph/weft/spmd"
)

// An mpiLauncher is known by the variables in which it gives the job's size and this process's rank.
type mpiLauncher struct {
	name, size, rank string
	mpich            bool
	fix              string
}

var mpiLaunchers = []mpiLauncher{
	{"Open MPI's mpirun", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", false, "load the MPI that this mpirun belongs to"},
	{"a PMI launcher", "PMI_SIZE", "PMI_RANK", true, "load the MPI that this launcher belongs to (for Open MPI under Slurm, use srun --mpi=pmix)"},
	{"srun", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", false, "use srun --mpi=pmix for Open MPI or --mpi=pmi2 for MPICH"},
}

// startedByMPI returns the launcher of this process and the size of its job, or a size of 1.
func startedByMPI() (mpiLauncher, int) {
	for _, launcher := range mpiLaunchers {
		if size, err := strconv.Atoi(os.Getenv(launcher.size)); err == nil {
			return launcher, size
		}
	}
	return mpiLauncher{}, 1
}

// An echo is a refusal that the job's first process makes too.
type echo struct{ error }

func (e echo) Unwrap() error { return e.error }

// IsEcho reports whether another process of the job tells the user of this error.
func IsEcho(err error) bool { return errors.As(err, new(echo)) }

// headStart is for the first process to be heard, since a launcher kills all when one exits.
const headStart = 2 * time.Second

// refuse returns an error that every process of the job has found by itself.
func (l mpiLauncher) refuse(err error) error {
	if rank, _ := strconv.Atoi(os.Getenv(l.rank)); rank == 0 {
		return err
	}
	time.Sleep(headStart)
	return echo{err}
}

// CheckAlone refuses a command that one process does, if a launcher has started several.
func CheckAlone() error {
	if launcher, size := startedByMPI(); size > 1 {
		return usage.Errorf("%s has started %d copies of a command that is one process's work; run it alone", launcher.name, size)
	}
	return nil
}

// MustSpawn reports whether this process has to call [Spawn] to get the ranks that -n asks for.
// A count of zero leaves the choice to whoever started it.
func MustSpawn(ranks int) (bool, error) {
	if os.Getenv(placeVariable) != "" {
		return false, nil
	}
	if launcher, size := startedByMPI(); size > 1 && ranks > 0 {
		return false, launcher.refuse(usage.Errorf("%s has already started %d ranks; leave out -n", launcher.name, size))
	}
	return ranks > 1, nil
}

// World returns this process's place among the ranks that were started with it.
// WEFT_SLOW_LINK, if set, is passed to [spmd.World.Slow].
func World() (*spmd.World, error) {
	how := os.Getenv(slowVariable)
	if how == "" {
		return join()
	}
	if err := spmd.Alone().Slow(how); err != nil {
		return nil, usage.Errorf("%s: %w", slowVariable, err)
	}
	world, err := join()
	if err != nil {
		return nil, err
	}
	return world, world.Slow(how)
}

const slowVariable = "WEFT_SLOW_LINK"

func join() (*spmd.World, error) {
	if place := os.Getenv(placeVariable); place != "" {
		return attach(place)
	}
	launcher, size := startedByMPI()
	if size <= 1 {
		return spmd.Alone(), nil
	}
	cuda.LoadEagerly() // an MPI built for CUDA starts the driver as it loads
	if err := checkPlugin(launcher); err != nil {
		return nil, launcher.refuse(err)
	}
	world, err := spmd.MPI(launcher.mpich)
	if err == nil && world.Size() != size {
		// Without this check, each process would train alone and say nothing.
		err = launcher.refuse(fmt.Errorf("%s started %d ranks, but %s sees %d; %s, or set WEFT_LIBMPI",
			launcher.name, size, world.Transport(), world.Size(), launcher.fix))
	}
	return world, err
}
