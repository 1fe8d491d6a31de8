package train

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/train/internal/workload"
)

// A checkpoint is taken between epochs, when nothing is in flight and no workload has state to keep.

// modelAbout is what a model's file holds beside the weights.
type modelAbout struct {
	Epoch      int `json:"epoch"`
	Statistics any `json:"statistics"`
}

func (l *loop) download(m kernels.Matrix) []float32 {
	values := make([]float32, m.Rows()*m.Cols())
	kernels.Download(l.Stream, values, m)
	return values
}

// named cuts a flat buffer into an array for each parameter, in place.
func named(params *nn.Params, suffix string, flat []float32) (arrays []io.Array) {
	for _, p := range params.List() {
		from, to := p.Span()
		_, cols := p.Shape()
		arrays = append(arrays, io.Array{Name: p.Name() + suffix, Cols: cols, Values: flat[from:to]})
	}
	return arrays
}

// checkpoint returns the present checkpoint, and a function that puts its values back on the device.
func (l *loop) checkpoint() (arrays io.Arrays, upload func()) {
	params := l.work.Params()
	buffers := []kernels.Matrix{params.Weights(), l.optimiser.Adam.Mean, l.optimiser.Adam.Square}
	var values [][]float32
	for i, suffix := range []string{"", ".adam_mean", ".adam_square"} {
		values = append(values, l.download(buffers[i]))
		arrays.List = append(arrays.List, named(params, suffix, values[i])...)
	}
	arrays.About, l.progress.AdamSteps = &l.progress, l.optimiser.Adam.Steps
	return arrays, func() {
		for i, buffer := range buffers {
			kernels.Upload(l.Stream, buffer, values[i])
		}
		l.optimiser.Adam.Steps = l.progress.AdamSteps
	}
}

// save writes the checkpoint last. If the job dies before that, a resumed one repeats the epoch
// and writes the other files again.
func (l *loop) save(best bool) error {
	checkpoint, _ := l.checkpoint()
	if best {
		model := io.Arrays{About: modelAbout{l.progress.BestEpoch, l.work.Statistics()}, List: checkpoint.List[:len(l.work.Params().List())]}
		if err := l.run.WriteModel(model); err != nil {
			return err
		}
	}
	if err := io.WriteMetrics(l.run, l.progress.Epochs); err != nil {
		return err
	}
	return l.run.WriteCheckpoint(checkpoint)
}

// restore makes the optimiser, and goes on from the run's checkpoint if it has one.
func (l *loop) restore() error {
	l.optimiser = workload.NewOptimiser(l.Rank, l.work.Params(), l.settings)
	checkpoint, upload := l.checkpoint()
	err := l.run.ReadCheckpoint(checkpoint)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	upload()
	return err
}

// weightsHash hashes the weights as little-endian floats, in the model's order.
func (l *loop) weightsHash() string {
	h := sha256.New()
	_ = binary.Write(h, binary.LittleEndian, l.download(l.work.Params().Weights())) // a hash takes any write
	return fmt.Sprintf("%x", h.Sum(nil))
}
