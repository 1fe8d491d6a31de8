package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/train"
)

func (o outcome) failsWith(status int, texts ...string) {
	o.t.Helper()
	if o.status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(o.stderr, text) }) {
		o.t.Errorf("want status %d and %q, got status %d and %s", status, texts, o.status, o.stderr)
	}
}

// trainNew trains into a new folder, which it returns.
func trainNew(t *testing.T, data, flags string, more ...string) (string, outcome) {
	t.Helper()
	run := filepath.Join(t.TempDir(), "run")
	return run, weft(t, slices.Concat([]string{"train", data, "-o", run, "--json"}, strings.Fields(flags), more)...)
}

func storedSettings(t *testing.T, run string) (s train.Settings) {
	t.Helper()
	if _, err := io.OpenRun(run, &s); err != nil {
		t.Fatal(err)
	}
	return s
}

func ownSettings(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mine.json")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

const storedEvents = "testdata/run-v1/dataset"

func TestSettingsOfARunRepeatIt(t *testing.T) {
	t.Parallel()
	series, signal := smallSeries(t), made(t, "generate", "signal", "--nodes", "10", "--edges", "30", "--snapshots", "100")
	for _, c := range []struct{ data, flags, lacks string }{
		{storedEvents, "--model jodie --batch 20 --lr 0.003", ""},
		{storedEvents, "--batch 20 --owners range --half-gradients -n 2", "-n 2"},
		{storedEvents, "--batch 4 --staleness auto --mitigation 0.9 -n 2", "-n 2 --plan RUN"},
		{series, "--task labels --costs profile -n 2", "-n 2 --plan RUN"},
		{series, "--reuse=false --time-limit 0.05", "--plan RUN"},
		{signal, "--window 3 --horizon 2 --decoder", ""},
		{"testdata/static-v1", "--sync-every 2 --dropout 0.2", ""},
	} {
		run, first := trainNew(t, c.data, "--epochs 2 --width 4 --seed 18446744073709551615 "+c.flags)
		want, lacks := first.result().WeightsSHA256, strings.ReplaceAll(c.lacks, "RUN", run)
		if lacks != "" {
			if _, o := trainNew(t, c.data, "--epochs 1 --settings", run); o.status != 0 || !strings.Contains(o.stderr, "also give "+lacks) {
				t.Errorf("%s: no word of %s in %s", c.flags, lacks, o.stderr)
			}
		}
		_, again := trainNew(t, c.data, lacks, "--epochs", "2", "--settings", filepath.Join(run, "run.json"))
		if again.result().WeightsSHA256 != want || strings.Contains(again.stderr, "to repeat") {
			t.Errorf("%s: the run is not repeated\n%s", c.flags, again.stderr)
		}
	}
}

func TestSettingsOfOldRunsAndResuming(t *testing.T) {
	t.Parallel()
	for _, old := range []string{"testdata/run-v1", "testdata/run-v1-snapshots", "testdata/run-v1-static"} {
		run, o := trainNew(t, old+"/dataset", "--resume --settings", old)
		if o.result(); storedSettings(t, run) != storedSettings(t, old) {
			t.Errorf("%s: got %+v", old, storedSettings(t, run))
		}
		weft(t, "train", old+"/dataset", "-o", run, "--resume", "--settings", old, "--json").result()
	}
	run, o := trainNew(t, stream(t), "--owners range --epochs 1 --batch 500 --settings testdata/run-v1")
	if s := storedSettings(t, run); s.Owners != "range" || s.Epochs != 1 || s.Width != 4 || !strings.Contains(o.stderr, "had other data") {
		t.Errorf("got %+v\n%s", s, o.stderr)
	}
	weft(t, "train", "-o", run, "--resume", "--settings", "testdata/run-v1").failsWith(2, "--batch cannot change", `run.json sets "batch"`)
}

func TestSettingsThatAFlagMakesIdleAreDropped(t *testing.T) {
	t.Parallel()
	source := copyOfRun(t, "run-v1-snapshots", `"node-batch": 0`, `"node-batch": 5`)
	run, o := trainNew(t, source+"/dataset", "--reuse=false --settings", source)
	if o.result(); storedSettings(t, run).NodeBatch != 0 {
		t.Errorf("got %+v", storedSettings(t, run))
	}
}

func TestSettingsOfOnesOwnAreFlags(t *testing.T) {
	t.Parallel()
	file := ownSettings(t, "\ufeff"+`{"epochs": 7, "width": 4, "lr": 1e-2, "staleness": 2, "pair-features": false, "ranks": 2, "timeout": "1m"}`)
	_, byFile := trainNew(t, storedEvents, "--epochs 1 --seed 010 --batch=020 --settings", file)
	_, byFlags := trainNew(t, storedEvents, "--epochs 1 --seed 10 --batch 20 --width 4 --lr 0.01 --staleness 2 --pair-features=false -n 2")
	if got := byFile.result(); got.WeightsSHA256 != byFlags.result().WeightsSHA256 || got.Ranks != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestSettingsErrorsNameTheFileAndTheKey(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`{"epoch": 3}`:                   `"epoch" is not a setting`,
		`{"pair_features": true}`:        `write "pair-features"`,
		`{"force": true}`:                "on the command line",
		`{"epochs": "3"}`:                `"epochs" is "3"; make it a whole number`,
		`{"seed": -1}`:                   `"seed" is -1`,
		`{"lr": null}`:                   `"lr" is null`,
		`{"model": ["tgn"]}`:             `"model" is ["tgn"]`,
		`{"timeout": 5}`:                 `"timeout" is 5`,
		`{"lr": 1, "lr": 2}`:             `"lr" is there twice`,
		`{"lr": 0}`:                      `sets "lr"`,
		`{"ranks": 0}`:                   `sets "ranks"`,
		`{"window": 3}`:                  `sets "window"`,
		`{"model": "jodie", "heads": 2}`: `sets "heads" and "model"`,
		"{\n\"lr\": 1,\n}":               "mine.json:3:",
		"":                               "mine.json:1:",
		"[1]":                            "holds no object",
		`{"format": "csv"}`:              `"format"`,
		`{"format": "weft run", "settings": {"epoch": 1}}`:  `"epoch" is not a setting`,
		`{"format": "weft run", "settings": {"window": 1}}`: `"window" does not apply`,
	} {
		_, o := trainNew(t, storedEvents, "--settings", ownSettings(t, text))
		o.failsWith(2, "mine.json", want)
	}
	_, o := trainNew(t, storedEvents, "--settings testdata/run-v1-static")
	o.failsWith(2, "run-v1-static/run.json has settings for a static graph")
	_, o = trainNew(t, storedEvents, "--settings", storedEvents)
	o.failsWith(2, "neither a run nor")
}
