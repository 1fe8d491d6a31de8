package cli

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/weftgraph/weft/model"
	"github.com/weftgraph/weft/train"
)

// A setting is the flag of one field of train.Settings.
type setting struct {
	flag cli.Flag
	// choose copies the flag's value, if the user gave one.
	choose func(c *cli.Context, to *train.Settings)
}

func settings() []setting {
	type s = train.Settings
	const training, shape = "Training:", "The model:"
	return []setting{
		bind(training, "epochs", "train for at most `E` epochs", func(s *s) *int { return &s.Epochs }),
		bind(training, "patience", "stop after `P` epochs without a better validation score; 0 never stops", func(s *s) *int { return &s.Patience }),
		bind(training, "batch", "`B` events a step, over all ranks", func(s *s) *int { return &s.Batch }),
		bind(training, "lr", "Adam's learning `RATE`", func(s *s) *float64 { return &s.LearningRate }),
		bind(training, "seed", "the `SEED` of weights, negatives and dropout", func(s *s) *uint64 { return &s.Seed }),
		bind(shape, "model", "the model's `NAME`: "+strings.Join(model.EventNames(), ", "), func(s *s) *string { return &s.Model }),
		bind(shape, "width", "the width `W` of states, time codes and embeddings", func(s *s) *int { return &s.Width }),
		bind(shape, "heads", "`H` attention heads", func(s *s) *int { return &s.Heads }),
		bind(shape, "neighbours", "attend over a node's `K` latest events", func(s *s) *int { return &s.Neighbours }),
		bind(shape, "dropout", "the `SHARE` of attention weights to drop", func(s *s) *float64 { return &s.Dropout }),
		bind(shape, "pair-features", "let the scorer see how often and how lately two nodes met", func(s *s) *bool { return &s.PairFeatures }),
	}
}

func bind[T any](category, name, text string, field func(*train.Settings) *T) setting {
	defaults := train.Defaults()
	s := setting{choose: func(c *cli.Context, to *train.Settings) {
		if c.IsSet(name) {
			*field(to) = c.Value(name).(T)
		}
	}}
	switch value := any(*field(&defaults)).(type) {
	case int:
		s.flag = &cli.IntFlag{Name: name, Category: category, Usage: text, Value: value}
	case uint64:
		s.flag = &cli.Uint64Flag{Name: name, Category: category, Usage: text, Value: value}
	case float64:
		s.flag = &cli.Float64Flag{Name: name, Category: category, Usage: text, Value: value}
	case string:
		s.flag = &cli.StringFlag{Name: name, Category: category, Usage: text, Value: value}
	case bool:
		s.flag = &cli.BoolFlag{Name: name, Category: category, Usage: text, Value: value}
	}
	return s
}
