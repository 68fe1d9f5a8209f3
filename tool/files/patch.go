package files

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rssrun/rssrun/internal/schema"
	"github.com/rssrun/rssrun/tool"
)

func patchSpec() tool.Spec {
	return tool.Spec{
		Name: "patch",
		Description: "Replace exact text in a file. old_string must occur once, so include enough of the lines around it, " +
			"with their indentation and without read_file's line numbers. Encoding and line endings are kept.",
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"path":{"type":"string","minLength":1,"description":"Relative to the workspace"},` +
			`"old_string":{"type":"string"},` +
			`"new_string":{"type":"string"},` +
			`"replace_all":{"type":"boolean","description":"Replace every occurrence"},` +
			`"edits":{"type":"array","description":"Instead of old_string and new_string: several edits, made in order, all or none",` +
			`"items":{"type":"object","properties":{"old_string":{"type":"string"},"new_string":{"type":"string"},"replace_all":{"type":"boolean"}},` +
			`"required":["old_string","new_string"],"additionalProperties":false}}` +
			`},"required":["path"],"additionalProperties":false}`),
	}
}

type patchArgs struct {
	Path       string
	Old        string  `json:"old_string"`
	New        *string `json:"new_string"` // to leave it out is not to delete
	ReplaceAll bool    `json:"replace_all"`
	Edits      []substitution
}

// A substitution is one edit, as a model asks for it.
type substitution struct {
	Old        string `json:"old_string"`
	New        string `json:"new_string"`
	ReplaceAll *bool  `json:"replace_all"` // if nil, as for the whole call
}

// substitutions returns the edits in whichever form was used. Models fill the other with placeholders.
func (args patchArgs) substitutions() ([]substitution, error) {
	single := substitution{Old: args.Old, New: *cmp.Or(args.New, new(string))}
	list := slices.DeleteFunc(args.Edits, func(s substitution) bool { return s.Old == "" && s.New == "" })
	switch {
	case len(list) == 0 && args.New == nil:
		return nil, tool.Errorf(tool.InvalidArguments, "patch needs both old_string and new_string (which is empty to delete), or else edits")
	case len(list) == 0:
		list = []substitution{single}
	case schema.IsPlaceholder(single.Old) && schema.IsPlaceholder(single.New):
	case single.Old != list[0].Old || single.New != list[0].New:
		return nil, tool.Errorf(tool.InvalidArguments, "give either edits, or old_string and new_string, but not both. Put every change in edits")
	}
	for i := range list {
		list[i].ReplaceAll = cmp.Or(list[i].ReplaceAll, &args.ReplaceAll)
	}
	return list, nil
}

func (t *toolset) preparePatch(ctx context.Context, call tool.Call, args patchArgs) (*tool.Action, error) {
	list, err := args.substitutions()
	if err != nil {
		return nil, err
	}
	f, err := t.loadTarget(ctx, call, args.Path)
	if err != nil {
		return nil, err
	}
	if f.stale() && !f.changedByRun(call) {
		return nil, staleError(f.path, "changed")
	}
	done, err := t.substituteAll(ctx, f, list)
	if err != nil {
		return nil, err
	}
	if err := f.checkEncoding(done.raw, done.edits); err != nil {
		return nil, err
	}
	report := fmt.Sprintf("Patched %s: %s, starting at line %d.", printable(f.path), plural(done.count, "replacement"), done.line)
	if f.stale() {
		report += " A command has changed other parts of it since you read it, and those changes are kept."
	}
	return t.save(f, done.raw, done.diff, outcome{Report: report, Unread: f.unreadAfterPatch()}), nil
}
