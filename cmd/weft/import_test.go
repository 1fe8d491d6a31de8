package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTrainsOnStandardInputAsOnAFolder(t *testing.T) {
	path := stream(t)
	packed, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer packed.Close()
	piped := command(quick(t, "-", "-n", "2", "--epochs", "1", "--skip-bad-rows")...)
	piped.Stdin = packed
	if a, b := execute(t, piped).result(), weft(t, quick(t, filepath.Dir(path), "-n", "2", "--epochs", "1")...).result(); a.WeightsSHA256 != b.WeightsSHA256 {
		t.Errorf("from standard input %v, and from a folder %v", a.Test, b.Test)
	}
}

func TestImportFlagsReachTheDataset(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"A": "u,i,ts\na,b,1/2/24\nbad\nb,c,1/3/24\n", "B": "c,a,4/1/24\n", "TEAMS": "a x\nb y\n1 x\n", "OTHERS": "1 y\n",
		"JODIE": "user,item,timestamp,state_label,features\n0,0,1,0,1,1\n0,1,2,1,1,1\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	run := func(line string) outcome {
		c := command(strings.Fields(line)...)
		c.Dir = dir
		return execute(t, c)
	}
	const flags = " --time-format %m/%d/%y --time-zone Europe/Berlin --skip-bad-rows --force --quiet --json -o out"
	for line, wants := range map[string][]string{
		"import events A B --labels TEAMS" + flags:                    {`"events":3`, `"time_span_seconds":7772400`, `"skipped_rows":1`, `"classes":["x","y"]`},
		"import snapshots A B --count 2" + flags:                      {`"time_span_seconds":7772400`, `"skipped_rows":1`},
		"import events JODIE --force --json -o out":                   {`"nodes":3`, `"edge_features":2`, `"event_classes":["0","1"]`},
		"import events JODIE --bipartite=false --force --json -o out": {`"nodes":2`},
	} {
		o := run(line)
		for _, want := range wants {
			if !strings.Contains(o.stdout, want) {
				t.Errorf("%s: want %s in\n%s%s", line, want, o.stdout, o.stderr)
			}
		}
	}
	run("import events A -o new").expect(1, "--time-format")
	run("import events A --bipartite false -o new").expect(2, "--name=false")
	run("import events A --time-format dd/mm -o new").expect(2, "as for strftime")
	run("train out --skip-bad-rows -o new").expect(2, "do not apply")

	train := "train " + stream(t) + " -o run --resume --epochs 1 --width 16 --json --quiet --labels "
	run(train + "TEAMS").result()
	run(train + "TEAMS").result()
	run(train+"OTHERS").expect(1, "other data")
}
