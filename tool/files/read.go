package files

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/tool"
)

func readSpec() tool.Spec {
	return tool.Spec{
		Name: "read_file",
		Description: "Read a text file, an image, a PDF or an artifact://ID, or list a folder. Each line comes after its number and a tab, which are not part of the file. " +
			"A long file comes in pages; the last line says how to read on. " +
			"A secret shows as a REDACTED marker; an edit that copies the marker keeps the secret.",
		Schema: json.RawMessage(`{"type":"object","properties":{` +
			`"path":{"type":"string","minLength":1,"description":"Relative to the workspace, or absolute for what commands can read outside it"},` +
			`"offset":{"type":"integer","minimum":1,"description":"First line to read, from 1"},` +
			`"limit":{"type":"integer","minimum":1,"description":"Most lines to read"},` +
			`"column":{"type":"integer","minimum":1,"description":"Only for very long lines: the byte of the first line to start at, from 1"}` +
			`},"required":["path"],"additionalProperties":false}`),
		ReadOnly: true,
	}
}

type readArgs struct {
	Path                  string
	Offset, Limit, Column integer
}

func (t *toolset) prepareRead(_ context.Context, call tool.Call, args readArgs) (*tool.Action, error) {
	at, err := t.locate(call, args.Path, fsconfine.Read)
	if err != nil {
		return nil, err
	}
	// If the run has seen the file, only a result can record that it is gone.
	seen := lastView(call, at.path)
	if seen.version == "" {
		if _, err := t.isFolder(at); err != nil {
			return nil, err
		}
	}
	return t.action(at, printable(at.path), func(ctx context.Context) (tool.Result, error) {
		result, now, err := t.read(ctx, at, args, seen)
		if foundFolder(err) {
			result, err = t.list(ctx, at.path, max(int(args.Offset), 1), int(args.Limit))
		}
		if !at.artifact && ctx.Err() == nil {
			result.Remember = now.notes(at.path, seen)
		}
		return result, err
	}), nil
}

// read returns one page, and the run's view of the very bytes that it came from.
func (t *toolset) read(ctx context.Context, at location, args readArgs, seen view) (tool.Result, view, error) {
	src, err := t.open(at)
	if err != nil {
		return tool.Result{}, view{}, err
	}
	defer src.Close()

	// What cannot be edited needs no digest, and so is read no further than the page.
	toEnd := !at.artifact && src.size <= maxEditBytes
	raw, digest := src.until(ctx), blake3.New()
	if toEnd {
		raw = io.TeeReader(raw, digest)
	}
	buffer := t.buffers.Get().(*bufio.Reader)
	defer t.buffers.Put(buffer)
	buffer.Reset(raw)
	// A command's output may start as an image does, and go on as anything.
	if isMedia(buffer) {
		result, err := readMedia(at.path, buffer, src.size)
		if err == nil || at.mustBeText() {
			return result, view{}, err
		}
		if _, err := src.Seek(0, io.SeekStart); err != nil {
			return tool.Result{}, view{}, err
		}
		buffer.Reset(src.until(ctx))
	}
	text, format, err := streamText(buffer)
	if err != nil {
		return tool.Result{}, view{}, err
	}
	if format.binary() && at.mustBeText() {
		return tool.Result{}, view{}, binaryError(at.path, src.size, format)
	}

	shown, lines := newRedactedText(text, t.Redactor.InFile(at.path)), t.buffers.Get().(*bufio.Reader)
	defer t.buffers.Put(lines)
	lines.Reset(shown)
	p := page{text: lines, room: t.pageBytes()}
	p.out = make([]byte, 0, min(src.size+src.size/4, bufferBytes)) // the usual file, with its line numbers
	if err := p.fill(max(int(args.Offset), 1), int(args.Limit), int(args.Column)); err != nil {
		return tool.Result{}, view{}, err
	}
	version := oversized
	if toEnd {
		shown.stop()
		if err := p.skipThrough(math.MaxInt); err != nil { // to count the lines
			return tool.Result{}, view{}, err
		}
		version = versionOf(digest.Sum(nil))
	}
	result := p.result()
	result.Data["path"] = at.path
	t.shown.add(at.path, result.Content)
	return result, seen.afterRead(version, &p), nil
}

// ReadText returns the start of a text file in the workspace, as at most
// maxBytes of UTF-8 with LF line endings, redacted. If there is no such file,
// the error is [io/fs.ErrNotExist].
func ReadText(root *fsconfine.Root, redactor *redact.Redactor, path string, maxBytes int) (text string, truncated bool, err error) {
	resolved, err := root.Resolve(path)
	if err != nil {
		return "", false, err
	}
	return readText(root, redactor, resolved, maxBytes)
}

func readText(root *fsconfine.Root, redactor *redact.Redactor, resolved string, maxBytes int) (text string, truncated bool, err error) {
	file, err := root.OpenFile(resolved)
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	decoded, format, err := streamText(bufio.NewReaderSize(file, sniffBytes))
	if err != nil {
		return "", false, err
	}
	if format.binary() {
		return "", false, binaryError(resolved, file.Info.Size(), format)
	}
	// No byte of text takes more than two before this: CRLF.
	enough := 2*min(int64(maxBytes), maxEditBytes) + 2*utf8.UTFMax
	start, err := io.ReadAll(io.LimitReader(newRedactedText(decoded, redactor), enough))
	if err != nil {
		return "", false, err
	}
	start, _ = appendText(nil, start, math.MaxInt)
	text = strings.ReplaceAll(string(start), "\r\n", "\n")
	return cut(text, maxBytes), len(text) > maxBytes, nil
}
