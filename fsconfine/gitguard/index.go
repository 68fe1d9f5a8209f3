package gitguard

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

const maxIndexBytes = 256 << 20

// hasInWorkTree reports whether git could track a path. A command can write any name into an index.
func (r *repository) hasInWorkTree(path string) bool {
	return r.top != "" && realpath.Within(path, r.top) && !realpath.Within(path, r.gitDir) &&
		!slices.ContainsFunc(strings.Split(path[len(r.top):], separator), func(name string) bool { return markOf(name) == hasDotGit })
}

// tracks reports whether a file is in a repository's index.
func (in *inspection) tracks(repo *repository, path string) bool {
	return in.firstTracked(repo, path, "") == path
}

// tracksAny reports whether anything in a folder is.
func (in *inspection) tracksAny(repo *repository, dir string) bool {
	return strings.HasPrefix(in.firstTracked(repo, dir, "/"), dir+separator)
}

// firstTracked returns the first path in the index that does not sort before path and suffix, or "".
func (in *inspection) firstTracked(repo *repository, path, suffix string) string {
	if !repo.hasInWorkTree(path) || repo.gitDir == "" || path == repo.top {
		return ""
	}
	names, known := in.indexes[repo.gitDir]
	if !known {
		hashSize := 20
		if slices.ContainsFunc(repo.settings, sameAs(gitconfig.Setting{Key: "extensions.objectformat", Value: "sha256"})) {
			hashSize = 32
		}
		// A split index leaves most names to a shared one.
		shared, _ := filepath.Glob(realpath.Pattern(repo.gitDir) + "/sharedindex.*")
		for _, file := range append(shared, filepath.Join(repo.gitDir, "index")) {
			data, _ := readAtMost(os.OpenFile, file, maxIndexBytes)
			names = append(names, indexNames(data, hashSize)...)
		}
		slices.Sort(names)
		in.indexes[repo.gitDir] = names
	}
	at, _ := slices.BinarySearch(names, filepath.ToSlash(path[len(repo.top)+1:])+suffix)
	if at == len(names) {
		return ""
	}
	return repo.top + separator + filepath.FromSlash(names[at])
}

// indexNames lists the paths in an index file, as gitformat-index(5) describes it, as far as it is well formed.
func indexNames(data []byte, hashSize int) (names []string) {
	const headerSize, statSize, extendedFlag = 12, 40, 0x40
	if len(data) < headerSize || string(data[:4]) != "DIRC" {
		return nil
	}
	compressed := binary.BigEndian.Uint32(data[4:]) == 4
	rest, name, room := data[headerSize:], "", maxIndexBytes
	for range binary.BigEndian.Uint32(data[8:]) {
		start := statSize + hashSize + 2
		if len(rest) < start+2 {
			break
		}
		if rest[start-2]&extendedFlag != 0 {
			start += 2
		}
		dropped := len(name)
		if compressed { // a name starts with all but so many bytes of the last
			dropped = -1
			for more := true; more && start < len(rest) && dropped <= len(name); start++ {
				dropped, more = (dropped+1)<<7|int(rest[start]&0x7f), rest[start]&0x80 != 0
			}
		}
		length := bytes.IndexByte(rest[start:], 0)
		if length < 0 || dropped < 0 || dropped > len(name) || room < 0 {
			break
		}
		name = name[:len(name)-dropped] + string(rest[start:start+length])
		end := start + length + 1
		if !compressed {
			end = min((end+7)&^7, len(rest))
		}
		names, rest, room = append(names, name), rest[end:], room-len(name)
	}
	return names
}
