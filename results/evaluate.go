package results

import (
	"cmp"
	"context"
	"slices"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/spmd"
	"github.com/weftgraph/weft/train"
)

// A Protocol says how a run is judged. Each field is the flag of the same name, and empty for its default.
// All but Split are for the links of an event stream.
type Protocol struct {
	Split      string // test or val
	Task       string // links, to judge those of a model that has learned labels too
	Negatives  string // random, historical or inductive
	Candidates string // a number, all, nodes, or a file
	Visible    string // event or batch
	Hits       []int
}

// Judged is a model's scores beside its baselines', under the keys of the split.
type Judged struct {
	Test         train.Scores            `json:"test,omitempty"`
	Baselines    map[string]train.Scores `json:"baselines,omitempty"`
	Val          train.Scores            `json:"val,omitempty"`
	ValBaselines map[string]train.Scores `json:"val_baselines,omitempty"`
	Events       int                     `json:"events,omitempty"`
}

func judged(split train.Split, model train.Scores, baselines map[string]train.Scores) Judged {
	if split == train.Validation {
		return Judged{Val: model, ValBaselines: baselines}
	}
	return Judged{Test: model, Baselines: baselines}
}

// An Evaluation is what [Evaluate] found.
type Evaluation struct {
	Model     string `json:"model"`
	BestEpoch int    `json:"best_epoch"`
	Judged
	// NewNodes is of those events alone that have an end which the training split lacks. It is nil if there are none.
	NewNodes *Judged `json:"new_nodes,omitempty"`
	Protocol string  `json:"protocol"`
}

func (p Protocol) check() error {
	for _, choice := range []struct {
		flag, value, words string
		among              []string
	}{
		{"split", p.Split, "test or val", []string{"test", "val"}},
		{"task", p.Task, "links or labels", []string{"links", "labels"}},
		{"negatives", p.Negatives, "random, historical or inductive", []string{"random", "historical", "inductive"}},
		{"visible", p.Visible, "event or batch", []string{"event", "batch"}},
	} {
		if choice.value != "" && !slices.Contains(choice.among, choice.value) {
			return usage.Errorf("--%s is %q; choose %s", choice.flag, choice.value, choice.words)
		}
	}
	if len(p.Hits) > 0 && slices.Min(p.Hits) < 1 {
		return usage.Errorf("--hits has %d; list ranks from 1, as in 1,10", slices.Min(p.Hits))
	}
	return nil
}

// Evaluate scores a run's best model on a held-out split.
func Evaluate(ctx context.Context, team *spmd.Team, job Job, p Protocol) (*Evaluation, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	s, err := job.open(ctx, team)
	if err != nil {
		return nil, err
	}
	e, split := &Evaluation{Model: s.Settings.Model, BestEpoch: s.Epoch}, train.Test
	if p.Split == "val" {
		split = train.Validation
	}
	task, reason := cmp.Or(p.Task, s.task()), "applies to the links of an event stream"
	switch {
	case s.ofEvents() && task == "links":
		return e, s.judgeLinks(e, split, p)
	case task != s.task():
		return nil, usage.Errorf("%s was not trained for %s; leave out --task", s.Run, task)
	case s.ofEvents():
		reason = "applies only with --task links"
	}
	if err := refuse(reason, option{"--negatives", p.Negatives != ""}, option{"--candidates", p.Candidates != ""}, option{"--visible", p.Visible != ""},
		option{"--hits", p.Hits != nil}, option{"a flag for reading times", s.Import != io.EventOptions{}}); err != nil {
		return nil, err
	}
	scores, baselines, protocol, err := s.Score(ctx, split)
	e.Judged, e.Protocol = judged(split, scores, baselines), protocol
	return e, err
}
