package kernels_test

import (
	"slices"
	"testing"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/kernels/internal/optable"
)

func plain(t *testing.T) *kernels.Device {
	device := kernels.Plain()
	t.Cleanup(func() { device.Close() })
	return device
}

func TestTableCoversEveryOperation(t *testing.T) { optable.Complete(t) }

func TestDefinitionsMatchFiniteDifferences(t *testing.T) { optable.Gradients(t, plain(t)) }

func TestArenaReusesReleasedMemory(t *testing.T) {
	arena := plain(t).NewArena()
	kept := arena.Matrix(3, 5)
	mark := arena.Mark()
	take := func() []uint64 { // the second matrix needs a block of its own
		defer arena.Release(mark)
		return []uint64{arena.Matrix(7, 9).Address(), arena.Matrix(10_000, 1000).Address(), arena.Matrix(1, 1).Address()}
	}
	first, second := take(), take()
	if !slices.Equal(first, second) {
		t.Errorf("addresses moved from %v to %v", first, second)
	}
	if first[0] < kept.Address()+3*5*4 {
		t.Error("a new matrix overlaps one taken before the mark")
	}
}

func TestStagingAndCopiesCrossBlocks(t *testing.T) {
	device := plain(t)
	stream, staging := device.NewStream(), device.NewStaging()
	for round, sizes := range [][]int{{5, 700_000, 0, 3}, {700_000, 2}, {1}} {
		staging.Reset()
		var want [][]int32
		var views []kernels.Index
		for _, n := range sizes {
			values := make([]int32, n)
			for i := range values {
				values[i] = int32(i + n + round)
			}
			want, views = append(want, values), append(views, kernels.Stage(staging, values, 1))
		}
		staging.Send(stream)
		for i, view := range views {
			got := make([]int32, view.Rows())
			if kernels.Download(stream, got, view); !slices.Equal(got, want[i]) {
				t.Errorf("round %d: view %d came back changed", round, i)
			}
		}
	}
}
