package command

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
)

func lastingIn(state, name, key string) grants.Options {
	return grants.Options{Private: []string{state}, Scratch: grants.Scratch{Dir: filepath.Join(state, name), Key: key}}
}

func TestConfinedFoldersOutlastASandboxAndStayPrivate(t *testing.T) {
	newHome(t)
	state, folders := t.TempDir(), `"$HOME" "$TMPDIR"`
	if tier().Tier == sandbox.TierNamespaces {
		folders += " /tmp"
	}
	f := newConfined(t, lastingIn(state, "run", "key"))
	f.succeeds(`for d in ` + folders + `; do echo CANARY > "$d/note"; done; echo "$HOME $TMPDIR" > where; git config --global a.b kept`)
	f = f.again(lastingIn(state, "run", "key"))
	f.succeeds(`set -e; for d in `+folders+`; do grep CANARY "$d/note"; done; test "$(cat where)" = "$HOME $TMPDIR"; git config a.b`, "kept")

	empty := `set -e; for d in ` + folders + `; do test ! -e "$d/note"; done`
	f = f.again(lastingIn(state, "other", "key"))
	f.succeeds(empty)
	f.cannotRead(state+"/run/home/note", state+"/run/tmp/note", state+"/run/system-tmp/note")
	f.again(lastingIn(state, "run", "another key")).succeeds(empty)
}

func TestConfinedLinksLeftInTheFoldersLeadTheNextSandboxNowhere(t *testing.T) {
	newHome(t)
	state, outside := t.TempDir(), t.TempDir()
	f := newConfined(t, lastingIn(state, "run", "key"))
	f.succeeds(`ln -sf ` + outside + `/config "$HOME/.gitconfig"`)
	if err := f.Close(); err != nil {
		t.Fatal(err)
	}
	mountPoints, _ := filepath.Glob(state + "/run/system-tmp/*")
	for _, path := range mountPoints {
		if err := grants.RemoveTree(path); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink("/old"+outside, path); err != nil { // where the host's tree is while a sandbox is built
			t.Fatal(err)
		}
	}
	f.again(lastingIn(state, "run", "key")).succeeds(`touch here "$TMPDIR/there"`)
	if made, err := os.ReadDir(outside); err != nil || len(made) > 0 {
		t.Errorf("outside the sandbox there is %v: %v", made, err)
	}
}

func TestConfinedTemporaryFolderHasRoomForABrowsersSocket(t *testing.T) {
	inBothTiers(t, func(t *testing.T) {
		newHome(t)
		options := lastingIn(t.TempDir(), strings.Repeat("long", 20), "key")
		f := newConfined(t, options)
		f.succeeds(`socket="$TMPDIR/.org.chromium.Chromium.XXXXXX/SingletonSocket"; test ${#socket} -le 107 && touch "$TMPDIR/a" && printf %s "$TMPDIR" >where`)
		f = f.again(options)
		f.succeeds(`test -e "$(cat where)/a"`)
		beside := newConfined(t, options)
		beside.succeeds(`test -e "$TMPDIR/a"`)
		if err := beside.Close(); err != nil {
			t.Fatal(err)
		}
		f.succeeds(`test -e "$TMPDIR/a"`)
		if err := f.Close(); err != nil {
			t.Fatal(err)
		}
		name, _ := os.ReadFile(filepath.Join(f.dir, "where"))
		if _, err := os.Lstat(string(name)); err == nil {
			t.Errorf("%s is left behind", name)
		}
	})
}
