package files_test

import (
	"io"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/files"
)

var overwrite = args{"path": "f", "content": "new\n"}

// backup returns what the one artifact of a result holds.
func (w *workspace) backup(result tool.Result) string {
	w.Helper()
	if !result.OK || len(result.Artifacts) != 1 {
		w.Fatalf("no backup: %q", result.Content)
	}
	w.says(result.Content, result.Artifacts[0])
	reader, err := w.Artifacts.Open(result.Artifacts[0])
	must(w, err)
	defer reader.Close()
	content, err := io.ReadAll(reader)
	must(w, err)
	return string(content)
}

func TestAnUnreadFileIsBackedUpByteForByte(t *testing.T) {
	olds := map[string]string{"caf\xe9\n": "1 line (5 bytes)", "\x89PNG\x00\x01": "6 bytes", strings.Repeat("line\n", 1<<18): "262144 lines"}
	for _, spell := range spellings() {
		olds[spell("one\ntwo\n")] = "2 lines"
	}
	for old, words := range olds {
		w := newWorkspace(t).redacting()
		w.put("f", old)
		result := w.call("write_file", overwrite)
		w.equal(w.backup(result), old)
		w.says(result.Content, "replaced "+words)
	}
}

func TestOnlyWhatTheRunHasNotSeenIsBackedUp(t *testing.T) {
	read := func(offset, limit int) args { return args{"path": "f", "offset": offset, "limit": limit} }
	for name, c := range map[string]struct {
		reads         []args
		patch, backup bool
	}{
		"read":             {reads: []args{read(1, 9)}},
		"read in pages":    {reads: []args{read(1, 2), read(3, 1)}},
		"read again":       {reads: []args{read(1, 3), read(2, 1)}},
		"read and patched": {reads: []args{read(1, 9)}, patch: true},
		"only patched":     {patch: true, backup: true},
		"its start":        {reads: []args{read(1, 2)}, backup: true},
		"with a gap":       {reads: []args{read(1, 1), read(3, 1)}, backup: true},
	} {
		w := newWorkspace(t)
		w.put("f", "a\nb\nc\n")
		for _, call := range c.reads {
			w.ok("read_file", call)
		}
		if c.patch {
			w.ok("patch", edit("b", "B"))
		}
		if result := w.call("write_file", overwrite); !result.OK || c.backup != (len(result.Artifacts) > 0) {
			t.Errorf("%s: %s", name, result.Content)
		}
		w.equal(w.ok("write_file", args{"path": "f", "content": "x"}), "Wrote f (1 line, 1 byte).")
	}
	w := newWorkspace(t)
	w.put("f", "")
	w.equal(w.ok("write_file", overwrite), "Wrote f (1 line, 4 bytes). It replaced an empty file.")
}

func TestABackupHoldsNoSecretAndAnswersToItsFilesRules(t *testing.T) {
	for _, spell := range spellings() {
		w := newWorkspace(t).redacting()
		w.put("f", spell(settings))
		w.fails(tool.StaleRead, w.call("write_file", overwrite), "no backup can keep")
		w.holds("f", spell(settings))
		result := w.call("write_file", args{"path": "f", "content": settings + "more: 1\n"})
		w.hides(strings.ReplaceAll(w.backup(result), "\x00", ""))
		w.says(w.ok("read_file", args{"path": result.Artifacts[0]}), "5\tport: 1")
		action, err := w.prepare("search_files", args{"path": result.Artifacts[0], "pattern": "port"})
		must(t, err)
		w.equal(action.Path, "f")
	}
}

func TestWhatCannotBeBackedUpIsNotOverwritten(t *testing.T) {
	w := newWorkspace(t)
	store, err := artifacts.Open(t.TempDir(), artifacts.Quotas{PerOwner: 4})
	must(t, err)
	w.Artifacts = store.Scope("run")
	w.tools = files.Tools(w.Options)
	w.put("f", "a day of work\n")
	w.fails(tool.TooLarge, w.call("write_file", overwrite), "not overwritten", "Read it first")
	w.holds("f", "a day of work\n")
	w.ok("read_file", args{"path": "f"})
	w.ok("write_file", overwrite)
}

func TestABackupOutlastsACrash(t *testing.T) {
	w := newWorkspace(t)
	w.put("f", "old\n")
	recoverWrite := w.tools[2].Recover
	action, err := w.prepare("write_file", overwrite)
	must(t, err)
	result := action.Run(t.Context())
	recovered, _ := recoverWrite(t.Context(), action.Intent)
	w.equal(recovered.Content, result.Content)
	w.equal(w.backup(*recovered), "old\n")

	// As if the crash had come in the middle of the backup.
	w.put("f", "old\n")
	must(t, w.Artifacts.PutAs(result.Artifacts[0], []byte("ol")))
	if _, untouched := recoverWrite(t.Context(), action.Intent); !untouched {
		t.Fatal("the write may not be made again")
	}
	again := w.call("write_file", overwrite)
	w.equal(w.backup(again), "old\n")
	w.equal(again.Content, result.Content)
}
