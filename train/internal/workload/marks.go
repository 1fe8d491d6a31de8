package workload

// Marks give some of the nodes a number, and forget them in time proportional to how many they are.
type Marks struct {
	values []int32 // the number plus one
	Marked []int32 // in the order added
}

// NewMarks returns marks for so many nodes.
func NewMarks(nodes int) *Marks { return &Marks{values: make([]int32, nodes)} }

// Add numbers a node by its place in Marked, and reports whether it is new.
func (m *Marks) Add(node int32) bool {
	if m.values[node] != 0 {
		return false
	}
	m.Marked = append(m.Marked, node)
	m.values[node] = int32(len(m.Marked))
	return true
}

// Set gives a marked node another number.
func (m *Marks) Set(node int32, number int) { m.values[node] = int32(number) + 1 }

// Get returns a node's number, or −1.
func (m *Marks) Get(node int32) int32 { return m.values[node] - 1 }

// Reset forgets all nodes, and marks the given ones.
func (m *Marks) Reset(nodes ...int32) {
	for _, node := range m.Marked {
		m.values[node] = 0
	}
	m.Marked = m.Marked[:0]
	for _, node := range nodes {
		m.Add(node)
	}
}
