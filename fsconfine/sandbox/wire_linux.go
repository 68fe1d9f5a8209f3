package sandbox

import (
	"encoding/gob"
	"io"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A request asks the helper to start a command, or with no Mark to testify or to protect. The host sends a plan first,
// then requests, one at a time, and shuts its side to end the sandbox.
type request struct {
	Mark        uint64
	Path, Dir   string
	Argv, Env   []string
	Streams     [3]bool  // which of the standard streams come with it
	EndLock     bool     // one comes after those
	HostSockets []string // see plan.coversSockets
	Layout      *layout  // with the paths to protect from now on
	Socket      *socketRequest
}

type eventKind int

const (
	ready eventKind = iota
	started
	exited
	answered
	idle
	finished
)

// An event is the helper's news.
type event struct {
	Kind    eventKind
	Mark    uint64
	Exit    Exit
	Errno   syscall.Errno // why a command did not start
	Failure string        // any other failure
	// Unprotected says that the Failure is a path which cannot be protected.
	Unprotected bool
	Busy        bool // a process is alive
	Testimony   Testimony
	fds         []int // travel beside it
}

// A wire carries values and descriptors between host and helper. It speaks
// gob because paths and arguments are bytes, which JSON would alter.
type wire struct {
	socket  *os.File
	raw     syscall.RawConn
	decoder *gob.Decoder
	arrived []int

	sending sync.Mutex
	encoder *gob.Encoder
	rights  []byte // goes with the next write
}

// newWire takes over a non-blocking stream socket.
func newWire(fd int) *wire {
	w := &wire{socket: os.NewFile(uintptr(fd), "sandbox")}
	w.raw, _ = w.socket.SyscallConn() // fails only for a nil file
	w.encoder, w.decoder = gob.NewEncoder(w), gob.NewDecoder(w)
	return w
}

func (w *wire) send(value any, fds ...int) error {
	w.sending.Lock()
	defer w.sending.Unlock()
	if len(fds) > 0 {
		w.rights = unix.UnixRights(fds...)
	}
	return w.encoder.Encode(value)
}

// receive returns the descriptors that came with the value.
func (w *wire) receive(value any) ([]int, error) {
	err := w.decoder.Decode(value)
	fds := w.arrived
	w.arrived = nil
	return fds, err
}

func (w *wire) closeWrite() {
	_ = w.raw.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_WR) }) // or it is closed already
}

func (w *wire) Write(data []byte) (sent int, err error) {
	waitErr := w.raw.Write(func(fd uintptr) bool {
		for err = nil; sent < len(data) && err == nil; {
			var n int
			if n, err = unix.SendmsgN(int(fd), data[sent:], w.rights, nil, unix.MSG_NOSIGNAL); err == nil {
				sent, w.rights = sent+n, nil
			}
		}
		return err != unix.EAGAIN
	})
	if waitErr != nil {
		return sent, waitErr
	}
	return sent, err
}

func (w *wire) Read(data []byte) (n int, err error) {
	control := make([]byte, unix.CmsgSpace(4*4))
	var controlLength int
	waitErr := w.raw.Read(func(fd uintptr) bool {
		n, controlLength, _, _, err = unix.Recvmsg(int(fd), data, control, unix.MSG_CMSG_CLOEXEC)
		return err != unix.EAGAIN
	})
	switch {
	case waitErr != nil:
		return 0, waitErr
	case err != nil:
		return 0, err
	case n == 0:
		return 0, io.EOF
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLength])
	if len(messages) > 0 {
		w.arrived, err = unix.ParseUnixRights(&messages[0])
	}
	return n, err
}
