package archive

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

// maxGitFile bounds a config file or a pointer.
const maxGitFile = 1 << 20

// checkPointers refuses a tree in which a link, or a path in git's own files, leads outside. The host takes
// those that it finds in a workspace for its user's, and may open what they name to a run's commands.
// It removes and names the links of a Python environment to an interpreter on the sender's machine.
func checkPointers(dir string) (leftOut []string, _ error) {
	c := &checker{top: realpath.Of(dir), seen: map[string]bool{}}
	var checkouts []string
	err := filepath.WalkDir(c.top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return errorf("%.200q is too long a path", c.name(path))
		}
		if strings.EqualFold(entry.Name(), ".git") {
			checkouts = append(checkouts, filepath.Dir(path))
		}
		if entry.Type() == fs.ModeSymlink {
			return c.link(path)
		}
		return nil
	})
	for i := 0; err == nil && i < len(checkouts); i++ {
		err = c.checkout(checkouts[i])
	}
	if err == nil && realpath.Exists(c.top, "HEAD") {
		err = c.gitFolder(c.top)
	}
	return c.leftOut, err
}

type checker struct {
	top     string
	seen    map[string]bool // git's folders and files
	leftOut []string
}

func (c *checker) name(path string) string {
	return filepath.ToSlash(strings.TrimPrefix(path, c.top+string(filepath.Separator)))
}

// link lets one lead to the system's programs too, as a Python environment's does. Every command can read those.
func (c *checker) link(path string) error {
	text, err := os.Readlink(path)
	if err != nil {
		return errorf("%.200q is too long a path", c.name(path))
	}
	climbsOut := !filepath.IsAbs(text) && !realpath.Within(filepath.Join(filepath.Dir(path), text), c.top)
	if !climbsOut && staysIn(path, c.top, "/usr", "/bin", "/opt", "/etc/alternatives") {
		return nil
	}
	if isInterpreter(path) && os.Remove(path) == nil {
		c.leftOut = append(c.leftOut, c.name(path))
		return nil
	}
	return errorf("%.200q is a link to %.200q, outside the workspace; leave it out, or put a copy in its place", c.name(path), text)
}

// isInterpreter reports whether a link is in a Python environment's bin folder, whose only links are the interpreter's names.
func isInterpreter(path string) bool {
	bin := filepath.Dir(path)
	return filepath.Base(bin) == "bin" && realpath.Exists(filepath.Dir(bin), "pyvenv.cfg")
}

// staysIn reports whether a path ends in one of dirs, and so does each link on the way. One such as /proc/self could lead elsewhere later.
func staysIn(path string, dirs ...string) bool {
	target, links := realpath.Follow(path)
	return !slices.ContainsFunc(append(links, target), func(step string) bool { return !realpath.Within(step, dirs...) })
}

// follow resolves a path that one of git's files names, from a folder.
func (c *checker) follow(file, from, named string) (string, error) {
	path := realpath.From(from, named)
	if !staysIn(path, c.top) || isExpanded(named) || named != strings.TrimSpace(named) || strings.ContainsFunc(named, unicode.IsControl) {
		return "", c.errOutside(file, named)
	}
	return realpath.Of(path), nil
}

// isExpanded reports whether git would put a folder of the machine's at the start of a path.
func isExpanded(path string) bool {
	return strings.HasPrefix(path, "~") || strings.HasPrefix(path, "%(")
}

func (c *checker) errOutside(file, named string) error {
	return errorf("%.200q sends git to %.200q, outside the workspace; send a plain git clone, or leave out that file or setting", c.name(file), named)
}

// read returns "" for what is not a file.
func (c *checker) read(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", nil
	} else if info.Size() > maxGitFile {
		return "", errorf("%.200q is too large to be one of git's settings", c.name(path))
	}
	text, err := os.ReadFile(path)
	return strings.TrimRight(string(text), "\r\n"), err
}

func (c *checker) checkout(dir string) error {
	dotGit := filepath.Join(dir, ".git")
	text, err := c.read(dotGit)
	if err != nil {
		return err
	}
	named, isPointer := strings.CutPrefix(strings.TrimSpace(text), "gitdir: ")
	if !isPointer {
		named = ".git"
	}
	gitDir, err := c.follow(dotGit, dir, named)
	if err != nil {
		return err
	}
	return c.gitFolder(gitDir)
}

func (c *checker) gitFolder(dir string) error {
	if c.seen[dir] {
		return nil
	}
	c.seen[dir] = true
	for _, check := range []func(string) error{c.commonFolder, c.alternates, c.configs, c.dependants} {
		if err := check(dir); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) commonFolder(gitDir string) error {
	file := filepath.Join(gitDir, "commondir")
	named, err := c.read(file)
	if named == "" {
		return err
	}
	common, err := c.follow(file, gitDir, named)
	if err != nil {
		return err
	}
	return c.gitFolder(common)
}

func (c *checker) alternates(gitDir string) error {
	file := filepath.Join(gitDir, "objects", "info", "alternates")
	text, err := c.read(file)
	for line := range strings.Lines(text) {
		if named := strings.Trim(line, "\"\r\n"); err == nil && !strings.HasPrefix(named, "#") {
			_, err = c.follow(file, filepath.Join(gitDir, "objects"), named)
		}
	}
	return err
}

// dependants checks the git folders of worktrees, and of submodules, whose names may have slashes.
func (c *checker) dependants(gitDir string) error {
	for below := []string{filepath.Join(gitDir, "modules"), filepath.Join(gitDir, "worktrees")}; len(below) > 0; below = below[1:] {
		dir := realpath.Of(below[0])
		if !realpath.Within(dir, c.top) {
			return c.errOutside(below[0], dir)
		} else if realpath.Exists(dir, "HEAD") {
			if err := c.gitFolder(dir); err != nil {
				return err
			}
		} else if !c.seen[dir+"/"] {
			c.seen[dir+"/"] = true
			entries, _ := os.ReadDir(dir) // it may be a file, or missing
			for _, entry := range entries {
				below = append(below, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return nil
}

func (c *checker) configs(gitDir string) error {
	if err := c.config(gitDir, filepath.Join(gitDir, "config"), 0); err != nil {
		return err
	}
	return c.config(gitDir, filepath.Join(gitDir, "config.worktree"), 0)
}

func (c *checker) config(gitDir, file string, depth int) error {
	const maxIncludeDepth = 10 // git's own
	key := gitDir + "\x00" + realpath.Of(filepath.Dir(file)) + "\x00" + filepath.Base(file)
	if c.seen[key] {
		return nil
	} else if c.seen[key] = true; depth > maxIncludeDepth {
		return errorf("%.200q is included more deeply than git allows", c.name(file))
	}
	text, err := c.read(file)
	settings, _ := gitconfig.Parse([]byte(text))
	for i := 0; err == nil && i < len(settings); i++ {
		switch s := settings[i]; s.Kind() {
		case "include.path", "includeif.*.path":
			dir := realpath.Of(filepath.Dir(file))
			if _, err = c.follow(file, dir, s.Value); err == nil {
				parent, name := filepath.Split(realpath.From(dir, s.Value))
				err = c.config(gitDir, filepath.Join(realpath.Of(parent), name), depth+1)
			}
		case "core.worktree":
			_, err = c.follow(file, gitDir, s.Value)
		case "core.hookspath", "core.excludesfile", "core.attributesfile": // from whichever checkout git is in
			if s.Value != os.DevNull && (filepath.IsAbs(s.Value) || isExpanded(s.Value) || slices.Contains(strings.Split(s.Value, "/"), "..")) {
				err = c.errOutside(file, s.Value)
			}
		}
	}
	return err
}
