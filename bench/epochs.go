package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/weftgraph/weft/train"
)

// epochs compares TGN with PyG's. A turn is three epochs, of which the first warms up.
func (s setup) epochs() (err error) {
	file := s.collegeMsg()
	if s.data == "" {
		if file, err = s.prepare("generated.txt", "generate", "events"); err != nil {
			return err
		}
	}
	var ours, theirs, ratios []float64
	var result train.Result
	var peer struct {
		Seconds float64 `json:"epoch_wall_s"`
		Best    struct {
			AP float64 `json:"test_ap"`
		} `json:"best_by_val"`
	}
	var ourMiB, theirMiB int64
	for range s.rounds {
		peak, err := measure(s.train(file, "--epochs", "3"), &result)
		if err != nil {
			return err
		}
		ourMiB = max(ourMiB, peak)
		peak, err = measure(s.peer("tgn_pyg.py", "--events", file, "--lr", "1e-3", "--time-encoding", "fixed", "--epochs", "3"), &peer)
		if err != nil {
			return err
		}
		theirMiB = max(theirMiB, peak)
		seconds := (result.Epochs[1].TrainSeconds + result.Epochs[2].TrainSeconds) / 2
		ours, theirs, ratios = append(ours, seconds), append(theirs, peer.Seconds), append(ratios, peer.Seconds/seconds)
	}
	fmt.Printf("\nTGN on %s, one core\n\n| | Seconds an epoch | Peak MiB | Test AP |\n|---|---|---|---|\n", filepath.Base(file))
	fmt.Printf("| weft | %.2f | %d | %.3f |\n| PyG | %.2f | %d | %.3f |\n", median(ours), ourMiB, result.Test["ap"], median(theirs), theirMiB, peer.Best.AP)
	fmt.Printf("\nweft is %.2f times as fast (median of %.2f).\n", median(ratios), ratios)
	return nil
}

// measure runs a program that prints JSON, and returns its peak memory as the kernel counted it.
func measure(command *exec.Cmd, result any) (peakMiB int64, err error) {
	var log bytes.Buffer
	command.Stderr = &log
	out, err := command.Output()
	if err != nil {
		return 0, fmt.Errorf("%v: %w\n%s", command, err, &log)
	}
	return peakOf(command), json.Unmarshal(out, result)
}
