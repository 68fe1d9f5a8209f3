package repository

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/internal/realpath"
)

// maxOutputBytes is enough of a status to know that something has changed.
const maxOutputBytes = 1 << 20

// comparisonSettings decide whether a file counts as changed. None of them names a program.
const comparisonSettings = `core.filemode core.symlinks core.ignorecase core.precomposeunicode core.autocrlf core.eol
	core.trustctime core.checkstat core.longpaths core.excludesfile core.attributesfile
	core.sparsecheckout core.sparsecheckoutcone index.sparse`

// A git runs on a repository's index, refs and objects, but takes its settings
// and hooks from a folder of ours. So no setting can make it run a program,
// not even one that is unknown today, or that a command writes meanwhile.
type git struct {
	program, dir string
	env, flags   []string
	standIn      string // for the repository's common folder
	hasFilters   bool
}

func (r *Repository) openGit(ctx context.Context) (_ *git, err error) {
	g := &git{dir: r.Top}
	if g.program, g.env = r.findProgram(); g.program == "" || r.gitDir == "" {
		return nil, errors.ErrUnsupported
	}
	g.env = slices.Concat(g.env, inherit("SYSTEMROOT", "DEVELOPER_DIR"), []string{"GIT_DIR=" + r.gitDir, "GIT_WORK_TREE=" + r.Top, "GIT_OPTIONAL_LOCKS=0"})
	format, err := g.copySettings(ctx)
	if err != nil {
		return nil, err
	}
	if g.standIn, err = os.MkdirTemp(r.options.Scratch, "git-"); err != nil {
		return nil, err
	}
	err = os.Mkdir(filepath.Join(g.standIn, "info"), 0o700)
	for name, content := range map[string]string{
		"config": format, "info/exclude": readFile(r.common, "info/exclude"), "info/attributes": readFile(r.common, "info/attributes"),
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(g.standIn, name), []byte(content), 0o600))
	}
	for _, name := range []string{"refs", "packed-refs", "reftable"} {
		// Windows may refuse links. Git then needs only a folder of that name, since it looks for refs by GIT_DIR.
		if os.Symlink(filepath.Join(r.common, name), filepath.Join(g.standIn, name)) != nil && name == "refs" {
			err = errors.Join(err, os.Mkdir(filepath.Join(g.standIn, name), 0o700))
		}
	}
	if err != nil {
		g.close()
		return nil, err
	}
	g.env = append(g.env, "GIT_COMMON_DIR="+g.standIn, "GIT_OBJECT_DIRECTORY="+filepath.Join(r.common, "objects"), "GIT_CONFIG_NOSYSTEM=1")
	return g, nil
}

func (g *git) close() { _ = os.RemoveAll(g.standIn) }

// findProgram looks for git where no run can have put it, and returns a PATH of such folders.
func (r *Repository) findProgram() (program string, env []string) {
	unsafe := func(path string) bool {
		target, links := realpath.Follow(path)
		return !filepath.IsAbs(path) || slices.ContainsFunc(append(links, target), func(place string) bool {
			return realpath.Within(place, r.Top) || realpath.Within(place, r.options.Writable...)
		})
	}
	folders := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), unsafe)
	for _, folder := range folders {
		if path, err := exec.LookPath(filepath.Join(folder, "git")); err == nil && !unsafe(path) {
			return path, []string{"PATH=" + strings.Join(folders, string(filepath.ListSeparator))}
		}
	}
	return "", nil
}

// copySettings makes flags of the harmless settings, and returns a config file with the repository's format.
func (g *git) copySettings(ctx context.Context) (format string, err error) {
	lister := *g // listing runs nothing, so it may see every setting
	lister.env = slices.Concat(g.env, inherit("HOME", "USERPROFILE", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"))
	settings, err := lister.run(ctx, "", "config", "--list", "-z")
	if err != nil {
		return "", err
	}
	home, _ := os.UserHomeDir()
	defaults := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git")
	g.flags = []string{"-c", "core.excludesfile=" + filepath.Join(defaults, "ignore"), "-c", "core.attributesfile=" + filepath.Join(defaults, "attributes")}
	format = "[core]\nrepositoryformatversion = 1\n[extensions]\n"
	harmless := strings.Fields(comparisonSettings)
	for _, setting := range settings {
		key, value, hasValue := strings.Cut(setting, "\n")
		if rest, ok := strings.CutPrefix(value, "~/"); ok {
			value = filepath.Join(home, rest)
		}
		switch {
		case slices.Contains(harmless, key) && hasValue:
			g.flags = append(g.flags, "-c", key+"="+value)
		case slices.Contains(harmless, key):
			g.flags = append(g.flags, "-c", key)
		case key == "extensions.objectformat" && value == "sha256", key == "extensions.refstorage" && value == "reftable":
			format += fmt.Sprintf("%s = %s\n", strings.TrimPrefix(key, "extensions."), value)
		case strings.HasPrefix(key, "filter."):
			g.hasFilters = true
		}
	}
	return format, nil
}

// run returns the first records of git's output, each of which ended in a NUL.
func (g *git) run(ctx context.Context, input string, args ...string) ([]string, error) {
	cmd := exec.CommandContext(ctx, g.program, slices.Concat(g.flags, args)...)
	var output head
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.WaitDelay = g.dir, g.env, &output, 200*time.Millisecond
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	records := strings.Split(string(output), "\x00")
	return records[:len(records)-1], nil
}

// A head is a writer that keeps only the start of what it is given.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxOutputBytes-len(*h))]...)
	return len(p), nil
}

func inherit(names ...string) (env []string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}
