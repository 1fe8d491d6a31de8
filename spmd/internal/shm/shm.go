// Package shm links the ranks of one host through shared memory. The memory has no name, so it
// opens no port and cannot outlive its processes.
package shm

import (
	"encoding/binary"
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weftgraph/weft/spmd/internal/wire"
)

// The segment holds two rings for each ordered pair of ranks: one of messages, one of notices.
const (
	ringHeader  = 256
	noticeBytes = 4 * wire.MaxNotice
	stride      = 64 << 10 // bytes copied between publications, so that the reader copies alongside the writer
)

func messageBytes(ranks int) int { return max(64<<10, (2<<20)/ranks&^4095) }
func pairBytes(ranks int) int    { return 2*ringHeader + messageBytes(ranks) + noticeBytes }

// NewSegment returns the memory for a world of the given size.
func NewSegment(ranks int) (*os.File, error) {
	fd, err := unix.MemfdCreate("weft", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("cannot make shared memory (%w); start the ranks with mpirun instead", err)
	}
	file := os.NewFile(uintptr(fd), "shared memory")
	if err := file.Truncate(int64(ranks * ranks * pairBytes(ranks))); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// A ring is a stream of bytes with one writer and one reader. Its counters only grow.
type ring struct {
	written, read *atomic.Uint64
	data          []byte
}

func newRing(memory []byte) ring {
	counter := func(at int) *atomic.Uint64 { return (*atomic.Uint64)(unsafe.Pointer(&memory[at])) }
	return ring{counter(0), counter(ringHeader / 2), memory[ringHeader:]}
}

func (r ring) used() int { return int(r.written.Load() - r.read.Load()) }

// span returns up to n contiguous bytes at a counter's place.
func (r ring) span(counter *atomic.Uint64, n int) []byte {
	rest := r.data[counter.Load()%uint64(len(r.data)):]
	return rest[:min(n, len(rest), stride)]
}

func (r ring) write(b []byte) int {
	n := copy(r.span(r.written, len(r.data)-r.used()), b)
	r.written.Add(uint64(n))
	return n
}

func (r ring) take(b []byte) int {
	n := copy(b, r.span(r.read, r.used()))
	r.read.Add(uint64(n))
	return n
}

// A queue holds the unfinished parts of messages.
type queue [][]byte

func (q *queue) advance(move func([]byte) int) (moved bool) {
	if len(*q) == 0 {
		return false
	}
	n := move((*q)[0])
	if (*q)[0] = (*q)[0][n:]; len((*q)[0]) == 0 {
		*q = append((*q)[:0], (*q)[1:]...)
		return true
	}
	return n > 0
}

type peer struct {
	out, in, noticesOut, noticesIn ring
	sends, receives                queue
	notice                         []byte // the part that has arrived, after its two bytes of length
}

type link struct {
	memory []byte
	peers  []peer
	buffer [2 + wire.MaxNotice]byte
}

// Attach joins the world in a segment.
func Attach(segment *os.File, rank, ranks int) (wire.Link, error) {
	size := pairBytes(ranks)
	if info, err := segment.Stat(); err != nil || info.Size() != int64(ranks*ranks*size) {
		return nil, fmt.Errorf("rank %d did not inherit the shared memory of %d ranks", rank, ranks)
	}
	memory, err := unix.Mmap(int(segment.Fd()), 0, ranks*ranks*size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, fmt.Errorf("cannot map shared memory: %w", err)
	}
	rings := func(from, to int) (messages, notices ring) {
		pair := memory[(from*ranks+to)*size:][:size]
		return newRing(pair[ringHeader+noticeBytes:]), newRing(pair[:ringHeader+noticeBytes])
	}
	l := &link{memory: memory, peers: make([]peer, ranks)}
	for other := range l.peers {
		p := &l.peers[other]
		p.out, p.noticesOut = rings(rank, other)
		p.in, p.noticesIn = rings(other, rank)
	}
	return l, nil
}

func (l *link) Send(peer int, message []byte) {
	l.peers[peer].sends = append(l.peers[peer].sends, message)
}

func (l *link) Receive(peer int, message []byte) {
	l.peers[peer].receives = append(l.peers[peer].receives, message)
}

func (l *link) Progress() (moved bool, _ error) {
	for i := range l.peers {
		p := &l.peers[i]
		sent, received := p.sends.advance(p.out.write), p.receives.advance(p.in.take)
		moved = moved || sent || received
	}
	return moved, nil
}

func (l *link) Pending(peer int) (sending, receiving bool) {
	return len(l.peers[peer].sends) > 0, len(l.peers[peer].receives) > 0
}

func (l *link) Notify(peer int, notice []byte) {
	out := l.peers[peer].noticesOut
	framed := append(binary.LittleEndian.AppendUint16(l.buffer[:0], uint16(len(notice))), notice...)
	if out.used()+len(framed) > len(out.data) {
		return
	}
	for len(framed) > 0 {
		framed = framed[out.write(framed):]
	}
}

func (l *link) Notice() []byte {
	for i := range l.peers {
		p := &l.peers[i]
		for p.noticesIn.used() > 0 {
			p.notice = append(p.notice, l.buffer[:p.noticesIn.take(l.buffer[:])]...)
		}
		if len(p.notice) < 2 {
			continue
		}
		if end := 2 + int(binary.LittleEndian.Uint16(p.notice)); end <= len(p.notice) {
			notice := l.buffer[:copy(l.buffer[:], p.notice[2:end])]
			p.notice = append(p.notice[:0], p.notice[end:]...)
			return notice
		}
	}
	return nil
}

func (l *link) Close(_, _ bool) error { return unix.Munmap(l.memory) }
