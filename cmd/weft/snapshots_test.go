package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/internal/testkit/gpudouble"
	"github.com/weftgraph/weft/internal/testkit/gputest"
	"github.com/weftgraph/weft/internal/testkit/need"
	"github.com/weftgraph/weft/train"
)

// made runs a command that writes a dataset, and returns that.
func made(t testing.TB, args ...string) string {
	dataset := filepath.Join(t.TempDir(), "data")
	weft(t, append(args, "-o", dataset, "--json")...).decode(new(any))
	return dataset
}

func smallSeries(t testing.TB) string {
	return made(t, "generate", "snapshots", "--nodes", "40", "--edges", "120", "--snapshots", "40", "--classes", "3", "--weighted", "--churn", "0.05")
}

func onSeries(t testing.TB, dataset, flags string) []string {
	return append([]string{"train", dataset, "-o", filepath.Join(t.TempDir(), "run"), "--json"}, strings.Fields(flags)...)
}

func TestLearnsEveryTaskOfGeneratedSeries(t *testing.T) {
	series := made(t, "generate", "snapshots", "--nodes", "300", "--edges", "3000", "--snapshots", "40", "--classes", "3")
	signal := made(t, "generate", "signal", "--nodes", "30", "--edges", "90", "--snapshots", "400", "--missing", "0.05")
	for _, c := range []struct{ dataset, flags, baseline string }{
		{series, "--model gcrn-m1", "persistence"},
		{series, "--task labels --model wd-gcn --node-batch 100 --fanout 4", "majority"},
		{signal, "--batch 8", "last_value"},
		{signal, "--batch 8 --model gcrn-m2 --decoder", "last_value"},
	} {
		r := weft(t, onSeries(t, c.dataset, c.flags+" -n 2 --width 16 --epochs 4")...).result()
		if r.Test.Merit() <= r.Baselines[c.baseline].Merit() || r.Baselines[c.baseline] == nil || r.StateBytes[1] != 0 {
			t.Errorf("%s: got %v beside %v", c.flags, r.Test, r.Baselines)
		}
	}
}

func TestRealSeriesReachTheirScores(t *testing.T) {
	t.Run("Los-loop", func(t *testing.T) {
		t.Parallel()
		data := made(t, "import", "signal", need.Data(t, "signals/los_speed.csv.gz"), "--graph", need.Data(t, "signals/los_adj.csv"))
		r := weft(t, onSeries(t, data, "--model tgcn --window 12 --horizon 3 --batch 32 --epochs 2 --threads 1 --look-back=false")...).result()
		if last := r.Baselines["last_value"]; r.Test["rmse"] > 5.50 || math.Abs(last["rmse"]-5.54)+math.Abs(last["mae"]-3.16) > 0.01 {
			t.Errorf("got %v beside %v", r.Test, r.Baselines)
		}
	})
	t.Run("CollegeMsg", func(t *testing.T) {
		t.Parallel()
		data, mean := made(t, "import", "snapshots", need.Data(t, "events/CollegeMsg.txt.gz"), "--count", "100", "--life", "5"), 0.0
		for _, seed := range []string{"0", "1", "2"} { // there are only 711 test pairs
			mean += weft(t, onSeries(t, data, "--window 4 --batch 1 --epochs 5 --threads 1 --seed "+seed)...).result().Test["ap"] / 3
		}
		if mean < 0.87 {
			t.Errorf("the mean test AP is %v", mean)
		}
	})
	t.Run("England COVID", func(t *testing.T) {
		data := made(t, "import", "signal", need.Data(t, "signals/england_covid.json.gz"))
		weft(t, onSeries(t, data, "--look-back=false")...).expect(2, "--window 12 and --horizon 3 do not fit")
		if r := weft(t, onSeries(t, data, "--window 4 --horizon 1 --batch 1")...).result(); r.Test["rmse"] >= r.Baselines["last_value"]["rmse"] {
			t.Errorf("got %v beside %v", r.Test, r.Baselines)
		}
	})
}

func written(t *testing.T, rows int, row func(i int) string) string {
	var text strings.Builder
	for i := range rows {
		text.WriteString(row(i) + "\n")
	}
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := os.WriteFile(path, []byte(text.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestBipartiteNoiseScoresAsChance(t *testing.T) {
	file := written(t, 3000, func(i int) string {
		return fmt.Sprintf("%d,%d,%d", random.Seed(1).At(i).Below(500), random.Seed(2).At(i).Below(20), i)
	})
	r := weft(t, onSeries(t, made(t, "import", "snapshots", file, "--count", "20", "--bipartite"), "--width 8 --epochs 3")...).result()
	if math.Abs(r.Test["auc"]-0.5) > 0.07 {
		t.Errorf("got %v", r.Test)
	}
}

func TestSplitWithoutValuesIsNamed(t *testing.T) {
	for message, gap := range map[string][2]int{"training steps is missing": {0, 70}, "test steps is missing": {80, 100}} {
		file := written(t, 101, func(i int) string {
			if i == 0 {
				return "a,b"
			} else if i > gap[0] && i <= gap[1] {
				return "NA,NA"
			}
			return fmt.Sprintf("%d.5,%d.5", i%7, i%5)
		})
		weft(t, onSeries(t, made(t, "import", "signal", file), "--width 4 --window 3")...).expect(1, message)
	}
}

func TestResumedSeriesEqualsAnUnbrokenOne(t *testing.T) {
	data, run := smallSeries(t), filepath.Join(t.TempDir(), "run")
	whole := weft(t, onSeries(t, data, "--width 8 --epochs 2 -n 2 --cache-size 10%")...).result()
	weft(t, onSeries(t, data, "--width 8 --epochs 1 -n 2 --cache-size 10% -o "+run)...).result()
	if resumed := weft(t, "train", "-o", run, "--resume", "--epochs", "2", "-n", "2", "--json").result(); !reflect.DeepEqual(timeless(resumed), timeless(whole)) {
		t.Errorf("got %+v, want %+v", resumed, whole)
	}
}

// A step has four chunks, and the small cache evicts what the chunks under way have read.
func TestThreadsChangeNoBitOfASeries(t *testing.T) {
	signal := made(t, "generate", "signal", "--nodes", "300", "--edges", "900", "--snapshots", "60")
	for _, flags := range []string{"--model tgcn --cache-size 10%", "--model tgcn --decoder", "--model lags"} {
		with := func(threads string) string {
			return weft(t, onSeries(t, signal, flags+" --window 4 --width 8 --batch 12 --epochs 2 --threads "+threads)...).result().WeightsSHA256
		}
		if with("1") != with("3") {
			t.Errorf("%s: threads changed the weights", flags)
		}
	}
}

func TestSeriesFlagsThatDoNotFitAreRefused(t *testing.T) {
	data := smallSeries(t)
	for flags, message := range map[string]string{
		"--model tgn":                              "choose cd-gcn",
		"--dropout 0":                              "--dropout does not apply to --model tgcn",
		"--model gat-lstm --aggregate max":         "does not apply to --model gat-lstm",
		"--horizon 2":                              "only with --task forecast",
		"--fanout 5":                               "only with --node-batch",
		"--reuse=false --cache-size 1GiB":          "only with --reuse",
		"--cache-size 100":                         "like 512MiB",
		"--model evolvegcn-h --node-batch 5":       "leave out --node-batch",
		"--window 39":                              "lower --window",
		"--task forecast --decoder --node-batch 5": "since --decoder",
	} {
		weft(t, onSeries(t, data, flags)...).expect(2, message)
	}
	weft(t, quick(t, stream(t), "--window", "3")...).expect(2, "--window does not apply")
}

func TestWindowTooLargeForTheCardIsRefusedAndFitsInNodeBatches(t *testing.T) {
	data := made(t, "generate", "snapshots", "--nodes", "20000", "--edges", "20000", "--snapshots", "9", "--churn", "0.0005")
	card := doubles(t, gpudouble.Memory(300<<20))
	execute(t, command(onSeries(t, data, "--model gcrn-m1 --width 128")...), card...).expect(1, "with --node-batch")
	execute(t, command(onSeries(t, data, "--model gcrn-m1 --width 128 --epochs 1 --node-batch 2000")...), card...).result()
}

func TestGPUTrainsSeriesAsTheCPUDoes(t *testing.T) {
	data := smallSeries(t)
	env := gputest.Env(t)
	tasks := []string{"--task links", "--task forecast --horizon 1 --decoder", "--task labels --node-batch 20 --fanout 2", "--task forecast --horizon 2 --window 2 --decoder --borders fetch"}
	for i, name := range ofAnyTask() {
		t.Run(name, func(t *testing.T) {
			task := tasks[i%4]
			if name == "evolvegcn-h" { // which cannot take a few nodes at a time
				task = tasks[1]
			}
			flags := "--model " + name + " -n 2 --width 6 --layers 2 --window 3 --batch 4 --epochs 1 --lr 0.001 " + task
			if name != "gat-lstm" && name != "dcrnn" {
				flags += " --aggregate " + []string{"sym", "max", "mean", "min", "sum"}[i%5]
			}
			var got train.Result
			want := weft(t, onSeries(t, data, flags)...).result()
			execute(t, command(onSeries(t, data, flags+" --device cuda")...), env...).decode(&got)
			miss := math.Abs(got.Epochs[0].Loss - want.Epochs[0].Loss)
			if t.Logf("the losses differ by %.2g", miss); got.Device != "cuda" || !(miss <= 1e-4) || !(math.Abs(got.Test.Merit()-want.Test.Merit()) < 0.02) {
				t.Errorf("%s: got %+v, and on the CPU %+v", flags, got, want)
			}
		})
	}
}
