package command

import (
	"testing"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/realpath"
)

func TestConfinedHomeKeepsItsPathAndIsPrivate(t *testing.T) {
	home := newHome(t)
	put(t, home, "notes", "CANARY")
	allowed := grants.Options{CacheDir: t.TempDir()}
	f := newConfined(t, allowed)
	f.succeeds(`echo "$HOME" > where && test ! -e ~/notes && touch ~/made`)
	if tier().Tier == sandbox.TierNamespaces {
		f.succeeds(`test "$HOME" = ` + home)
	}
	beside := *f
	beside.Runner = New(f.options)
	defer beside.Close()
	beside.succeeds(`cd && test ! -e made`)
	f.succeeds(`test -e ~/made`)
	f.again(allowed).succeeds(`test "$HOME" = "$(cat where)" && test ! -e ~/made`)
	if realpath.Exists(home, "made") {
		t.Error("a command wrote in the user's home")
	}
}

func TestConfinedFoldersOnTheWayToAGrantTakeNoFilesAndStayPut(t *testing.T) {
	home := newHome(t)
	put(t, home, "code/app/file", "")
	put(t, home, ".state/app/file", "")
	f := newConfined(t, grants.Options{AllowWrite: []string{home + "/code/app", home + "/.state/app"}})
	f.hints(f.sh("echo x > "+home+"/code/lost"), "Settings.Sandbox.AllowWrite")
	f.succeeds("cd " + home + " && ! mv code moved && ! mv .state .moved && touch code/app/new .state/app/new")
}

func TestConfinedWriteToThePrivateHomeIsNotPassedOffAsReal(t *testing.T) {
	newHome(t)
	f := newConfined(t, grants.Options{})
	f.hints(f.sh("echo x > report && mv report ~/"), `now has "~/report"`)
	f.hints(f.sh("echo x >> ~/.bashrc"), `now has "~/.bashrc"`)
	if hint := f.sh("cd && mkdir .state && cat report").Data["hint"]; hint != nil {
		t.Errorf("a program's own state got the hint %q", hint)
	}
}
