package mpi

// #include "calls.h"
import "C"

import (
	"cmp"
	"encoding/binary"
	"os"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	messageTag = iota
	noticeTag
)

// chunk keeps each of MPI's counts far below 2³¹.
const chunk = 8 << 20

type request struct {
	handle C.weft_handle
	pin    *runtime.Pinner
}

// requests are in the order posted.
type requests []request

type link struct {
	library         *Library
	sends, receives []requests
	notifying       requests
	listening       requests
	inbox           []byte
	spare           []*runtime.Pinner
	err             error

	finish   chan struct{}
	finished chan error
}

func (l *link) post(list *requests, send C.int, data []byte, peer, tag int) {
	for piece := range slices.Chunk(data, chunk) {
		if len(l.spare) == 0 {
			l.spare = append(l.spare, new(runtime.Pinner))
		}
		pin := l.spare[len(l.spare)-1]
		l.spare = l.spare[:len(l.spare)-1]
		pin.Pin(&piece[0])
		r := C.weft_mpi_post(l.library.c, send, unsafe.Pointer(&piece[0]), C.int(len(piece)), C.int(peer), C.int(tag))
		l.err = cmp.Or(l.err, l.library.check(r.code))
		*list = append(*list, request{r.request, pin})
	}
}

// test drops the finished requests at the head of a list. MPI moves data only inside such calls.
func (l *link) test(list *requests) (moved bool) {
	for len(*list) > 0 && l.err == nil {
		first := (*list)[0]
		r := C.weft_mpi_test(l.library.c, first.handle)
		if l.err = l.library.check(r.code); r.done == 0 {
			break
		}
		first.pin.Unpin()
		l.spare, *list, moved = append(l.spare, first.pin), slices.Delete(*list, 0, 1), true
	}
	return moved
}

func (l *link) Send(peer int, message []byte) { l.post(&l.sends[peer], 1, message, peer, messageTag) }

func (l *link) Receive(peer int, message []byte) {
	l.post(&l.receives[peer], 0, message, peer, messageTag)
}

func (l *link) Progress() (moved bool, _ error) {
	for peer := range l.sends {
		sent, received := l.test(&l.sends[peer]), l.test(&l.receives[peer])
		moved = moved || sent || received
	}
	return moved, l.err
}

func (l *link) Pending(peer int) (sending, receiving bool) {
	return len(l.sends[peer]) > 0, len(l.receives[peer]) > 0
}

// A notice carries its own length, because the layout of MPI_Status differs between libraries.
func (l *link) Notify(peer int, notice []byte) {
	l.post(&l.notifying, 1, append(binary.LittleEndian.AppendUint16(nil, uint16(len(notice))), notice...), peer, noticeTag)
}

func (l *link) Notice() []byte {
	l.test(&l.notifying)
	if len(l.listening) == 0 {
		l.post(&l.listening, 0, l.inbox, int(l.library.c.any_source), noticeTag)
	}
	if !l.test(&l.listening) {
		return nil
	}
	return l.inbox[2:][:binary.LittleEndian.Uint16(l.inbox)]
}

// closed keeps memory pinned that MPI may still write, after a failure.
var closed []*link

// finalTime bounds MPI_Finalize, which waits for all ranks.
const finalTime = 3 * time.Second

// Close calls MPI_Finalize if all ranks will, after a failure too: when a rank leaves without it,
// the launcher kills the others, and may give their signal as the job's status.
func (l *link) Close(together, failed bool) error {
	for start := time.Now(); len(l.notifying) > 0 && time.Since(start) < time.Second; {
		l.test(&l.notifying)
	}
	if closed = append(closed, l); !together {
		return nil
	}
	if failed { // UCX would list every message that was under way, on standard output
		if null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0); err == nil {
			_ = unix.Dup3(int(null.Fd()), unix.Stdout, 0)
			null.Close()
		}
	}
	close(l.finish)
	select {
	case err := <-l.finished:
		return err
	case <-time.After(finalTime):
		return nil
	}
}
