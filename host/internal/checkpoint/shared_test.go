//go:build unix

package checkpoint

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/realpath"
)

// newNodes returns a function that gives one more node's view of a workspace and its shared store.
func newNodes(t *testing.T) func(run string) *fixture {
	volume, dir := NewShared(t.TempDir()), realpath.Of(t.TempDir())
	return func(run string) *fixture {
		f := &fixture{TB: t, Store: volume.In(dir, func() error { return nil }), dir: dir}
		f.tracker = f.Track(run, dir, nil, 1<<30)
		t.Cleanup(func() { _ = f.tracker.Close(); f.Release() })
		return f
	}
}

// pauseInCommit leaves a node half way through a commit until resume, which gives its outcome.
func (f *fixture) pauseInCommit(statement string) (resume func() error) {
	paused, resumed, outcome := make(chan struct{}), make(chan struct{}), make(chan error)
	pause := sync.OnceFunc(func() { close(paused); <-resumed })
	go func() {
		outcome <- f.write(func(tx *sql.Tx) error {
			pause()
			_, err := tx.Exec(statement)
			return err
		})
	}()
	<-paused
	return func() error { close(resumed); return <-outcome }
}

func TestATakeoverWaitsForNoPausedNodeAndLosesNothing(t *testing.T) {
	t.Parallel()
	for _, moreEffects := range []bool{true, false} {
		t.Run(fmt.Sprint(moreEffects), func(t *testing.T) {
			t.Parallel()
			node := newNodes(t)
			paused, heir, server := node("run"), node("run"), node("none")
			paused.sh("echo old > a")
			before := paused.tree()
			paused.run("echo first > a")
			end := must(paused.tracker.Begin(t.Context(), ""))
			paused.tracker.heartbeat.stop(false)
			must(0, os.Chtimes(paused.tracker.heartbeat.path, time.Time{}, time.Now().Add(-time.Minute)))
			resume := paused.pauseInCommit(`DELETE FROM changes`)
			paused.sh("echo during the pause > b")

			want := 2
			if moreEffects {
				heir.run("echo last > c")
				want++
			}
			heir.diff()
			if err := errors.Join(resume(), end(nil)); strings.Count(fmt.Sprint(err), errTakenOver.Error()) != 2 {
				t.Errorf("the writes of the node that woke gave %v", err)
			}
			changes, _ := server.diff()
			server.equal(len(changes.Files), want)
			server.undo()
			server.equal(server.tree(), before)
		})
	}
}

func TestANodeWithoutTheLeaseTakesNothingOver(t *testing.T) {
	t.Parallel()
	node, lapsed := newNodes(t), errors.New("lapsed")
	driver, late := node("run"), node("run")
	driver.run("echo 1 > a")
	must(0, late.open())
	late.shared.checkLease = func() error { return lapsed }
	if _, err := late.takeOver("run"); !errors.Is(err, lapsed) {
		t.Errorf("got %v", err)
	}
	driver.run("echo 2 > b")
	driver.equal(driver.undo().Files, []string{"a", "b"})
}

func TestNoCommitIsLostToOtherWritersOrToSnapshots(t *testing.T) {
	t.Parallel()
	const writers, each = 3, snapshotEvery / 2
	const add = `INSERT INTO takeovers VALUES ('it''s; a counter', 1) ON CONFLICT DO UPDATE SET count = count + 1`
	node := newNodes(t)
	paused, reader := node("none"), node("none")
	must(0, paused.open())
	resume := paused.pauseInCommit(add)
	var group sync.WaitGroup
	for range writers {
		f := node("none")
		group.Go(func() {
			must(0, f.open())
			for range each {
				must(0, f.exec(add))
			}
		})
	}
	group.Wait()
	must(0, errors.Join(resume(), reader.open()))
	reader.equal(must(reader.tenureOf("it's; a counter")).takeovers, int64(writers*each+1))
	if files := must(os.ReadDir(reader.path("index"))); len(files) > snapshotEvery {
		t.Errorf("the index has %d files", len(files))
	}
}

func TestASharedSweepFreesOnlyWhatNobodyReliesOn(t *testing.T) {
	t.Parallel()
	node := newNodes(t)
	old, kept, server := node("old"), node("run"), node("none")
	old.sh("echo stays > a; head -c 300000 /dev/urandom > large")
	old.run("rm large")
	must(0, old.tracker.Close())
	before := old.tree()
	kept.run("echo changed > a")
	must(0, errors.Join(kept.tracker.Close(), server.Forget("old")))
	kept.run("true") // whose baseline has a manifest without the large file

	b := old.newBatch()
	must(0, errors.Join(b.protect(), server.Sweep()))
	full := must(server.size())
	b.close()
	must(0, server.Sweep())
	if freed := full - must(server.size()); freed < 250000 {
		t.Errorf("the sweep after the batch freed %d bytes", freed)
	}
	kept.undo()
	kept.equal(kept.tree(), before)
}

func TestOneWorkspaceCannotFillAnothersSharedStore(t *testing.T) {
	t.Parallel()
	volume := NewShared(t.TempDir())
	for range 2 {
		f := &fixture{TB: t, dir: realpath.Of(t.TempDir())}
		f.sh("head -c 600000 /dev/urandom > large")
		store := volume.In(f.dir, nil)
		must(0, (&Draft{Store: store, ID: "d", Dir: f.dir}).TakeBase(t.Context(), 1<<20, nil))
		f.sh("head -c 600000 /dev/urandom > large")
		if err := (&Draft{Store: store, ID: "e", Dir: f.dir}).TakeBase(t.Context(), 1<<20, nil); !errors.Is(err, ErrFull) {
			t.Errorf("a second draft gave %v", err)
		}
		store.Release()
	}
}
