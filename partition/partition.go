// Package partition gives every node of a graph that is too large for memory an owner among some
// parts. A method sees the graph only as a [Stream]; reading files and writing shards is done for
// it. It knows nothing of models, devices or ranks.
package partition

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/weftgraph/weft/internal/diskgraph"
	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io"
)

// A Method returns each node's part, from 0 to parts-1. There are at least as many nodes as parts.
// It should give the same owners for the same stream and seed, give no part more than
// [Stream.Capacity] nodes, and return the error of any pass.
type Method func(s *Stream, parts int, seed uint64) (owners []int32, err error)

var methods = map[string]Method{}

// Register adds a choice to --method. It panics if the name is taken.
func Register(name string, method Method) {
	if methods[name] != nil || name == "" || method == nil {
		panic(fmt.Sprintf("partition: the method %q is registered twice, or has no name or no function", name))
	}
	methods[name] = method
}

// Methods returns the registered names in order.
func Methods() []string { return slices.Sorted(maps.Keys(methods)) }

// DefaultMethod is the method of a job that names none.
const DefaultMethod = "refined"

const mostParts, mostHops = 4096, 8

// A Job is one run of weft partition. Hops defaults to 1. With Extend, Parts and Method stay
// unset, and Hops defaults to the dataset's.
type Job struct {
	io.StaticOptions
	Output string
	Force  bool
	Note   func(string) // is told of progress and findings, unless it is nil
}

// Run reads a job's files, has its method choose the owners, and writes the dataset.
func Run(ctx context.Context, job Job) (*io.Dataset, error) {
	if err := job.complete(); err != nil {
		return nil, err
	}
	return io.ImportStatic(ctx, job.Output, job.Force, job.StaticOptions, job.Note, job.place)
}

// complete checks a job, and fills in its defaults.
func (job *Job) complete() error {
	if job.Note == nil {
		job.Note = func(string) {}
	}
	if old := job.Extend; old != nil {
		if job.Parts != 0 || job.Method != "" {
			return usage.Errorf("--extend keeps the dataset's parts and owners, so --parts and --method do not apply; leave them out")
		}
		job.Parts, job.Method, job.Hops = len(old.Parts), old.Method, cmp.Or(job.Hops, old.Hops)
	}
	job.Method, job.Hops = cmp.Or(job.Method, DefaultMethod), cmp.Or(job.Hops, 1)
	switch {
	case job.Hops < 1 || job.Hops > mostHops:
		return usage.Errorf("--hops is %d; make it from 1 to %d", job.Hops, mostHops)
	case job.Extend != nil:
	case job.Parts < 1 || job.Parts > mostParts:
		return usage.Errorf("--parts is missing or out of range; make it from 1 to %d", mostParts)
	case methods[job.Method] == nil:
		return usage.Errorf("there is no --method %s; choose %s", job.Method, strings.Join(Methods(), ", "))
	}
	return nil
}

func (job *Job) place(g *diskgraph.Graph, kept []int32) ([]int32, error) {
	s, noted := newStream(g), time.Now()
	s.onPass = func(pass int) {
		if time.Since(noted) > 3*time.Second {
			job.Note(fmt.Sprintf("choosing owners: pass %d", pass))
			noted = time.Now()
		}
	}
	if job.Extend != nil {
		return extend(s, job.Parts, kept)
	}
	owners, err := methods[job.Method](s, job.Parts, job.Seed)
	if err = cmp.Or(g.Space.Err(), err); err != nil {
		return nil, err
	}
	if len(owners) != len(g.Degrees) {
		return nil, fmt.Errorf("the method %s returned %d owners for %d nodes; mend it, or choose another --method", job.Method, len(owners), len(g.Degrees))
	}
	if node := slices.IndexFunc(owners, func(owner int32) bool { return owner < 0 || int(owner) >= job.Parts }); node >= 0 {
		return nil, fmt.Errorf("the method %s gave node %d to part %d of %d; mend it, or choose another --method", job.Method, node, owners[node], job.Parts)
	}
	return owners, nil
}
