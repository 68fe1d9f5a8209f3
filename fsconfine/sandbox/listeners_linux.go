package sandbox

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A tcpListener is a listening socket of anybody's on this machine.
type tcpListener struct {
	address netip.AddrPort
	inode   uint64
}

func tcpListeners() ([]tcpListener, error) {
	if all, err := listenersByNetlink(); err == nil {
		return all, nil
	}
	return listenersInProc() // slower, but in every kernel
}

// These mirror the structures of sock_diag(7).
type (
	diagRequest struct {
		Family, Protocol uint8
		_                uint16
		States           uint32
		_                [48]byte
	}
	diagReply struct {
		Family  uint8
		_       [3]byte
		Port    [2]byte
		_       [2]byte
		Address [16]byte
		_       [44]byte
		Inode   uint32
	}
)

func listenersByNetlink() (all []tcpListener, err error) {
	for _, family := range []uint8{unix.AF_INET, unix.AF_INET6} {
		replies, err := dumpSockets(diagRequest{Family: family, Protocol: unix.IPPROTO_TCP, States: 1 << unix.BPF_TCP_LISTEN})
		if err != nil {
			return nil, err
		}
		for _, data := range replies {
			var reply diagReply
			if _, err := binary.Decode(data, binary.NativeEndian, &reply); err != nil {
				return nil, err
			}
			address := netip.AddrFrom16(reply.Address).Unmap()
			if reply.Family == unix.AF_INET {
				address = netip.AddrFrom4([4]byte(reply.Address[:]))
			}
			all = append(all, tcpListener{netip.AddrPortFrom(address, binary.BigEndian.Uint16(reply.Port[:])), uint64(reply.Inode)})
		}
	}
	return all, nil
}

// dumpSockets returns sock_diag's replies to a request, which is a structure of fixed size.
func dumpSockets(request any) (replies [][]byte, err error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	header := unix.NlMsghdr{Len: uint32(unix.SizeofNlMsghdr + binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP}
	message, _ := binary.Append(nil, binary.NativeEndian, header)
	message, _ = binary.Append(message, binary.NativeEndian, request)
	if _, err := unix.Write(fd, message); err != nil {
		return nil, err
	}
	buffer := make([]byte, 8<<10) // the most that the kernel sends to a reader of this size
	for {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			if m.Header.Type == unix.NLMSG_DONE && len(m.Data) >= 4 && binary.NativeEndian.Uint32(m.Data) == 0 {
				return replies, nil
			} else if m.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
				return nil, errors.ErrUnsupported
			}
			replies = append(replies, bytes.Clone(m.Data))
		}
	}
}

// listenersInProc reads the kernel's tables, in which listeners come first.
func listenersInProc() (all []tcpListener, err error) {
	for _, name := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, err := os.Open(name)
		if errors.Is(err, fs.ErrNotExist) { // no IPv6
			continue
		} else if err != nil {
			return nil, err
		}
		lines := bufio.NewScanner(table)
		for lines.Scan(); lines.Scan(); {
			listener, listens := parseListener(lines.Text())
			if !listens {
				break
			}
			all = append(all, listener)
		}
		if table.Close(); lines.Err() != nil {
			return nil, lines.Err()
		}
	}
	return all, nil
}

func parseListener(line string) (l tcpListener, listens bool) {
	const local, state, inode, listening = 1, 3, 9, "0A"
	fields := strings.Fields(line)
	if len(fields) <= inode || fields[state] != listening {
		return l, false
	}
	host, portText, _ := strings.Cut(fields[local], ":")
	words, _ := hex.DecodeString(host)
	for i := 0; i+4 <= len(words); i += 4 {
		binary.NativeEndian.PutUint32(words[i:], binary.BigEndian.Uint32(words[i:]))
	}
	address, _ := netip.AddrFromSlice(words)
	port, _ := strconv.ParseUint(portText, 16, 16)
	l.address = netip.AddrPortFrom(address.Unmap(), uint16(port))
	l.inode, _ = strconv.ParseUint(fields[inode], 10, 64)
	return l, true
}

// takers returns the inodes of the listeners to which the kernel might give a connection.
func takers(all []tcpListener, to netip.AddrPort) (inodes []uint64) {
	closestFirst := []netip.Addr{to.Addr(), netip.IPv4Unspecified(), netip.IPv6Unspecified()}
	for _, address := range closestFirst {
		for _, l := range all {
			if l.address == netip.AddrPortFrom(address, to.Port()) && (address.Is6() || to.Addr().Is4()) {
				inodes = append(inodes, l.inode)
			}
		}
		if len(inodes) > 0 {
			break
		}
	}
	return inodes
}
