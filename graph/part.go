package graph

// A Part is one share of a static undirected graph: the nodes that it owns, and replicas of the
// nodes within some hops of them. A node's local number is its place in Nodes.
type Part struct {
	// Nodes holds global numbers: the owned nodes and then the replicas of each hop, all rising.
	Nodes []int32
	Owned int

	// Sources[Starts[v]:Starts[v+1]] are all the neighbours of the local node v, by local number
	// and in the order of their global ones. The nodes of the last hop have empty lists.
	Starts, Sources []int32

	Degrees  []int32  // in the whole graph, for every local node
	Features Features // for every local node
	Labels   []int32  // for the owned nodes; -1 for none
	Splits   []uint8  // for the owned nodes: 0 none, 1 training, 2 validation, 3 test
}

// SparseFeatures list the features that are not zero: those of row v are from Starts[v] up to Starts[v+1].
type SparseFeatures struct {
	Starts, Columns []int32
	Values          []float32
}
