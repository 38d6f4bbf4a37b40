package libvirt

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"github.com/mapek-project/mapek/internal/base/duration"
)

// The sizes of a packet of libvirt's protocol. Its first four bytes give its length.
const (
	lengthBytes    = 4
	shortestPacket = 28
	longestPacket  = 32<<20 + lengthBytes
)

var (
	errNotLibvirt = loginError{errors.New("the answer is not libvirt's: check the transport and the port")}
	errHungUp     = errors.New("the daemon closed the connection")
)

// wire is the stream beneath go-libvirt, which has no deadlines and trusts each packet's length.
// It closes itself when a call gets no answer in time, which ends that call. Calls take turns on it.
type wire struct {
	net.Conn
	reader *bufio.Reader
	// unread is what is left of the packet that is being read.
	unread int

	patience time.Duration
	watchdog *time.Timer

	mu sync.Mutex
	// cause is why the stream was closed.
	cause error
}

func newWire(stream net.Conn, patience time.Duration) *wire {
	w := &wire{Conn: stream, reader: bufio.NewReader(stream), patience: patience}
	w.watchdog = time.AfterFunc(patience, func() { w.end(noAnswerWithin(patience)) })
	w.watchdog.Stop()
	return w
}

func noAnswerWithin(patience time.Duration) error {
	return fmt.Errorf("no answer within %s", duration.Format(patience))
}

// Dial hands the stream to go-libvirt.
func (w *wire) Dial() (net.Conn, error) { return w, nil }

// Write starts the wait for an answer.
func (w *wire) Write(p []byte) (int, error) {
	w.watchdog.Reset(w.patience)
	n, err := w.Conn.Write(p)
	if err != nil {
		w.end(err)
	}
	return n, err
}

// Read gives every failure as io.EOF, since go-libvirt would retry some for ever.
func (w *wire) Read(p []byte) (int, error) {
	n, err := w.readPacket(p)
	if errors.Is(err, io.EOF) {
		err = errHungUp
	}
	if err != nil {
		w.end(err)
		return n, io.EOF
	}
	if w.unread == 0 {
		w.watchdog.Stop()
	}
	return n, nil
}

func (w *wire) readPacket(p []byte) (int, error) {
	if w.unread == 0 {
		head, err := w.reader.Peek(lengthBytes)
		if err != nil {
			return 0, err
		}
		length := binary.BigEndian.Uint32(head)
		if length < shortestPacket || length > longestPacket {
			return 0, errNotLibvirt
		}
		w.unread = int(length)
	}
	n, err := w.reader.Read(p[:min(len(p), w.unread)])
	w.unread -= n
	return n, err
}

// Close ends the calls in progress.
func (w *wire) Close() error {
	w.end(net.ErrClosed)
	return nil
}

func (w *wire) end(cause error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.cause == nil {
		w.cause = cause
		w.watchdog.Stop()
		_ = w.Conn.Close() // nothing more is to be sent
	}
}

// ended returns why the stream was closed, or nil if it is open.
func (w *wire) ended() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.cause
}
