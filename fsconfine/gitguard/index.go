package gitguard

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/gitindex"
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
		names = trackedNames(repo.gitDir)
		in.indexes[repo.gitDir] = names
	}
	at, _ := slices.BinarySearch(names, filepath.ToSlash(path[len(repo.top)+1:])+suffix)
	if at == len(names) {
		return ""
	}
	return repo.top + separator + filepath.FromSlash(names[at])
}

// Tracked returns the sorted names in the index of the checkout at top. A command may have written them.
func Tracked(top string) []string {
	if gitDir := gitDirOf(top); gitDir != "" {
		return trackedNames(gitDir)
	}
	return nil
}

// IsStaged reports whether a file in a work tree has content that its repository's index names. Git then shows
// that content anyway, and would take any other for a change. Only one who knows the content can write its digest there.
func IsStaged(path string, content []byte) bool {
	for _, top := range ancestors(filepath.Dir(path)) {
		if gitDir := gitDirOf(top); gitDir != "" {
			if realpath.Within(path, gitDir) {
				return false
			}
			blob := append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)
			short, long := sha1.Sum(blob), sha256.Sum256(blob)
			return slices.ContainsFunc(indexFiles(gitDir), func(file string) bool {
				index, _ := readAtMost(os.OpenFile, file, maxIndexBytes)
				return bytes.Contains(index, short[:]) || bytes.Contains(index, long[:])
			})
		}
	}
	return false
}

// Excludes returns the ignore rules that the checkout at top has in its git folder.
func Excludes(top string) string {
	_, common := ownGitDir(top)
	if common == "" {
		return ""
	}
	data, _ := readSmall(os.OpenFile, filepath.Join(common, "info", "exclude"))
	return string(data)
}

func indexFiles(gitDir string) []string {
	// A split index leaves most names to a shared one.
	shared, _ := filepath.Glob(realpath.Pattern(gitDir) + "/sharedindex.*")
	return append(shared, filepath.Join(gitDir, "index"))
}

func trackedNames(gitDir string) (names []string) {
	for _, file := range indexFiles(gitDir) {
		data, _ := readAtMost(os.OpenFile, file, maxIndexBytes)
		names = append(names, gitindex.Names(data)...)
	}
	slices.Sort(names)
	return names
}
