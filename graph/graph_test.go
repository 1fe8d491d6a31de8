package graph

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomStream(r *rand.Rand) *Events {
	e := &Events{Nodes: 1 + r.IntN(6), TicksPerSecond: 1}
	time, tied := int64(-5), r.Float64()
	for range 1 + r.IntN(60) {
		if r.Float64() > tied {
			time += 1 + r.Int64N(9)
		}
		e.Src, e.Dst, e.Time = append(e.Src, r.Int32N(int32(e.Nodes))), append(e.Dst, r.Int32N(int32(e.Nodes))), append(e.Time, time)
	}
	return e
}

func TestHistoryMatchesAScan(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		e := randomStream(r)
		h := NewHistory(e)
		for now := range e.Len() {
			u, v := r.Int32N(int32(e.Nodes)), r.Int32N(int32(e.Nodes))
			var ofU []int32
			count, latest := 0, -1
			for event := 0; e.Time[event] < e.Time[now]; event++ {
				for _, end := range []int32{e.Src[event], e.Dst[event]} {
					if end == u {
						ofU = append(ofU, int32(event))
					}
				}
				if e.Src[event] == u && e.Dst[event] == v {
					count, latest = count+1, event
				}
			}
			if got := h.Of(u, e.Earlier(now)); !slices.Equal(got, ofU) || h.Seen(u, e.Earlier(now)) != (ofU != nil) {
				t.Fatalf("%+v: node %d before event %d: got %v, want %v", e, u, now, got, ofU)
			}
			if c, l := h.Between(u, v, e.Earlier(now)); c != count || l != latest {
				t.Fatalf("%+v: %d→%d before event %d: got %d and %d, want %d and %d", e, u, v, now, c, l, count, latest)
			}
		}
	}
}

func TestSplitKeepsTiesTogetherAndNoPartEmpty(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		e := randomStream(r)
		val, test, err := e.Split()
		if distinct := len(slices.Compact(slices.Clone(e.Time))); (err != nil) != (distinct < 3) {
			t.Fatalf("%d distinct times: %v", distinct, err)
		}
		if err == nil && (val < 1 || test <= val || test >= e.Len() || e.Time[val-1] == e.Time[val] || e.Time[test-1] == e.Time[test]) {
			t.Fatalf("%v was cut at %d and %d", e.Time, val, test)
		}
	}
	e := &Events{Time: []int64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 11, 11, 11, 15, 16, 17, 18, 19}}
	if val, test, _ := e.Split(); val != 15 || test != 17 {
		t.Errorf("cut at %d and %d, want 15 (the nearer end of the tie) and 17", val, test)
	}
}
