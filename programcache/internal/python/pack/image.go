// Package pack holds the formats that the Python engine's generator writes and its builds read.
package pack

import (
	"bytes"
	"encoding/binary"
	"maps"
	"path"
	"slices"

	"github.com/klauspost/compress/flate"
)

const (
	// An image starts with its size and a count of entries. Each has the offsets of its name and data, two sizes and a type.
	imageHeaderSize = 8
	entrySize       = 20

	// WASI's file types.
	typeFolder = 3
	typeFile   = 4
)

// Image returns a file system as the engine's files.c reads it. Names are
// slash-separated, and not rooted. The level is one of package flate's.
func Image(files map[string][]byte, level int) []byte {
	folders := listFolders(files)
	names := slices.AppendSeq(slices.Collect(maps.Keys(files)), maps.Keys(folders))
	slices.Sort(names)

	image := make([]byte, imageHeaderSize+entrySize*len(names))
	deflater, _ := flate.NewWriter(nil, level) // fails only on an unknown level
	for i, name := range names {
		content, kind := files[name], typeFile
		if list, ok := folders[name]; ok {
			content, kind = list, typeFolder
		}
		stored := deflate(deflater, content)
		for j, field := range []int{len(image), len(image) + len(name) + 1, len(stored), len(content), kind} {
			binary.LittleEndian.PutUint32(image[imageHeaderSize+entrySize*i+4*j:], uint32(field))
		}
		image = append(append(append(image, name...), 0), stored...)
	}
	binary.LittleEndian.PutUint32(image, uint32(len(image)))
	binary.LittleEndian.PutUint32(image[4:], uint32(len(names)))
	return image
}

// Files returns the files of an [Image] that is not deflated.
func Files(image []byte) map[string][]byte {
	files := map[string][]byte{}
	count := binary.LittleEndian.Uint32(image[4:])
	for entry := range slices.Chunk(image[imageHeaderSize:][:count*entrySize], entrySize) {
		field := func(i int) uint32 { return binary.LittleEndian.Uint32(entry[4*i:]) }
		if name, data, size, kind := field(0), field(1), field(3), field(4); kind == typeFile {
			files[string(image[name:data-1])] = image[data:][:size]
		}
	}
	return files
}

// listFolders returns each folder's children: a type, a name and a NUL for each. The root's name is empty.
func listFolders(files map[string][]byte) map[string][]byte {
	folders := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for kind, listed := byte(typeFile), false; name != "" && !listed; kind = typeFolder {
			parent, child := path.Split(name)
			name = parent[:max(len(parent)-1, 0)]
			_, listed = folders[name]
			folders[name] = append(append(append(folders[name], kind), child...), 0)
		}
	}
	return folders
}

// deflate returns the content itself if it would not shrink.
func deflate(deflater *flate.Writer, content []byte) []byte {
	var packed bytes.Buffer
	deflater.Reset(&packed)
	_, _ = deflater.Write(content) // a buffer takes everything
	_ = deflater.Close()
	if packed.Len() >= len(content) {
		return content
	}
	return packed.Bytes()
}
