//go:build unix

package checkpoint

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/internal/testing/need"
)

// edit changes a file as a file tool does.
func (f *fixture) edit(file, line string) {
	end := must(f.tracker.Begin(f.Context(), file))
	f.sh(line)
	must(0, end(nil))
}

// runLong is run, for a command that takes a while.
func (f *fixture) runLong(line string) {
	f.effect(func() {
		f.tracker.tree.began = f.tracker.tree.began.Add(-longWork)
		f.sh(line)
	})
}

func (f *fixture) undoSparing(user UserEdits) (api.Restored, error) {
	must(0, f.tracker.Close())
	return f.Undo(f.Context(), "run", time.Time{}, nil, &user)
}

func TestAnUndoNamesWhatMayHaveBeenTheUsers(t *testing.T) {
	need.Program(t, "git")
	for line, want := range map[string][]string{
		"git status; mkdir empty":                               nil,
		"echo x >notes; rm a; echo x >.env":                     {".env", "a", "notes"},
		"mkdir -p sub/out/deep; touch sub/out/a sub/out/deep/b": {"sub/out/"},
		"git commit -qm mine":                                   {".git/"},
	} {
		f := newFixture(t)
		f.sh(`git init -q; printf 'out/\n.env\n' >.gitignore; echo a >a; git add a; touch -t 200101010000 a`)
		f.edit("edited", "echo run >edited")
		f.run(line)
		f.equal(f.undo().Uncertain, want)
	}
}

func TestAnEditDuringACommandStaysIfTheUserClaimsIt(t *testing.T) {
	f := newFixture(t)
	f.sh("seq 9 >both; echo old >deleted")
	f.edit("both", "(echo run; seq 9) >both")
	f.run("echo mine >>both; mkdir new; echo mine >new/mine; echo run >new/run; rm deleted")
	after := f.tree()

	_, err := f.undoSparing(UserEdits{Paths: []string{"both", "new/min"}})
	f.equal([]any{strings.Contains(err.Error(), `"new/min"`), f.tree()}, []any{true, after})

	report := must(f.undoSparing(UserEdits{Paths: []string{"./both", f.dir + "/new/mine", "deleted"}}))
	f.equal(report, api.Restored{Files: []string{"both", "new/run"}, Uncertain: []string{"new/run"}, Spared: []string{"both", "deleted", "new/mine"}})
	f.equal(f.sh("cat both new/*; ls"), f.sh("seq 9")+"mine\nmine\nboth\nnew\n")
	f.equal(f.undo(), api.Restored{})
	f.redo()
	f.equal(f.tree(), after)
	f.equal(f.undo().Files, []string{"both", "deleted", "new/mine", "new/run"})
}

func TestTheUserIsAskedAfterLongWorkBeforeAnythingChanges(t *testing.T) {
	f := newFixture(t)
	f.runLong("echo mine >notes; echo run >made")
	after, hungUp := f.tree(), errors.New("hung up")
	_, err := f.undoSparing(UserEdits{Ask: func(context.Context, []string) ([]string, error) { return nil, hungUp }})
	f.equal([]any{err, f.tree()}, []any{hungUp, after})

	all := UserEdits{Ask: func(_ context.Context, uncertain []string) ([]string, error) { return uncertain, nil }}
	f.equal(must(f.undoSparing(all)), api.Restored{Spared: []string{"made", "notes"}})
	f.equal([]any{f.undo(), f.tree(), must(f.RewritesSince(f.dir, time.Time{}))}, []any{api.Restored{}, after, []Rewrite(nil)})

	f.effect(func() {
		f.tracker.tree.began = time.Now().Add(time.Hour) // however slow the machine, this is brief
		f.sh("echo run >brief")
	})
	f.equal(must(f.undoSparing(all)).Uncertain, []string{"brief"})
}
