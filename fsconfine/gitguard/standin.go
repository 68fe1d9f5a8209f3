package gitguard

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/internal/dirwatch"
	"github.com/rssrun/rssrun/internal/gitconfig"
)

const standInMark = ".sandbox-"

// standIns are the copies that commands use in place of the configs that the sandbox covers.
// They hold no login. The user's git never reads one, and only harmless changes pass from it to the real file.
type standIns struct {
	suffix string
	lent   map[string]original // by the real file's path: what its copy was last given
	// inStep has, by the same path, the stamps of a file and its copy from when they last agreed.
	inStep map[string]map[string]dirwatch.Stamp
}

func newStandIns() standIns {
	return standIns{suffix: standInMark + strings.ToLower(rand.Text()[:8]), lent: map[string]original{}, inStep: map[string]map[string]dirwatch.Stamp{}}
}

func isStandIn(name string) bool {
	return strings.HasPrefix(name, "config"+standInMark) && filepath.Base(name) == name
}

// LendConfigs gives commands a fresh copy of each protected config that they may change. Call it
// after [Guard.BeforeCommand]. It returns the [sandbox.Protection.StandInSuffix].
func (g *Guard) LendConfigs(mayChange func(path string) bool) (suffix string) {
	if g.trust == nil {
		return ""
	}
	for _, path := range g.trust.Protected {
		if filepath.Base(path) == "config" && g.gitDirs[filepath.Dir(path)] != nil && mayChange(path) {
			g.exchange(path)
		}
	}
	return g.standIns.suffix
}

func (g *Guard) takeBackConfigs() {
	for path := range g.standIns.lent {
		g.exchange(path)
	}
}

// exchange carries commands' changes to a config, and then makes its stand-in the same.
func (g *Guard) exchange(path string) {
	if stamps := g.standIns.inStep[path]; stamps != nil && !anyChanged(stamps) {
		return
	}
	delete(g.standIns.inStep, path)
	in, suffix := newInspection(g.layout, g.trust, nil), g.standIns.suffix
	err := in.inArea(path, func(root *os.Root, name string) error {
		stamps := map[string]dirwatch.Stamp{path: stampIn(root, name), path + suffix: stampIn(root, name+suffix)} // before the reads
		lent, wasLent := g.standIns.lent[path]
		users, err := readOriginal(root, name)
		if err != nil {
			return err
		}
		if runs, err := readOriginal(root, name+suffix); err == nil && wasLent && runs.same(lent) && users.withoutLogins().same(lent) {
			g.standIns.inStep[path] = stamps
			return nil
		}
		defer lock(root, name+suffix)()
		runs, err := readOriginal(root, name+suffix)
		if repo := g.gitDirs[filepath.Dir(path)]; err == nil && wasLent && repo != nil && !runs.same(lent) {
			defer lock(root, name)()
			if users, err = readOriginal(root, name); err != nil {
				return err
			}
			if merged := in.merge(path, repo, lent, runs, users.Content); !bytes.Equal(merged, users.Content) {
				if users.Content = merged; write(root, name, users) != nil {
					return errUnsaved
				}
			}
		}
		users = users.withoutLogins()
		g.standIns.lent[path] = users
		if write(root, name+suffix, users) != nil {
			return errUnsaved
		}
		if now, err := readOriginal(root, name+suffix); err == nil { // the umask may have changed its mode
			g.standIns.lent[path] = original{users.Content, now.Mode}
		}
		return nil
	})
	if errors.Is(err, errUnsaved) {
		in.report(path, nil, "could not be kept in step with the copy that commands use. Is the disk full?")
	}
	g.notes = append(g.notes, in.notes...)
}

var errUnsaved = errors.New("not saved")

func stampIn(root *os.Root, name string) dirwatch.Stamp {
	info, err := root.Lstat(name)
	if err != nil {
		return dirwatch.Stamp{}
	}
	return dirwatch.StampOf(info)
}

func readOriginal(root *os.Root, name string) (original, error) {
	info, err := root.Lstat(name)
	if err != nil {
		return original{}, err
	}
	if !info.Mode().IsRegular() {
		return original{}, errUnfit
	}
	content, err := readSmall(root.OpenFile, name)
	return original{content, info.Mode().Perm()}, err
}

func (o original) same(other original) bool { return bytes.Equal(o.Content, other.Content) }

func (o original) withoutLogins() original {
	o.Content, _ = gitconfig.WithoutLogins(o.Content)
	return o
}

// merge returns the user's config with the harmless changes that commands have made since it was lent.
func (in *inspection) merge(path string, repo *repository, lent, runs original, users []byte) []byte {
	before, _ := gitconfig.Parse(lent.Content)
	after, valid := gitconfig.Parse(runs.Content)
	if valid < len(runs.Content) {
		in.report(path, nil, "was left as it was, since a command made it invalid.")
		return users
	}
	added, removed := missingFrom(before, after), missingFrom(after, before)
	var refused []string
	held := map[string]bool{}
	if runs.Mode != lent.Mode { // "git init" has tried chmod on the symlink, and concluded that modes do not work
		held["core.filemode"] = true
	}
	for _, s := range added {
		if !in.harmless(s, repo) || redirects(s, before) || in.ledAstray(path, s, repo) || s.Format(runs.Content) == "" {
			held[s.Key], refused = true, append(refused, s.Kind())
			in.trust.refuse(s, repo)
		}
	}
	for _, s := range removed {
		if !in.harmless(s, repo) {
			held[s.Key], refused = true, append(refused, s.Kind())
		}
	}
	if refused = slices.Compact(slices.Sorted(slices.Values(refused))); len(refused) > 0 {
		in.report(path, nil, fmt.Sprintf("did not take a command's change to %q: that could make git run a program or send data elsewhere. "+
			"The user can make it outside the sandbox; git -c sets it for one command.", refused[:min(len(refused), 8)]))
	}
	current, _ := gitconfig.Parse(users)
	for _, s := range missingFrom(current, removed) {
		if held[s.Key] || !slices.ContainsFunc(current, standsFor(s)) {
			continue
		}
		section := s.Key[:strings.LastIndexByte(s.Key, '.')+1]
		for _, other := range removed {
			held[other.Key] = held[other.Key] || strings.HasPrefix(other.Key, section)
		}
		in.report(path, nil, fmt.Sprintf("keeps %q, which a command removed, as it holds a login. The user can change it outside the sandbox.", s.Key))
	}
	isHeld := func(s gitconfig.Setting) bool { return held[s.Key] }
	added, removed = slices.DeleteFunc(added, isHeld), slices.DeleteFunc(removed, isHeld)
	if slices.ContainsFunc(removed, func(s gitconfig.Setting) bool { return s.Kind() == "remote.*.url" && !hasValue(added, s.Value) }) {
		in.keepRemotes(path, users)
	}
	switch {
	case len(added)+len(removed) == 0:
		return users
	case len(held) == 0 && bytes.Equal(users, lent.Content):
		return runs.Content
	}
	var merged []byte
	at := 0
	for _, s := range current {
		if slices.ContainsFunc(removed, sameAs(s)) {
			merged, at = append(merged, users[at:s.Text.Start]...), s.Text.End
		}
	}
	merged = append(append(merged, users[at:]...), '\n')
	for _, s := range missingFrom(current, added) {
		merged = append(merged, s.Format(runs.Content)...)
	}
	return merged
}

// standsFor matches the user's setting that commands see as s.
func standsFor(s gitconfig.Setting) func(gitconfig.Setting) bool {
	return func(users gitconfig.Setting) bool {
		shown, kept := users.WithoutLogin()
		return kept && sameAs(s)(shown)
	}
}

func hasValue(settings []gitconfig.Setting, value string) bool {
	return slices.ContainsFunc(settings, func(s gitconfig.Setting) bool { return s.Value == value })
}

// missingFrom returns the settings that known lacks.
func missingFrom(known, settings []gitconfig.Setting) []gitconfig.Setting {
	has := map[string]bool{}
	for _, s := range known {
		has[settingFact(s)] = true
	}
	return slices.DeleteFunc(slices.Clone(settings), func(s gitconfig.Setting) bool { return has[settingFact(s)] })
}

// adoptStandIn mends a copy that a command made of a repository, whose config is a symlink to a stand-in.
// The next pass judges it like any new config.
func (in *inspection) adoptStandIn(link, target string) bool {
	in.restored = true
	return in.change(link, func(root *os.Root, name string) error {
		return root.Rename(filepath.Join(filepath.Dir(name), target), name)
	}) == nil
}

func (g *Guard) removeStandIns() {
	in := newInspection(g.layout, g.trust, nil)
	for path := range g.standIns.lent {
		_ = in.inArea(path+g.standIns.suffix, (*os.Root).Remove)
	}
}

// removeAbandonedStandIns removes those that killed runs left. Runs in other checkouts
// share the folder, so only age tells; one that is still alive makes its own again.
func (g *Guard) removeAbandonedStandIns() {
	const abandonedAfter = 7 * 24 * time.Hour
	in := newInspection(g.layout, g.trust, nil)
	for dir := range g.gitDirs {
		for _, entry := range listFolder(dir) {
			if !isStandIn(entry.Name()) {
				continue
			}
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
				_ = in.inArea(filepath.Join(dir, entry.Name()), (*os.Root).Remove)
			}
		}
	}
}
