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

// maxPatchAttempts ends the race with a program that never stops changing a file.
const maxPatchAttempts = 200

// A plannedPatch is a patch worked out against one version of its file.
type plannedPatch struct {
	*tool.Action
	replacements int
}

func (t *toolset) preparePatch(ctx context.Context, call tool.Call, args patchArgs) (*tool.Action, error) {
	list, err := args.substitutions()
	if err != nil {
		return nil, err
	}
	first, err := t.planPatch(ctx, call, args.Path, list)
	if err != nil {
		return nil, err
	}
	// Another run may save the file first. The patch is then judged afresh, as if it had come a moment later.
	action := *first.Action
	action.Run = func(ctx context.Context) tool.Result {
		result := first.Run(ctx)
		for range maxPatchAttempts {
			if result.OK || result.Error.Code != tool.StaleRead || t.needsApproval(first.Action) {
				break
			}
			next, err := t.planPatch(ctx, call, args.Path, list)
			if err != nil || next.Path != first.Path || next.replacements != first.replacements {
				break
			}
			result = next.Run(ctx)
		}
		return result
	}
	return &action, nil
}

// needsApproval reports whether the user is asked about a patch. A yes holds only for the diff that they saw.
func (t *toolset) needsApproval(action *tool.Action) bool {
	if t.Policy == nil {
		return false
	}
	verdict, _ := t.Policy().Judge(t.Root.Dir(), patchSpec(), action)
	return verdict != tool.Allow
}

func (t *toolset) planPatch(ctx context.Context, call tool.Call, path string, list []substitution) (*plannedPatch, error) {
	f, err := t.loadTarget(ctx, call, path)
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
	return &plannedPatch{t.save(f, done.raw, done.diff, outcome{Report: report, Unread: f.unreadAfterPatch()}), done.count}, nil
}
