package report

import "strconv"

// A table has a heading for each row and each column.
type table struct {
	Caption string
	Corner  string // the heading of the rows' headings
	Columns []key
	Rows    []row
}

type row struct {
	Key   key
	Cells []string
	Style string
	Flag  string // says in words what the style shows
}

func newTable(caption, corner string, columns ...string) *table {
	t := &table{Caption: caption, Corner: corner}
	for _, name := range columns {
		t.Columns = append(t.Columns, key{Name: name})
	}
	return t
}

// runTable has a column for each run.
func runTable(caption, corner string, runs []*run) *table {
	return &table{Caption: caption, Corner: corner, Columns: keys(runs)}
}

func (t *table) add(k key, cells ...string) { t.Rows = append(t.Rows, row{Key: k, Cells: cells}) }

func keys(runs []*run) (all []key) {
	for _, r := range runs {
		all = append(all, r.Key)
	}
	return all
}

// at formats one rank's figure, if there is one.
func at(values []float64, rank int, q quantity) string {
	if rank >= len(values) {
		return absent
	}
	return q.format(values[rank])
}

// rankTable has a row for each of a run's ranks.
func rankTable(r *run, caption string, q quantity, layers ...layer) *table {
	t, ranks := newTable(caption+" by rank of "+r.Key.label(), "Rank"), 0
	for _, l := range layers {
		t.Columns, ranks = append(t.Columns, key{Name: l.name}), max(ranks, len(l.values))
	}
	for rank := range ranks {
		var cells []string
		for _, l := range layers {
			cells = append(cells, at(l.values, rank, q))
		}
		t.add(key{Name: strconv.Itoa(rank)}, cells...)
	}
	return t
}
