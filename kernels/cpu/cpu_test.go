package cpu_test

import (
	"strings"
	"testing"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/kernels/cpu"
	"github.com/weftgraph/weft/kernels/internal/optable"
)

func open(t testing.TB, threads int) *kernels.Device {
	device, err := cpu.Open(threads)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { device.Close() })
	return device
}

func eachInstructionSet(t *testing.T, test func(t *testing.T)) {
	for _, set := range cpu.InstructionSets() {
		t.Run(set, func(t *testing.T) {
			t.Setenv("WEFT_CPU", set)
			test(t)
		})
	}
}

func TestKernelsMatchDefinitions(t *testing.T) {
	eachInstructionSet(t, func(t *testing.T) { optable.Parity(t, open(t, 2), false) })
}

func TestKernelsMatchFiniteDifferences(t *testing.T) {
	eachInstructionSet(t, func(t *testing.T) { optable.Gradients(t, open(t, 1)) })
}

func TestRealSizesMatchDefinitions(t *testing.T) { optable.Parity(t, open(t, 3), true) }

func TestThreadsChangeNoBit(t *testing.T) {
	eachInstructionSet(t, func(t *testing.T) { optable.SameBits(t, open(t, 5), open(t, 1), true) })
}

// Small operations on many threads have every kind of share: empty ones too, first and last.
func TestTinySharesChangeNoBit(t *testing.T) {
	eachInstructionSet(t, func(t *testing.T) {
		for _, threads := range []int{2, 3, 16} {
			eager, err := cpu.OpenEager(threads)
			if err != nil {
				t.Fatal(err)
			}
			optable.SameBits(t, eager, open(t, 1), false)
			eager.Close()
		}
	})
}

func TestRunAllocatesNothing(t *testing.T) {
	device := open(t, 1)
	stream, m := device.NewStream(), device.NewArena().Matrix(4, 4)
	if n := testing.AllocsPerRun(10, func() { kernels.Run(stream, kernels.Sum{Out: m}) }); n != 0 {
		t.Errorf("%v allocations a call", n)
	}
}

func TestUnknownInstructionSetIsRefused(t *testing.T) {
	t.Setenv("WEFT_CPU", "mmx")
	if _, err := cpu.Open(1); err == nil || !strings.Contains(err.Error(), cpu.InstructionSets()[0]) {
		t.Errorf("got %v, want an error that lists the sets", err)
	}
}

func BenchmarkOps(b *testing.B) { optable.Benchmark(b, open(b, 1)) }

func TestADeferredStreamRunsItsOwnCopiesInOrderWhenItIsWaitedFor(t *testing.T) {
	device := open(t, 2)
	now, later := device.NewStream(), device.NewDeferredStream()
	x, got := kernels.Keep(now, []float32{1}, 1), []float32{0}
	for _, want := range []float32{49, 2401} { // the second round uses the copies again
		before := got[0]
		kernels.Run(later, kernels.Sum{Out: x, Terms: [4]kernels.Source{{In: x}}, Scales: [4]float32{2}})
		kernels.Run(later, kernels.Sum{Out: x, Terms: [4]kernels.Source{{In: x}}, Scales: [4]float32{0.5}})
		kernels.Run(later, kernels.Multiply{Out: x, A: x, B: x})
		kernels.Upload(now, x, []float32{max(before, 7)}) // overtakes them
		later.Wait()
		if kernels.Download(now, got, x); got[0] != want {
			t.Errorf("got %v, want %v", got[0], want)
		}
	}
}
