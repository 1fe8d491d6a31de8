// Package wire is what a host transport provides: ordered messages between pairs of ranks.
// Collectives are built on it once, which is why every transport gives the same bits.
package wire

// MaxNotice is the longest notice, in bytes.
const MaxNotice = 4096

// A Link joins one rank to all the others. No method blocks, and one goroutine at a time calls them.
type Link interface {
	// Send and Receive queue a message. Those between two ranks pair up in order, and must be of
	// one length. The memory belongs to the link until the message is no longer pending.
	Send(peer int, message []byte)
	Receive(peer int, message []byte)
	// Progress works on the queues, and reports whether anything moved.
	Progress() (moved bool, err error)
	// Pending reports whether any message to or from a peer is unfinished.
	Pending(peer int) (sending, receiving bool)

	// Notify sends a short notice apart from the messages. A peer that has long stopped reading may miss it.
	Notify(peer int, notice []byte)
	// Notice returns a notice that has arrived, or nil. It is valid until the next call.
	Notice() []byte

	// Close ends the link. It is told whether every rank is closing, and whether a failure may have left messages under way.
	Close(together, failed bool) error
}
