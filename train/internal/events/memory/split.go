package memory

import (
	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/internal/slab"
	"github.com/weftgraph/weft/internal/sparseset"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
	"github.com/weftgraph/weft/plan"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/encoder"
)

// On a small graph, or around hubs, the ranks read many of the same nodes, and each would update them all.
// A split gives each such node one updater among its readers. That sends the new state to the others,
// and they send their gradients back. Both all-to-alls lie on the critical path, so only shared memory is fast enough.
//
// The ranks tell each other their nodes along with their requests. So all find the same split, and whether it pays.

// maxRanksToSplit bounds the lists that a rank reads, and the ranks that it waits for.
const maxRanksToSplit = 8

// A splitter is a rank's part in the split of the present step.
type splitter struct {
	rank    encoder.Rank
	me      int
	minRows int  // that a split must spare each rank
	pays    bool // in this step

	read     *sparseset.Set // the nodes with a state that any rank reads
	updaters []int32        // by number in that set
	ownRows  []int32        // by number in that set: the node's among those that this rank updates, if it does

	// The batch's nodes are gathered, and their states arrive, in the order of their updaters.
	places  []int32   // by local index
	own     plan.Span // the places that this rank updates
	reads   []int32   // rows of the table, by place
	byLocal nn.Index  // places on the device

	// The all-to-all of states, in which a rank also sends to itself.
	sendCounts, recvCounts []int
	sendList               []int32  // among its own
	sent                   nn.Index // sendList on the device
}

// SplitUpdates has later steps on exact state split their updates, where that spares each rank's updater so many
// multiply-adds. It does nothing unless the ranks are a few on one host's CPU. All ranks call it together.
func (m *Memory) SplitUpdates(tape *nn.Tape, update func(rows nn.Tensor) nn.Tensor, minSaving int) {
	world, device := m.rank.World(), m.rank.Device()
	ranks := world.Size()
	onOneHost := len(world.HostRanks()) == ranks && device.IsHost()
	keepsState := m.used[freshRows]
	if ranks == 1 || ranks > maxRanksToSplit || !onOneHost || !keepsState {
		return
	}
	before := device.Operations()
	tape.Begin(false)
	update(tape.Constant(m.table.RowRange(0, 1)))
	multiplyAdds := int(device.Operations()-before) / 2 // of one row
	m.splitter = &splitter{
		rank:       m.rank,
		me:         world.Rank(),
		minRows:    minSaving / max(multiplyAdds, 1),
		read:       sparseset.New(m.router.History.Events.Nodes),
		sendCounts: make([]int, ranks),
		recvCounts: make([]int, ranks),
	}
}

func (m *Memory) maySplit() bool { return m.splitter != nil && m.pass.Lag == 1 }

// hasState is false for a dummy too.
func (b *Batch) hasState(local int) bool { return local < len(b.HasState) && b.HasState[local] }

// sendNodes starts to tell all ranks which nodes with a state this one reads.
func (b *Batch) sendNodes(world *spmd.World) {
	if b.nodeLists == nil {
		b.nodeLists = spmd.NewSwapper[int32](world)
	}
	b.nodeLists.Wait()
	nodes := b.nodeLists.Send[0][:0]
	for local, node := range b.Nodes {
		if b.hasState(local) {
			nodes = append(nodes, node)
		}
	}
	for rank := range b.nodeLists.Send {
		b.nodeLists.Send[rank] = nodes
	}
	b.nodeLists.Start()
}

// chooseUpdaters gives each node to the reader that draws highest for it, and reports whether that pays.
func (s *splitter) chooseUpdaters(nodeLists [][]int32) bool {
	draw := func(node, rank int32) random.Key { return random.Key(node).At(int(rank)) }
	s.read.Reset()
	s.updaters = s.updaters[:0]
	spared := 0
	for rank, nodes := range nodeLists {
		for _, node := range nodes {
			if s.read.Add(node) {
				s.updaters = append(s.updaters, int32(rank))
				continue
			}
			spared++
			if updater := &s.updaters[s.read.Number(node)]; draw(node, int32(rank)) > draw(node, *updater) {
				*updater = int32(rank)
			}
		}
	}
	return spared > s.minRows*len(nodeLists)
}

// updaterOf returns the rank that updates one of this rank's nodes. It keeps those without a state, since one stands for many.
func (s *splitter) updaterOf(b *Batch, local int) int {
	if !b.hasState(local) {
		return s.me
	}
	return int(s.updaters[s.read.Number(b.Nodes[local])])
}

// stage finds a batch's split. If that pays, it stages its indices, and returns the rows to read in its order.
func (s *splitter) stage(upload *nn.BatchUpload, b *Batch, reads []int32) []int32 {
	b.nodeLists.Wait()
	if s.pays = s.chooseUpdaters(b.nodeLists.Recv); !s.pays {
		return reads
	}
	s.sortByUpdater(b)
	s.listSends(b)
	s.byLocal = upload.Index(s.places, len(s.places))
	s.sent = upload.Index(s.sendList, s.own.Len())
	s.reads = slab.Resized(s.reads, len(reads))
	for local, place := range s.places {
		s.reads[place] = reads[local]
	}
	return s.reads
}

// sortByUpdater is a stable counting sort of the batch's nodes, which is the order in which their states arrive.
func (s *splitter) sortByUpdater(b *Batch) {
	clear(s.recvCounts)
	for local := range b.Nodes {
		s.recvCounts[s.updaterOf(b, local)]++
	}
	var next [maxRanksToSplit + 1]int
	for rank, count := range s.recvCounts {
		next[rank+1] = next[rank] + count
	}
	s.own = plan.Span{From: next[s.me], To: next[s.me+1]}
	s.places = s.places[:0]
	for local := range b.Nodes {
		updater := s.updaterOf(b, local)
		s.places = append(s.places, int32(next[updater]))
		next[updater]++
	}
}

// listSends lists, for each rank in turn, the states that it reads and this one updates.
func (s *splitter) listSends(b *Batch) {
	s.ownRows = slab.Resized(s.ownRows, len(s.updaters))
	for local, node := range b.Nodes {
		if b.hasState(local) {
			s.ownRows[s.read.Number(node)] = s.places[local] - int32(s.own.From)
		}
	}
	s.sendList = s.sendList[:0]
	for rank, nodes := range b.nodeLists.Recv {
		before := len(s.sendList)
		if rank == s.me { // with the nodes that have no state
			for row := range int32(s.own.Len()) {
				s.sendList = append(s.sendList, row)
			}
			nodes = nil
		}
		for _, node := range nodes {
			if number := s.read.Number(node); int(s.updaters[number]) == s.me {
				s.sendList = append(s.sendList, s.ownRows[number])
			}
		}
		s.sendCounts[rank] = len(s.sendList) - before
	}
}

// update takes the rows as stage has ordered them. It returns them and their new states, by local index.
func (s *splitter) update(in nn.Tensor, update func(rows nn.Tensor) nn.Tensor) (rows, state nn.Tensor) {
	own := update(in.Rows(s.own.From, s.own.To))
	all := own.Expand(s.sent).Exchanged(len(s.places), s)
	return in.Expand(s.byLocal), nn.Join(all.Expand(s.byLocal))
}

// Forward implements [nn.Exchange].
func (s *splitter) Forward(out, in kernels.Matrix) {
	s.rank.Team.AllToAll(s.rank.Stream, out, in, s.recvCounts, s.sendCounts).Wait(s.rank.Stream)
}

// Backward implements [nn.Exchange].
func (s *splitter) Backward(dIn, dOut kernels.Matrix) {
	s.rank.Team.AllToAll(s.rank.Stream, dIn, dOut, s.sendCounts, s.recvCounts).Wait(s.rank.Stream)
}
