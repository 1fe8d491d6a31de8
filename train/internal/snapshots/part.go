package snapshots

import (
	"math"

	"github.com/weftgraph/weft/kernels"
)

// A part is what the device has of a stretch: the features that some nodes' aggregates are made
// of. Those are all nodes, except under node mini-batches.
type part struct {
	nodes    subset
	versions subset // of the stretch's feature rows
	features kernels.Matrix
	changes  []*change // by snapshot, once worked out
}

// A subset numbers some of the integers below a limit. The zero subset is all of them, as themselves.
type subset struct {
	members []int32
	places  map[int32]int32
}

func newSubset() subset { return subset{places: map[int32]int32{}} }

func (s *subset) add(member int32) {
	if _, known := s.places[member]; !known {
		s.places[member], s.members = int32(len(s.members)), append(s.members, member)
	}
}

func (s *subset) count(limit int) int {
	if s.places == nil {
		return limit
	}
	return len(s.members)
}

func (s *subset) member(place int) int32 {
	if s.places == nil {
		return int32(place)
	}
	return s.members[place]
}

func (s *subset) place(member int32) int32 {
	if s.places == nil {
		return member
	}
	return s.places[member]
}

// partOf puts a stretch's part on the device, if it is not there.
func (a *aggregates) partOf(held *stretch) *part {
	if held.part != nil {
		return held.part
	}
	p := &part{nodes: a.wanted[held.first], changes: make([]*change, len(held.Snapshots))}
	if p.nodes.places != nil {
		p.versions = newSubset()
		for i := range held.Snapshots {
			snapshot := &held.Snapshots[i]
			for _, node := range p.nodes.members {
				a.messages.into(&a.now, snapshot.Topology, a.messages.factors(snapshot.Topology, held), node)
				for _, source := range a.now.sources {
					p.versions.add(snapshot.Rows[source])
				}
			}
		}
	}
	width := held.Features.Width
	rows := p.versions.count(len(held.Features.Values) / width)
	values := make([]float32, rows*width)
	for i := range rows {
		for j, x := range held.Features.Row(int(p.versions.member(i))) {
			if !math.IsNaN(float64(x)) { // a missing value counts as the mean
				values[i*width+j] = a.statistics.Standard(x, j)
			}
		}
	}
	arena := a.lasting
	if !held.kept {
		arena = a.fetched
	}
	p.features = arena.Matrix(rows, width)
	kernels.Upload(a.stream, p.features, values)
	held.part = p
	return p
}
