package launch

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/weftgraph/weft/internal/usage"
)

// A SlurmJob is a training job as Slurm is asked for it. An empty field leaves the choice to the site.
type SlurmJob struct {
	Name, Partition, Account string
	Nodes                    int
	RanksPerNode             int // zero for one a GPU, or else one
	CPUsPerRank              int
	GPUsPerNode              string // a count, or type:count
	Memory                   string // for each node
	Time                     string
	Warn                     time.Duration // how long before the time limit the ranks are stopped; zero for the usual
	Options                  []string      // more of sbatch's long options, with or without their dashes
	Modules                  []string
	Plugin                   string // for srun --mpi

	Folder  string   // where the command runs
	Command []string // the program, "train" and its flags
	Input   string   // its argument, if any
	Run     string   // the folder that it writes
}

var (
	gpuRequest = regexp.MustCompile(`^(?:[\w.+-]+:)?(\d{1,4})$`)
	memorySize = regexp.MustCompile(`^(?i)\d+([KMGT]B?)?$`)
	timeLimit  = regexp.MustCompile(`^(?:(\d{1,4})-)?(\d{1,7})(?::(\d{1,4}))?(?::(\d{1,4}))?$`)
	longOption = regexp.MustCompile(`^(?:--)?([a-z][a-z0-9-]+)(=|$)`)
)

// ownOptions are the options of sbatch that a job must not be given, and what to do instead.
var ownOptions = map[string]string{
	"nodes": "use --nodes", "ntasks": "use --ranks-per-node", "ntasks-per-node": "use --ranks-per-node",
	"cpus-per-task": "use --cpus-per-rank", "gpus-per-node": "use --gpus-per-node", "time": "use --time", "signal": "use --warn",
	"mem": "use --mem", "gpus": "use --gpus-per-node", "gpus-per-task": "use --gpus-per-node",
	"no-requeue": "leave it out", "open-mode": "leave it out", "wrap": "leave it out", "array": "submit a job for each run",
}

// GPUs returns how many GPUs each node is asked for.
func (j SlurmJob) GPUs() (count int) {
	if match := gpuRequest.FindStringSubmatch(j.GPUsPerNode); match != nil {
		count, _ = strconv.Atoi(match[1])
	}
	return count
}

func (j SlurmJob) ranksPerNode() int { return cmp.Or(j.RanksPerNode, j.GPUs(), 1) }

// Ranks returns the size of the job.
func (j SlurmJob) Ranks() int { return j.Nodes * j.ranksPerNode() }

// limit returns the time limit, or zero if there is none or the site sets it, and whether Slurm can read it.
func (j SlurmJob) limit() (_ time.Duration, ok bool) {
	match := timeLimit.FindStringSubmatch(j.Time)
	if match == nil {
		return 0, slices.Contains([]string{"", "unlimited", "infinite"}, strings.ToLower(j.Time))
	}
	units := []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second}
	if match[1] == "" && match[4] == "" {
		units = []time.Duration{0, time.Minute, time.Second, 0}
	}
	var limit time.Duration
	for i, digits := range match[1:] {
		count, _ := strconv.Atoi(digits)
		limit += time.Duration(count) * units[i]
	}
	return (limit + time.Minute - 1).Truncate(time.Minute), true // Slurm rounds up too
}

const (
	usualWarning   = 2 * time.Minute
	longestWarning = 65535 * time.Second // sbatch's bound
)

func (j SlurmJob) warning() time.Duration {
	limit, _ := j.limit()
	return cmp.Or(j.Warn, min(limit/4, usualWarning), usualWarning)
}

// Check refuses what Slurm would refuse or misread.
func (j SlurmJob) Check() error {
	limit, readable := j.limit()
	switch {
	case j.GPUsPerNode != "" && !gpuRequest.MatchString(j.GPUsPerNode):
		return usage.Errorf("--gpus-per-node is %q; write a count, or a type and a count as in a100:4", j.GPUsPerNode)
	case j.Memory != "" && !memorySize.MatchString(j.Memory):
		return usage.Errorf("--mem is %q; write a whole number and a unit, as in 64G", j.Memory)
	case j.Plugin == "none" && j.Ranks() > 1:
		return usage.Errorf("--mpi none would start %d jobs of one rank; leave it out", j.Ranks())
	case !readable:
		return usage.Errorf("--time is %q; write minutes, hours:minutes:seconds or days-hours, as in 90, 4:00:00 or 2-0", j.Time)
	case j.warning() < time.Second || j.warning() > longestWarning:
		return usage.Errorf("--warn is %v; make it from 1s to 18h", j.Warn)
	case limit > 0 && j.warning() >= limit:
		return usage.Errorf("--warn %v leaves nothing of --time %s; lower the one, or raise the other", j.Warn, j.Time)
	}
	for _, option := range j.Options {
		match := longOption.FindStringSubmatch(option)
		if match == nil {
			return usage.Errorf("--sbatch is %q; give one long option of sbatch, as in --sbatch constraint=a100", option)
		}
		for _, name := range slices.Sorted(maps.Keys(ownOptions)) { // sbatch takes abbreviations
			if ownOptions[match[1]] == "" && strings.HasPrefix(name, match[1]) {
				match[1] = name
			}
		}
		if match[1] == "gres" && strings.Contains(option, "gpu") {
			match[1] = "gpus"
		}
		if instead, own := ownOptions[match[1]]; own {
			return usage.Errorf("--sbatch %s would undo what the script relies on; %s", match[1], instead)
		}
	}
	for _, option := range j.options() {
		if strings.ContainsFunc(option, unicode.IsControl) {
			return usage.Errorf("%q has a line break or a control character, which an #SBATCH line cannot hold; take it out", option)
		}
	}
	return nil
}

// options returns the job as arguments of sbatch.
func (j SlurmJob) options() (list []string) {
	add := func(name, value string) {
		if value != "" {
			list = append(list, "--"+name+"="+value)
		}
	}
	add("job-name", j.Name)
	add("partition", j.Partition)
	add("account", j.Account)
	add("nodes", strconv.Itoa(j.Nodes))
	add("ntasks-per-node", strconv.Itoa(j.ranksPerNode()))
	if j.CPUsPerRank > 0 {
		add("cpus-per-task", strconv.Itoa(j.CPUsPerRank))
	}
	if j.GPUs() > 0 {
		add("gpus-per-node", j.GPUsPerNode)
	}
	add("mem", j.Memory)
	add("time", j.Time)
	add("signal", "B:USR1@"+strconv.Itoa(int(j.warning().Seconds())))
	list = append(list, "--requeue", "--open-mode=append")
	for _, option := range j.Options {
		list = append(list, "--"+strings.TrimPrefix(option, "--"))
	}
	return list
}
