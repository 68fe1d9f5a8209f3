package sandbox

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io/fs"
	"net/netip"
	"os"
	"strconv"
	"strings"
)

// A tcpListener is a listening socket of anybody's on this machine.
type tcpListener struct {
	address netip.AddrPort
	inode   uint64
}

// tcpListeners reads the kernel's tables, in which listeners come first.
func tcpListeners() (all []tcpListener, err error) {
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
