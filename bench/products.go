package main

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/kernels/cpu"
)

// A shape is an m×n product of depth k. Its form says which operand is transposed.
type shape struct {
	use, form string
	m, n, k   int
}

// The products of a TGN step at batch 200.
var shapes = []shape{
	{"updater", "NT", 700, 300, 100}, {"updater's weight gradient", "TN", 300, 100, 700},
	{"merge", "NT", 600, 100, 100}, {"merge's input gradient", "NN", 600, 100, 100}, {"merge's weight gradient", "TN", 100, 100, 600},
	{"value", "NT", 600, 50, 200}, {"value's input gradient", "NN", 600, 200, 50}, {"value's weight gradient", "TN", 50, 200, 600},
}

// products compares the matrix product with PyTorch's. In each turn, each side's fastest call counts.
func (s setup) products() error {
	const calls = 20
	device, err := cpu.Open(1)
	if err != nil {
		return err
	}
	defer device.Close()
	peer := s.peer("sgemm.py")
	peer.Stderr = os.Stderr
	questions, err := peer.StdinPipe()
	if err != nil {
		return err
	}
	pipe, err := peer.StdoutPipe()
	if err != nil {
		return err
	}
	if err := peer.Start(); err != nil {
		return err
	}
	answers, stream, arena := bufio.NewReader(pipe), device.NewStream(), device.NewArena()

	fmt.Printf("Matrix products on %s, in GFLOP/s\n\n| Product | Form | m×n×k | weft | PyTorch | Ratio |\n|---|---|---|---|---|---|\n", device.Name())
	for _, p := range shapes {
		op := p.operands(stream, arena)
		var ours, theirs, ratios []float64
		for range s.rounds {
			fastest, peers := math.Inf(1), 0.0
			for range calls {
				start := time.Now()
				kernels.Run(stream, op)
				fastest = min(fastest, time.Since(start).Seconds())
			}
			fmt.Fprintln(questions, p.form, p.m, p.n, p.k, calls)
			if _, err := fmt.Fscanln(answers, &peers); err != nil {
				return fmt.Errorf("sgemm.py gave no answer: %w", err)
			}
			work := 2e-9 * float64(p.m*p.n*p.k)
			ours, theirs, ratios = append(ours, work/fastest), append(theirs, work/peers), append(ratios, peers/fastest)
		}
		fmt.Printf("| %s | %s | %d×%d×%d | %.1f | %.1f | %.2f |\n", p.use, p.form, p.m, p.n, p.k, median(ours), median(theirs), median(ratios))
	}
	questions.Close()
	return peer.Wait()
}

func (p shape) operands(stream *kernels.Stream, arena *kernels.Arena) kernels.MatMul {
	arena.Release(kernels.Mark{})
	filled := func(rows, cols int, transposed bool) kernels.Matrix {
		if transposed {
			rows, cols = cols, rows
		}
		m, values := arena.Matrix(rows, cols), make([]float32, rows*cols)
		for i := range values {
			values[i] = float32(random.Seed(0).At(i).Normal())
		}
		kernels.Upload(stream, m, values)
		return m
	}
	op := kernels.MatMul{C: arena.Matrix(p.m, p.n), TransA: p.form[0] == 'T', TransB: p.form[1] == 'T'}
	op.A, op.B = filled(p.m, p.k, op.TransA), filled(p.k, p.n, op.TransB)
	return op
}
