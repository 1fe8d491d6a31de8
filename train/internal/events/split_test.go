package events

import (
	"reflect"
	"sync/atomic"
	"testing"

	"github.com/weftgraph/weft/internal/testkit/ranktest"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/settings"
)

// splitAlways has even the small models of tests split their updates.
func splitAlways(t *testing.T) {
	usual := minSaving
	minSaving = 0
	t.Cleanup(func() { minSaving = usual })
}

func TestSplitUpdatesGiveOneRanksGradients(t *testing.T) {
	splitAlways(t)
	for _, name := range []string{"tgn", "jodie", "apan"} {
		one := trainAndScore(t, 1, tiny(name))[0]
		for ranks := 2; ranks <= 4; ranks++ {
			checkCombinations(t, ranks, tiny(name), "modulo", one)
		}
	}
}

// epochOn returns the operations of an epoch on some ranks, and rank 0's steps.
func epochOn(t *testing.T, ranks int, s settings.Settings) (operations int64, taken steps) {
	var total atomic.Int64
	ranktest.OnRanks(t, ranks, "", func(team *spmd.Team) {
		w := mustNew(encoder.NewRank(team), generated(100), s, nil)
		defer w.Close()
		mine := w.learnSteps(w.Steps(1))
		total.Add(team.Device().Operations())
		if team.World().Rank() == 0 {
			taken = mine
		}
	})
	return total.Load(), taken
}

func TestSplitUpdatesSpareOperationsOnlyWhereAskedAndExact(t *testing.T) {
	splitAlways(t)
	on := tiny("tgn")
	on.MicroBatches = 1 // or else choosing their number adds operations
	off := on
	off.SplitUpdates = false
	split, _ := epochOn(t, 3, on)
	whole, _ := epochOn(t, 3, off)
	one, _ := epochOn(t, 1, on)
	if split-one > (whole-one)/2 {
		t.Errorf("operations: %d on one rank, %d on three, and %d with a split", one, whole, split)
	}

	on.Staleness, off.Staleness = "2", "2"
	_, got := epochOn(t, 3, on)
	if _, want := epochOn(t, 3, off); !reflect.DeepEqual(got, want) {
		t.Error("stale state was split")
	}
}

func TestSplitUpdatesWithRanksThatHaveNoEvents(t *testing.T) {
	splitAlways(t)
	s := tiny("tgn")
	s.Batch = 3
	_, want := epochOn(t, 1, s)
	_, got := epochOn(t, 4, s)
	checkClose(t, got, want, 1e-5)
}
