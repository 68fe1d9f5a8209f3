package files

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"iter"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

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
			`"replace_all":{"type":"boolean","description":"Replace every occurrence"}` +
			`},"required":["path","old_string","new_string"],"additionalProperties":false}`),
	}
}

type patchArgs struct {
	Path       string
	Old        string `json:"old_string"`
	New        string `json:"new_string"`
	ReplaceAll bool   `json:"replace_all"`
}

func (t *toolset) preparePatch(ctx context.Context, call tool.Call, args patchArgs) (*tool.Action, error) {
	f, err := t.loadTarget(ctx, args.Path)
	if err != nil {
		return nil, err
	}
	if err := f.checkFresh(call); err != nil {
		return nil, err
	}
	old, replacement := f.normalize(args.Old), f.normalize(args.New)
	switch {
	case old == "":
		return nil, tool.Errorf(tool.InvalidArguments, "old_string is empty. To insert, give the text beside the place "+
			"and repeat it in new_string; to create or fill a file, use write_file")
	case !f.exists():
		return nil, t.withSuggestion(f.path, fs.ErrNotExist)
	case f.binary:
		return nil, binaryError(f.path, int64(len(f.raw)))
	case old == replacement && args.Old != args.New:
		return nil, tool.Errorf(tool.InvalidArguments, "old_string and new_string differ only in line endings. %s", endingsAreKept)
	case old == replacement:
		return nil, tool.Errorf(tool.InvalidArguments, "old_string and new_string are the same text, so nothing would change")
	}
	realOld, err := f.restore(old)
	if err != nil {
		return nil, err
	}
	realReplacement, err := f.restore(replacement)
	if err != nil {
		return nil, err
	}
	first, count := firstAndCount(f.matches(realOld, len(realOld)))
	if count == 0 {
		return nil, t.noMatch(f, old)
	}
	if !args.ReplaceAll {
		if err := checkUnique(f, realOld, count); err != nil {
			return nil, err
		}
	}

	ending := ""
	if strings.Contains(args.New, "\r\n") && !strings.Contains(args.Old, "\r\n") {
		ending = "\r\n" // asked for, and not merely copied from old_string
	}
	edits := replacements(f, realOld, realReplacement)
	raw, err := f.apply(edits, ending)
	if err != nil {
		return nil, err
	}
	diff, err := f.review(raw, edits, f.afterPatch(realOld, replacement))
	if err != nil {
		return nil, err
	}
	report := fmt.Sprintf("Patched %s: %s, starting at line %d.", printable(f.path), plural(count, "replacement"), lineAt(f.text, first))
	return t.save(f, raw, diff, report), nil
}

func firstAndCount(offsets iter.Seq[int]) (first, count int) {
	for at := range offsets {
		if count++; count == 1 {
			first = at
		}
	}
	return first, count
}

// replacements yields the edits that replace each old in a file, from left to
// right. What the two strings share is left out, and so keeps its bytes.
func replacements(f *target, old, replacement string) iter.Seq[udiff.Edit] {
	edits := smallestEdits(old, replacement)
	return func(yield func(udiff.Edit) bool) {
		for at := range f.matches(old, len(old)) {
			for _, edit := range edits {
				if !yield(udiff.Edit{Start: at + edit.Start, End: at + edit.End, New: edit.New}) {
					return
				}
			}
		}
	}
}

// checkUnique counts matches that overlap too: either might be the one meant.
func checkUnique(f *target, old string, count int) error {
	const most = 10
	var lines []string
	for at := range f.matches(old, 1) {
		if len(lines) == most {
			lines = append(lines, "…")
			break
		}
		lines = append(lines, strconv.Itoa(lineAt(f.text, at)))
	}
	if len(lines) == 1 {
		return nil
	}
	return tool.Errorf(tool.AmbiguousMatch, "old_string occurs %d times in %s, at lines %s. Include more of the lines "+
		"around the one you mean, or set replace_all", max(len(lines), count), printable(f.path), strings.Join(lines, ", "))
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }
