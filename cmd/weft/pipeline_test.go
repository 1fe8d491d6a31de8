package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTraceHasEveryRanksStagesAndReplacesNothingElse(t *testing.T) {
	file, path := stream(t), filepath.Join(t.TempDir(), "trace.json")
	r := weft(t, quick(t, file, "-n", "2", "--exchange", "shard", "--trace", path)...).result()
	var trace struct {
		TraceEvents []struct {
			Name, Ph string
			Pid      int
			Dur      float64
		}
	}
	if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, &trace) != nil {
		t.Fatal(err)
	}
	for _, stage := range []string{"sample", "read", "update", "write", "train", "wait", "all_to_all", "all_reduce"} {
		traced := make([]float64, 2)
		for _, e := range trace.TraceEvents {
			if e.Name == stage && e.Ph == "X" {
				traced[e.Pid-1] += e.Dur / 1e6
			}
		}
		if seconds := r.Epochs[1].StageSeconds[stage]; len(seconds) != 2 || slices.Min(seconds) <= 0 || traced[0] < seconds[0] || traced[1] < seconds[1] {
			t.Errorf("%s: %v in the trace, and %v in one epoch", stage, traced, seconds)
		}
	}
	for place, want := range map[string]string{file: "is no trace", filepath.Join(path, "x"): "there is no folder"} {
		if o := weft(t, quick(t, file, "--force", "--trace", place)...); o.status != 1 || !strings.Contains(o.stderr, want) {
			t.Errorf("%s: status %d, %s", place, o.status, o.stderr)
		}
	}
}

func TestAnAutomaticStalenessIsReplayedAndOutlivesAResume(t *testing.T) {
	file := stream(t)
	args := quick(t, file, "-n", "2", "--batch", "20", "--epochs", "1", "--staleness", "auto", "--mitigation", "0.9", "--owners", "mincut")
	made := execute(t, command(args...), "WEFT_SLOW_LINK=latency=1ms,only=all-to-all").result()
	run := args[3]
	state := planOf(t, run).State
	if again := weft(t, quick(t, file, "-n", "2", "--batch", "20", "--epochs", "1", "--mitigation", "0.9", "--plan", run)...).result(); again.WeightsSHA256 != made.WeightsSHA256 || state.Stages == nil {
		t.Errorf("%+v is not replayed", state)
	}
	if r := weft(t, "train", "-o", run, "--resume", "--json").result(); r.Ranks != 2 || planOf(t, run).Ranks != 2 {
		t.Error("resuming a finished run changed it")
	}
	if weft(t, "train", "-o", run, "--resume", "--epochs", "2", "--json").result(); planOf(t, run).State.Staleness != state.Staleness {
		t.Error("the staleness changed with the ranks")
	}
	weft(t, append(args, "--resume", "--epochs", "3")...).result() // the first command still fits the run
	for _, flags := range []string{
		"--model tgat --staleness 2", "--model apan --sample uniform", "--mitigation 0.9", "--model jodie --layers 2", "--sync-every 2",
		"--model tgat --split-updates", "--staleness 2 --split-updates", "--late-gradients --split-updates",
	} {
		if o := weft(t, quick(t, file, strings.Fields(flags)...)...); o.status != 2 {
			t.Errorf("%s: status %d, %s", flags, o.status, o.stderr)
		}
	}
}
