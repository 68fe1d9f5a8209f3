package draft

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/rssrun/rssrun/internal/realpath"
)

// IsGenerated reports whether a tool has made a folder for the place where it is, and written
// that place into it: a Python environment, node_modules, or a build folder of CMake or Meson.
func IsGenerated(dir string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	return filepath.Base(dir) == "node_modules" || has("pyvenv.cfg") || has("conda-meta") || has("meson-private") ||
		has("CMakeCache.txt") && !has("CMakeLists.txt")
}

// mayNamePaths passes over the packages in a generated folder, which are the same wherever they are installed.
func mayNamePaths(path string, info fs.FileInfo) bool {
	const maxBytes = 16 << 20
	switch path, name := filepath.ToSlash(path), info.Name(); {
	case info.Size() > maxBytes:
		return false
	case strings.Contains(path, "/site-packages/"):
		return strings.HasSuffix(path, "/site-packages/"+name) || name == "direct_url.json"
	case strings.Contains(path, "/node_modules/"):
		return strings.HasSuffix(path, "/.bin/"+name) || strings.HasSuffix(path, "/node_modules/"+name)
	}
	return true
}

// replacePath replaces a folder's path in a text, but not where it is part of another name.
func replacePath(text, from, to string) string {
	inName := func(c byte) bool {
		return c >= 0x80 || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) || strings.IndexByte("._-", c) >= 0
	}
	var replaced strings.Builder
	for {
		before, after, found := strings.Cut(text, from)
		if !found {
			return replaced.String() + text
		}
		afterFlag := len(before) >= 2 && before[len(before)-2] == '-' // as in -I/usr/include
		if replaced.WriteString(before); before != "" && inName(before[len(before)-1]) && !afterFlag || after != "" && inName(after[0]) {
			replaced.WriteString(from)
		} else {
			replaced.WriteString(to)
		}
		text = after
	}
}

// Variable has a NAME=value that names the original, as PATH does for an active .venv, name the draft.
func (d *Draft) Variable(entry string) string { return replacePath(entry, d.Top, d.Root()) }

// Env returns the variables that commands need in the draft, besides their own.
func (d *Draft) Env() []string {
	env := []string{"GIT_CEILING_DIRECTORIES=" + d.home} // the state folder may lie in a repository
	if folders := d.editableInstalls(); len(folders) > 0 {
		folders = append(filepath.SplitList(d.Variable(os.Getenv("PYTHONPATH"))), folders...)
		env = append(env, "PYTHONPATH="+strings.Join(folders, string(filepath.ListSeparator)))
	}
	return env
}

// editableInstalls returns the copies of the folders that a Python outside the original imports from it.
func (d *Draft) editableInstalls() (folders []string) {
	home, _ := os.UserHomeDir()
	prefixes := []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX"), os.Getenv("PYENV_ROOT") + "/versions/*", home + "/.pyenv/versions/*", home + "/.local"}
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		prefixes = append(prefixes, filepath.Dir(bin))
	}
	for _, prefix := range prefixes {
		if !filepath.IsAbs(prefix) || realpath.Within(prefix, d.Top) {
			continue
		}
		for _, name := range []string{"*.pth", "__editable__*.py"} {
			files, _ := filepath.Glob(filepath.Join(prefix, "lib", "python*", "*-packages", name))
			for _, file := range files {
				folders = append(folders, d.importedBy(file)...)
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// importedBy reads a .pth file, whose lines are folders, or a finder of setuptools, which maps packages to theirs.
func (d *Draft) importedBy(file string) (folders []string) {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); filepath.IsAbs(line) && realpath.Within(line, d.Top) {
			folders = append(folders, d.Path(line))
		} else if strings.HasPrefix(line, "MAPPING") {
			for word := range strings.SplitSeq(line, "'") {
				if filepath.IsAbs(word) && realpath.Within(filepath.Dir(word), d.Top) {
					folders = append(folders, d.Path(filepath.Dir(word)))
				}
			}
		}
	}
	return folders
}
