// Package cuda is the GPU back end of package kernels. Its kernels are embedded as PTX, and the
// driver and cuBLAS are loaded at run time, so the same binary starts on a machine without them.
package cuda

//go:generate go run ./internal/ptx

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/weftgraph/weft/kernels/cuda/internal/blas"
	"github.com/weftgraph/weft/kernels/cuda/internal/driver"
)

// A Card is a GPU that this process can see.
type Card struct {
	Index      int // as CUDA numbers the visible cards
	Name       string
	UUID       string // the same in every process, as nvidia-smi prints it
	Capability int    // 80 for 8.0

	handle driver.Card
}

func (c Card) String() string { return fmt.Sprintf("GPU %d (%s)", c.Index, c.Name) }

// A Driver is the started CUDA driver.
type Driver struct {
	Version string // the newest CUDA that it runs
	Binding string
	Cards   []Card // those that are new enough; never none

	runs13 bool
}

// The oldest driver and card that take the embedded PTX.
const (
	oldestDriver = 12000
	oldestCard   = 70
)

// LoadEagerly must come before [Start] in a process that will use NCCL. A kernel that is loaded at
// its first use can wait for a running collective, whose other rank may be waiting for this one.
func LoadEagerly() {
	if os.Getenv("CUDA_MODULE_LOADING") == "" {
		_ = os.Setenv("CUDA_MODULE_LOADING", "EAGER") // the name is valid
	}
}

// Start starts the driver, once. Its error says why there is no usable GPU, and what would help.
func Start() (*Driver, error) { return start() }

var start = sync.OnceValues(func() (*Driver, error) {
	version, err := driver.Init()
	count := 0
	if err == nil {
		count, err = driver.Count()
	}
	switch {
	case errors.Is(err, driver.NoDevice) || err == nil && count == 0:
		return nil, errors.New("the NVIDIA driver sees no GPU; check CUDA_VISIBLE_DEVICES, or ask Slurm for one with --gpus-per-node")
	case errors.Is(err, driver.StubLibrary):
		return nil, errors.New("libcuda.so.1 is the toolkit's stub, not a driver; take its stubs folder out of LD_LIBRARY_PATH")
	case errors.As(err, new(driver.Error)):
		return nil, fmt.Errorf("the NVIDIA driver does not start: %w; check it with nvidia-smi", err)
	case err != nil:
		return nil, fmt.Errorf("no NVIDIA driver: %w; use a machine with a GPU and driver 525 or later, or set WEFT_LIBCUDA", err)
	}
	d := &Driver{Version: fmt.Sprintf("%d.%d", version/1000, version%1000/10), Binding: driver.Binding, runs13: version >= 13000}
	if version < oldestDriver {
		return nil, fmt.Errorf("the NVIDIA driver runs only CUDA %s; install driver 525 or later", d.Version)
	}
	for i := range count {
		handle, p, err := driver.Describe(i)
		if err != nil {
			return nil, fmt.Errorf("GPU %d does not answer: %w; check it with nvidia-smi", i, err)
		}
		uuid := fmt.Sprintf("GPU-%x-%x-%x-%x-%x", p.UUID[:4], p.UUID[4:6], p.UUID[6:8], p.UUID[8:10], p.UUID[10:])
		if p.Capability >= oldestCard {
			d.Cards, d.runs13 = append(d.Cards, Card{i, p.Name, uuid, p.Capability, handle}), d.runs13 && p.Capability > oldestCard+2
		}
	}
	if len(d.Cards) == 0 {
		return nil, errors.New("the GPUs are older than compute capability 7.0; use a V100 or later")
	}
	return d, nil
})

// BLAS loads cuBLAS, once, and describes it. CUDA 13's needs driver 580 and a card after the V100.
// Without a driver, any version is looked for.
func BLAS() (string, error) { return loadBLAS() }

var loadBLAS = sync.OnceValues(func() (string, error) {
	d, err := Start()
	allow13 := err != nil || d.runs13
	version, file, err := blas.Load(allow13)
	if err != nil {
		return "", fmt.Errorf("no cuBLAS: %w; load your site's CUDA module, set CUDA_HOME, pip install nvidia-cublas-cu12, or set WEFT_LIBCUBLAS", err)
	}
	if !allow13 && !strings.HasPrefix(version, "12.") {
		return "", fmt.Errorf("%s is cuBLAS %s, which this driver or card cannot run; use CUDA 12's", file, version)
	}
	return version + " (" + file + ")", nil
})
