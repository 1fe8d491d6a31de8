package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"strings"

	"github.com/pkg/profile"
	"github.com/urfave/cli/v2"

	"github.com/weftgraph/weft/internal/usage"
)

func profileFlags() []cli.Flag {
	const category = "Profiling:"
	return []cli.Flag{
		&cli.StringFlag{Name: "profile", Category: category, Usage: "write each rank's profiles to RUN/profiles; `KINDS` are any of cpu,mem,block,trace"},
		&cli.IntFlag{Name: "pprof", Category: category, Usage: "serve live profiles on loopback, at `PORT` plus the rank; 0 takes free ports", DefaultText: "off"},
	}
}

// A profileKind is one of Go's profiles. pkg/profile takes one at a time, so for those beside the
// first, start does what its mode does.
type profileKind struct {
	name, file string
	mode       func(*profile.Profile)
	start      func(w io.Writer) (stop func() error, err error)
}

var profileKinds = []profileKind{
	{"cpu", "cpu.pprof", profile.CPUProfile, nil}, // always the first
	{"mem", "mem.pprof", profile.MemProfile, func(w io.Writer) (func() error, error) {
		runtime.MemProfileRate = profile.DefaultMemProfileRate
		return func() error { return pprof.Lookup("heap").WriteTo(w, 0) }, nil
	}},
	{"block", "block.pprof", profile.BlockProfile, func(w io.Writer) (func() error, error) {
		runtime.SetBlockProfileRate(1)
		return func() error { return pprof.Lookup("block").WriteTo(w, 0) }, nil
	}},
	{"trace", "trace.out", profile.TraceProfile, func(w io.Writer) (func() error, error) {
		return func() error { trace.Stop(); return nil }, trace.Start(w)
	}},
}

func chosenProfiles(c *cli.Context) []profileKind {
	names := strings.Split(c.String("profile"), ",")
	return slices.DeleteFunc(slices.Clone(profileKinds), func(kind profileKind) bool { return !slices.Contains(names, kind.name) })
}

func checkProfiles(c *cli.Context) error {
	for name := range strings.SplitSeq(c.String("profile"), ",") {
		if c.IsSet("profile") && !slices.ContainsFunc(profileKinds, func(kind profileKind) bool { return kind.name == name }) {
			return usage.Errorf("--profile has no kind %q; choose among cpu, mem, block and trace, with commas between", name)
		}
	}
	if port := c.Int("pprof"); port < 0 || port > lastPort {
		return usage.Errorf("--pprof is %d; make it a port up to %d, or 0 for any", port, lastPort)
	}
	return nil
}

// profiles are those under way, as the functions that finish their files.
type profiles []func() error

// start begins profiles in a folder. Those that began must be stopped, even after an error.
func (p *profiles) start(folder string, kinds []profileKind) error {
	for i, kind := range kinds {
		if err := p.startOne(filepath.Join(folder, kind.file), kind, i == 0); err != nil {
			return fmt.Errorf("--profile %s: %w; make room for the run, or leave the flag out", kind.name, err)
		}
	}
	return nil
}

func (p *profiles) startOne(path string, kind profileKind, first bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.Create(path) // also for pkg/profile, which would end the process if it could not
	if err != nil {
		return err
	}
	if first {
		running := profile.Start(kind.mode, profile.ProfilePath(filepath.Dir(path)), profile.NoShutdownHook, profile.Quiet)
		*p = append(*p, func() error { running.Stop(); return checkWritten(path) })
		return file.Close()
	}
	stop, err := kind.start(file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	*p = append(*p, func() error { return cmp.Or(stop(), file.Close(), checkWritten(path)) })
	return nil
}

// checkWritten stands in for the errors that pkg/profile and the tracer drop.
func checkWritten(path string) error {
	info, err := os.Stat(path)
	if err == nil && info.Size() == 0 {
		return fmt.Errorf("%s is empty; check that its disk has room", path)
	}
	return err
}

func (p profiles) stop() (err error) {
	for _, finish := range p {
		err = errors.Join(err, finish())
	}
	return err
}
