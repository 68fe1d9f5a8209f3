// Package realpath says where a path really leads, and what lies within what.
// Its answers can be outdated by a rename: a guard that must hold against a
// running command also needs an [os.Root] or the kernel.
package realpath

import (
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const (
	separator = string(filepath.Separator)
	maxLinks  = 40 // as in the kernel
)

// Of makes path absolute, and resolves the symlinks in as much of it as exists.
func Of(path string) string {
	if runtime.GOOS == "windows" {
		path, _ = filepath.Abs(path)
		return longName(path)
	}
	target, _ := Follow(path)
	return target
}

// OfAll is [Of] for each of paths.
func OfAll(paths []string) []string {
	targets := make([]string, len(paths))
	for i, path := range paths {
		targets[i] = Of(path)
	}
	return targets
}

// Follow resolves a path, even through a dangling symlink, and says where each link on the way lies.
func Follow(path string) (target string, links []string) {
	if !filepath.IsAbs(path) {
		dir, _ := os.Getwd()
		path = dir + separator + path // not cleaned, as ".." may follow a link
	}
	volume := filepath.VolumeName(path)
	target = volume + separator
	for rest := path[len(volume):]; rest != ""; {
		var name string
		if name, rest, _ = strings.Cut(rest, separator); name == "" {
			continue
		}
		next := filepath.Join(target, name)
		text, err := os.Readlink(next)
		if err != nil || len(links) == maxLinks {
			target = next
			continue
		}
		links, rest = append(links, spelling(next)), text+separator+rest
		if filepath.IsAbs(text) {
			target = volume + separator
		}
	}
	return spelling(target), links
}

// longName also spells out Windows' short names, such as PROGRA~1, which are not links.
func longName(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(longName(parent), filepath.Base(path))
	}
	return path
}

// Within reports whether path is one of dirs or lies in one. It compares text, so all are clean and absolute.
func Within(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		rest, ok := strings.CutPrefix(path, strings.TrimSuffix(dir, separator))
		return ok && (rest == "" || rest[0] == filepath.Separator)
	})
}

// From returns path as a program in dir would read it. Unlike [filepath.Join] it
// does not clean the result, which would misread ".." after a symlink.
func From(dir, path string) string {
	switch {
	case filepath.IsAbs(path):
		return path
	case path == "":
		return dir
	}
	return dir + separator + path
}

// Exists reports whether a path leads to anything, which a dangling symlink does not.
// Several elements are joined, and so cleaned, first. A single one is taken as it is.
func Exists(path string, more ...string) bool {
	if len(more) > 0 {
		path = filepath.Join(path, filepath.Join(more...))
	}
	_, err := os.Stat(path)
	return err == nil
}

// Homes resolves the home folder that an environment names, and the account's own if that is another.
func Homes(named string) []string {
	homes := []string{named}
	if account, err := user.Current(); err == nil {
		homes = append(homes, account.HomeDir)
	}
	return slices.Compact(OfAll(slices.DeleteFunc(homes, func(home string) bool { return !filepath.IsAbs(home) })))
}

// Pattern returns a glob, with slashes, that matches path alone.
func Pattern(path string) string {
	return strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]").Replace(filepath.ToSlash(path))
}
