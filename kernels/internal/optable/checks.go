package optable

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/weftgraph/weft/internal/random"
	"github.com/weftgraph/weft/kernels"
)

// A rig builds case after case on one device, in the same memory.
type rig struct {
	stream *kernels.Stream
	arena  *kernels.Arena
}

func newRig(d *kernels.Device) rig { return rig{d.NewStream(), d.NewArena()} }

func (r rig) build(of row, size []int, dense bool) *bench {
	r.arena.Release(kernels.Mark{})
	b := &bench{stream: r.stream, arena: r.arena, key: random.Seed(1).For(of.label(size)), dense: dense}
	of.build(b, size)
	return b
}

// outcome runs a case and returns every operand afterwards, guards included.
func (r rig) outcome(of row, size []int, dense bool) (frames [][]float32, exact bool) {
	b := r.build(of, size, dense)
	run(b.forward)
	run(b.backward)
	for _, o := range b.operands {
		frames = append(frames, b.read(o))
	}
	return frames, b.exact
}

// Parity holds a device to the Go definitions, at the small sizes or at the real ones.
func Parity(t *testing.T, device *kernels.Device, realSizes bool) {
	plain := kernels.Plain()
	defer plain.Close()
	compare(t, newRig(device), newRig(plain), realSizes, 2e-5)
}

// SameBits checks that two devices give the same bits.
func SameBits(t *testing.T, a, b *kernels.Device, realSizes bool) {
	compare(t, newRig(a), newRig(b), realSizes, 0)
}

// compare allows each operand an error of tolerance times its largest value, unless the case is exact.
func compare(t *testing.T, tested, oracle rig, realSizes bool, tolerance float64) {
	for _, r := range table {
		for _, size := range map[bool][][]int{false: r.small, true: r.real}[realSizes] {
			t.Run(r.label(size), func(t *testing.T) {
				got, exact := tested.outcome(r, size, realSizes)
				want, _ := oracle.outcome(r, size, realSizes)
				for o := range want {
					limit := tolerance / 100 // inputs are near 1, and may cancel
					for _, x := range want[o] {
						if !math.IsNaN(float64(x)) {
							limit = max(limit, tolerance*math.Abs(float64(x)))
						}
					}
					for at, x := range want[o] {
						same := math.Float32bits(x) == math.Float32bits(got[o][at])
						rounded := math.Abs(float64(x-got[o][at])) <= limit && (x == 0 || math.Abs(float64(x)) > 1e-38)
						if !same && (exact || !rounded) {
							t.Fatalf("operand %d, place %d of its frame: got %v, want %v", o, at, got[o][at], x)
						}
					}
				}
			})
		}
	}
}

// Gradients holds a device's gradients to central finite differences along a random direction.
func Gradients(t *testing.T, device *kernels.Device) {
	const step = 1.0 / 128
	rig := newRig(device)
	for _, r := range table {
		for _, size := range r.small {
			b := rig.build(r, size, false)
			if len(b.slopes) == 0 {
				continue
			}
			t.Run(r.label(size), func(t *testing.T) {
				run(b.forward)
				run(b.backward)
				var grads [][]float32
				for _, pair := range b.slopes {
					grads = append(grads, b.read(pair[1]))
				}
				for v, pair := range b.slopes {
					x, direction := pair[0], make([]float32, len(pair[0].initial))
					var want, spread float64
					x.each(func(at int) {
						direction[at] = float32(2*b.draw().Below(2) - 1)
						want += float64(direction[at] * grads[v][at])
						spread += float64(grads[v][at] * grads[v][at])
					})
					got := (b.objective(x, direction, step) - b.objective(x, direction, -step)) / (2 * step)
					kernels.Upload(b.stream, x.frame, x.initial)
					if miss := math.Abs(got - want); miss > 2e-3*math.Sqrt(spread)+1e-4 || math.IsNaN(miss) {
						t.Errorf("variable %d: the slope is %v, but the gradient says %v", v, got, want)
					}
				}
			})
		}
	}
}

// objective is Σ output⊙its gradient, with x moved along a direction.
func (b *bench) objective(x *operand, direction []float32, by float32) (sum float64) {
	moved := slices.Clone(x.initial)
	x.each(func(at int) { moved[at] += by * direction[at] })
	kernels.Upload(b.stream, x.frame, moved)
	run(b.forward)
	for _, pair := range b.seeds {
		values := b.read(pair[0])
		pair[0].each(func(at int) { sum += float64(values[at]) * float64(pair[1].initial[at]) })
	}
	return sum
}

// Complete checks that the table has a row for every operation.
func Complete(t *testing.T) {
	plain := kernels.Plain()
	defer plain.Close()
	rig, seen := newRig(plain), map[reflect.Type]bool{}
	for _, r := range table {
		for _, op := range rig.build(r, r.small[0], false).ops {
			seen[reflect.TypeOf(op)] = true
		}
	}
	for _, op := range kernels.Ops() {
		if !seen[reflect.TypeOf(op)] {
			t.Errorf("the table has no row for %T", op)
		}
	}
}

// Benchmark times every row, forward and backward together, at the real sizes.
func Benchmark(b *testing.B, device *kernels.Device) {
	rig := newRig(device)
	for _, r := range table {
		for _, size := range r.real {
			b.Run(r.label(size), func(b *testing.B) {
				c := rig.build(r, size, true)
				run(c.forward) // a library may load its kernels at their first use
				run(c.backward)
				c.stream.Wait()
				b.ResetTimer()
				for range b.N {
					run(c.forward)
					run(c.backward)
				}
				c.stream.Wait()
				if c.products > 0 {
					b.ReportMetric(2*float64(c.products)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
				}
			})
		}
	}
}
