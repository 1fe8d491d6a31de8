package snapshots

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"codeberg.org/sbinet/npyio/npz"

	"github.com/weftgraph/weft/internal/testkit/need"
	"github.com/weftgraph/weft/internal/testkit/ranktest"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/scale"
	"github.com/weftgraph/weft/train/internal/settings"
	"github.com/weftgraph/weft/train/internal/task"
)

// A parityCase is all that bench/peers/snapshots_parity.py gets beside the dataset, which it reads for itself.
type parityCase struct {
	Settings   settings.Settings
	Statistics *scale.Scaler
	Windows    []int
	Weights    map[string]map[string][]float32 // by model
}

func (w *Trainer) byParameter(flat []float32) map[string][]float32 {
	named := map[string][]float32{}
	for _, p := range w.params.List() {
		from, to := p.Span()
		named[p.Name()] = flat[from:to]
	}
	return named
}

// outcome returns a step's gradients, loss and predictions.
func (w *Trainer) outcome(windows []int) map[string][]float32 {
	loss, grads := w.gradients(windows, len(windows))
	named := w.byParameter(grads)
	named["loss"] = []float32{float32(loss)}
	w.prepareCache([][]int{windows}, nil)
	w.infer(windows, func(_ []task.Examples, predictions nn.Tensor) {
		named["predictions"] = append(named["predictions"], encoder.Values(w.Stream, predictions.Matrix())...)
	})
	return named
}

// askPyTorch returns the path of the reference's answer.
func askPyTorch(t *testing.T, python, folder string, c parityCase) string {
	base := filepath.Join(t.TempDir(), "case")
	text, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(base+".json", text, 0o644); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command(python, "-B", "../../../bench/peers/snapshots_parity.py", folder, base+".json", base+".npz").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return base + ".npz"
}

func TestMatchesPyTorch(t *testing.T) {
	python, folder := need.Tool(t, "peers", "bin/python"), filepath.Join(t.TempDir(), "data")
	dataset, err := io.GenerateSeries(changing).Save(t.Context(), folder, false)
	if err != nil {
		t.Fatal(err)
	}
	// The windows overlap, cross a shard's border, and fill more than one chunk.
	c := parityCase{Windows: []int{3, 4, 5, 9, 22, 39}, Weights: map[string]map[string][]float32{}}
	got := map[string]map[string][]float32{}
	for _, model := range []string{"tgcn", "gcrn-m2", "evolvegcn-o"} {
		c.Settings = settingsFor(model, "forecast")
		onRanks(t, 1, dataset, c.Settings, func(w *Trainer) {
			c.Statistics, c.Weights[model] = &w.statistics.Scaler, w.byParameter(encoder.Values(w.Stream, w.params.Weights()))
			got[model] = w.outcome(c.Windows)
		})
	}
	answers, err := npz.Open(askPyTorch(t, python, folder, c))
	if err != nil {
		t.Fatal(err)
	}
	defer answers.Close()

	compared := 0
	for model, arrays := range got {
		worst := 0.0
		for name, values := range arrays {
			var want []float32
			err := answers.Read(model+"."+name+".npy", &want)
			d := ranktest.Distance(values, want)
			if worst, compared = max(worst, d), compared+1; err != nil || d > 1e-4 {
				t.Errorf("%s, %s: relative error %.2g (%v)", model, name, d, err)
			}
		}
		t.Logf("%s: worst relative error in %d arrays: %.2g", model, len(arrays), worst)
	}
	if compared != len(answers.Keys()) {
		t.Errorf("compared %d arrays of the reference's %d", compared, len(answers.Keys()))
	}
}
