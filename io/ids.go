package io

// IDs is the table of users' own ids, by node. Ids are text: 007 and 7 are different nodes.
// In a bipartite graph sources and destinations have separate ids, so one text may name two nodes.
type IDs struct {
	Names []string
	// Sides holds 0 for a source and 1 for a destination. It is nil unless the graph is bipartite.
	Sides []uint8
}

// numbering gives ids their nodes while a file is read.
type numbering struct {
	IDs
	bipartite bool
	nodes     [2]map[string]int32
}

func newNumbering(bipartite bool) *numbering {
	n := &numbering{bipartite: bipartite, nodes: [2]map[string]int32{{}, {}}}
	if !bipartite {
		n.nodes[1] = n.nodes[0]
	}
	return n
}

// node returns the node of an id on one side, which is new if the id is.
func (n *numbering) node(id []byte, side uint8) int32 {
	node, known := n.nodes[side][string(id)]
	if !known {
		node = int32(len(n.Names))
		n.Names = append(n.Names, string(id))
		n.nodes[side][n.Names[node]] = node
		if n.bipartite {
			n.Sides = append(n.Sides, side)
		}
	}
	return node
}
