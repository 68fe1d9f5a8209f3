package checkpoint

import (
	"bytes"
	"encoding/binary"
)

// A manifest is a whole tree in the store, with the stamps that save reading it again.
func encodeManifest(nodes map[string]*node) (data []byte) {
	for name, n := range nodes {
		data = append(append(data, name...), 0)
		data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(data, n.stamp.inode), uint64(n.stamp.changed))
		data = n.append(data)
	}
	return data
}

// readManifest trusts what it reads, since the store has checked its digest.
func (s *Store) readManifest(digest []byte) (map[string]*node, error) {
	const fixedBytes = 16 + versionBytes
	data, err := s.get(Digest(digest))
	nodes := make(map[string]*node, len(data)/(fixedBytes+32))
	for len(data) > 0 {
		name, rest, _ := bytes.Cut(data, []byte{0})
		nodes[string(name)] = &node{Version: decodeVersion(rest[16:]), stamp: stamp{binary.BigEndian.Uint64(rest), int64(binary.BigEndian.Uint64(rest[8:]))}}
		data = rest[fixedBytes:]
	}
	return nodes, err
}
