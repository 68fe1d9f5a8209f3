// Package files provides the tools that read, search and edit a workspace:
// read_file, search_files, write_file and patch.
//
// A model sees every file as UTF-8 with LF line endings. An edit is carried back
// to the file's own bytes, so that nothing changes but what was asked for.
package files

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"sync"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/internal/setting"
	"github.com/rssrun/rssrun/tool"
)

// Options configure [Tools].
type Options struct {
	Root *fsconfine.Root
	// Artifacts are what artifact:// paths may name. It may be nil.
	Artifacts *artifacts.Scope
	// MaxOutputBytes bounds the content of every result. Zero means 32 KiB.
	MaxOutputBytes int
	// Redactor hides secrets in all that is shown of a file. It may be nil.
	Redactor *redact.Redactor
	// Policy is the caller's to enforce. What it asks about is left out of
	// searches from above and of hints, which nobody is asked about. It may be nil.
	Policy func() tool.Policy
	// Names says what errors call a setting. If nil, they name Go fields.
	Names setting.Names
}

type toolset struct {
	Options
	buffers sync.Pool // of *bufio.Reader
	shown   shownPages
}

// Tools returns the four file tools.
//
// To notice a stale read they rely on [tool.Result.Remember], of failed results
// too, and on an edit being prepared only after the calls before it have run.
func Tools(options Options) []tool.Tool {
	options.MaxOutputBytes = cmp.Or(options.MaxOutputBytes, 32<<10)
	t := &toolset{Options: options}
	t.buffers.New = func() any { return bufio.NewReaderSize(nil, bufferBytes) }
	write, patch := define(t, writeSpec(), t.prepareWrite), define(t, patchSpec(), t.preparePatch)
	write.Recover, patch.Recover = t.recoverEdit, t.recoverEdit
	return []tool.Tool{define(t, readSpec(), t.prepareRead), define(t, searchSpec(), t.prepareSearch), write, patch}
}

// define makes a tool of a typed prepare function.
func define[A any](t *toolset, spec tool.Spec, prepare func(context.Context, tool.Call, A) (*tool.Action, error)) tool.Tool {
	return tool.Tool{Spec: spec, Prepare: func(ctx context.Context, call tool.Call) (*tool.Action, error) {
		var args A
		if err := json.Unmarshal(call.Arguments, &args); err != nil {
			return nil, tool.Errorf(tool.InvalidArguments, "the arguments of %s: %v", spec.Name, err)
		}
		action, err := prepare(ctx, call, args)
		if err != nil {
			return nil, t.explain(err)
		}
		return action, nil
	}}
}

// action makes an action whose failures are explained and whose result fits.
func (t *toolset) action(at location, summary string, run func(context.Context) (tool.Result, error)) *tool.Action {
	action := &tool.Action{Summary: summary, Run: func(ctx context.Context) tool.Result {
		result, err := run(ctx)
		if err != nil {
			remember := result.Remember
			result = tool.Failure(t.explain(err))
			result.Remember = remember
		}
		if len(result.Content) > t.MaxOutputBytes {
			result.Content, result.Truncated = cut(result.Content, t.MaxOutputBytes), true
		}
		return result
	}}
	if !at.artifact {
		action.Path, action.Alias = at.path, at.alias
	} else if at.origin != nil {
		action.Path, action.Alias = at.origin.path, at.origin.alias
	}
	return action
}

// asks reports whether the user must approve a read of a path, under either of its names.
func (t *toolset) asks(at location) bool {
	if t.Policy == nil {
		return false
	}
	policy := t.Policy()
	return policy.AsksToRead(t.Root.Dir(), at.path) || at.alias != "" && policy.AsksToRead(t.Root.Dir(), at.alias)
}

// pageBytes is the room for lines in a result, less that for its closing notes.
func (t *toolset) pageBytes() int {
	const noteBytes = 256
	return max(t.MaxOutputBytes-noteBytes, t.MaxOutputBytes/3, 16)
}

// An integer is one as JSON Schema has it, which may be written 10.0 or 1e3.
type integer int

func (n *integer) UnmarshalJSON(text []byte) error {
	var value float64
	err := json.Unmarshal(text, &value)
	*n = integer(max(0, min(value, 1<<53)))
	return err
}
