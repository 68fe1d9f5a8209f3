package checkpoint

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/internal/gitignore"
	"github.com/rssrun/rssrun/internal/gitindex"
	"github.com/rssrun/rssrun/internal/realpath"
)

// An outerGit is the git folder of a workspace that does not hold it, as a linked worktree or a
// subfolder does not. An undo cannot write there, so it is watched only to say that it changed.
type outerGit struct {
	name        string // of the common folder, from the workspace
	own, common string
	stamps      []stamp
	version     Version
}

// findOuterGit returns nil if the workspace has no repository, or holds all of it.
func findOuterGit(workspace string) *outerGit {
	top := topOf(workspace)
	if top == "" {
		return nil
	}
	g := &outerGit{own: filepath.Join(top, ".git")}
	if target, isPointer := strings.CutPrefix(strings.TrimSpace(readTextIn(top, ".git")), "gitdir: "); isPointer {
		g.own = realpath.From(top, target)
	}
	g.common = realpath.Of(realpath.From(g.own, strings.TrimSpace(readTextIn(g.own, "commondir"))))
	name, err := filepath.Rel(workspace, g.common)
	if err != nil || filepath.IsLocal(name) {
		return nil
	}
	g.name = filepath.ToSlash(name)
	g.look()
	return g
}

// topOf returns the top folder of a workspace's repository, or "".
func topOf(workspace string) string {
	_, top := gitignore.Outer(workspace, func(string, string) string { return "" })
	return top
}

// look returns a change if the branches, HEAD, the stash or what is staged differ from the last look.
func (g *outerGit) look() []Change {
	if g == nil {
		return nil
	}
	// Git changes each of those under a lock file, in one of these folders.
	var stamps []stamp
	for _, dir := range []string{g.own, g.common, filepath.Join(g.common, "refs"), filepath.Join(g.common, "refs", "heads")} {
		if info, err := os.Stat(dir); err == nil {
			stamps = append(stamps, stampOf(info).settled(time.Now()))
		}
	}
	if slices.Equal(stamps, g.stamps) && !slices.ContainsFunc(stamps, func(s stamp) bool { return s.changed == 0 }) {
		return nil
	}
	before := g.version
	if g.stamps, g.version = stamps, (Version{true, fs.ModeDir, leftOut, g.digest()}); g.version == before {
		return nil
	}
	return []Change{{g.name, before, g.version}}
}

func (g *outerGit) digest() Digest {
	state := map[string]string{"HEAD": readTextIn(g.own, "HEAD")}
	if common, err := os.OpenRoot(g.common); err == nil {
		defer common.Close()
		state["packed-refs"], state["stash"] = readText(common, "packed-refs"), readText(common, "logs/refs/stash")
		for name := range walk(common, "refs/heads") {
			state[name] = readText(common, name)
		}
	}
	var staged map[string][]gitindex.Entry
	if index, err := gitindex.Parse(readFileIn(g.own, "index")); err == nil {
		staged = index.Paths
	}
	return blake3.Sum256(fmt.Append(nil, state, staged))
}
