package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/partition"
)

// metis is gpmetis as one more method, so that its parts are counted as all others are.
// It keeps what its last run took, without the writing of its input.
type metis struct {
	file    string
	seconds float64
	peakMiB int64
}

const metisName = "gpmetis"

var gpmetis metis

func init() { partition.Register(metisName, gpmetis.owners) }

func (m *metis) owners(s *partition.Stream, parts int, seed uint64) (owners []int32, err error) {
	file, err := os.Create(m.file)
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, s.Nodes, s.Edges)
	err = s.EachNode(func(_ int32, neighbours []int32) {
		for _, neighbour := range neighbours {
			fmt.Fprint(out, neighbour+1, " ")
		}
		fmt.Fprintln(out)
	})
	if err = cmp.Or(err, out.Flush(), file.Close()); err != nil {
		return nil, err
	}
	command, start := exec.Command(metisName, "-ufactor=50", fmt.Sprint("-seed=", seed), m.file, strconv.Itoa(parts)), time.Now()
	if log, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w (gpmetis is in Debian's package metis)\n%s", err, log)
	}
	m.seconds, m.peakMiB = time.Since(start).Seconds(), peakOf(command)
	text, err := os.ReadFile(fmt.Sprint(m.file, ".part.", parts))
	for field := range strings.FieldsSeq(string(text)) {
		owner, wrong := strconv.Atoi(field)
		owners, err = append(owners, int32(owner)), cmp.Or(err, wrong)
	}
	return owners, err
}

// peakOf returns an ended program's peak memory in MiB, as the kernel counted it.
func peakOf(command *exec.Cmd) int64 {
	return command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
}

// cut partitions a file in this process.
func (s setup) cut(edges, method string, parts int) (*io.Dataset, error) {
	gpmetis.file = filepath.Join(s.scratch, "metis.graph")
	return partition.Run(context.Background(), partition.Job{
		StaticOptions: io.StaticOptions{Edges: edges, Method: method, Parts: parts}, Output: filepath.Join(s.scratch, "parts"), Force: true,
	})
}

func (s setup) partitions() error {
	fmt.Print("\nReplication factor (node balance, edge balance) with one hop\n\n")
	fmt.Println("| Method | Cora, 4 | Cora, 16 | Facebook, 4 | Facebook, 16 | Slashdot, 4 | Slashdot, 16 |\n|---|---|---|---|---|---|---|")
	own := slices.DeleteFunc(partition.Methods(), func(name string) bool { return name == metisName })
	for _, method := range append(own, metisName) {
		row := "| `" + method + "` |"
		for _, file := range []string{"cora.cites", "facebook_edges.csv.gz", "soc-Slashdot0902.txt.gz"} {
			for _, parts := range []int{4, 16} {
				d, err := s.cut(filepath.Join(s.data, "static", file), method, parts)
				if err != nil {
					return err
				}
				row += fmt.Sprintf(" %.2f (%.2f, %.2f) |", d.ReplicationFactor, d.NodeBalance, d.EdgeBalance)
			}
		}
		fmt.Println(row)
	}
	return nil
}

// huge times weft on 20 and on 2 edges a node, and gpmetis on the smaller graph. That comes last,
// since the kernel counts this process's peak into those of the programs that it starts later.
func (s setup) huge() (err error) {
	const parts = 16
	fmt.Printf("\n%d generated nodes, from text into %d parts, on one core\n\n", s.hugeNodes, parts)
	fmt.Println("| Method | Edges | Seconds | Peak MiB | Replication factor |\n|---|---|---|---|---|")
	row := func(method string, m io.Manifest, seconds float64, peakMiB int64) {
		fmt.Printf("| `%s` | %d | %.0f | %d | %.2f |\n", method, m.Edges, seconds, peakMiB, m.ReplicationFactor)
	}
	var edges string
	for _, each := range []int{20, 2} {
		edges, err = s.prepare("edges.txt", "generate", "static", "--force", "--nodes", strconv.Itoa(s.hugeNodes), "--edges", strconv.Itoa(each*s.hugeNodes))
		if err != nil {
			return err
		}
		var m io.Manifest
		start := time.Now()
		peak, err := measure(exec.Command(s.weft, "partition", edges, "-o", filepath.Join(s.scratch, "parts"), "--force", "--parts", strconv.Itoa(parts), "--method", s.hugeMethod, "--json"), &m)
		if err != nil {
			return err
		}
		row(s.hugeMethod, m, time.Since(start).Seconds(), peak)
	}
	d, err := s.cut(edges, metisName, parts)
	if err == nil {
		row(metisName, d.Manifest, gpmetis.seconds, gpmetis.peakMiB)
	}
	return err
}
