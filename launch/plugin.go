package launch

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/spmd"
)

// pluginsFor returns the plugins of srun through which an MPI library may find its ranks, best first.
func pluginsFor(library string) []string {
	switch {
	case isOpenMPI(library):
		return []string{"pmix"}
	case strings.Contains(strings.ToLower(library), "cray"):
		return []string{"cray_shasta", "pmi2"}
	}
	return []string{"pmi2"}
}

func isOpenMPI(library string) bool { return strings.Contains(library, "Open MPI") }

// askingTime bounds a question to one of the site's programs.
const askingTime = 20 * time.Second

// offeredPlugins returns what srun --mpi=list names, or nothing if it cannot be asked.
func (j SlurmJob) offeredPlugins(ctx context.Context) (plugins []string) {
	ctx, cancel := context.WithTimeout(ctx, askingTime)
	defer cancel()
	out, err := j.Rehearse(ctx, "srun", "--mpi=list").CombinedOutput()
	_, list, found := strings.Cut(string(out), "types are...")
	if err != nil || !found {
		return nil
	}
	for line := range strings.Lines(list) { // a name after "srun:" or a tab, or versions after a caption
		plugins = append(plugins, strings.Fields(strings.ReplaceAll(line[strings.LastIndexByte(line, ':')+1:], ",", " "))...)
	}
	return plugins
}

// ChoosePlugin sets the job's plugin to one that srun offers and that fits the MPI library, whose
// name it asks for if it has to. A plugin that is set already is only checked. It returns any warning.
func (j *SlurmJob) ChoosePlugin(ctx context.Context, library func() (string, error)) (warning string, err error) {
	if j.Plugin == "" && j.Ranks() == 1 {
		j.Plugin = "none"
		return "", nil
	}
	offered := j.offeredPlugins(ctx)
	if j.Plugin != "" {
		if offered != nil && !slices.Contains(offered, j.Plugin) {
			return "", usage.Errorf("--mpi is %q, but srun offers only %s; choose one, or leave it out", j.Plugin, strings.Join(offered, ", "))
		}
		return "", nil
	}
	name, err := library()
	if err != nil {
		return "", fmt.Errorf("cannot choose a plugin for srun, so name the MPI with --module, or the plugin with --mpi: %w", err)
	}
	fitting := pluginsFor(name)
	if offered == nil {
		j.Plugin = fitting[0]
		return fmt.Sprintf("srun --mpi=list gives no answer here; the script takes --mpi=%s, which fits %s", j.Plugin, name), nil
	}
	for _, plugin := range fitting {
		if slices.Contains(offered, plugin) {
			j.Plugin = plugin
			return "", nil
		}
	}
	return "", fmt.Errorf("%s needs srun --mpi=%s, but srun offers only %s; name another MPI with --module, or if this one was built for one of those, name that with --mpi",
		name, fitting[0], strings.Join(offered, ", "))
}

// checkPlugin refuses Open MPI under an srun that does not speak PMIx, before the library ends the
// process with a page of its own. Some builds of Open MPI 4 speak Slurm's older protocols, and pass.
func checkPlugin(launcher mpiLauncher) error {
	if os.Getenv("SLURM_STEP_NUM_TASKS") == "" || os.Getenv("PMIX_RANK") != "" {
		return nil
	}
	library, err := spmd.MPIVersion(launcher.mpich)
	if err != nil || !isOpenMPI(library) {
		return nil // what else is wrong shows when MPI starts
	}
	ctx, cancel := context.WithTimeout(context.Background(), askingTime)
	defer cancel()
	parts, err := exec.CommandContext(ctx, "ompi_info", "--parsable").Output()
	if err != nil || strings.Contains(string(parts), "mca:pmix:s1:") || strings.Contains(string(parts), "mca:pmix:s2:") {
		return nil
	}
	return fmt.Errorf("srun started the ranks without PMIx, which %s needs; use srun --mpi=pmix, or mpirun", library)
}
