package pairs

import (
	"context"
	"slices"
	"sort"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/train/internal/encoder"
	"github.com/weftgraph/weft/train/internal/streams"
	"github.com/weftgraph/weft/train/internal/task"
	"github.com/weftgraph/weft/train/internal/walk"
)

// Index implements [encoder.Replay].
func (e *Encoder) Index() *walk.Index { return e.index }

// Tasks implements [encoder.Replay].
func (e *Encoder) Tasks() []task.Task { return []task.Task{e.task} }

// BatchStart implements [encoder.Replay]. Without state, all queries can be asked together.
func (e *Encoder) BatchStart(int) int { return 0 }

// Advance implements [encoder.Replay].
func (e *Encoder) Advance(ctx context.Context, _ int) error { return context.Cause(ctx) }

// State implements [encoder.Replay].
func (e *Encoder) State(ctx context.Context, horizon int) (encoder.NodeState, error) {
	return encoder.NodeState{Events: horizon}, context.Cause(ctx)
}

// Append implements [encoder.Replay].
func (e *Encoder) Append(tail *graph.Events) error {
	e.stream.EdgeFeatures.Values = append(e.stream.EdgeFeatures.Values, tail.EdgeFeatures.Values...)
	e.describer.setNodes(streams.FirstNewNode(tail), tail.NodeFeatures.Values)
	return e.data.Append(tail)
}

// Score implements [encoder.Replay].
func (e *Encoder) Score(to []float32, head task.Head, queries []task.Query) []float32 {
	const (
		pairsOfPiece = 512     // so that one query's candidates spread over the threads
		pairsOfRound = 1 << 13 // that are described before the network takes them
	)
	var round []task.Query
	pairs := 0
	for _, q := range queries {
		for dsts := range slices.Chunk(q.Dsts, pairsOfPiece) {
			part := q
			part.Dsts = dsts
			round = append(round, part)
			if pairs += len(dsts); pairs >= max(pairsOfRound, e.pairsAtOnce()) {
				to = e.scoreRound(to, head, round)
				round, pairs = round[:0], 0
			}
		}
	}
	return e.scoreRound(to, head, round)
}

func (e *Encoder) scoreRound(to []float32, head task.Head, queries []task.Query) []float32 {
	pieces := e.takePieces(len(queries))
	e.threads.Each(len(queries), func(t *thread, i int) {
		pieces[i].examples.Reset()
		pieces[i].examples.AddQuery(queries[i])
		e.describer.describe(t, head, &pieces[i])
	})
	for group := range e.groups(pieces) {
		to = encoder.Download(e.Stream, to, e.infer(head, group))
	}
	return to
}

// At implements [encoder.Replay].
func (e *Encoder) At(ctx context.Context, time int64) (encoder.View, error) {
	return encoder.View{
		Horizon: sort.Search(e.stream.Len(), func(event int) bool { return e.stream.Time[event] > time }),
		Time:    time,
		Tasks:   e.Tasks(),
		ByPair:  e.byPair,
	}, context.Cause(ctx)
}

// byPair makes a query of each run of pairs with one source.
func (e *Encoder) byPair(head task.Head, pairs *task.Examples) []float32 {
	var queries []task.Query
	dsts := make([]int32, len(pairs.Partners))
	first := 0
	for row, root := range pairs.Roots {
		dsts[row] = pairs.Partners[row].Node
		if row+1 == len(dsts) || pairs.Roots[row+1] != root {
			queries = append(queries, task.QueryOf(root.Query(), 0, dsts[first:row+1]))
			first = row + 1
		}
	}
	return e.Score(nil, head, queries)
}
