package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/weftgraph/weft/train"
)

func TestMain(m *testing.M) {
	if os.Getenv("AS_MAIN") != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestTrainsOnTwoRanks(t *testing.T) {
	dir := t.TempDir()
	var result train.Result
	for _, args := range [][]string{
		{"generate", "events", "-o", dir + "/events.csv", "--nodes", "200", "--edges", "4000", "--json"},
		{"train", dir + "/events.csv", "-o", dir + "/run", "--model", "recurrent", "-n", "2", "--width", "16", "--lr", "0.01", "--epochs", "3", "--json"},
	} {
		command := exec.Command(os.Args[0], args...)
		command.Env = append(command.Environ(), "AS_MAIN=1")
		out, err := command.Output()
		if err != nil || json.Unmarshal(out, &result) != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
	}
	refused := exec.Command(os.Args[0], "train", dir+"/events.csv", "-o", dir+"/other", "--model", "recurrent", "--heads", "4")
	refused.Env = append(refused.Environ(), "AS_MAIN=1")
	if out, _ := refused.CombinedOutput(); !strings.Contains(string(out), "--heads does not apply") {
		t.Errorf("with --heads: %s", out)
	}
	if result.Ranks != 2 || result.Model != "recurrent" || result.Test["ap"] <= result.Baselines["edgebank"]["ap"] {
		t.Errorf("got %+v", result)
	}
}
