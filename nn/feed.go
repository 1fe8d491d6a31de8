package nn

import (
	"slices"

	"github.com/weftgraph/weft/internal/pile"
	"github.com/weftgraph/weft/kernels"
)

// An Index picks rows of a tensor, any of them any number of times. The zero Index picks all, in order.
type Index struct {
	picks          kernels.Index
	limit          int
	leading        bool          // whether it picks the first rows, in order
	starts, places kernels.Index // the inverse, along which gradients return: where each row was picked
}

func (i Index) invertible() bool { return i.starts.Cols() > 0 }

// Segments cut a tensor's rows, the slots, into one run for each root.
type Segments struct {
	starts, roots kernels.Index
	keys          kernels.View[uint32]
}

// A Feed carries one batch's indices and inputs from the host to the device, in a single copy.
// What it returns may be used by work given to a stream after [Feed.Send].
type Feed struct {
	staging              *kernels.Staging
	starts, list, owners []int32
	weights              []float32
	adjacencies          pile.Pile[Adjacency]
}

// NewFeed returns an empty feed.
func NewFeed(device *kernels.Device) *Feed { return &Feed{staging: device.NewStaging()} }

// Reset empties the feed. The device must have finished the batch that it last carried.
func (f *Feed) Reset() {
	f.staging.Reset()
	f.adjacencies.Clear()
}

// Send gives the copy to a stream.
func (f *Feed) Send(stream *kernels.Stream) { f.staging.Send(stream) }

// Floats returns values in rows of the given width.
func (f *Feed) Floats(values []float32, cols int) kernels.Matrix {
	return kernels.Stage(f.staging, values, cols)
}

// Times returns a column of 64-bit times, each as two words.
func (f *Feed) Times(ticks []int64) kernels.Matrix {
	return kernels.Words(kernels.Stage(f.staging, ticks, 1))
}

// Rows returns row numbers for a kernel.
func (f *Feed) Rows(rows []int32) kernels.Index { return kernels.Stage(f.staging, rows, 1) }

// Lookup returns an index into a constant table of limit rows. Its cost does not grow with the table.
func (f *Feed) Lookup(picks []int32, limit int) Index {
	return Index{picks: f.Rows(picks), limit: limit}
}

// Index returns an index into a tensor of limit rows.
func (f *Feed) Index(picks []int32, limit int) Index {
	starts := slices.Grow(f.starts[:0], limit+2)[:limit+2]
	places := slices.Grow(f.list[:0], len(picks))[:len(picks)]
	f.starts, f.list = starts, places
	clear(starts)
	leading := true
	for place, row := range picks {
		leading = leading && int(row) == place
		starts[row+2]++
	}
	for row := range limit {
		starts[row+2] += starts[row+1]
	}
	for place, row := range picks { // moves starts[row+1] from the row's start to its end
		places[starts[row+1]] = int32(place)
		starts[row+1]++
	}
	return Index{picks: f.Rows(picks), limit: limit, leading: leading, starts: f.Rows(starts[:limit+1]), places: f.Rows(places)}
}

// Segments gives root i the slots from starts[i] up to starts[i+1], and dropout drawn from keys[i].
func (f *Feed) Segments(starts []int32, keys []uint32) Segments {
	f.list = f.list[:0]
	for root := range keys {
		for range starts[root+1] - starts[root] {
			f.list = append(f.list, int32(root))
		}
	}
	return Segments{starts: f.Rows(starts), roots: f.Rows(f.list), keys: kernels.Stage(f.staging, keys, 1)}
}
