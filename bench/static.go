package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/train"
)

// staticAccuracy trains GCN on one part and on four. A seed decides the split, the parts and the training.
func (s setup) staticAccuracy() error {
	file := func(name string) string { return filepath.Join(s.data, "static", name) }
	variants := []struct {
		parts string
		flags []string
	}{{"1", nil}, {"4", []string{"-n", "2", "--sync-every", "5"}}, {"4", []string{"-n", "2", "--sync-every", "step"}}}
	fmt.Printf("\nGCN, means over %d seeds\n\n| Graph | Parts | Flags | Test accuracy | MB sent by rank 0 in training | By seed |\n|---|---|---|---|---|---|\n", s.rounds)
	for _, graph := range [][]string{
		{file("cora.cites"), "--features", file("cora.content.gz"), "--split", "140,500,1000"},
		{file("facebook_edges.csv.gz"), "--features", file("facebook.json.gz"), "--labels", file("facebook_target.csv.gz")},
	} {
		accuracies, sent := make([][]float64, len(variants)), make([]float64, len(variants))
		for round := range s.rounds {
			seed, data := []string{"--seed", strconv.Itoa(round)}, ""
			for i, v := range variants {
				var result train.Result
				var err error
				if i == 0 || v.parts != variants[i-1].parts {
					data, err = s.prepare("graph", slices.Concat([]string{"partition", "--force", "--parts", v.parts}, graph, seed)...)
				}
				if err == nil {
					_, err = measure(s.train(data, slices.Concat(v.flags, seed)...), &result)
				}
				if err != nil {
					return err
				}
				for _, epoch := range result.Epochs {
					sent[i] += float64(epoch.BytesSent[0]) / 1e6 / float64(s.rounds)
				}
				accuracies[i] = append(accuracies[i], 100*result.Test["accuracy"])
			}
		}
		for i, v := range variants {
			fmt.Printf("| %s | %s | %s | %.1f | %.0f | %.1f |\n", filepath.Base(graph[0]), v.parts, strings.Join(v.flags, " "), sum(accuracies[i])/float64(s.rounds), sent[i], accuracies[i])
		}
	}
	return nil
}
