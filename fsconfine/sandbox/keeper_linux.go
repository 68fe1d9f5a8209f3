package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
)

// maxKeptBytes bounds the copies that a keeper holds in memory.
const maxKeptBytes = 64 << 20

// A keeper puts back the ReadOnly paths that no mount protects: all of them in
// the second tier, and in the first those that do not exist. The change may
// have been the user's, so what it finds is set aside and never removed.
type keeper struct {
	tier     Tier
	kept     map[string]keptPath
	restored []Restoration
	failure  error
	current  keptPath // the one being restored
}

type keptPath struct {
	zone  string   // the writable zone, which commands cannot move
	steps []string // from there to the path
	copy  *node    // nil if it did not exist
}

func newKeeper(p plan) (*keeper, error) {
	k := &keeper{tier: p.Tier}
	return k, k.beforeCommand(p.Layout, false)
}

// beforeCommand takes what changed while no command ran as the user's own doing.
func (k *keeper) beforeCommand(l layout, othersRun bool) error {
	if !othersRun && k.failure == nil {
		k.kept = map[string]keptPath{}
	} else if k.restore(); k.failure != nil {
		return k.failure
	}
	var paths []string
	for path, kind := range l.Zones {
		if kind == frozen && !l.Guarded[path] && (k.tier == TierLandlock || !exists(path)) {
			paths = append(paths, path)
		}
	}
	if k.tier == TierLandlock {
		paths = append(paths, l.GuardedLinks...)
	}
	c := copier{layout: l, room: maxKeptBytes}
	for _, path := range paths {
		zone := l.around(path)
		if k.keeps(path) || l.Zones[zone] != writable || behindFile(path) {
			continue
		}
		original, err := c.copy(path)
		if err != nil {
			return fmt.Errorf("keeping a copy of the read-only %s: %w", path, err)
		}
		k.kept[path] = keptPath{zone, strings.Split(strings.TrimPrefix(path[len(zone):], "/"), "/"), original}
	}
	return nil
}

func (k *keeper) keeps(path string) bool {
	_, kept := k.kept[path]
	return kept
}

// behindFile reports whether a file stands where path needs a folder, as .git
// does in a linked worktree.
func behindFile(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, syscall.ENOTDIR)
}

func (k *keeper) restore() {
	k.failure = nil
	for path, kept := range k.kept {
		k.current = kept
		if err := k.restorePath(kept); err != nil {
			k.failure = errors.Join(k.failure, fmt.Errorf("the read-only %s may have been changed, and could not be put back: %w", path, err))
		}
	}
}

// news returns what was put back since it was last called.
func (k *keeper) news() ([]Restoration, error) {
	restored := k.restored
	k.restored = nil
	slices.SortStableFunc(restored, func(a, b Restoration) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(restored), k.failure
}

func (k *keeper) note(path, aside string) {
	const most = 1000
	if len(k.restored) < most {
		k.restored = append(k.restored, Restoration{path, aside})
	}
}

// restorePath follows no link, since the helper can write where commands cannot.
func (k *keeper) restorePath(kept keptPath) error {
	folder, err := openZone(kept.zone)
	if err != nil {
		return err
	}
	defer func() { folder.Close() }()
	last := len(kept.steps) - 1
	for _, step := range kept.steps[:last] {
		info, err := folder.Lstat(step)
		if err == nil && !info.IsDir() { // a link or a file could send git elsewhere
			if err = k.setAside(folder, step); err == nil {
				err = fs.ErrNotExist
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			if kept.copy == nil {
				return nil
			}
			err = folder.Mkdir(step, 0o755)
		}
		if err != nil {
			return err
		}
		inner, err := enter(folder, step)
		if err != nil {
			return err
		}
		folder.Close()
		folder = inner
	}
	return k.putBack(folder, kept.steps[last], kept.copy)
}

func openZone(path string) (*os.Root, error) {
	if info, err := os.Stat(path); err == nil && info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(path, info.Mode()|0o700) // a command may have locked it
	}
	return os.OpenRoot(path)
}
