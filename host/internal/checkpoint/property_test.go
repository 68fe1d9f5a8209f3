//go:build unix

package checkpoint

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A model is a plain picture of a tree: each file's lines. The run changes only
// the first line of a file and the user only the last, so the two always merge.
type model map[string][2]string

func (m model) text(name string) string { return m[name][0] + "\n-\n-\n" + m[name][1] + "\n" }

func TestUndoLeavesExactlyTheUsersWork(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(strconv.Itoa(int(seed)), func(t *testing.T) { playAtRandom(t, rand.New(rand.NewPCG(seed, 1))) })
	}
}

func playAtRandom(t *testing.T, random *rand.Rand) {
	f := newFixture(t)
	if random.IntN(2) == 0 {
		f.crowd()
	}
	now, without := model{}, model{} // with the run's work, and with only the user's
	var redoable model
	save := func(name string) {
		must(0, os.MkdirAll(filepath.Dir(f.dir+"/"+name), 0o755))
		must(0, os.WriteFile(f.dir+"/"+name, []byte(now.text(name)), 0o644))
	}
	pick := func(owner string) string {
		return fmt.Sprintf("d%d/e%d/%s%d", random.IntN(2), random.IntN(2), owner, random.IntN(3))
	}
	shared := func() string {
		names := slices.Sorted(maps.Keys(without))
		return names[random.IntN(len(names))]
	}
	create := func(name string) {
		now[name], without[name] = [2]string{"first", "last"}, [2]string{"first", "last"}
		save(name)
	}
	create("kept")
	for range 6 {
		create(pick("doomed"))
	}
	work := func(step string) {
		switch name := shared(); random.IntN(4) {
		case 0:
			if _, there := now[name]; there {
				now[name] = [2]string{step, now[name][1]}
				save(name)
			}
		case 1:
			name = pick("made")
			now[name] = [2]string{step, step}
			save(name)
		case 2:
			dir := filepath.Dir(pick(""))
			maps.DeleteFunc(now, func(name string, _ [2]string) bool { return strings.HasPrefix(name, dir) })
			must(0, os.RemoveAll(f.dir+"/"+dir))
		case 3:
			from, to := filepath.Dir(pick("")), "moved"+step
			if os.Rename(f.dir+"/"+from, f.dir+"/"+to) == nil {
				for _, name := range slices.Sorted(maps.Keys(now)) {
					if rest, inside := strings.CutPrefix(name, from); inside {
						now[to+rest] = now[name]
						delete(now, name)
					}
				}
			}
		}
		redoable = nil
	}
	f.effect(func() { work("start") })
	for n := range 30 {
		switch step := strconv.Itoa(n); random.IntN(10) {
		case 0, 1, 2, 3:
			f.effect(func() { work(step) })
		case 4, 5:
			now["kept"], without["kept"] = [2]string{now["kept"][0], step}, [2]string{"first", step}
			if save("kept"); redoable != nil {
				redoable["kept"] = [2]string{redoable["kept"][0], step}
			}
		case 6:
			must(f.tracker.Begin(t.Context(), ""))
			work(step)
			f.crash()
			f.diff() // so that the next step's edit is later than the crash, without a wait
		case 7:
			f.crash()
		case 8:
			if report := f.undo(); len(report.Conflicts) > 0 {
				t.Fatalf("conflicts: %q", report.Conflicts)
			} else if len(report.Files) > 0 {
				redoable = now
			} else {
				redoable = nil
			}
			now = maps.Clone(without)
		case 9:
			if redoable != nil {
				f.redo()
				now, redoable = redoable, nil
			}
		}
		want, got := map[string]string{}, f.tree()
		for name := range now {
			want[name] = "-rw-r--r-- " + now.text(name)
		}
		maps.DeleteFunc(got, func(name, held string) bool { return held[0] == 'd' || strings.HasPrefix(name, "crowd/") })
		f.equal(got, want)
	}
}
