package spmd_test

import (
	"context"
	"math/rand/v2"
	"reflect"
	"sync"
	"testing"
	"time"

	"github.com/weftgraph/weft/spmd"
)

// The ranks drift apart by several boundaries, and ask at any time.
func TestRanksMeetAtOneBoundary(t *testing.T) {
	const ranks = 4
	segment, err := spmd.NewSegment(ranks)
	if err != nil {
		t.Fatal(err)
	}
	defer segment.Close()
	var group sync.WaitGroup
	met := make([]map[int]spmd.Request, ranks)
	for rank := range ranks {
		world, err := spmd.Attach(segment, rank, ranks)
		if err != nil {
			t.Fatal(err)
		}
		met[rank] = map[int]spmd.Request{}
		group.Go(func() {
			_ = world.Run(t.Context(), time.Minute, func(context.Context) error {
				draw := rand.New(rand.NewPCG(1, uint64(rank)))
				for step := 0; ; step++ {
					if time.Sleep(time.Duration(draw.IntN(400*(rank+1))) * time.Microsecond); draw.IntN(20) == 0 {
						world.Ask(spmd.Checkpoint)
					}
					if rank == 2 && len(met[rank]) == 8 {
						world.Ask(spmd.Stop)
					}
					if request := world.Boundary(); request != 0 {
						met[rank][step] = request
					}
					if met[rank][step]&spmd.Stop != 0 {
						return nil
					} else if step%16 == 0 {
						world.Barrier()
					}
				}
			}, func(err error) { t.Error(err) })
		})
	}
	group.Wait()
	for rank := range ranks {
		if !reflect.DeepEqual(met[rank], met[0]) || len(met[0]) < 9 {
			t.Errorf("rank %d met at %v, and rank 0 at %v", rank, met[rank], met[0])
		}
	}
}
