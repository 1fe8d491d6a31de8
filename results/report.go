package results

import (
	stdio "io"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/results/internal/report"
)

// Report writes an HTML page that sets runs side by side, finished or not. The page needs no other
// file and no network. A file at path is replaced only by force.
func Report(path string, force bool, runs ...string) error {
	if err := io.CheckFilePlace(path, force); err != nil {
		return err
	}
	return io.WriteFile(path, func(w stdio.Writer) error { return report.Write(w, runs) })
}
