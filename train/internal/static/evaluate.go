package static

import (
	"math"
	"slices"

	"github.com/weftgraph/weft/graph"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train/internal/workload"
)

// borders number the rows that a rank holds between two layers: those of the nodes that it owns, and
// then, rank by rank, those of its replicas of others'.
type borders struct {
	world         *spmd.World
	owners        []int32 // parts
	rows          []int32 // by node; −1 for none
	owned, held   int
	wanted, asked [][]int32 // nodes, by rank
}

func newBorders(world *spmd.World, owners []int32) *borders {
	b := &borders{world: world, owners: owners, rows: make([]int32, len(owners)), wanted: make([][]int32, world.Size()), asked: make([][]int32, world.Size())}
	for node, part := range owners {
		if b.rows[node] = -1; int(part)%world.Size() == world.Rank() {
			b.rows[node], b.owned = int32(b.owned), b.owned+1
		}
	}
	return b
}

// add notes a part's nodes.
func (b *borders) add(nodes []int32) {
	for _, node := range nodes {
		if rank := int(b.owners[node]) % b.world.Size(); b.rows[node] < 0 {
			b.rows[node], b.wanted[rank] = 0, append(b.wanted[rank], node)
		}
	}
}

// ask tells the other ranks which of their nodes this one has replicas of.
func (b *borders) ask() {
	spmd.Swap(b.world, b.wanted, b.asked)
	b.held = b.owned
	for _, node := range slices.Concat(b.wanted...) {
		b.rows[node], b.held = int32(b.held), b.held+1
	}
	b.owners = nil
}

// complete fills the replicas' rows of a table from their owners'.
func (b *borders) complete(table []float32) {
	width, at := len(table)/max(b.held, 1), b.owned
	send, received := make([][]float32, len(b.asked)), make([][]float32, len(b.asked))
	for rank, nodes := range b.asked {
		send[rank], received[rank], at = b.pick(nil, table, width, nodes), slices.Clip(table[at*width:][:len(b.wanted[rank])*width]), at+len(b.wanted[rank])
	}
	spmd.Swap(b.world, send, received)
}

// pick appends some nodes' rows.
func (b *borders) pick(picked, table []float32, width int, nodes []int32) []float32 {
	picked = slices.Grow(picked, width*len(nodes))
	for _, node := range nodes {
		picked = append(picked, table[int(b.rows[node])*width:][:width]...)
	}
	return picked
}

// infer passes visit what the first so many layers make of each part's owned nodes. It takes all parts through one layer before the
// next, so every replica has its owner's row, and the result is that of the whole graph.
func (w *Workload) infer(layers int, visit func(p *part, rows []float32)) {
	together := 1
	if len(w.dataset.Parts) == 1 { // it has no borders
		together = layers
	}
	for i := 0; i < layers; i += together {
		below, above := w.between[(i+1)%2], &w.between[i%2]
		for turn := range w.mine {
			p := w.take(turn)
			if p.Owned == 0 {
				continue
			}
			w.tape.Begin(false)
			v := w.wholeView(p)
			g := w.graph(v, 0)
			x := g.Features()
			if i > 0 {
				in := w.tape.Matrix(len(p.Nodes), len(below)/w.borders.held)
				w.rows = w.borders.pick(w.rows[:0], below, in.Cols(), v.nodes)
				kernels.Upload(w.Stream, in, w.rows)
				x = w.tape.Constant(in)
			}
			for _, layer := range w.layers[i:][:together] {
				x = layer(g, x)
			}
			w.rows = workload.Download(w.Stream, w.rows[:0], x.Gather(v.owned))
			values, width := w.rows, len(w.rows)/p.Owned
			if i+together == layers {
				visit(p, values)
				continue
			}
			*above = slices.Grow((*above)[:0], w.borders.held*width)[:w.borders.held*width]
			for row, node := range p.Nodes[:p.Owned] {
				copy((*above)[int(w.borders.rows[node])*width:], values[row*width:][:width])
			}
		}
		if i+together < layers {
			w.borders.complete(*above)
		}
	}
}

// Outlook returns what the model says, on a rank that is alone. A node's vector is the input of the last layer, if there is another.
func (w *Workload) Outlook() *workload.Outlook {
	byNode := func(layers int) (table graph.Features) {
		w.infer(layers, func(p *part, rows []float32) {
			if table.Width = len(rows) / p.Owned; table.Values == nil {
				table.Values = make([]float32, w.dataset.Nodes*table.Width)
			}
			for row, node := range p.Nodes[:p.Owned] {
				copy(table.Row(int(node)), rows[row*table.Width:])
			}
		})
		return table
	}
	return &workload.Outlook{
		Vectors: func() graph.Features { return byNode(max(len(w.layers)-1, 1)) },
		Classes: func() graph.Features { return byNode(len(w.layers)) },
	}
}

// Revisit implements workload.Workload.
func (w *Workload) Revisit(workload.Split) { w.scores[test] = nil }

// Evaluate implements workload.Workload. One pass scores both splits.
func (w *Workload) Evaluate(split workload.Split) workload.Scores {
	if w.scores[test] == nil {
		classes, sums := len(w.dataset.Classes), make([]float64, 2*splits)
		w.infer(len(w.layers), func(p *part, logits []float32) {
			for node, split := range p.Splits {
				if row := logits[node*classes:][:classes]; split > training {
					right, loss := judge(row, int(p.Labels[node]))
					sums[2*split], sums[2*split+1] = sums[2*split]+right, sums[2*split+1]+loss
				}
			}
		})
		sums = spmd.Total(w.Team.World(), sums)
		for _, split := range []int{validation, test} {
			w.scores[split] = w.score(split, sums[2*split], sums[2*split+1])
		}
	}
	return w.scores[validation+int(split)]
}

// judge returns whether some logits are right, and their cross-entropy.
func judge(logits []float32, class int) (right, loss float64) {
	top, total := slices.Max(logits), 0.0
	for _, logit := range logits {
		total += math.Exp(float64(logit - top))
	}
	return workload.Right(logits, class), math.Log(total) + float64(top-logits[class])
}

func (w *Workload) score(split int, right, loss float64) workload.Scores {
	nodes := 0.0
	for _, count := range w.counts[split] {
		nodes += count
	}
	return workload.Scores{"accuracy": right / nodes, "loss": loss / nodes}
}

// Baselines implements workload.Workload. The majority gives every node the classes' shares among the training nodes, each counted once more.
func (w *Workload) Baselines(split workload.Split) map[string]workload.Scores {
	var logits []float32
	for _, count := range w.counts[training] {
		logits = append(logits, float32(math.Log1p(count)))
	}
	var right, loss float64
	for class, count := range w.counts[validation+int(split)] {
		hit, miss := judge(logits, class)
		right, loss = right+count*hit, loss+count*miss
	}
	return map[string]workload.Scores{"majority": w.score(validation+int(split), right, loss)}
}
