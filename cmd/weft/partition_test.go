package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftgraph/weft/io"
)

const storedStatic = "testdata/static-v1"

func TestGeneratePartitionExtendAndDescribe(t *testing.T) {
	t.Chdir(t.TempDir())
	run := func(line string) outcome { return weft(t, strings.Fields(line)...) }
	run("generate static -o e.npy --nodes 400 --edges 1500 --features x.npy --labels y.csv --classes 3 --json").decode(new(any))
	run("generate static -o more.txt --nodes 400 --labels y.csv").expect(1, "y.csv exists")
	run("generate static -o more.txt --nodes 450 --edges 900 --features x2.csv --labels y2.npy --seed 1 --json").decode(new(any))
	const partition = "partition e.npy -o parts --parts 3 --method hdrf --features x.npy --labels y.csv --hops 2 --json"
	made, keys := run(partition), map[string]any{}
	made.decode(&keys)
	if keys["kind"] != "static" || keys["nodes"] != 400.0 || keys["edges"] != 1500.0 || keys["replication_factor"] == nil || keys["node_balance"] == nil || keys["edge_balance"] == nil || keys["events"] != nil {
		t.Errorf("got %v", keys)
	}
	if !strings.HasPrefix(made.stderr, "estimate: ") || run("info parts --json").stdout != made.stdout || run(partition+" --force").stdout != made.stdout {
		t.Errorf("info or a second run differ from\n%s%s", made.stdout, made.stderr)
	}
	run(partition).expect(1, "already holds a dataset")
	var grown io.Manifest
	run("partition --extend parts more.txt -o parts --force --features x2.csv --labels y2.npy --json").decode(&grown)
	if text := run("info parts").stdout; grown.Nodes != 450 || grown.Hops != 2 || len(grown.Classes) != 4 || !strings.Contains(text, "270 training, 90 validation, 90 test") || !strings.Contains(text, "3, by hdrf") {
		t.Errorf("got %+v\n%s", grown, text)
	}
	if err := os.Truncate("parts/part-00001-00000.h5", 100); err != nil {
		t.Fatal(err)
	}
	run("info parts").expect(1, "part-00001-00000.h5 is damaged")
	run("partition --extend parts more.txt -o other").expect(1, "part-00001-00000.h5 is damaged")
}

func TestWrongUsageOfPartition(t *testing.T) {
	dir := t.TempDir()
	expand := strings.NewReplacer("BASE", "partition EDGES -o OUT --parts 2 --method random", "GROW", "partition EDGES -o OUT --extend "+storedStatic)
	for line, message := range map[string]string{
		"partition EDGES -o OUT":                     "--parts is missing",
		"BASE --method metis":                        "choose 2ps, dbh, greedy, hdrf, random",
		"BASE --hops 0":                              "--hops is 0",
		"BASE --hops 9":                              "--hops is 9",
		"BASE --binary int16":                        "choose int32",
		"BASE --split 1,1,1":                         "add --labels",
		"BASE --label-column 2":                      "--labels, which is missing",
		"BASE --labels L --split 1,1,1 --splits S":   "choose one",
		"GROW --parts 2":                             "do not apply",
		"GROW --method hdrf":                         "do not apply",
		"GROW --seed 1":                              "none is drawn",
		"generate static -o OUT --nodes 4 --edges 7": "--edges is 7",
		"generate static -o OUT --mixing 2":          "--mixing is 2",
		"generate static -o OUT --classes 3":         "add --labels",
		"generate static -o OUT --labels OUT":        "named twice",
	} {
		weft(t, strings.Fields(strings.ReplaceAll(expand.Replace(line), "OUT", filepath.Join(dir, "out")))...).expect(2, message)
	}
	weft(t, "partition", "EDGES", "-o", filepath.Join(dir, "out"), "--extend", storedDataset).expect(1, "holds events, not a static graph")
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("%v was written", left)
	}
}

func TestAnInterruptedPartitionLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	job := command("partition", "/dev/stdin", "-o", filepath.Join(dir, "parts"), "--parts", "2", "--method", "random")
	job.Env = append(job.Environ(), asWeft+"=1")
	edges, _ := job.StdinPipe()
	log, _ := job.StderrPipe()
	if err := job.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		for rows, err := []byte(strings.Repeat("1 2\n", 1<<12)), error(nil); err == nil; {
			_, err = edges.Write(rows)
		}
	}()
	lines, last := bufio.NewScanner(log), ""
	lines.Scan() // the estimate
	if begun, _ := os.ReadDir(dir); job.Process.Signal(os.Interrupt) != nil || len(begun) != 1 {
		t.Errorf("at work it has %v", begun)
	}
	for lines.Scan() {
		last = lines.Text()
	}
	err := job.Wait()
	if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(last, "interrupted") || len(left) > 0 {
		t.Errorf("%v: %s; it left %v", err, last, left)
	}
}

func TestTheStoredStaticDatasetOpensAndIsSaved(t *testing.T) {
	dataset, err := io.OpenDataset(storedStatic)
	if err == nil {
		dataset, err = dataset.Save(t.Context(), filepath.Join(t.TempDir(), "copy"), false)
	}
	if err != nil {
		t.Fatal(err)
	}
	part, err := dataset.ReadPart(1)
	if want := "&{[3 4 5 2] 3 [0 3 5 7 7] [3 1 2 0 2 0 1] [3 2 2 3] {5 [0 0 0 4 0 0 0 0 0 5 6 0 0 0 0 0 0 3 0 0]} [0 0 0] [3 1 2]}"; err != nil || fmt.Sprint(part) != want || dataset.Verify() != nil {
		t.Errorf("got %v, %v", part, err)
	}
}
