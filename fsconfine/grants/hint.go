package grants

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/realpath"
)

// maxSuspects bounds the paths that are looked up for one hint.
const maxSuspects = 200

// FileHint returns a line that names the setting that opens a path, if the output
// of a command that ran in dir complains of a path that the sandbox keeps from
// it. Otherwise it returns "".
func (c *Confinement) FileHint(output, dir string) string {
	if c.sandbox.RefusesMoves() && containsAny(strings.ToLower(output), "cross-device link", "exdev") {
		return "this kernel's sandbox cannot rename or link a file into another folder; copy it instead, or the user can run `rssrun doctor` for a cure"
	}
	if c.sandbox.Tier() == sandbox.TierLandlock && strings.Contains(strings.ToLower(output), "interrupted system call") {
		return "in this machine's sandbox a signal that a program handles can fail a call on a file or a socket with EINTR; " +
			"the call had no effect, so try again, or the user can run `rssrun doctor` for a better tier"
	}
	budget := maxSuspects
	for _, line := range slices.Backward(strings.Split(output, "\n")) {
		words := strings.ToLower(line)
		refused := containsAny(words, "permission denied", "not permitted", "eacces", "can only add regular files")
		readOnly := containsAny(words, "read-only file system", "erofs", "resource busy")
		if !refused && !readOnly && !containsAny(words, "no such file", "not found", "nonexistent", "enoent", "does not exist", "can't cd", "cannot find module", "cannot open",
			"does not appear to be", "alternate object path") {
			continue
		}
		writing := readOnly || containsAny(words, "cannot create", "could not create", "cannot touch", "cannot remove", "failed to remove", "cannot move", "mkdir", "for writing")
		for _, path := range pathsIn(line) {
			if budget--; budget < 0 {
				return ""
			}
			if !filepath.IsAbs(path) {
				path = filepath.Join(dir, path)
			}
			if strings.Contains(words, "leading directories") { // git names what it wanted below them
				path = firstMissing(path)
			}
			// The second tier says no more than "permission denied" of a write.
			unsure := refused && c.sandbox.Tier() != sandbox.TierNamespaces && !realpath.Exists(path)
			if hint := c.pathHint(realpath.Of(path), writing || unsure); hint != "" {
				return hint
			}
		}
	}
	return ""
}

func firstMissing(path string) string {
	for parent := filepath.Dir(path); parent != path && !realpath.Exists(parent); parent = filepath.Dir(path) {
		path = parent
	}
	return path
}

// ReadHint returns the line for a path that commands cannot read, or "" if they can.
func (c *Confinement) ReadHint(path string) string { return c.pathHint(realpath.Of(path), false) }

func (c *Confinement) pathHint(path string, writing bool) string {
	p, more := c.plan, c.protection.Load()
	allowRead, allowWrite := p.options.Names.Of("Sandbox.AllowRead"), p.options.Names.Of("Sandbox.AllowWrite")
	if name, ok := strings.CutPrefix(path, p.scratch.home+separator); ok && !writing && !realpath.Exists(path) && len(p.homes) > 0 {
		if theirs := filepath.Join(p.homes[0], name); realpath.Exists(theirs) && !realpath.Within(realpath.Of(theirs), p.forbidden...) {
			return fmt.Sprintf("HOME is a private, empty folder; the user can open %q with %s", theirs, allowRead)
		}
	}
	level := p.access(path)
	if realpath.Within(path, more.Hidden...) || level == writable && writing &&
		(realpath.Within(path, more.ReadOnly...) || c.sandbox.Tier() != sandbox.TierLandlock && realpath.Within(path, more.Guarded...)) {
		return protectedHint(path)
	}
	switch {
	case level == writable, level >= readable && !writing, realpath.Within(path, "/proc", "/dev", "/sys") && filepath.Dir(path) != "/dev/shm":
		return ""
	case !realpath.Exists(path) && (!writing || !realpath.Exists(filepath.Dir(path))):
		return ""
	case level == protected || p.forbids(path) || writing && realpath.Within(path, p.frozen...):
		return protectedHint(path)
	case writing && p.options.ReadOnly:
		return p.options.readOnlyHint(fmt.Sprintf("cannot change %q", path))
	case writing && !realpath.Exists(path):
		return fmt.Sprintf("commands cannot write in %q; the user can allow it with %s", filepath.Dir(path), allowWrite)
	case writing:
		return fmt.Sprintf("commands cannot change %q; the user can allow it with %s", path, allowWrite)
	}
	return fmt.Sprintf("%q is outside the sandbox; the user can open it with %s, or %s to change it", path, allowRead, allowWrite)
}

func protectedHint(path string) string {
	return fmt.Sprintf("%q is protected from commands, and no setting opens it", path)
}

var pathPatterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile("[\\s'\"‘`(=]((?:\\.\\./|/)[^'\"’`:]+)"), // up to a quote or colon, with any spaces
		regexp.MustCompile("[\\s'\"‘`(=]((?:\\.\\./|/)[^\\s'\"’`:,)]+)"),
		regexp.MustCompile(`(?:^|[\s'"])([\w.][^\s'":]*/[^\s'":]+)['"]?:`), // relative to the folder
		regexp.MustCompile(`[\s'"]([\w.][^\s'":/]*)['"]?:`),                // a bare name
		regexp.MustCompile(`: '([\w.][^']*)'$`),                            // as Python names one
	}
})

// pathsIn guesses at the paths in a complaint. One that starts the line is the
// program that complains.
func pathsIn(line string) (paths []string) {
	for _, pattern := range pathPatterns() {
		for _, match := range slices.Backward(pattern.FindAllStringSubmatch(line, 8)) {
			paths = append(paths, strings.TrimSpace(match[1]))
		}
	}
	return paths
}
