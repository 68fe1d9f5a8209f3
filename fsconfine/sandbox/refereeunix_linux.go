package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// readSocketPath copies the address of a Unix socket's bind or connect. An abstract name is refused: all of the machine shares those.
func readSocketPath(q question) (string, error) {
	size := uint32(q.arguments[2])
	if size < 2 || size > unix.SizeofSockaddrUnix {
		return "", unix.EINVAL
	}
	data, err := q.caller.read(q.arguments[1], int(size))
	if err != nil {
		return "", err
	} else if binary.NativeEndian.Uint16(data) != unix.AF_UNIX {
		return "", unix.EINVAL
	}
	path, _, _ := bytes.Cut(data[2:], []byte{0})
	if len(path) == 0 {
		return "", unix.EPERM
	}
	return string(path), nil
}

// connectUnix opens the socket file, judges who listens there, and connects through
// the descriptor. No other socket can ever be bound to that file, so the verdict lasts.
func (r referee) connectUnix(q question, socket *madeSocket) {
	file, err := r.openOwnSocket(q)
	if err != nil {
		r.reply(q, 0, err)
		return
	}
	to := &unix.SockaddrUnix{Name: "/proc/self/fd/" + strconv.Itoa(file)}
	if err = connectAtOnce(socket.fd, to); errors.Is(err, unix.EAGAIN) && blocks(socket.fd) { // the queue is full
		attempt := socket.beginAttempt()
		go func() {
			defer unix.Close(file)
			for errors.Is(err, unix.EAGAIN) && r.stillWaits(q) {
				time.Sleep(handshakePoll)
				err = connectAtOnce(attempt.fd, to)
			}
			attempt.end()
			r.reply(q, 0, err)
		}()
		return
	}
	if unix.Close(file); err == nil {
		socket.connected = true
		socket.letGo()
	}
	r.reply(q, 0, err)
}

func (r referee) openOwnSocket(q question) (int, error) {
	path, err := readSocketPath(q)
	if err != nil {
		return -1, err
	}
	file, err := q.caller.openPath(unix.AT_FDCWD, path, 0)
	if err != nil {
		return -1, err
	}
	if err = r.judgeSocketFile(file); err == nil && !r.stillWaits(q) {
		err = unix.EPERM
	}
	if err != nil {
		unix.Close(file)
		return -1, err
	}
	return file, nil
}

func (r referee) judgeSocketFile(file int) error {
	path, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(file))
	if !filepath.IsAbs(path) || r.layout.at(path) != writable {
		return unix.EACCES
	}
	all, err := unixListeners()
	if err != nil {
		return unix.EPERM
	}
	// Programs take this answer to mean that a socket file is stale.
	verdict := error(unix.ECONNREFUSED)
	id := identifySocketFile(file)
	for _, l := range all {
		if l.file == id && !r.board.owns(l.inode) {
			return unix.EACCES
		} else if l.file == id {
			verdict = nil
		}
	}
	return verdict
}

// A socketFile is a file as sock_diag(7) names it.
type socketFile struct{ Inode, Device uint32 }

// identifySocketFile takes the device from the mount, since btrfs and overlayfs give stat another.
func identifySocketFile(file int) socketFile {
	var stat unix.Statx_t
	_ = unix.Statx(file, "", unix.AT_EMPTY_PATH, unix.STATX_INO|unix.STATX_MNT_ID, &stat) // no listener has inode 0
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	_, line, _ := strings.Cut("\n"+string(mounts), fmt.Sprintf("\n%d ", stat.Mnt_id))
	var major, minor uint32
	_, _ = fmt.Sscanf(line, "%d %d:%d", new(int), &major, &minor) // nor device 0
	return socketFile{uint32(stat.Ino), major<<20 | minor}
}

// A unixListener is anybody's socket that listens at a path.
type unixListener struct {
	file  socketFile
	inode uint64
}

func unixListeners() (all []unixListener, err error) {
	const showFile, fileAttribute = 2, 1 // UDIAG_SHOW_VFS, UNIX_DIAG_VFS
	request := struct {
		Family          uint8
		_               [3]byte
		States, _, Show uint32
		_               [8]byte
	}{Family: unix.AF_UNIX, States: 1 << unix.BPF_TCP_LISTEN, Show: showFile}
	replies, err := dumpSockets(request)
	for _, data := range replies {
		var reply struct {
			_, Inode  uint32
			_         [8]byte
			Attribute unix.RtAttr // the one asked for comes first, if the socket has a file
			File      socketFile
		}
		if _, err := binary.Decode(data, binary.NativeEndian, &reply); err == nil && reply.Attribute.Type == fileAttribute {
			all = append(all, unixListener{reply.File, uint64(reply.Inode)})
		}
	}
	return all, err
}
