package checkpoint

import (
	"io/fs"
	"iter"
	"os"
	"path"
	"time"

	"github.com/rssrun/rssrun/internal/dirwatch"
	"github.com/rssrun/rssrun/internal/gitignore"
)

// What is over these limits is left out. docs/undo.md states them.
const (
	maxFileBytes        = 64 << 20
	maxIgnoredFileBytes = 8 << 20
	maxIgnoredTreeBytes = 32 << 20
	maxIgnoredTreeFiles = 1000

	// linkFromBytes is the size from which one of git's objects is linked rather than copied.
	linkFromBytes = 1 << 20
	// maxSearched bounds the search of left-out folders for a run's changes, at its end.
	maxSearched = 50_000
)

// usuallyIgnored stands in for ignore files where there is no repository.
const usuallyIgnored = "node_modules/\n.venv/\nvenv/\n__pycache__/\ntarget/\n.gradle/\n"

// ignores tell what git would ignore. They read ignore files when first asked.
type ignores struct {
	root   *os.Root
	within map[string]gitignore.Rules // by folder
}

func newIgnores(root *os.Root) *ignores { return &ignores{root, map[string]gitignore.Rules{}} }

func (g *ignores) forget() { clear(g.within) }

func (g *ignores) has(name string, isFolder bool) bool {
	if _, inside, ok := splitGit(name); ok {
		return inside == "lfs/objects" // which git-lfs fetches again
	}
	dir := path.Dir(name)
	return dir != "." && g.has(dir, true) || g.rules(dir).Ignore(name, isFolder)
}

func (g *ignores) rules(dir string) gitignore.Rules {
	rules, known := g.within[dir]
	if known {
		return rules
	}
	if dir != "." {
		rules = g.rules(path.Dir(dir))
	} else if outer, top := gitignore.Outer(g.root.Name(), readTextIn); top != "" {
		rules = outer
	} else {
		rules = gitignore.Parse(".", usuallyIgnored)
	}
	has := func(name string) bool {
		_, err := g.root.Lstat(path.Join(dir, name))
		return err == nil
	}
	g.within[dir] = rules.Within(dir, has, func(file string) string { return readText(g.root, file) })
	return g.within[dir]
}

// walk yields what is below a folder, the shallowest first, and follows no link.
func walk(root *os.Root, dir string) iter.Seq2[string, fs.FileInfo] {
	return func(yield func(string, fs.FileInfo) bool) {
		for pending := []string{dir}; len(pending) > 0; pending = pending[1:] {
			folder, err := root.Open(pending[0] + "/.")
			for err == nil {
				var infos []fs.FileInfo
				infos, err = folder.Readdir(256)
				for _, info := range infos {
					name := path.Join(pending[0], info.Name())
					if info.IsDir() {
						pending = append(pending, name)
					}
					if !yield(name, info) {
						_ = folder.Close()
						return
					}
				}
			}
			_ = folder.Close()
		}
	}
}

// isLarge does not count a file that is left out by itself.
func isLarge(folder *os.Root) bool {
	files, size := 0, int64(0)
	for _, info := range walk(folder, ".") {
		if files++; info.Size() <= maxIgnoredFileBytes {
			size += info.Size()
		}
		if files > maxIgnoredTreeFiles || size > maxIgnoredTreeBytes {
			return true
		}
	}
	return false
}

// changedInside finds the left-out folders in which something changed at one of the given
// times. Nothing watches their depths, so this is done once, at the end. Unfinished are those with more entries than limit.
func (t *tree) changedInside(during func(time.Time) bool, limit int) (changes []Change, unfinished []string) {
	for dir, n := range t.nodes {
		if !n.isDir() || n.keeping != leftOut {
			continue
		}
		searched := 0
		for name, info := range walk(t.at(dir)) {
			if during(dirwatch.ChangeTime(info)) && !t.pinned[name] {
				after := n.Version
				after.digest = stampDigest(info)
				changes = append(changes, Change{dir, n.Version, after})
				break
			}
			if searched++; searched == limit {
				unfinished = append(unfinished, dir)
				break
			}
		}
	}
	return changes, unfinished
}
