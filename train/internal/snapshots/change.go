package snapshots

import (
	"math"
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/nn"
)

// A change turns the aggregate of one snapshot's features into the next one's.
//
// A term of an aggregate is a version of a node's features times a coefficient, so one comparison
// of terms covers added, removed and reweighted edges, changed features, and changed degrees. That
// is why an aggregate is kept without its nodes' own Target, which any change of degree would alter.
type change struct {
	amend sparse // for every row, most of them empty; combined with the rows' old values
	// redo replaces rows. A maximum cannot be un-taken, so a row that loses a term is made again.
	// Remembering winners would spare few: with many features, nearly every term wins somewhere.
	redo     sparse
	redone   []int32 // its rows
	fallBack bool    // the patches would cost too much of what starting again does
}

// changeTo returns the change into a stretch's i-th snapshot, for i > 0.
func (a *aggregates) changeTo(held *stretch, i int) *change {
	p := a.partOf(held)
	if p.changes[i] != nil {
		return p.changes[i]
	}
	c, before, now := new(change), &held.Snapshots[i-1], &held.Snapshots[i]
	c.amend.reset()
	c.redo.reset()
	was, is := a.messages.factors(before.Topology, held), a.messages.factors(now.Topology, held)
	a.altered = a.altered[:0]
	for node := range now.Rows {
		a.altered = append(a.altered, before.Rows[node] != now.Rows[node] || was.source[node] != is.source[node])
	}
	rows, total := p.nodes.count(a.nodes), 0
	for row := range rows {
		total += a.messages.count(now.Topology, p.nodes.member(row))
	}
	for row := 0; row < rows && !c.fallBack; row++ {
		node := p.nodes.member(row)
		if !a.untouched(before.Topology, now.Topology, node) {
			a.messages.into(&a.before, before.Topology, was, node)
			a.messages.into(&a.now, now.Topology, is, node)
			a.compare(c, p, before, now, row)
		}
		c.amend.endRow()
		c.fallBack = float64(len(c.amend.columns)+len(c.redo.columns)) > a.fallBack*float64(total)
	}
	if c.fallBack {
		c = &change{fallBack: true}
	}
	p.changes[i] = c
	return c
}

func (a *aggregates) untouched(before, now *graph.Topology, node int32) bool {
	oldSources, oldWeights := before.Into(node)
	sources, weights := now.Into(node)
	if len(sources) != len(oldSources) {
		return false
	}
	for i, source := range sources {
		if source != oldSources[i] || weights[i] != oldWeights[i] || a.altered[source] {
			return false
		}
	}
	return true
}

// compare adds to a change the difference between a row's terms in a.before and in a.now.
func (a *aggregates) compare(c *change, p *part, before, now *graph.Snapshot, row int) {
	start, lost, left := len(c.amend.columns), float32(0), float32(0)
	old, fresh := a.before, a.now
	for i, j := 0, 0; i < len(old.sources) || j < len(fresh.sources); {
		removed := i < len(old.sources) && (j == len(fresh.sources) || old.sources[i] <= fresh.sources[j])
		added := j < len(fresh.sources) && (i == len(old.sources) || fresh.sources[j] <= old.sources[i])
		if removed && added && old.coefficients[i] == fresh.coefficients[j] && before.Rows[old.sources[i]] == now.Rows[old.sources[i]] {
			i, j, left = i+1, j+1, max(left, fresh.coefficients[j], -fresh.coefficients[j])
			continue
		}
		if removed {
			c.amend.add(p.versions.place(before.Rows[old.sources[i]]), -old.coefficients[i])
			i, lost = i+1, max(lost, old.coefficients[i], -old.coefficients[i], math.SmallestNonzeroFloat32)
		}
		if added {
			c.amend.add(p.versions.place(now.Rows[fresh.sources[j]]), fresh.coefficients[j])
			j++
		}
	}
	// A row is also made again if that takes no more terms, or if what is taken away dwarfs what
	// stays, whose digits the sum has then lost.
	if lost > 0 && a.messages.Reduce != nn.BySum || len(c.amend.columns)-start >= len(fresh.sources) || lost > 16*left {
		c.amend.columns, c.amend.values = c.amend.columns[:start], c.amend.values[:start]
		a.addTerms(&c.redo, p, now)
		c.redo.endRow()
		c.redone = append(c.redone, int32(row))
	}
}

// addTerms adds a.now to a sparse matrix's last row.
func (a *aggregates) addTerms(to *sparse, p *part, snapshot *graph.Snapshot) {
	to.values = append(to.values, a.now.coefficients...)
	to.columns = slices.Grow(to.columns, len(a.now.sources))
	for _, source := range a.now.sources {
		to.columns = append(to.columns, p.versions.place(snapshot.Rows[source]))
	}
}
