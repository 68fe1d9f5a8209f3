package files

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/tool"
)

func writeSpec() tool.Spec {
	return tool.Spec{
		Name: "write_file",
		Description: "Create a file, with any missing folders, or replace all of its content. " +
			"An existing file keeps its encoding, line endings and mode. To change part of a file, use patch.",
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"path":{"type":"string","minLength":1,"description":"Relative to the workspace"},` +
			`"content":{"type":"string"}` +
			`},"required":["path","content"],"additionalProperties":false}`),
	}
}

const endingsAreKept = `Edits keep a file's line endings and encoding: to convert them, use a command such as tr -d '\r'.`

type writeArgs struct{ Path, Content string }

func (t *toolset) prepareWrite(ctx context.Context, call tool.Call, args writeArgs) (*tool.Action, error) {
	if len(args.Content) > maxEditBytes {
		return nil, tooLarge("the content")
	}
	f, err := t.loadTarget(ctx, call, args.Path)
	if err != nil {
		return nil, err
	}
	wanted := tally{}
	f.count(wanted, args.Content, 1)
	asSent := proposal{"content", f.normalize(args.Content), f.shown, 1}
	if args.Content, err = f.restore(args.Content); err != nil && f.stale() {
		return nil, staleError(f.path, "changed")
	} else if err != nil {
		return nil, err
	}
	text := f.normalize(args.Content)
	edits := smallestEdits(f.text, text)
	var raw []byte
	switch {
	case f.binary() || !f.exists():
		raw = []byte(args.Content)
	case strings.Contains(args.Content, "\r\n") && !f.lossy():
		// Content that spells out its line endings gets them.
		raw = f.appendEncoded([]byte(f.mark), args.Content)
		if f.mark != "" && strings.HasPrefix(args.Content, markUTF8) {
			raw = raw[len(f.mark):]
		}
	default:
		if raw, err = f.apply(slices.Values(edits), ""); err != nil {
			return nil, err
		}
	}
	if f.exists() && bytes.Equal(raw, f.raw) {
		return t.leaveAlone(f), nil
	}
	if f.stale() {
		return nil, staleError(f.path, "changed")
	}
	if err := t.checkCopied(f, asSent); err != nil {
		return nil, err
	}
	if err := f.checkEncoding(raw, slices.Values(edits)); err != nil {
		return nil, err
	}
	diff, err := f.review(raw, slices.Values(edits), wanted)
	if err != nil {
		return nil, err
	}
	backup, replaced, err := f.planBackup(call, text)
	if err != nil {
		return nil, err
	}
	return t.save(f, raw, diff, outcome{Report: t.writeReport(f, text, raw) + replaced, Backup: backup}), nil
}

// leaveAlone is the action for a write that would change nothing, not even the file's time.
func (t *toolset) leaveAlone(f *target) *tool.Action {
	return t.action(f.location, printable(f.path), func(ctx context.Context) (tool.Result, error) {
		var current *fsconfine.File
		if file, err := t.Root.OpenFile(f.path); err == nil {
			defer file.Close()
			current = file
		}
		if err := f.confirm(ctx, current); err != nil {
			return tool.Result{}, err
		}
		done := outcome{Report: printable(f.path) + " already has this text. " + endingsAreKept}
		return done.result(f.location, f.raw, f.seen.unread), nil
	})
}

func countLines(text string) int {
	if text == "" {
		return 0
	}
	return lineAt(text, len(text)-1)
}

func (t *toolset) writeReport(f *target, text string, raw []byte) string {
	report := fmt.Sprintf("%s (%s, %s).", printable(f.path), plural(countLines(text), "line"), plural(len(raw), "byte"))
	switch {
	case f.binary():
		return "Replaced the binary file " + report
	case f.lossy() && utf8.Valid(raw):
		return "Wrote " + report + " It was in another encoding, and is now UTF-8."
	case f.exists():
		return "Wrote " + report
	}
	if twin := t.nearPath(f.path, looksSame); twin != "" {
		report += " Another file's name looks the same: " + spelledOut(twin)
	}
	return "Created " + report
}
