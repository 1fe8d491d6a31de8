package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/weftgraph/weft/io"
	"github.com/weftgraph/weft/partition"
)

// metisName is a program of Debian's package metis. It runs as one more method, so that its parts are counted as all others are.
const metisName, metisInput = "gpmetis", "$SCRATCH/metis.graph"

// runMetis is set for each cut, since a method is registered only once.
var runMetis func(s *partition.Stream, parts int, seed uint64) ([]int32, error)

func init() {
	partition.Register(metisName, func(s *partition.Stream, parts int, seed uint64) ([]int32, error) { return runMetis(s, parts, seed) })
}

// cutByMetis returns what METIS took without the making of its input.
func (b *bench) cutByMetis(edges string, parts int) (m io.Manifest, took cost) {
	runMetis = func(s *partition.Stream, parts int, seed uint64) ([]int32, error) {
		if err := writeMetisGraph(b.expand(metisInput), s); err != nil {
			return nil, err
		}
		took = b.run(command{program: metisName, args: fmt.Sprintf("-ufactor=50 -seed=%d %s %d", seed, metisInput, parts)}.on(1), nil)
		return readOwners(fmt.Sprint(b.expand(metisInput), ".part.", parts))
	}
	dataset, err := partition.Run(b.ctx, partition.Job{
		StaticOptions: io.StaticOptions{Edges: b.expand(edges), Method: metisName, Parts: parts}, Output: b.expand("$SCRATCH/parts"), Force: true,
	})
	check(err)
	return dataset.Manifest, took
}

func writeMetisGraph(path string, s *partition.Stream) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, s.Nodes, s.Edges)
	err = s.EachNode(func(_ int32, neighbours []int32) {
		for _, neighbour := range neighbours {
			fmt.Fprint(out, neighbour+1, " ")
		}
		fmt.Fprintln(out)
	})
	return cmp.Or(err, out.Flush(), file.Close())
}

func readOwners(path string) (owners []int32, err error) {
	text, err := os.ReadFile(path)
	for field := range strings.FieldsSeq(string(text)) {
		owner, wrong := strconv.Atoi(field)
		owners, err = append(owners, int32(owner)), cmp.Or(err, wrong)
	}
	return owners, err
}
