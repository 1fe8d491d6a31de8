package train

import (
	"math"
	"reflect"

	"github.com/weftgraph/weft/internal/usage"
	"github.com/weftgraph/weft/model"
	"github.com/weftgraph/weft/train/internal/workload"
)

// Settings decide what a run computes. They are saved with it, each under its flag's name.
type Settings = workload.Settings

// Defaults returns the settings that flags change.
func Defaults() Settings {
	return Settings{
		Model: "tgn", Epochs: 10, Patience: 3, Batch: 200, LearningRate: 1e-3,
		Width: 100, Heads: 2, Neighbours: 10, Dropout: 0.1, PairFeatures: true,
	}
}

// differing returns the flags in which two settings differ.
func differing(a, b Settings) (flags []string) {
	for field, value := range reflect.ValueOf(a).Fields() {
		if !value.Equal(reflect.ValueOf(b).FieldByIndex(field.Index)) {
			flags = append(flags, field.Tag.Get("json"))
		}
	}
	return flags
}

func check(s Settings) error {
	entry, err := model.FindEvent(s.Model)
	if err != nil {
		return usage.Errorf("--model: %w", err)
	}
	for _, flag := range differing(s, Defaults()) {
		if !entry.Heeds(flag) {
			return usage.Errorf("--%s does not apply to --model %s; leave it out", flag, s.Model)
		}
	}
	for _, rule := range []struct {
		flag  string
		value any
		holds bool
		want  string
	}{
		{"epochs", s.Epochs, s.Epochs >= 1, "at least 1"},
		{"patience", s.Patience, s.Patience >= 0, "at least 1, or 0 never to stop early"},
		{"batch", s.Batch, s.Batch >= 1, "at least 1"},
		{"lr", s.LearningRate, s.LearningRate > 0 && !math.IsInf(s.LearningRate, 0), "a number above 0"},
		{"width", s.Width, s.Width >= 1 && s.Width <= 8192, "from 1 to 8192"},
		{"heads", s.Heads, s.Heads >= 1 && s.Width%s.Heads == 0 || !entry.Heeds("heads"), "a divisor of --width"},
		{"neighbours", s.Neighbours, s.Neighbours >= 0, "at least 0"},
		{"dropout", s.Dropout, s.Dropout >= 0 && float32(s.Dropout) < 1, "at least 0 and below 1"},
	} {
		if !rule.holds {
			return usage.Errorf("--%s is %v; make it %s", rule.flag, rule.value, rule.want)
		}
	}
	return nil
}
