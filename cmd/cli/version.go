package cli

import (
	"fmt"
	"io"
	"runtime"
	"runtime/debug"

	"github.com/urfave/cli/v2"
)

// version is set by the Makefile.
var version string

func versionCommand() *cli.Command {
	return &cli.Command{Name: "version", Usage: "print the version", Description: "Example: weft version --json", Action: printVersion}
}

func versionName() string {
	if build, ok := debug.ReadBuildInfo(); version == "" && ok {
		return build.Main.Version
	}
	return version
}

func printVersion(c *cli.Context) error {
	if err := arguments(c, 0, 0); err != nil {
		return err
	}
	name := versionName()
	return show(c, map[string]string{"version": name, "go": runtime.Version()}, func(w io.Writer) {
		fmt.Fprintf(w, "weft %s (%s)\n", name, runtime.Version())
	})
}
