// Package rules finds what people have written for agents: AGENTS.md and
// CLAUDE.md with the files that they import, and skills. All of it goes to a
// model with nobody asked, so it is held to what the run may see.
package rules

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/redact"
)

const (
	maxFileBytes   = 128 << 10
	maxImportBytes = 128 << 10 // of all imports together
	maxImports     = 64
	maxImportDepth = 5
)

// A Reader reads the rules and skills of one run. Its paths are real and absolute.
type Reader struct {
	// Workspace is read through its Guard.
	Workspace *fsconfine.Root
	// Top is the root of the workspace's repository, or else the workspace itself.
	Top string
	// Writable lists all that a run can change, but for what is Private.
	Writable, Private []string
	// Stores are the host's own folders, which not even the user's rules reach.
	Stores   []string
	Redactor *redact.Redactor
	// Permit is asked about each path within Top, and told whether it is an import.
	Permit func(path string, imported bool) error
	// Tracked reports whether git tracks a path.
	Tracked func(path string) bool
}

// Rules are the text of one or more files.
type Rules struct {
	Text string
	// Files are the real paths of all that is in Text.
	Files []string
	// Warnings say what was left out, and why.
	Warnings []string
}

// AtStart reads the user's own file, if that is not "", and then the rules of
// each folder from the repository's root down to the workspace.
func (r *Reader) AtStart(userFile string) Rules {
	c := &collection{Reader: r}
	if userFile != "" {
		c.addUserFile(userFile)
	}
	for _, dir := range r.foldersAbove() {
		c.addFolder(dir)
	}
	return c.rules(c.addFolder(r.Workspace.Dir()))
}

// InFolder reads the rules of a folder in the workspace, less the files that are
// known already. The name is that of its rule file, or "" if it adds none.
func (r *Reader) InFolder(dir string, known []string) (name string, found Rules) {
	c := &collection{Reader: r, known: known}
	name = c.addFolder(filepath.Join(r.Workspace.Dir(), dir))
	return name, c.rules(name)
}

// foldersAbove lists the repository's folders that hold the workspace, outermost first.
func (r *Reader) foldersAbove() (dirs []string) {
	for dir := r.Workspace.Dir(); dir != r.Top && realpath.Within(dir, r.Top); {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	slices.Reverse(dirs)
	return dirs
}

// nameOf spells a path of the repository as the model would, from the workspace.
func (r *Reader) nameOf(path string) string {
	if relative, err := filepath.Rel(r.Workspace.Dir(), path); err == nil && realpath.Within(path, r.Top) {
		path = filepath.ToSlash(relative)
	}
	return strings.ToValidUTF8(path, "\uFFFD")
}

// A file is a rule file or an import.
type file struct {
	named    string // absolute, but with its links
	importer *file
	depth    int
	userDirs []string // set if it comes from the user's own rules: where those may import from

	path, text string // once it has been read
}

// A collection is the files that go to the model together, each once.
type collection struct {
	*Reader
	known                []string
	files                []*file
	imports, importBytes int
	warnings             warnings
}

func (c *collection) has(path string) bool {
	return slices.Contains(c.known, path) || slices.ContainsFunc(c.files, func(f *file) bool { return f.path == path })
}

func (c *collection) addUserFile(path string) {
	path = filepath.Join(realpath.Of(filepath.Dir(path)), filepath.Base(path))
	if !missing(path) {
		c.add(&file{named: path, userDirs: []string{filepath.Dir(path), filepath.Dir(realpath.Of(path))}}, maxFileBytes)
	}
}

// addFolder takes a folder's AGENTS.md, or else its CLAUDE.md, and returns the name of the one that it added.
func (c *collection) addFolder(dir string) (name string) {
	var chosen *file
	for _, base := range []string{"AGENTS.md", "CLAUDE.md"} {
		switch f := (&file{named: filepath.Join(dir, base)}); {
		case missing(f.named):
		case chosen != nil:
			c.warnIfShadowed(f, chosen)
		case c.has(realpath.Of(f.named)):
			chosen = f
			_, _ = c.read(f, maxFileBytes) // only to compare
		case c.add(f, maxFileBytes):
			chosen, name = f, c.nameOf(f.named)
		}
	}
	return name
}

// warnIfShadowed passes over a file that only repeats the chosen one, or points to it.
func (c *collection) warnIfShadowed(f, chosen *file) {
	if c.has(realpath.Of(f.named)) {
		return
	}
	_, err := c.read(f, maxFileBytes)
	text := strings.TrimSpace(f.text)
	if err != nil || !slices.Contains([]string{"", strings.TrimSpace(chosen.text), "@AGENTS.md", "@./AGENTS.md"}, text) {
		c.warnings.add("%s is not used, because AGENTS.md is beside it; to use both, add the line @CLAUDE.md to AGENTS.md", c.nameOf(f.named))
	}
}

// add reads a file and then its imports, and reports whether it had any text.
func (c *collection) add(f *file, room int) bool {
	truncated, err := c.read(f, room)
	if err != nil {
		c.leaveOut(f, err)
		return false
	}
	if strings.TrimSpace(f.text) == "" && !truncated {
		return false
	}
	imports := findImports(f.text)
	if f.importer != nil {
		c.importBytes += len(f.text)
	}
	if truncated {
		c.warnings.add("only the first %d KiB of %s are shown to the model", room>>10, c.nameOf(f.named))
		f.text += "\n[Cut here. Read " + c.nameOf(f.named) + " for the rest.]"
	}
	c.files = append(c.files, f)
	for _, reference := range imports {
		c.addImport(f, reference)
	}
	return true
}

func (c *collection) addImport(importer *file, reference string) {
	path, isFile := c.locate(filepath.Dir(importer.path), reference)
	if !isFile || c.has(realpath.Of(path)) {
		return
	}
	f := &file{named: path, importer: importer, depth: importer.depth + 1, userDirs: importer.userDirs}
	room := maxImportBytes - c.importBytes
	switch c.imports++; {
	case f.depth > maxImportDepth:
		c.leaveOut(f, fmt.Errorf("imports nest %d deep at most", maxImportDepth))
	case c.imports > maxImports || room < 1<<10:
		c.leaveOut(f, fmt.Errorf("rules may import %d files and %d KiB at most", maxImports, maxImportBytes>>10))
	default:
		c.add(f, room)
	}
}

func (c *collection) leaveOut(f *file, why error) {
	if f.importer == nil {
		c.warnings.add("%s is not used: %v", c.nameOf(f.named), why)
	} else {
		c.warnings.add("%.200s, which %s imports, is not used: %v", c.nameOf(f.named), c.nameOf(f.importer.named), why)
	}
}

// rules joins the files. Each says where it is from, but for a first one that is called bare.
func (c *collection) rules(bare string) Rules {
	found := Rules{Warnings: c.warnings.list()}
	var parts []string
	for i, f := range c.files {
		heading := "From " + c.nameOf(f.named) + ":\n\n"
		switch {
		case f.importer != nil:
			heading = "From " + c.nameOf(f.named) + ", which " + c.nameOf(f.importer.named) + " imports:\n\n"
		case f.userDirs != nil:
			heading = "From the user's own rules for all projects:\n\n"
		case i == 0 && c.nameOf(f.named) == bare:
			heading = ""
		}
		if i < len(c.files)-1 {
			f.text = strings.TrimRight(f.text, " \t\n")
		}
		parts, found.Files = append(parts, heading+f.text), append(found.Files, f.path)
	}
	found.Text = strings.Join(parts, "\n\n")
	return found
}

// missing is false for a dangling link, and where it cannot tell.
func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG)
}
