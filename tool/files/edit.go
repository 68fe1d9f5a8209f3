package files

import (
	"context"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/rssrun/rssrun/fsconfine"
	"github.com/rssrun/rssrun/tool"
)

// maxEditBytes bounds the files that write_file and patch hold in memory.
const maxEditBytes = 64 << 20

// A file's version is a digest of its bytes, empty if it does not exist, or this.
const oversized = "oversized"

func versionOf(digest []byte) string { return hex.EncodeToString(digest[:16]) }

func versionOfBytes(raw []byte) string {
	digest := blake3.Sum256(raw)
	return versionOf(digest[:])
}

// seen records the version of a file that the run knows, for lastSeen.
func seen(path, version string) map[string]string { return map[string]string{"file:" + path: version} }

func lastSeen(call tool.Call, path string) string {
	if call.Recall == nil {
		return ""
	}
	return call.Recall("file:" + path)
}

// A target is a file about to be edited, as Prepare found it.
type target struct {
	*document
	secrets
	location
	version    string
	hardLinked bool
}

func (t *toolset) loadTarget(ctx context.Context, path string) (*target, error) {
	at, err := t.locate(path)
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
	file, err := t.Root.OpenFile(at.path)
	if errors.Is(err, fs.ErrNotExist) {
		return &target{document: newDocument(nil), secrets: findSecrets(t.Redactor, ""), location: at}, nil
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
		document: doc, secrets: findSecrets(t.Redactor, doc.text),
		location: at, version: versionOfBytes(raw), hardLinked: file.HardLinked(),
	}, nil
}

func (f *target) exists() bool { return f.version != "" }

// checkFresh refuses a file that is no longer as the run last saw it. One that
// is gone, as after the run's own rm or mv, has nothing to lose.
func (f *target) checkFresh(call tool.Call) error {
	if known := lastSeen(call, f.path); known == "" || known == f.version || !f.exists() {
		return nil
	}
	return staleError(f.path, "changed")
}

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

// save returns the action that gives the target new bytes, and then reports so.
func (t *toolset) save(f *target, raw []byte, diff, report string) *tool.Action {
	if f.hardLinked {
		report += " It had other hard links, which keep the old content."
	}
	action := t.action(f.location, printable(f.path), func(ctx context.Context) (tool.Result, error) {
		err := t.Root.WriteFile(f.path, raw, func(current *fsconfine.File) error { return f.confirm(ctx, current) })
		if errors.Is(err, fsconfine.ErrChanged) {
			err = staleError(f.path, "been replaced")
		}
		if err != nil {
			return tool.Result{}, err
		}
		return saved(f.path, raw, report), nil
	})
	action.Diff, action.Intent = diff, f.intent(raw, report)
	return action
}

func saved(path string, raw []byte, report string) tool.Result {
	result := tool.Success(report)
	result.Data = map[string]any{"path": path, "bytes": len(raw)}
	result.Remember = seen(path, versionOfBytes(raw))
	return result
}

func staleError(path, happened string) error {
	return tool.Errorf(tool.StaleRead, "%s has %s since you last saw it, so nothing was written. "+
		"Call read_file on it, then make your edit again", printable(path), happened)
}

func tooLarge(what string) error {
	return tool.Errorf(tool.TooLarge, "%s is larger than the %d MiB that can be edited here. Use a command", what, maxEditBytes>>20)
}
