package events

import (
	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/spmd"
)

// ReadHistory returns a dataset's events and their index, which the ranks of a host share, with this
// rank's share of the edge features. All ranks call it together.
func ReadHistory(world *spmd.World, dataset *io.Dataset) (*graph.History, error) {
	if world.Size() == 1 { // with nothing to share, one pass over the shards will do
		stream, err := dataset.ReadStream()
		if err != nil {
			return nil, err
		}
		return graph.NewHistory(stream), nil
	}
	memory, err := world.Share(graph.HistoryBytes(dataset.Nodes, dataset.Events), func(memory []byte) error {
		history := graph.HistoryIn(memory, dataset.Nodes, dataset.Events)
		err := dataset.FillEvents(history.Events)
		if err == nil {
			history.Index()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	history := graph.HistoryIn(memory, dataset.Nodes, dataset.Events)
	return history, dataset.FillFeatures(history.Events, world.Rank(), world.Size())
}
