package encoder

import (
	"sync"

	"github.com/weftgraph/weft/internal/hostmemory"
	"github.com/weftgraph/weft/internal/slab"
	"github.com/weftgraph/weft/internal/workers"
	"github.com/weftgraph/weft/kernels"
	"github.com/weftgraph/weft/nn"
)

// An Accumulator adds up the gradients of a step that is taken in chunks.
//
// On the CPU, each thread takes whole chunks, so that no row passes between cores and no operation waits for
// another thread. The threads take turns to run the model's Go code, which only lists the kernels, and then run
// their lists side by side. A chunk's gradients start from zeros and are added to the step's in the order
// of the chunks, so the threads change no bit.
type Accumulator struct {
	rank       Rank
	params     *nn.Params
	tape       *nn.Tape
	ring       *StagingRing
	forward    Forward
	threads    *workers.Pool[*chunkThread]
	maxThreads int // whose tapes fit

	mu       sync.Mutex // guards the rest, and all that forward touches
	loss     kernels.Matrix
	partials []kernels.Matrix // by chunk, once it has run
	spare    []kernels.Matrix // all zeros
	started  int              // chunks
	added    int
}

// A Forward puts a chunk and its loss on a tape that has begun, and stages its inputs on the ring.
// It is called for one chunk at a time, in their order, while the ring holds that chunk's upload.
//
// The tape's kernels may run later, and beside other chunks'. So they may read only the weights, constants, and the
// chunk's own tensors and upload. Whatever else a chunk needs, such as a cache's rows, must be copied into a new tensor on
// the rank's stream, which runs at once. That is safe since a tape uses no memory twice in a step.
type Forward func(chunk int, tape *nn.Tape, loss kernels.Matrix)

// A chunkThread is what a thread needs to take a chunk by itself.
type chunkThread struct {
	stream *kernels.Stream
	tape   *nn.Tape
	upload *nn.BatchUpload
}

// NewAccumulator returns one for an encoder's tape and ring, and for chunks whose tensors take about so many bytes.
func NewAccumulator(rank Rank, params *nn.Params, tape *nn.Tape, ring *StagingRing, forward Forward, chunkBytes int) *Accumulator {
	newThread := func() *chunkThread {
		device := rank.Device()
		return &chunkThread{stream: device.NewDeferredStream(), tape: nn.NewTape(params), upload: nn.NewBatchUpload(device)}
	}
	return &Accumulator{
		rank:       rank,
		params:     params,
		tape:       tape,
		ring:       ring,
		forward:    forward,
		threads:    workers.NewPool(newThread),
		maxThreads: countTapes(chunkBytes),
	}
}

// countTapes returns how many chunks may run side by side. Their tapes take at most a sixteenth of the rank's memory.
func countTapes(chunkBytes int) int {
	const (
		largestChunk = 128 << 20 // a larger one's operations are long enough for threads to share
		slack        = 36 << 20  // that a tape and its upload map beyond their need, and that ulimit counts
	)
	if chunkBytes > largestChunk {
		return 1
	}
	return hostmemory.Own().Bytes / 16 / (chunkBytes + slack)
}

// Run adds the gradients of so many chunks to the parameters', and their losses to loss. It may call
// gradientReady, unless that is nil, for parameters whose gradients are complete.
func (a *Accumulator) Run(chunks int, loss kernels.Matrix, gradientReady func(*nn.Param)) {
	if chunks <= 1 || !a.rank.Device().IsHost() {
		a.runInPlace(chunks, loss, gradientReady)
		return
	}
	a.loss = loss
	a.started, a.added = 0, 0
	a.partials = slab.Resized(a.partials, chunks)
	clear(a.partials)
	threads := min(workers.Threads(), chunks, a.maxThreads)
	if threads > 1 && 2*threads >= workers.Threads() {
		a.threads.Each(threads, a.work)
		return
	}
	// Most threads would be idle, so they all share each operation of one chunk at a time.
	a.ring.Next()
	a.work(&chunkThread{stream: a.rank.Stream, tape: a.tape, upload: a.ring.BatchUpload}, 0)
	a.tape.Redirect(a.rank.Stream, a.params.Grads())
}

// runInPlace has each backward pass add to the parameters' own gradients.
func (a *Accumulator) runInPlace(chunks int, loss kernels.Matrix, gradientReady func(*nn.Param)) {
	for chunk := range chunks {
		a.ring.Next()
		a.tape.Begin(true)
		a.forward(chunk, a.tape, loss)
		if chunk == chunks-1 {
			a.tape.Backward(gradientReady)
		} else {
			a.tape.Backward(nil)
		}
	}
}

// work takes chunks until there are no more.
func (a *Accumulator) work(t *chunkThread, _ int) {
	for {
		chunk, partial, ok := a.start(t)
		if !ok {
			return
		}
		t.stream.Wait()
		a.finish(t, chunk, partial)
	}
}

// start gives a thread's stream the next chunk. Its partial is [1, weights+1]: the gradients, and then the loss.
func (a *Accumulator) start(t *chunkThread) (chunk int, partial kernels.Matrix, ok bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	chunk = a.started
	if chunk == len(a.partials) {
		return 0, partial, false
	}
	a.started = len(a.partials) // so that none follows if this one panics
	partial = a.takePartial(t.stream)
	grads, loss := splitPartial(partial)
	t.upload.Reset()
	a.ring.BatchUpload = t.upload
	t.tape.Redirect(t.stream, grads)
	t.tape.Begin(true)
	a.forward(chunk, t.tape, loss)
	t.tape.Backward(nil)
	a.started = chunk + 1
	return chunk, partial, true
}

// finish adds all the partials whose turn has come. So no thread waits for a slower one's chunk.
func (a *Accumulator) finish(t *chunkThread, chunk int, partial kernels.Matrix) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.partials[chunk] = partial
	for ; a.added < len(a.partials) && a.partials[a.added].Cols() > 0; a.added++ {
		next := a.partials[a.added]
		grads, loss := splitPartial(next)
		addTo(t.stream, a.params.Grads(), grads)
		addTo(t.stream, a.loss, loss)
		Zero(t.stream, next)
		a.spare = append(a.spare, next)
	}
	t.stream.Wait()
}

func (a *Accumulator) takePartial(stream *kernels.Stream) kernels.Matrix {
	if last := len(a.spare) - 1; last >= 0 {
		partial := a.spare[last]
		a.spare = a.spare[:last]
		return partial
	}
	partial := kernels.Alloc[float32](stream.Device(), 1, a.params.Grads().Cols()+1)
	Zero(stream, partial)
	return partial
}

func splitPartial(partial kernels.Matrix) (grads, loss kernels.Matrix) {
	weights := partial.Cols() - 1
	return partial.ColRange(0, weights), partial.ColRange(weights, weights+1)
}

func addTo(stream *kernels.Stream, total, part kernels.Matrix) {
	kernels.Run(stream, kernels.Sum{Out: total, Terms: [4]kernels.Source{{In: total}, {In: part}}, Scales: [4]float32{1, 1}})
}
