package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/tool"
)

// explain gives err a code and words that a model can act on, within the output limit.
func (t *toolset) explain(err error) error {
	failure, typed := errors.AsType[*tool.Error](err)
	if !typed {
		failure = new(tool.Error)
		failure.Code, failure.Message = t.describe(err)
	}
	room := t.MaxOutputBytes - len("Error (): ") - len(failure.Code)
	return &tool.Error{Code: failure.Code, Message: cut(failure.Message, room)}
}

func (t *toolset) describe(err error) (code, message string) {
	if kind, ok := errors.AsType[*fsconfine.KindError](err); ok {
		if kind.Mode.IsDir() {
			return tool.NotText, kind.Error() + ". Name a file, or list the folder with read_file"
		}
		return tool.NotText, kind.Error()
	}
	name, reason := "the path", err
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		name, reason = printable(onPath.Path), onPath.Err
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return tool.Timeout, "the deadline passed before the call finished; nothing was changed"
	case errors.Is(err, context.Canceled):
		return tool.Interrupted, "the call was cancelled; nothing was changed"
	case errors.Is(err, fsconfine.ErrOutside):
		return tool.PathDenied, t.describeOutside(name)
	case errors.Is(err, fs.ErrNotExist):
		return tool.NotFound, name + " does not exist"
	case errors.Is(err, syscall.ENOTDIR):
		return tool.NotFound, name + ": the path treats a file as a folder"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return tool.PermissionDenied, fmt.Sprintf("%s is read-only or belongs to someone else (%v)", name, reason)
	case errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.EINVAL), errors.Is(err, syscall.ELOOP):
		return tool.InvalidArguments, fmt.Sprintf("%s is not a usable path: %v", name, reason)
	}
	return tool.Failed, err.Error()
}

func (t *toolset) describeOutside(name string) string {
	message := fmt.Sprintf("%s leads outside the workspace. Use a path inside %s", name, t.Root.Dir())
	if t.Root.GuardOutside != nil {
		message += ". Elsewhere nothing can be edited, and only toolchains, dependencies, the repository and what the user opens with " +
			t.Names.Of("Sandbox.AllowRead") + " can be read"
	}
	return message
}

// mentionable lists what a hint may name in a folder.
func (t *toolset) mentionable(dir string) []fs.DirEntry {
	if t.asks(location{path: dir}) {
		return nil
	}
	return t.entries(dir)
}

// entries lists a folder for a caller that can do without.
func (t *toolset) entries(dir string) []fs.DirEntry {
	folder, err := t.Root.OpenFolder(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.Entries()
	return entries
}

// withSuggestion adds a near name to an error that says that nothing is there.
func (t *toolset) withSuggestion(missing string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, alike := range []func(a, b string) bool{looksSame, nearlySame} {
		if near := t.nearPath(missing, alike); near != "" {
			return tool.Errorf(tool.NotFound, "%s does not exist. Did you mean %s?", printable(missing), spelledOut(near))
		}
	}
	return tool.Errorf(tool.NotFound, "%s does not exist. Look for it with search_files (target=files)", printable(missing))
}

// nearPath returns another, existing path whose every part is the same as wanted's, or alike.
func (t *toolset) nearPath(wanted string, alike func(a, b string) bool) string {
	near := "."
	for part := range strings.SplitSeq(wanted, "/") {
		found := ""
		for _, entry := range t.mentionable(near) {
			if entry.Name() == part || found == "" && alike(part, entry.Name()) {
				found = entry.Name()
			}
		}
		if found == "" {
			return ""
		}
		near = path.Join(near, found)
	}
	if near == wanted {
		return ""
	}
	return near
}

// spelledOut shows a name, and again with escapes if it holds more than ASCII.
func spelledOut(name string) string {
	if isASCII(name) {
		return printable(name)
	}
	return fmt.Sprintf("%s (exactly: %+q)", printable(name), name)
}

func looksSame(a, b string) bool { return strings.EqualFold(appearance(a), appearance(b)) }

// nearlySame allows for escapes as in a glob, another extension, or a few wrong letters.
func nearlySame(a, b string) bool {
	stem := func(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
	if looksSame(strings.ReplaceAll(a, `\`, ""), b) || stem(a) != "" && looksSame(stem(a), stem(b)) {
		return true
	}
	x, y := []rune(a), []rune(b)
	for len(x) > 0 && len(y) > 0 && x[0] == y[0] {
		x, y = x[1:], y[1:]
	}
	for len(x) > 0 && len(y) > 0 && x[len(x)-1] == y[len(y)-1] {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	return max(len(x), len(y)) <= min(2, len(stem(a))/2)
}

// appearance drops the differences that the eye misses: composition, kinds of
// space, quote and dash, and invisible characters.
func appearance(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < unicode.MaxASCII:
			return r
		case unicode.Is(unicode.Cf, r):
			return -1
		case unicode.Is(unicode.Pd, r):
			return '-'
		case r == '‘', r == '’':
			return '\''
		case r == '“', r == '”':
			return '"'
		}
		return r
	}, norm.NFKC.String(strings.TrimSpace(text)))
}
