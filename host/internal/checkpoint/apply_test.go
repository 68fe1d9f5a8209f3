//go:build unix

package checkpoint

import (
	"database/sql"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/realpath"
)

// newDraft copies the fixture's workspace, and then runs a line in the copy.
func (f *fixture) newDraft(line string) *Draft {
	never := func(string) bool { return false }
	d := &Draft{Store: f.Store, ID: "d", Dir: realpath.Of(f.TempDir()), Target: f.dir, Generated: never, Withheld: never}
	f.sh("cp -pR . " + d.Dir)
	must(0, d.TakeBase(f.Context(), 1<<30, nil))
	f.sh("cd " + d.Dir + "; " + line)
	return d
}

func TestAnApplyThatWasCutShortIsFinishedOrTakenBack(t *testing.T) {
	for _, finish := range []bool{true, false} {
		f := newFixture(t)
		f.sh("seq 9 > a; echo b > b")
		d := f.newDraft("seq 2 9 > a; echo drafted > b")
		f.sh("echo 10 >> a")
		before := f.tree()
		must(d.Apply(t.Context()))
		after := f.tree()
		// As a crash after the first file leaves things.
		f.sh("echo b > b")
		must(0, f.write(func(tx *sql.Tx) error {
			_, err := tx.Exec(`DELETE FROM changes WHERE author = 'applied'; UPDATE changes SET author = 'applying'`)
			return err
		}))
		if finish {
			must(d.Apply(t.Context()))
			f.equal(f.tree(), after)
		}
		must(d.Undo(t.Context(), time.Time{}))
		f.equal(f.tree(), before)
	}
}

func TestBuildOutputThatConflictsStopsNoApply(t *testing.T) {
	f := newFixture(t)
	f.sh(`mkdir .git; printf 'out/\n*.o\n.env\n' > .gitignore`)
	d := f.newDraft(`mkdir out; echo 1 > out/a; printf '\0 1' > a.o; echo 1 > .env; echo 1 > a.c`)
	f.sh(`mkdir out; echo 2 > out/a; printf '\0 2' > a.o; echo 2 > .env`)
	f.equal(must(d.Apply(t.Context())).Conflicts, []string{".env"})
	f.sh("rm .env")
	applied := must(d.Apply(t.Context()))
	f.equal([][]string{applied.Files, applied.LeftOut}, [][]string{{".env", "a.c"}, {"a.o", "out/a"}})
}

func TestADraftIsNeverFreedToMakeRoom(t *testing.T) {
	f := newFixture(t)
	f.sh("echo a > a")
	d := f.newDraft("echo b >> a")
	f.equal(f.makeRoom(1, false), ErrFull)
	f.equal(must(d.Apply(t.Context())).Files, []string{"a"})
}

func TestAnApplyThatCrashedInsideAStepLosesNothing(t *testing.T) {
	f := newFixture(t)
	f.sh("echo mine > swapped; mkdir shut; echo a > shut/a; chmod 555 shut")
	d, before := f.newDraft("rm swapped; mkdir swapped; echo b > shut/a"), f.tree()
	must(d.Apply(t.Context()))
	f.sh("rmdir swapped; chmod 755 shut")
	must(f.db.Exec(`DELETE FROM changes WHERE author = 'applied'; UPDATE changes SET author = 'applying'`))
	must(d.Undo(t.Context(), time.Time{}))
	f.equal(f.tree(), before)
	f.sh("chmod 755 " + d.Dir + "/shut") // for the clean-up
}
