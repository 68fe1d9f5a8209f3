package files

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/internal/schema"
	"github.com/rssrun/rssrun/tool"
)

func searchSpec() tool.Spec {
	return tool.Spec{
		Name: "search_files",
		Description: "Find lines by regular expression, as path:line:text, or with target=files find files by glob. " +
			"Skips .git, binaries and what .gitignore excludes, unless path names it.",
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"pattern":{"type":"string","minLength":1,"description":"RE2 syntax, within one line; (?i) ignores case. For files, a glob: *, *.go, src/**/*.{ts,tsx}"},` +
			`"path":{"type":"string","description":"A folder, file or artifact://ID; default: the workspace"},` +
			`"target":{"type":"string","enum":["content","files"],"description":"Default: content"},` +
			`"file_glob":{"type":"string","description":"Only files that match this glob; a leading ! excludes"},` +
			`"context":{"type":"integer","minimum":0,"description":"Lines to show on each side of a match"},` +
			`"limit":{"type":"integer","minimum":1,"description":"Most results; default 100"},` +
			`"offset":{"type":"integer","minimum":0,"description":"Results to skip"}` +
			`},"required":["pattern"],"additionalProperties":false}`),
		ReadOnly: true,
	}
}

type searchArgs struct {
	Pattern, Path, Target  string
	FileGlob               string `json:"file_glob"`
	Context, Limit, Offset integer
}

// A search is one call of search_files.
type search struct {
	*toolset
	at        location
	folder    bool     // at is a folder
	pattern   *pattern // nil when only names are wanted
	globs     []glob   // which a file must all meet
	context   int      // lines on each side of a match
	bracketed bool     // the pattern has a class that may have been meant as text
	skipped   atomic.Int64
	scanned   atomic.Int64 // bytes
	// approved says that the user was asked about at, and so about all that is in it.
	approved bool
	withheld []string // what the walk passed over, as the user would have to be asked
}

func (t *toolset) prepareSearch(_ context.Context, call tool.Call, args searchArgs) (*tool.Action, error) {
	s := &search{toolset: t}
	below, err := s.startAt(call, cmp.Or(args.Path, "."))
	if err != nil {
		return nil, err
	}
	if schema.IsPlaceholder(args.FileGlob) {
		args.FileGlob = ""
	}
	globs := []string{args.FileGlob, below}
	if args.Target == "files" {
		globs = append(globs, args.Pattern)
	} else if s.pattern, err = compilePattern(args.Pattern); err != nil {
		return nil, err
	} else {
		s.context, s.bracketed = min(int(args.Context), maxContext), strings.Contains(args.Pattern, "/[")
	}
	if s.globs, err = parseGlobs(globs, t.Root.Dir()); err != nil {
		return nil, err
	}
	at := s.at
	summary := printable(args.Pattern)
	if at.path != "." {
		summary += " in " + printable(at.path)
	}
	return t.action(at, summary, func(ctx context.Context) (tool.Result, error) {
		return s.run(ctx, int(args.Offset), cmp.Or(int(args.Limit), 100))
	}), nil
}

// startAt sets where the search starts. If nothing is there and the path has a
// star, it starts in the folder before that, and returns the path as a glob.
// A placeholder that names nothing stands for the workspace.
func (s *search) startAt(call tool.Call, path string) (glob string, err error) {
	if s.at, err = s.locate(call, path, fsconfine.Read); err != nil {
		return "", err
	}
	s.approved = s.asks(s.at)
	s.folder, err = s.isFolder(s.at)
	if failure, ok := errors.AsType[*tool.Error](err); !ok || failure.Code != tool.NotFound || s.at.artifact {
		return "", err
	}
	if schema.IsPlaceholder(path) {
		return s.startAt(call, ".")
	}
	plain, _, starred := strings.Cut(path, "*")
	if !starred {
		return "", err
	}
	dir := plain[:strings.LastIndexByte(plain, '/')+1]
	_, err = s.startAt(call, cmp.Or(dir, "."))
	return escapeGlob(s.at.path) + "/" + path[len(dir):], err
}

func (s *search) run(ctx context.Context, offset, limit int) (tool.Result, error) {
	s.skipped.Store(0)
	s.scanned.Store(0)
	s.withheld = nil
	p := resultPage{offset: offset, limit: limit, context: s.context, room: s.pageBytes()}
	err := s.find(ctx, p.add)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return tool.Result{}, err
	}
	var out strings.Builder
	out.Write(p.out)
	if p.contextCut {
		out.WriteString("[Some context did not fit.]\n")
	}
	passed, shown, more := p.passed, p.shown, p.more
	data := map[string]any{"path": s.at.path, "results": shown}
	switch {
	case more:
		data["next_offset"] = offset + shown
		fmt.Fprintf(&out, "[Results %d-%d. There are more: narrow the search, or go on with offset=%d.]\n", offset+1, offset+shown, offset+shown)
	case shown == 0 && passed > 0:
		fmt.Fprintf(&out, "[Offset %d is past the end: the search has %s.]\n", offset, plural(passed, "result"))
	case shown == 0:
		out.WriteString(s.nothingFound(ctx) + "\n")
	}
	if n := int(s.skipped.Load()); n > 0 && !more {
		fmt.Fprintf(&out, "[%s could not be read.]\n", plural(n, "path"))
	}
	if n := len(s.withheld); n > 0 && !more {
		fmt.Fprintf(&out, "[Left out %s that the user must approve, such as %s. To ask, give one as path.]\n",
			plural(n, "path"), strings.Join(s.withheld[:min(n, 3)], ", "))
	}
	return tool.Result{OK: true, Content: strings.TrimSuffix(out.String(), "\n"), Data: data, Truncated: more || p.contextCut}, nil
}

func (s *search) nothingFound(ctx context.Context) string {
	message := "No files match. The pattern is a glob for a whole name or path: for part of one, use *part*."
	if s.pattern != nil {
		message = s.noLineFound(ctx)
	}
	if s.bracketed {
		message += ` The pattern is a regular expression, in which a bracket is written \[. To find files by name, set target=files.`
	}
	if s.folder {
		message += " What .gitignore excludes is searched only when path names it."
	}
	return message
}

// noLineFound says where the text may be all the same. Its words do not depend
// on the pattern, or searches could guess a secret piece by piece.
func (s *search) noLineFound(ctx context.Context) string {
	const maxRescanBytes, maxNamed = 8 << 20, 3
	if s.Redactor == nil {
		return "No matches."
	}
	markers, err := compilePattern(redact.MarkerPattern)
	if err != nil || s.scanned.Load() > maxRescanBytes {
		return "No matches outside of secrets, which are never searched."
	}
	var lines []string
	hidden := &search{toolset: s.toolset, at: s.at, folder: s.folder, globs: s.globs, approved: s.approved, pattern: markers}
	_ = hidden.find(ctx, func(found hit) bool { // the same files have just been read
		lines = append(lines, fmt.Sprintf("%s:%d", printable(found.path), found.line))
		return len(lines) < maxNamed
	})
	if len(lines) == 0 {
		return "No matches."
	}
	return "Nothing visible matches. The text may be in a secret, as secrets are never searched: see, for example, " +
		strings.Join(lines, ", ") + ". Search for a setting's name instead of its value."
}

// find yields the results in the order of their paths and lines.
func (s *search) find(ctx context.Context, yield func(hit) bool) error {
	if !s.folder {
		return s.findInOne(ctx, yield)
	}
	folder, err := s.Root.OpenFolder(s.at.path)
	if err != nil {
		return err
	}
	defer folder.Close()
	if s.pattern != nil {
		s.scanAll(ctx, folder, yield)
		return nil
	}
	for folder, names := range s.walk(ctx, folder) {
		for _, name := range names {
			if !yield(hit{text: printable(folder.Path(name))}) {
				return nil
			}
		}
	}
	return nil
}

func (s *search) findInOne(ctx context.Context, yield func(hit) bool) error {
	if s.pattern == nil {
		if s.selects(s.at.path) {
			yield(hit{text: printable(s.at.path)})
		}
		return nil
	}
	src, err := s.open(s.at)
	if err != nil {
		return err
	}
	defer src.Close()
	return s.newScanner().scan(ctx, src, s.at, yield)
}
