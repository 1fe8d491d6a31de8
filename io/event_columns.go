package io

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/weftgraph/weft/internal/scratch"
)

// eventColumns are an [EventSet] whose rows of events may lie on disk. All work on them goes piece by piece.
// It ends early if the space stops, so ask the space before using a result.
type eventColumns struct {
	space            *scratch.Space
	src, dst, labels *scratch.Column[int32] // labels may be empty
	time             *scratch.Column[int64]
	features         *scratch.Column[float32]

	rest *EventSet // for all but those rows
}

// columns returns the set's own rows, in place.
func (s *EventSet) columns() *eventColumns {
	space := scratch.InMemory(context.Background())
	return &eventColumns{
		space: space, rest: s,
		src: scratch.ColumnOf(space, s.Src, 1), dst: scratch.ColumnOf(space, s.Dst, 1), time: scratch.ColumnOf(space, s.Time, 1),
		labels: scratch.ColumnOf(space, s.EventLabels.Values, 1), features: scratch.ColumnOf(space, s.EdgeFeatures.Values, s.EdgeFeatures.Width),
	}
}

// set brings all rows into memory.
func (e *eventColumns) set() *EventSet {
	s := e.rest
	s.Src, s.Dst, s.Time, s.EventLabels.Values = e.src.All(), e.dst.All(), e.time.All(), e.labels.All()
	s.EdgeFeatures.Width, s.EdgeFeatures.Values = e.features.Width, e.features.All()
	return s
}

// renumber numbers the nodes as they first appear. So in a sorted stream, later events never change
// the number of an earlier node.
func (e *eventColumns) renumber() {
	s := e.rest
	order, numbers := make([]int32, 0, s.Nodes), slices.Repeat([]int32{-1}, s.Nodes)
	e.src.Change(func(from int, src []int32) {
		dst := e.dst.Rows(from, from+len(src))
		for i := range src {
			for _, end := range [2]*int32{&src[i], &dst[i]} {
				if numbers[*end] < 0 {
					numbers[*end], order = int32(len(order)), append(order, *end)
				}
				*end = numbers[*end]
			}
		}
		e.dst.Set(from, dst)
	})
	s.Nodes, s.NodeFeatures.Values = len(order), pick(s.NodeFeatures.Values, s.NodeFeatures.Width, order)
	s.IDs, s.NodeLabels.Values = IDs{pick(s.IDs.Names, 1, order), pick(s.IDs.Sides, 1, order)}, pick(s.NodeLabels.Values, 1, order)
}

func (e *eventColumns) inTimeOrder() bool {
	sorted, last := true, int64(math.MinInt64)
	e.time.Each(func(_ int, times []int64) {
		sorted, last = sorted && last <= times[0] && slices.IsSorted(times), times[len(times)-1]
	})
	return sorted
}

// sort puts the events in time order, and keeps the order of ties. It sorts runs of as many rows as
// the space's allowance holds, and merges them if there are several.
func (e *eventColumns) sort() {
	events, rowBytes := e.time.Len(), 48+8*e.features.Width // a row is read, and copied to its place
	run := min(max(e.space.Allowance()/rowBytes, 1), events)
	for from := 0; from < events && e.space.Err() == nil; from += run {
		times, order := sortTimes(e.time.Rows(from, min(from+run, events)))
		e.time.Set(from, times)
		permute(from, order, e.src, e.dst, e.labels)
		permute(from, order, e.features)
	}
	if run < events {
		turns := e.turns(run)
		merge(e.space, run, turns, e.src, e.dst, e.labels)
		merge(e.space, run, turns, e.time)
		merge(e.space, run, turns, e.features)
		turns.Close()
	}
}

func permute[T scratch.Element](from int, order []int32, columns ...*scratch.Column[T]) {
	for _, c := range columns {
		if c.Len() > 0 {
			c.Set(from, pick(c.Rows(from, from+len(order)), c.Width, order))
		}
	}
}

// cursorsOf returns a cursor for each run of a column. Together they hold about as much as one run.
func cursorsOf[T scratch.Element](c *scratch.Column[T], run int) (cursors []*scratch.Cursor[T]) {
	for from := 0; from < c.Len(); from += run {
		cursors = append(cursors, c.Cursor(from, run/(c.Len()/run)))
	}
	return cursors
}

// A runHead is the earliest event that a run has left.
type runHead struct {
	time      int64
	run, left int32
}

func (a runHead) before(b runHead) bool { return a.time < b.time || a.time == b.time && a.run < b.run }

// turns returns the run that each event of the merged stream comes from.
func (e *eventColumns) turns(run int) *scratch.Column[int32] {
	turns, times := scratch.NewColumn[int32](e.space, 1), cursorsOf(e.time, run)
	var heap []runHead
	for i, cursor := range times {
		heap = append(heap, runHead{cursor.Next()[0], int32(i), int32(min(run, e.time.Len()-i*run))})
	}
	sink := func(at int) {
		for child := 2*at + 1; child < len(heap); at, child = child, 2*child+1 {
			if child+1 < len(heap) && heap[child+1].before(heap[child]) {
				child++
			}
			if heap[at].before(heap[child]) {
				return
			}
			heap[at], heap[child] = heap[child], heap[at]
		}
	}
	for at := range slices.Backward(heap) {
		sink(at)
	}
	for taken := 0; len(heap) > 0 && (taken%(1<<16) != 0 || e.space.Err() == nil); taken++ {
		first := &heap[0]
		turns.Put(first.run)
		if first.left--; first.left > 0 {
			first.time = times[first.run].Next()[0]
		} else {
			*first, heap = heap[len(heap)-1], heap[:len(heap)-1]
		}
		sink(0)
	}
	return turns
}

// merge interleaves the runs of each column by their turns.
func merge[T scratch.Element](space *scratch.Space, run int, turns *scratch.Column[int32], columns ...*scratch.Column[T]) {
	for _, c := range columns {
		if c.Len() == 0 {
			continue
		}
		merged, cursors := scratch.NewColumn[T](space, c.Width), cursorsOf(c, run)
		turns.Each(func(_ int, turns []int32) {
			for _, turn := range turns {
				merged.Append(cursors[turn].Next())
			}
		})
		if space.Err() == nil {
			c.Close()
			*c = *merged
		}
	}
}

// sortTimes returns the times in order, and where each came from. It is a radix sort, which keeps
// the order of ties and takes a time in proportion to the rows. It uses its argument up.
func sortTimes(times []int64) (sorted []int64, order []int32) {
	const digitBits = 12
	order = make([]int32, len(times))
	for i := range order {
		order[i] = int32(i)
	}
	least := slices.Min(times)
	nextTimes, nextOrder := make([]int64, len(times)), make([]int32, len(times))
	for shift, end := 0, bits.Len64(uint64(slices.Max(times)-least)); shift < end; shift += digitBits {
		digit := func(time int64) uint64 { return uint64(time-least) >> shift % (1 << digitBits) }
		var places [1 << digitBits]int
		for _, time := range times {
			places[digit(time)]++
		}
		for d, total := 0, 0; d < len(places); d++ {
			places[d], total = total, total+places[d]
		}
		for i, time := range times {
			place := &places[digit(time)]
			nextTimes[*place], nextOrder[*place] = time, order[i]
			*place++
		}
		times, nextTimes, order, nextOrder = nextTimes, times, nextOrder, order
	}
	return times, order
}

// pick returns the given rows of a table, if there is one.
func pick[T any](values []T, width int, rows []int32) []T {
	if len(values) == 0 {
		return nil
	}
	picked := make([]T, width*len(rows))
	for i, row := range rows {
		if width == 1 {
			picked[i] = values[row]
		} else {
			copy(picked[i*width:], values[int(row)*width:][:width])
		}
	}
	return picked
}
