package checkpoint

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// watchFrom is the size of tree from which being told of changes costs less than scanning for them.
const watchFrom = 200

// A Tracker records what one run and its children change in their workspace. It does
// nothing before their first effect. It is safe for concurrent use.
type Tracker struct {
	store   *Store
	run     string
	dir     string
	private []string
	maxSize int64
	// searchLimit is maxSearched, but in tests.
	searchLimit int

	heartbeat heartbeat

	mu        sync.Mutex
	tree      *tree // nil before the baseline, and after a change that could not be stored
	lock      *flock.Flock
	calls     int           // under way
	processes []func() bool // each reports whether some that outlasted their call are alive
	commands  periods       // in which calls that name no path were at work
}

type period struct{ from, to time.Time }

// Track returns a run's tracker, for a workspace's real path. Private lists real paths that it never
// reads. It keeps the whole store within maxSize bytes.
func (s *Store) Track(run, workspace string, private []string, maxSize int64) *Tracker {
	return &Tracker{store: s, run: run, dir: workspace, private: private, maxSize: maxSize, searchLimit: maxSearched}
}

func (t *Tracker) busy() bool { return t.calls > 0 || len(t.processes) > 0 }

// Begin makes the workspace's content durable before an effect. If it fails, the effect must not
// run. File is the path that the effect changes, if it has just one. Call end after the effect, with
// a function that reports whether processes of the run are still alive; it may be nil.
func (t *Tracker) Begin(ctx context.Context, file string) (end func(alive func() bool) error, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.tree == nil {
		err = t.baseline(ctx)
	} else {
		err = t.sync(ctx, t.busy(), "")
	}
	if err == nil && file != "" {
		if t.tree.pin(file); t.tree.pinned[file] {
			err = t.sync(ctx, false, "")
		}
	}
	if err == nil {
		err = t.heartbeat.start(file)
	}
	if err != nil {
		return nil, err
	}
	t.calls++
	began := time.Now()
	return func(alive func() bool) error {
		t.mu.Lock()
		defer t.mu.Unlock()
		lingers := alive != nil && alive() // asked first, since they may end during the look
		err := t.sync(context.WithoutCancel(ctx), true, file)
		if t.calls--; file == "" {
			t.commands = append(t.commands, period{began, time.Now()})
		}
		if file != "" && err == nil && t.busy() {
			err = t.heartbeat.start("")
		}
		if lingers {
			t.processes = append(t.processes, alive)
			if len(t.processes) == 1 {
				time.AfterFunc(processPoll, t.checkProcesses)
			}
		}
		t.rest()
		return err
	}, nil
}

// Beat notes that the run is still at work, which a busy machine may have kept the heartbeat from doing.
func (t *Tracker) Beat() { t.heartbeat.beat() }

const processPoll = 100 * time.Millisecond

// checkProcesses notices the end of the last process, after which changes are no longer the run's.
func (t *Tracker) checkProcesses() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.processes) == 0 {
		return // closed
	}
	if t.processes = slices.DeleteFunc(t.processes, func(alive func() bool) bool { return !alive() }); len(t.processes) > 0 {
		time.AfterFunc(processPoll, t.checkProcesses)
		return
	}
	_ = t.sync(context.Background(), true, "") // if it fails, the next baseline takes it up
	t.commands = append(t.commands, period{t.lastCommandEnd(), time.Now()})
	t.rest()
}

func (t *Tracker) lastCommandEnd() time.Time {
	if len(t.commands) == 0 {
		return time.Now()
	}
	return t.commands[len(t.commands)-1].to
}

// rest marks the run as idle, unless what it did is not recorded yet.
func (t *Tracker) rest() {
	if !t.busy() {
		t.heartbeat.stop(t.tree != nil)
	}
}

// baseline takes up any crash, and then stores the whole tree.
func (t *Tracker) baseline(ctx context.Context) (err error) {
	s := t.store
	if err := s.open(); err != nil {
		return err
	}
	if t.lock == nil {
		if t.lock, err = s.awaitRun(ctx, t.run); err != nil {
			return err
		}
		t.heartbeat.follow(t.lock.Path())
	}
	if r, err := s.recover(ctx, t.run, t.private); err == nil && r.workspace != t.dir {
		// The run has been moved, and its old changes cannot be taken back here.
		if err := s.exec(`DELETE FROM runs WHERE id = ?`, t.run); err != nil {
			return err
		}
	} else if err != nil && !errors.Is(err, ErrNoRecord) {
		return err
	}
	b := s.newBatch()
	b.limit = t.maxSize
	defer b.close()
	tree, manifest, err := s.lastTree(b, t.dir, t.private)
	if err != nil {
		return err
	}
	if len(tree.nodes) >= watchFrom {
		tree.watcher = newWatcher()
	}
	tree.baseline = true
	changes, err := tree.look(ctx, b)
	// A few changes cost less to list on top of the last manifest than a new one does.
	if tree.baseline = false; err == nil && (len(changes)+tree.restamped > len(tree.nodes)/100 || manifest == nil) {
		var digest Digest
		digest, err = b.put(encodeManifest(tree.nodes))
		manifest, changes = digest[:], nil
	}
	if err == nil {
		err = b.commit(func(tx *sql.Tx) error {
			_, err := tx.Exec(`UPDATE runs SET manifest = NULL WHERE workspace = ?2 AND NOT open;
				INSERT INTO runs VALUES (?1, ?2, ?3, (SELECT coalesce(max(id), 0) FROM changes), 1, ?4)
				ON CONFLICT DO UPDATE SET manifest = ?3, since = excluded.since, open = 1, used = ?4`,
				t.run, []byte(t.dir), manifest, time.Now().UnixMicro())
			return cmp.Or(err, addChanges(tx, t.run, byOther, 0, time.Now(), changes))
		})
	}
	if b.close(); b.added > 0 {
		err = cmp.Or(err, s.makeRoom(t.maxSize, err != nil))
	}
	if err != nil {
		tree.close()
		return err
	}
	t.tree = tree
	return nil
}

// lastTree returns a workspace as it was at its last baseline, by any run, and that manifest's digest.
func (s *Store) lastTree(b *batch, dir string, private []string) (_ *tree, manifest []byte, err error) {
	if err := b.protect(); err != nil {
		return nil, nil, err
	}
	last, err := s.records(`WHERE workspace = ? AND manifest IS NOT NULL ORDER BY used DESC LIMIT 1`, []byte(dir))
	if err != nil {
		return nil, nil, err
	}
	var nodes map[string]*node
	if len(last) > 0 {
		if nodes, err = s.readManifest(last[0].manifest); err == nil { // or else everything is read again
			manifest = last[0].manifest
		}
	}
	t, err := openTree(dir, openOuterGit(dir), private, nodes)
	if err == nil && t.moved {
		manifest = nil
	}
	return t, manifest, err
}

// sync records what has changed since the last look. If that cannot be stored, it
// drops the tree, so that the next baseline finds those changes as it would after a crash.
func (t *Tracker) sync(ctx context.Context, ours bool, file string) error {
	if t.tree == nil {
		return errors.New("an earlier change could not be stored")
	}
	if t.tree.watcher == nil && len(t.tree.nodes) >= watchFrom {
		t.tree.watcher = newWatcher()
	}
	b := t.store.newBatch()
	b.limit = t.maxSize
	defer b.close()
	lastLook := t.tree.began
	changes, err := t.tree.look(ctx, b)
	if err == nil && len(changes) > 0 {
		if ours {
			err = t.recordOwn(b, changes, lastLook, file)
		} else {
			err = b.commit(func(tx *sql.Tx) error { return addChanges(tx, t.run, byOther, 0, time.Now(), changes) })
		}
	}
	if b.close(); b.added > 0 {
		err = cmp.Or(err, t.store.makeRoom(t.maxSize, err != nil))
	}
	if err != nil {
		t.tree.close()
		t.tree = nil
	}
	return err
}

// Used reports whether the tracker has begun an effect since it was last closed.
func (t *Tracker) Used() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lock != nil
}

// Close records the last changes, once the run's processes have ended.
func (t *Tracker) Close() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lock == nil {
		return nil
	}
	if t.tree != nil && t.busy() {
		t.commands = append(t.commands, period{t.lastCommandEnd(), time.Now()})
		err = t.sync(context.Background(), true, "")
	}
	t.heartbeat.close(t.tree != nil)
	if t.tree != nil {
		var unseen []Change
		var unfinished []string
		if len(t.commands) > 0 {
			unseen, unfinished = t.tree.changedInside(t.commands.include, t.searchLimit)
		}
		err = t.store.write(func(tx *sql.Tx) error {
			return errors.Join(addChanges(tx, t.run, byRun, 0, time.Now(), unseen), addUnsearched(tx, t.run, unfinished, t.commands), closeRecord(tx, t.run))
		})
		t.tree.close()
	}
	err = errors.Join(err, t.lock.Close())
	t.tree, t.lock, t.processes = nil, nil, nil
	return err
}

// periods are in the order of their ends.
type periods []period

// include allows for the coarse clock by which files are stamped.
func (ps periods) include(at time.Time) bool {
	const tick = 10 * time.Millisecond
	next, _ := slices.BinarySearchFunc(ps, at, func(p period, at time.Time) int { return p.to.Compare(at) })
	return next < len(ps) && at.After(ps[next].from.Add(-tick))
}

// awaitRun is lockRun, with time for an undo or the collector to finish. In a shared
// store the caller must have the run's lease, since it then takes the lock over.
func (s *Store) awaitRun(ctx context.Context, id string) (*flock.Flock, error) {
	patience, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	for {
		lock, err := s.lockRun(id)
		if !errors.Is(err, ErrBusy) || ctx.Err() != nil || patience.Err() != nil && s.shared == nil {
			return lock, err
		} else if patience.Err() != nil {
			return s.takeOver(id)
		}
		time.Sleep(20 * time.Millisecond)
	}
}
