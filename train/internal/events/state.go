package events

import (
	"fmt"

	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/workload"
)

// state holds the rows of the nodes that this rank owns, and moves rows between ranks.
// For each batch, its methods are called in the order request, read, send, store.
type state struct {
	workload.Rank
	table         kernels.Matrix
	learningBytes int64

	asked                            [][]int32 // the rows that each rank wants from here
	list                             []int32
	served, stored                   kernels.Index
	serving, reading, sent, arriving []int // rows, by rank

	arrivals kernels.Matrix
	sending  *spmd.Completion
}

func newState(rank workload.Rank, rows, width int) *state {
	return &state{
		Rank: rank, table: kernels.Alloc[float32](rank.Stream.Device(), rows, width),
		asked: make([][]int32, rank.Team.World().Size()),
	}
}

func (s *state) clear() { kernels.Run(s.Stream, kernels.Sum{Out: s.table}) }

// request tells the owners which rows the batch will read.
func (s *state) request(b *batch, feed *nn.Feed) {
	spmd.Swap(s.Team.World(), b.wanted, s.asked)
	s.served, s.stored = s.feed(feed, s.asked), s.feed(feed, b.incoming)
	s.serving, s.reading = lengths(s.serving, s.asked), lengths(s.reading, b.wanted)
	s.sent, s.arriving = b.mail.counts, lengths(s.arriving, b.incoming)
}

func (s *state) feed(feed *nn.Feed, lists [][]int32) kernels.Index {
	s.list = s.list[:0]
	for _, list := range lists {
		s.list = append(s.list, list...)
	}
	return feed.Rows(s.list)
}

func lengths(into []int, lists [][]int32) []int {
	into = into[:0]
	for _, list := range lists {
		into = append(into, len(list))
	}
	return into
}

// swap starts an all-to-all of rows, and returns where those for this rank will be.
func (s *state) swap(tape *nn.Tape, rows kernels.Matrix, out, in []int) (kernels.Matrix, *spmd.Completion) {
	if len(in) == 1 {
		return rows, nil
	}
	count := 0
	for _, n := range in {
		count += n
	}
	arrivals := tape.Matrix(count, s.table.Cols())
	return arrivals, s.Team.AllToAll(s.Stream, arrivals, rows, in, out)
}

// read returns the rows of the batch's nodes.
func (s *state) read(tape *nn.Tape) kernels.Matrix {
	served := tape.Matrix(s.served.Rows(), s.table.Cols())
	kernels.Run(s.Stream, kernels.Join{Out: served, Parts: [8]kernels.Source{{In: s.table, Rows: s.served}}})
	rows, reading := s.swap(tape, served, s.serving, s.reading)
	reading.Wait(s.Stream)
	return rows
}

// send starts the new rows on their way. They travel while the step goes on.
func (s *state) send(tape *nn.Tape, rows kernels.Matrix) {
	if rows.Cols() != s.table.Cols() {
		panic(fmt.Sprintf("the model's Mail returned rows of %v, but its fields are %d wide", rows, s.table.Cols()))
	}
	s.arrivals, s.sending = s.swap(tape, rows, s.sent, s.arriving)
}

// store writes the rows that were sent to this rank.
func (s *state) store(learning bool) {
	s.sending.Wait(s.Stream)
	kernels.Run(s.Stream, kernels.Put{Out: s.table, In: s.arrivals, Rows: s.stored})
	for rank := range s.asked {
		if learning && rank != s.Team.World().Rank() {
			s.learningBytes += int64(4 * s.table.Cols() * (s.serving[rank] + s.reading[rank] + s.sent[rank] + s.arriving[rank]))
		}
	}
}
