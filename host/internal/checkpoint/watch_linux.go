package checkpoint

import (
	"encoding/binary"
	"errors"
	"os"
	"path"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A watcher learns from the kernel where a tree has changed. A nil one knows nothing.
type watcher struct {
	fd      int
	mu      sync.Mutex // for add, which compare calls from several goroutines
	folders map[int32]string
	// incomplete is set until a scan has added every folder, and broken if one could not be.
	incomplete, broken bool
	buffer             []byte
}

// newWatcher returns nil if the user has as many as they may.
func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &watcher{fd: fd, folders: map[int32]string{}, incomplete: true, buffer: make([]byte, 16<<10)}
}

// add watches an open folder, whose path is dir. It must come before the folder is listed.
func (w *watcher) add(folder *os.File, dir string) {
	if w == nil {
		return
	}
	const events = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_EXCL_UNLINK
	id, err := unix.InotifyAddWatch(w.fd, "/proc/self/fd/"+strconv.Itoa(int(folder.Fd())), events)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.folders[int32(id)], w.broken = dir, w.broken || err != nil
}

// lose makes the next look a scan.
func (w *watcher) lose() {
	if w != nil {
		w.incomplete = true
	}
}

// dirty returns the paths that have had events since the last call, each with whether
// it is a new folder. If they are not known, the caller must scan.
func (w *watcher) dirty() (paths map[string]bool, known bool) {
	if w == nil {
		return nil, false
	}
	paths, known, w.incomplete = map[string]bool{}, !w.incomplete && !w.broken, false
	for range 1024 { // a process may go on making events
		size, err := unix.Read(w.fd, w.buffer)
		if err != nil {
			if known && errors.Is(err, unix.EAGAIN) {
				return paths, true
			}
			break
		}
		for events := w.buffer[:size]; len(events) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
			name := unix.ByteSliceToString(events[unix.SizeofInotifyEvent:end])
			switch events = events[end:]; {
			case mask&unix.IN_Q_OVERFLOW != 0:
				known = false
			case mask&unix.IN_IGNORED != 0:
				delete(w.folders, id)
			case name != "":
				name = path.Join(w.folders[id], name)
				paths[name] = paths[name] || mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0
			}
		}
	}
	return nil, false
}

func (w *watcher) close() {
	if w != nil {
		_ = unix.Close(w.fd)
	}
}

func bootTime() time.Time {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return time.Time{}
	}
	return time.Now().Add(-time.Duration(info.Uptime) * time.Second)
}
