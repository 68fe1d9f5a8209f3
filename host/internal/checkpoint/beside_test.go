//go:build unix

package checkpoint

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/internal/folderlock"
)

func TestAnUndoWaitsForAnEditThatIsUnderWay(t *testing.T) {
	f := newFixture(t)
	f.sh("echo old >a")
	f.run("echo run >a")
	root := must(os.OpenRoot(f.dir))
	defer root.Close()
	unlock, undone := must(folderlock.Lock(root)), make(chan api.Restored, 1)
	go func() { undone <- f.undo() }()
	for len(undone) == 0 && len(must(filepath.Glob(filepath.Join(f.dir, stagedName("a"))))) == 0 {
		time.Sleep(time.Millisecond)
	}
	f.sh("echo edit >a")
	unlock()
	f.equal((<-undone).Conflicts, []string{"a"})
	f.equal(f.sh("cat a"), "edit\n")
}

func TestAnotherRunsEditsDuringACommandStay(t *testing.T) {
	f := newFixture(t)
	f.sh("seq 9 >both; echo old >theirs")
	other := f.Track("other", f.dir, nil, 1<<30)
	edit := func(file, line string) {
		end := must(other.Begin(t.Context(), file))
		f.sh(line)
		must(0, end(nil))
	}
	f.effect(func() {
		f.sh("echo run >ours; (echo run; seq 9) >both")
		edit("theirs", "echo one >theirs")
		edit("theirs", "echo two >theirs")
		edit("new", "echo new >new")
		edit("both", "echo other >>both")
	})
	must(0, other.Close())
	f.equal(f.undo().Files, []string{"both", "ours"})
	f.equal(f.sh("cat both theirs new"), f.sh("seq 9; echo other; echo two; echo new"))
	f.equal(must(f.Undo(t.Context(), "other", time.Time{}, nil, &UserEdits{})).Files, []string{"both", "new", "theirs"})
	f.equal(f.sh("cat both theirs"), f.sh("seq 9; echo old"))
}

func TestAWorkspaceThatACommandReplacesComesBack(t *testing.T) {
	scannedAndWatched(t, func(f *fixture) {
		f.sh("echo uncommitted | tee a b")
		before := f.tree()
		f.run(`d=$PWD; cd ..; rm -r "$d"; mkdir "$d"; echo fresh | tee "$d/a" "$d/c"`)
		f.equal(f.undo().Conflicts, []string(nil))
		f.equal(f.tree(), before)
	})
}
