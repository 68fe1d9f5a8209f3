package dirwatch

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// A Watcher hears from the kernel of changes in folders. A nil one can watch nothing.
// Only Wait may be called while another method runs.
type Watcher struct {
	fd      int
	file    *os.File
	folders map[int32]string
	buffer  []byte
}

// NewWatcher returns nil if the user has as many as the kernel allows.
func NewWatcher() *Watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &Watcher{fd: fd, file: os.NewFile(uintptr(fd), "inotify"), folders: map[int32]string{}, buffer: make([]byte, 16<<10)}
}

// Add watches the names in a folder, and reports whether it could.
func (w *Watcher) Add(dir string) bool { return w.add(dir, dir, unix.IN_DONT_FOLLOW) }

// AddWithWrites is Add, and also watches what is written to the folder's files.
func (w *Watcher) AddWithWrites(dir string) bool {
	return w.add(dir, dir, writes|unix.IN_DONT_FOLLOW)
}

// AddOpen is AddWithWrites for a folder that is open, wherever it now is. Its events have paths below name.
func (w *Watcher) AddOpen(folder *os.File, name string) bool {
	return w.add("/proc/self/fd/"+strconv.Itoa(int(folder.Fd())), name, writes)
}

const writes = unix.IN_MODIFY | unix.IN_CLOSE_WRITE

func (w *Watcher) add(dir, name string, more uint32) bool {
	if w == nil {
		return false
	}
	const names = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ATTRIB
	id, err := unix.InotifyAddWatch(w.fd, dir, names|more|unix.IN_MASK_ADD|unix.IN_ONLYDIR|unix.IN_EXCL_UNLINK)
	if err == nil {
		w.folders[int32(id)] = name
	}
	return err == nil
}

// Events returns what has happened since the last call, in order, and whether that is all of it.
func (w *Watcher) Events() (events []Event, complete bool) {
	if w == nil {
		return nil, true
	}
	complete = true
	for range 256 { // a process may go on making events
		size, err := unix.Read(w.fd, w.buffer)
		if err != nil {
			return events, complete && errors.Is(err, unix.EAGAIN)
		}
		for rest := w.buffer[:size]; len(rest) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			name := unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end])
			switch rest = rest[end:]; {
			case mask&unix.IN_Q_OVERFLOW != 0:
				complete = false
			case mask&unix.IN_IGNORED != 0:
				delete(w.folders, id)
			case name != "" || mask&unix.IN_ATTRIB != 0:
				events = append(events, Event{filepath.Join(w.folders[id], name), opOf(mask)})
			}
		}
	}
	return events, false
}

func opOf(mask uint32) Op {
	switch mask &^ unix.IN_ISDIR {
	case unix.IN_CREATE:
		return Created
	case unix.IN_MOVED_TO:
		return MovedIn
	case unix.IN_ATTRIB:
		return ModeChanged
	case unix.IN_MODIFY:
		return Written
	case unix.IN_CLOSE_WRITE:
		return Closed
	}
	return Removed
}

// Wait blocks until there are events. It returns false if there will be no more.
func (w *Watcher) Wait() bool {
	if w == nil {
		return false
	}
	raw, err := w.file.SyscallConn()
	return err == nil && raw.Read(func(fd uintptr) bool {
		waiting, _ := unix.IoctlGetUint32(int(fd), unix.TIOCINQ)
		return waiting > 0
	}) == nil
}

// Close does not wait, since the kernel takes milliseconds over it.
func (w *Watcher) Close() {
	if w != nil {
		w.fd = -1
		go w.file.Close()
	}
}
