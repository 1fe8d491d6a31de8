package snapshots

import (
	"github.com/weftgraph/weft/internal/pile"
	"github.com/weftgraph/weft/model"
)

// chunkMemory is the host's memory for the samples and the layout of one chunk of windows.
// All of it is taken back when the next chunk's samples are made.
type chunkMemory struct {
	ints    pile.Pile[int32]
	floats  pile.Pile[float32]
	samples pile.Pile[sample]
	frames  pile.Pile[frame]
	pieces  pile.Pile[piece]
	stages  pile.Pile[stage]
	steps   pile.Pile[model.Step]

	read []int // of snapshotsRead
}

func (m *chunkMemory) clear() {
	m.ints.Clear()
	m.floats.Clear()
	m.samples.Clear()
	m.frames.Clear()
	m.pieces.Clear()
	m.stages.Clear()
	m.steps.Clear()
}
