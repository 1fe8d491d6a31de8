package results

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train"
)

// A Request says what to predict. Each field is the flag of the same name. With none, it is what the run was trained for.
type Request struct {
	Moment
	Top     int
	NewOnly bool
	Pairs   string
}

const defaultTop = 10

// Predict returns a table of links, forecasts or labels.
func Predict(ctx context.Context, team *spmd.Team, job Job, r Request) ([]io.Column, error) {
	ofTop := []option{{"--top", r.Top != 0}, {"--new-only", r.NewOnly}}
	if r.Pairs != "" {
		if err := refuse("does not go with --pairs", append(ofTop, option{"--nodes", r.Nodes != ""})...); err != nil {
			return nil, err
		}
	}
	if r.Top < 0 {
		return nil, usage.Errorf("--top is %d; make it at least 1", r.Top)
	}
	s, err := job.open(ctx, team)
	if err != nil {
		return nil, err
	}
	notLinks := refuse("needs a run that has learned links, and this one has learned "+s.task(), append(ofTop, option{"--pairs", r.Pairs != ""})...)
	if s.task() != "links" && !s.ofEvents() && notLinks != nil {
		return nil, notLinks
	}
	sc, err := s.sceneAt(r.Moment)
	switch {
	case err != nil:
		return nil, err
	case r.Pairs != "":
		return s.scorePairs(sc, r.Pairs)
	case s.task() == "links" || notLinks != nil:
		return s.topLinks(sc, r, cmp.Or(r.Top, defaultTop))
	case s.task() == "forecast":
		return s.ofNodes(sc, r.Moment, forecasts)
	}
	return s.ofNodes(sc, r.Moment, s.labels)
}

// Embed returns a table of the nodes' vectors.
func Embed(ctx context.Context, team *spmd.Team, job Job, m Moment) ([]io.Column, error) {
	s, err := job.open(ctx, team)
	if err != nil {
		return nil, err
	}
	sc, err := s.sceneAt(m)
	if err != nil {
		return nil, err
	}
	return s.ofNodes(sc, m, func(o *train.Outlook, nodes []int32) ([]int32, []io.Column) {
		vectors := o.Vectors()
		column := io.Column{Name: "v", Width: vectors.Width, Floats: make([]float32, 0, len(nodes)*vectors.Width)}
		for _, node := range nodes {
			column.Floats = append(column.Floats, vectors.Row(int(node))...)
		}
		return nodes, []io.Column{column}
	})
}

// ofNodes has rank 0 make a table. Answer returns each row's node, and the columns that follow it.
func (s *inquiry) ofNodes(sc scene, m Moment, answer func(*train.Outlook, []int32) ([]int32, []io.Column)) (table []io.Column, err error) {
	if s.world.Rank() > 0 {
		return nil, nil
	}
	nodes, err := s.nodesOf(m, sc, 0, 1)
	if err != nil {
		return nil, err
	}
	err = sc.look(func(o *train.Outlook) error {
		rows, columns := answer(o, nodes)
		table = append(nodeColumns(sc.ids, rows), columns...)
		return nil
	})
	return table, err
}

func forecasts(o *train.Outlook, nodes []int32) (rows []int32, _ []io.Column) {
	all, step, value := o.Forecast(), io.Column{Name: "step"}, io.Column{Name: "value"}
	for _, node := range nodes {
		for ahead, x := range all.Row(int(node)) {
			rows, step.Ints, value.Floats = append(rows, node), append(step.Ints, int32(ahead+1)), append(value.Floats, x)
		}
	}
	return rows, []io.Column{step, value}
}

// labels gives the likeliest class, its probability, and that of every class.
func (s *inquiry) labels(o *train.Outlook, nodes []int32) ([]int32, []io.Column) {
	all, classes := o.Classes(), s.Dataset.Classes
	if len(classes) < 2 {
		classes = s.Dataset.EventClasses
	}
	columns := []io.Column{{Name: "label", Names: classes}, {Name: "probability"}}
	for _, class := range classes {
		columns = append(columns, io.Column{Name: "p_" + class})
	}
	for _, node := range nodes {
		logits, total := all.Row(int(node)), 0.0
		top := slices.Max(logits)
		for _, logit := range logits {
			total += math.Exp(float64(logit - top))
		}
		columns[0].Picks, columns[1].Floats = append(columns[0].Picks, int32(max(slices.Index(logits, top), 0))), append(columns[1].Floats, float32(1/total))
		for class, logit := range logits {
			columns[2+class].Floats = append(columns[2+class].Floats, float32(math.Exp(float64(logit-top))/total))
		}
	}
	return nodes, columns
}
