package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/tool"
)

// maxEditBytes bounds the files that write_file and patch hold in memory.
const maxEditBytes = 64 << 20

// A target is a file about to be edited, as Prepare found it.
type target struct {
	*document
	secrets
	location
	version    string
	changed    time.Time
	hardLinked bool
	seen       view
}

func (t *toolset) loadTarget(ctx context.Context, call tool.Call, path string) (*target, error) {
	at, err := t.locate(call, path, fsconfine.Write)
	switch {
	case err != nil:
		return nil, err
	case at.artifact:
		return nil, tool.Errorf(tool.PathDenied, "%s is an artifact, which can be read and searched but not changed", printable(path))
	}
	if err := t.Root.CheckWrite(at.path); err != nil {
		return nil, err
	}
	if strings.HasSuffix(path, "/") {
		return nil, tool.Errorf(tool.InvalidArguments, "%s ends in a slash. Name a file; its folders are made as needed", printable(path))
	}
	seen := lastView(call, at.path)
	file, err := t.Root.OpenFile(at.path)
	if errors.Is(err, fs.ErrNotExist) {
		return &target{document: newDocument(nil), secrets: findSecrets(t.Redactor.InFile(at.path), ""), location: at, seen: seen}, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.Info.Size() > maxEditBytes {
		return nil, tooLarge(printable(at.path))
	}
	raw := make([]byte, file.Info.Size())
	if _, err := io.ReadFull(contextReader{ctx, file}, raw); errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return nil, staleError(at.path, "changed")
	} else if err != nil {
		return nil, err
	}
	doc := newDocument(raw)
	return &target{
		document: doc, secrets: findSecrets(t.Redactor.InFile(at.path), doc.text),
		location: at, version: versionOfBytes(raw), changed: file.Changed(), hardLinked: file.HardLinked(), seen: seen,
	}, nil
}

func (f *target) exists() bool { return f.version != "" }

// confirm refuses a file that is no longer as Prepare found it.
func (f *target) confirm(ctx context.Context, current *fsconfine.File) error {
	version := ""
	if current != nil {
		digest := blake3.New()
		if _, err := io.Copy(digest, io.LimitReader(contextReader{ctx, current}, int64(len(f.raw))+1)); err != nil {
			return err
		}
		version = versionOf(digest.Sum(nil))
	}
	if version != f.version {
		return staleError(f.path, "changed")
	}
	return ctx.Err()
}

// An outcome is what an edit reports and remembers once it is made.
type outcome struct {
	Report string `json:"report"`
	Unread int    `json:"unread,omitempty"` // as in a view
	Backup string `json:"backup,omitempty"` // the artifact with the old content
}

// save returns the action that gives the target new bytes, and then reports so.
func (t *toolset) save(f *target, raw []byte, diff string, done outcome) *tool.Action {
	if f.hardLinked {
		done.Report += " It had other hard links, which keep the old content."
	}
	action := t.action(f.location, printable(f.path), func(ctx context.Context) (tool.Result, error) {
		if done.Backup != "" {
			if err := t.backUp(f, done.Backup); err != nil {
				return tool.Result{}, err
			}
		}
		err := t.Root.WriteFile(f.path, raw, func(current *fsconfine.File) error { return f.confirm(ctx, current) })
		if errors.Is(err, fsconfine.ErrChanged) {
			err = staleError(f.path, "been replaced")
		}
		if err != nil {
			return tool.Result{}, err
		}
		return done.result(f.location, raw, f.seen.unread), nil
	})
	if action.Diff, action.Intent = cutDiff(diff, maxDiffBytes), f.intent(raw, done); action.Diff != diff {
		action.LongDiff = diff
	}
	return action
}

func (o outcome) result(at location, raw []byte, wasUnread int) tool.Result {
	result := tool.Success(o.Report)
	result.Data = map[string]any{"path": at.path, "bytes": len(raw)}
	result.Remember = view{versionOfBytes(raw), o.Unread}.notes(at.path, view{unread: wasUnread})
	if o.Backup != "" {
		result.Data["backup"], result.Artifacts = o.Backup, []string{o.Backup}
		result.Remember[originKey(o.Backup)] = at.path + "\x00" + at.alias
	}
	return result
}

func tooLarge(what string) error {
	return tool.Errorf(tool.TooLarge, "%s is larger than the %d MiB that can be edited here. Use a command", what, maxEditBytes>>20)
}
