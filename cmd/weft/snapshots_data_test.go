package main

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestSeriesAreMadeAndDescribed(t *testing.T) {
	table := filepath.Join(t.TempDir(), "signal.csv")
	if err := os.WriteFile(table, []byte("1,2\n3,4\n5,6\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args      []string
		snapshots float64
	}{
		{[]string{"import", "snapshots", stream(t), "--count", "12", "--life", "2"}, 12},
		{[]string{"import", "signal", table, "--header=false"}, 3},
		{[]string{"generate", "snapshots", "--nodes", "50", "--classes", "2"}, 50},
		{[]string{"generate", "signal", "--nodes", "5", "--snapshots", "20", "--missing", "0.1"}, 20},
	} {
		var made, info map[string]any
		dir := filepath.Join(t.TempDir(), "data")
		weft(t, append(c.args, "-o", dir, "--json")...).decode(&made)
		weft(t, "info", dir, "--json").decode(&info)
		if !reflect.DeepEqual(made, info) || info["kind"] != c.args[1] || info["snapshots"] != c.snapshots || info["edges"] == nil || info["events"] != nil {
			t.Errorf("%v printed %v, and info %v", c.args, made, info)
		}
	}
}

func TestSeriesFlagsThatDoNotApplyAreRefused(t *testing.T) {
	events := stream(t)
	for want, args := range map[string][]string{
		"either --count":  {"import", "snapshots", events, "--count", "3", "--every", "1d"},
		"--life is 0":     {"import", "snapshots", events, "--count", "3", "--life", "0"},
		"edge-features":   {"import", "snapshots", events, "--count", "3", "--edge-features", events},
		"with --graph":    {"import", "signal", events, "--directed"},
		"--churn is 2":    {"generate", "snapshots", "--churn", "2"},
		"--edges is 100":  {"generate", "snapshots", "--nodes", "5", "--edges", "100"},
		"counts twice":    {"generate", "snapshots", "--edges", "7"},
		"classes":         {"generate", "signal", "--classes", "3"},
		"--feature-churn": {"generate", "signal", "--feature-churn", "0.1"},
	} {
		dir := filepath.Join(t.TempDir(), "data")
		o := weft(t, append(args, "-o", dir)...)
		if _, err := os.Stat(dir); o.status != 2 || !strings.Contains(o.stderr, want) || err == nil {
			t.Errorf("%v: status %d, %s", args, o.status, o.stderr)
		}
	}
}
