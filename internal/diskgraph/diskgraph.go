// Package diskgraph holds an undirected graph in scratch files, with a few bytes of memory for
// each node. It knows no user's file and no way to choose owners.
package diskgraph

import (
	"math/bits"

	"github.com/weftgraph/weft/internal/scratch"
)

// A Graph has distinct edges and no loops.
type Graph struct {
	Space   *scratch.Space
	Degrees []int32 // one for each node
	Edges   int64
	// BothWays counts the edges that were given in both directions.
	BothWays int64

	edges, lists *scratch.File
}

// EachEdge visits every edge once, in the order and the direction of its first occurrence.
func (g *Graph) EachEdge(visit func(u, v int32)) error { return g.edges.EachPair(visit) }

// EachNode visits every node in rising order, with its rising neighbours.
func (g *Graph) EachNode(visit func(node int32, neighbours []int32)) error {
	return g.lists.EachList(visit)
}

// DropEdges frees the room that only EachEdge needs.
func (g *Graph) DropEdges() { g.edges.Close() }

// GroupSize is how many parts share the passes of [Graph.Cut]: each has a bit in a node's mask.
const GroupSize = 32

// A Group is consecutive parts, each with its replicas.
type Group struct {
	Nodes []*scratch.File // for each part its own nodes, and then those of each hop, all rising
	Lists []*scratch.File // in that order, the neighbours of all but the last hop's nodes

	present []uint32 // for each node, the parts that hold it
}

// Cut gathers the parts from first on, in one pass for each hop.
func (g *Graph) Cut(owners []int32, first, count, hops int) (*Group, error) {
	group := &Group{Nodes: g.Space.Files(count), Lists: g.Space.Files(count), present: make([]uint32, len(owners))}
	frontier, reached := make([]uint32, len(owners)), make([]uint32, len(owners))
	for node, owner := range owners {
		if part := int(owner) - first; part >= 0 && part < count {
			reached[node] = 1 << part
		}
	}
	for hop := 0; ; hop++ {
		for node, mask := range reached {
			frontier[node], group.present[node] = mask&^group.present[node], mask
			for rest := frontier[node]; rest != 0; rest &= rest - 1 {
				group.Nodes[bits.TrailingZeros32(rest)].Put(int32(node))
			}
		}
		if hop == hops {
			return group, g.Space.Err()
		}
		err := g.EachNode(func(node int32, neighbours []int32) {
			if mask := frontier[node]; mask != 0 {
				putInEach(group.Lists, mask, node, neighbours)
				for _, neighbour := range neighbours {
					reached[neighbour] |= mask
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
}

// Deal copies each of a file's lists, whose keys are nodes, to the file of every part that holds the node.
func (g *Group) Deal(rows *scratch.File, parts []*scratch.File) error {
	return rows.EachList(func(node int32, row []int32) { putInEach(parts, g.present[node], node, row) })
}

func putInEach(files []*scratch.File, mask uint32, key int32, list []int32) {
	for ; mask != 0; mask &= mask - 1 {
		files[bits.TrailingZeros32(mask)].PutList(key, list)
	}
}
