package rules

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/files"
)

// read sets a file's real path and its text, if it is within reach.
func (r *Reader) read(f *file, maxBytes int) (truncated bool, err error) {
	f.path = realpath.Of(f.named)
	if err := r.checkReach(f); err != nil {
		return false, err
	}
	root := r.Workspace
	if !realpath.Within(f.path, root.Dir()) || r.isUsersOwn(f) {
		if root, err = fsconfine.Open(filepath.Dir(f.path)); err != nil {
			return false, explain(f, err)
		}
		defer root.Close()
		root.Guard = func(name string, _ fsconfine.Access) error {
			if filepath.Join(root.Dir(), name) != f.path { // a link has been put on the way since the check
				return fsconfine.ErrChanged
			}
			return nil
		}
	}
	f.text, truncated, err = files.ReadText(root, r.Redactor, f.path, maxBytes)
	return truncated, explain(f, err)
}

func (r *Reader) writable(path string) bool {
	return realpath.Within(path, r.Writable...) && !realpath.Within(path, r.Private...)
}

// chosenByUser reports whether no run can have written the import or the links that lead to a file.
func (r *Reader) chosenByUser(f *file) bool {
	_, links := realpath.Follow(f.named)
	return !slices.ContainsFunc(links, r.writable) && (f.importer == nil || !r.writable(f.importer.path))
}

// isUsersOwn reports whether a file is one of the user's own rules, and no part of the workspace.
func (r *Reader) isUsersOwn(f *file) bool {
	return f.userDirs != nil && r.chosenByUser(f) && (!realpath.Within(f.path, r.Workspace.Dir()) || !r.writable(f.path))
}

// checkReach decides whether a file may be shown. Outside the workspace that
// depends on who chose it, since a run can write imports and links for the next one.
func (r *Reader) checkReach(f *file) error {
	imported := f.importer != nil
	if r.isUsersOwn(f) {
		switch {
		case realpath.Within(f.path, r.Stores...):
			return errors.New("it is among rssrun's own files")
		case imported && (!isMarkdown(f.path) || !realpath.Within(f.named, f.userDirs...)):
			return errors.New("your own rules can import only Markdown files in their folder; put it there, or a link to it")
		}
		return nil
	}
	if !realpath.Within(f.path, r.Top) {
		return errors.New("it leads outside the project")
	}
	for _, path := range []string{f.path, f.named} {
		if realpath.Within(path, r.Top) {
			if err := r.Permit(path, imported); err != nil {
				return explain(f, err)
			}
		}
	}
	switch markdown, byUser := isMarkdown(f.path), r.chosenByUser(f); {
	case realpath.Within(f.path, r.Workspace.Dir()), !imported && f.path == f.named, byUser && markdown:
		return nil
	case !byUser && !markdown:
		return errors.New("it is outside the workspace, and is not Markdown")
	case !r.Tracked(f.path): // commands can read what git has
		return errors.New("it is outside the workspace, and git does not track it")
	}
	return nil
}

func isMarkdown(path string) bool {
	return slices.Contains([]string{".md", ".mdc", ".mdx", ".markdown"}, strings.ToLower(filepath.Ext(path)))
}

// explain words an error for the user rather than for a model.
func explain(f *file, err error) error {
	refusal, refused := errors.AsType[*tool.Error](err)
	switch pathErr, hasPath := errors.AsType[*fs.PathError](err); {
	case errors.Is(err, fs.ErrNotExist) && missing(f.named):
		return errors.New("there is no such file")
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("it is a link that leads nowhere")
	case refused && refusal.Code == tool.PermissionDenied:
		return errors.New("a rule forbids reading it")
	case refused:
		return errors.New(refusal.Message)
	case hasPath:
		return pathErr.Err
	}
	return err
}

// locate turns what follows an @ into a path, and tells a file from a mention, a
// package's scope or a path alias. It does not look at what lies outside the
// project, so that a warning gives away nothing of that.
func (r *Reader) locate(dir, reference string) (path string, isFile bool) {
	const punctuation = `.,;:!?)]}>*_"'`
	trimmed := strings.TrimRight(reference, punctuation)
	if trimmed == "" {
		return "", false
	}
	for _, candidate := range []string{reference, trimmed} {
		if path = absolute(dir, candidate); realpath.Within(realpath.Of(path), r.Top, dir) {
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				return path, true
			}
		}
	}
	first, _, _ := strings.Cut(strings.TrimPrefix(trimmed, "/"), "/")
	switch {
	case isMarkdown(trimmed), filepath.Ext(trimmed) == ".txt", first == "." || first == ".." || first == "~":
		return path, true
	case strings.HasPrefix(trimmed, "/"): // @/components is an alias, and @/etc a folder
		return path, !missing("/" + first)
	}
	info, err := os.Lstat(path)
	return path, filepath.IsAbs(trimmed) || err == nil && info.Mode()&fs.ModeSymlink != 0
}

func absolute(dir, reference string) string {
	if rest, ok := strings.CutPrefix(reference, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(realpath.Of(home), rest)
		}
	}
	if filepath.IsAbs(reference) {
		return filepath.Clean(reference)
	}
	return filepath.Join(dir, reference)
}
