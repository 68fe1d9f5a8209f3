package files

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/tool"
)

// MaxPartBytes bounds what one [Data.PrepareRead] returns.
const MaxPartBytes = 4 << 20

// Data reads and lists files for a program, without the numbering and cuts that a model gets. It has the confinement and
// the redaction of [Tools], and shares their notes, so a file that it has read can be written back with its secrets.
type Data struct {
	tools *toolset
	// paged is the file that is being read in parts, so that it is redacted only once.
	paged atomic.Pointer[wholeFile]
}

// NewData returns a Data for the options that [Tools] was given.
func NewData(options Options) *Data {
	options.MaxOutputBytes = cmp.Or(options.MaxOutputBytes, 32<<10)
	return &Data{tools: &toolset{Options: options}}
}

// A ReadRequest names a file, or a part of one.
type ReadRequest struct {
	Path string
	// Offset and Limit count bytes of the content as it is returned. With no Limit, the rest must fit in [MaxPartBytes].
	Offset int64
	Limit  int
	// Hide, if set, takes out secrets that the redactor does not know.
	Hide func(string) string
}

// Content is a file, or a part of one.
type Content struct {
	// Text is UTF-8 with the file's own line endings, and no byte-order mark.
	Text string
	// Base64 is set instead if the file is binary, or in an encoding other than UTF-8 and UTF-16.
	Base64 string
	// Next is the offset of the next part, and equals Size at the end.
	Next, Size int64
}

// A wholeFile is redacted. Parts are cut from it, so that none can show a piece of a secret.
type wholeFile struct {
	path, version, content string
	isText                 bool
}

// PrepareRead returns an action that fills in content if it succeeds. A policy should judge it as read_file.
func (d *Data) PrepareRead(call tool.Call, request ReadRequest, content *Content) (*tool.Action, error) {
	t := d.tools
	switch {
	case request.Path == "":
		return nil, tool.Errorf(tool.InvalidArguments, "the path is empty")
	case request.Offset < 0 || request.Limit < 0 || request.Limit > MaxPartBytes:
		return nil, tool.Errorf(tool.InvalidArguments, "offset cannot be negative, and limit must be from 1 to %d", MaxPartBytes)
	}
	at, err := t.locate(call, request.Path, fsconfine.Read)
	if err != nil {
		return nil, t.explain(err)
	}
	return t.action(at, printable(at.path), func(ctx context.Context) (tool.Result, error) {
		file, err := d.load(ctx, at, request.Hide)
		if err != nil {
			return tool.Result{}, err
		}
		if *content, err = file.part(request.Offset, request.Limit); err != nil {
			return tool.Result{}, err
		}
		if d.paged.Store(nil); content.Next < content.Size {
			d.paged.Store(file)
		}
		result := tool.Success(plural(int(content.Next-min(request.Offset, content.Next)), "byte"))
		result.Data = map[string]any{"path": at.path}
		if file.isText && !at.artifact {
			result.Remember = file.notes(call, request.Offset, content)
		}
		return result, nil
	}), nil
}

func (d *Data) load(ctx context.Context, at location, hide func(string) string) (*wholeFile, error) {
	src, err := d.tools.open(at)
	if foundFolder(err) {
		return nil, tool.Errorf(tool.InvalidArguments, "%s is a folder, which can be listed but not read", printable(at.path))
	} else if err != nil {
		return nil, err
	}
	defer src.Close()
	if src.size > maxEditBytes {
		return nil, tool.Errorf(tool.TooLarge, "%s is larger than the %d MiB that can be read here. Use a command", printable(at.path), maxEditBytes>>20)
	}
	var raw bytes.Buffer
	raw.Grow(int(src.size) + bytes.MinRead)
	if _, err := raw.ReadFrom(src.until(ctx)); err != nil {
		return nil, err
	}
	file := &wholeFile{path: at.path, version: versionOfBytes(raw.Bytes())}
	if last := d.paged.Load(); last != nil && last.path == file.path && last.version == file.version {
		return last, nil
	}
	form := sniff(raw.Bytes())
	body := raw.Bytes()[len(form.mark):]
	if form.wide() {
		body, _ = io.ReadAll(form.decoder(bytes.NewReader(body))) // reading from memory cannot fail
	}
	if file.isText = !form.binary() && utf8.Valid(body); !file.isText {
		body = raw.Bytes()
	}
	redactor := d.tools.Redactor.InFile(at.path)
	if file.content = string(body); file.isText && form.crOnly && !strings.Contains(file.content, "\n") { // secrets are found by lines
		file.content = strings.ReplaceAll(redactor.String(strings.ReplaceAll(file.content, "\r", "\n")), "\n", "\r")
	} else {
		file.content = redactor.String(file.content)
	}
	if hide != nil {
		file.content = hide(file.content)
	}
	return file, nil
}

func (f *wholeFile) part(offset int64, limit int) (Content, error) {
	size := len(f.content)
	start := int(min(offset, int64(size)))
	end := min(start+cmp.Or(limit, size), size)
	if end-start > MaxPartBytes {
		return Content{}, tool.Errorf(tool.TooLarge, "%s has %d bytes, and one reply holds %d MiB. Read it in parts, with offset and limit",
			printable(f.path), size, MaxPartBytes>>20)
	}
	if !f.isText {
		return Content{Base64: base64.StdEncoding.EncodeToString([]byte(f.content[start:end])), Next: int64(end), Size: int64(size)}, nil
	}
	if start < size && !utf8.RuneStart(f.content[start]) {
		return Content{}, tool.Errorf(tool.InvalidArguments, "offset %d is inside a character of %s: use the next of the part before", offset, printable(f.path))
	}
	for end < size && !utf8.RuneStart(f.content[end]) {
		end--
	}
	if end == start { // a limit below one character must still make progress
		_, width := utf8.DecodeRuneInString(f.content[start:])
		end += width
	}
	return Content{Text: f.content[start:end], Next: int64(end), Size: int64(size)}, nil
}

// notes tells the editing tools what the run has now read. Parts add up if they follow one another from the start.
func (f *wholeFile) notes(call tool.Call, offset int64, part *Content) map[string]string {
	key, seen := "part:"+f.path, lastView(call, f.path)
	place := func(offset int64) string { return fmt.Sprint(f.version, " ", offset) }
	now, progress := seen, ""
	if seen.version != f.version || seen.unread == missedChange {
		now = view{f.version, 1}
	}
	if offset == 0 || recall(call, key) == place(offset) {
		if part.Next < part.Size {
			progress = place(part.Next)
		} else {
			now.unread = 0
		}
	}
	notes := now.notes(f.path, seen)
	if progress != recall(call, key) {
		if notes == nil {
			notes = map[string]string{}
		}
		notes[key] = progress
	}
	return notes
}
