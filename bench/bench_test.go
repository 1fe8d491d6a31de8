package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestThePagesHaveAPlaceForEveryTable(t *testing.T) {
	t.Chdir("..")
	for _, p := range parts {
		if _, err := findTable(manualPages, p.name); err != nil {
			t.Error(err)
		}
	}
}

func TestRewritingLeavesTheProseAndOtherTables(t *testing.T) {
	const text = "Prose.\n<!-- bench: a -->\nold\n<!-- end: a -->\nMore.\n<!-- bench: b -->\nkept\n<!-- end: b -->\n"
	page := filepath.Join(t.TempDir(), "page.md")
	if err := os.WriteFile(page, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	pages := []string{os.DevNull, page} // the first has no tables
	err := rewriteTable(pages, "a", "new\n")
	if got, _ := os.ReadFile(page); err != nil || string(got) != strings.Replace(text, "old", "new", 1) {
		t.Errorf("got %q, %v", got, err)
	}
	if rewriteTable(pages, "c", "new\n") == nil {
		t.Error("a table without markers was accepted")
	}
}

func TestARatioIsTheMedianOfTheRounds(t *testing.T) {
	if got := (series{2, 30, 8}).over(series{1, 10, 1}); got != 3 {
		t.Errorf("got %v", got)
	}
}

func TestReadingWhatGoPrints(t *testing.T) {
	m, cores := metrics{}, fmt.Sprint("-", runtime.GOMAXPROCS(0))
	m.read("goos: linux\nBenchmarkSteps/8-ranks" + cores + " \t 1\t 52 ns/op\t 1.5 sends/step\nPASS\n")
	m.read("BenchmarkSteps/8-ranks \t 1\t 50 ns/op\t 2.5 sends/step\n")
	if got := m.of("8-ranks", "sends/step"); !slices.Equal(got, series{1.5, 2.5}) {
		t.Errorf("got %v", got)
	}
	if attempt(func() { m.of("16-ranks", "sends/step") }) == nil {
		t.Error("a missing figure was accepted")
	}
	top := "      flat  flat%   sum%        cum   cum%\n     1.20s 62.50% 62.50%      1.20s 62.50%  kernels.MatMul\n"
	if got := flatShares(top); len(got) != 1 || got["kernels.MatMul"] != 0.625 {
		t.Errorf("got %v", got)
	}
}
