package grants

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/fsconfine/gitguard"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

// ErrOutdated means that a command was not started, and that the Confinement must be closed and another started for it.
var ErrOutdated = errors.New("which only a new sandbox can keep from commands")

// A strippedConfig is a file's content, with and without logins.
type strippedConfig struct {
	data, clean []byte
	had         bool
}

// withoutLogins searches a file again only if it has changed, since each command asks about every file.
func (p *plan) withoutLogins(path string, data []byte) (clean []byte, had bool) {
	last := p.stripped[path]
	if !bytes.Equal(last.data, data) {
		last.data = data
		last.clean, last.had = gitconfig.WithoutLogins(data)
		p.stripped[path] = last
	}
	return last.clean, last.had
}

// findLogins prepares the second tier, which must know at its start whether any file will need a copy.
func (p *plan) findLogins() {
	for path, data := range p.git.Configs(p.otherCheckouts) {
		if _, had := p.withoutLogins(path, data); !had || p.access(path) < readable || gitguard.IsStaged(path, data) {
			continue
		}
		p.config.ServeCopies = true
		// Landlock would deny with it all that commands build in the workspace, and the referee cannot run a program for them.
		if p.options.ReadOnly || !realpath.Within(path, append(realpath.OfAll(p.options.AllowWrite), p.options.Workspace)...) {
			p.config.Unreadable = append(p.config.Unreadable, path)
		}
	}
}

// copyConfigs returns the [sandbox.Protection.Copies] for the repositories' config files and credential stores that have held a login.
// Midway says that it is for commands that are already running.
func (c *Confinement) copyConfigs(now sandbox.Protection, midway bool) (map[string]string, error) {
	tier := c.sandbox.Tier()
	copies, earlier := map[string]string{}, c.protection.Load().Copies
	if tier == sandbox.TierLandlock { // where a command can remove the file, and the guard puts it back
		maps.Copy(copies, earlier)
	}
	for path, data := range c.git.Configs(c.otherCheckouts) {
		clean, had := c.withoutLogins(path, data)
		switch outdated := tier == sandbox.TierLandlock && !c.config.ServeCopies; {
		case !c.needsCopy(path, data, had, now):
			continue
		case (tier == sandbox.TierSeatbelt || outdated && midway) && !gitconfig.HasSecret(data): // a user's name is not worth stopping git for
			continue
		case outdated:
			return nil, fmt.Errorf("%s has gained a login, %w", path, ErrOutdated)
		}
		copies[path] = filepath.Join(c.scratch.dir, "git", "config-"+CacheName(path))
		if old, err := os.ReadFile(copies[path]); err == nil && string(old) == string(clean) {
			continue
		}
		if err := os.WriteFile(copies[path], clean, 0o600); err != nil { // in place, as it may be mounted
			return nil, fmt.Errorf("cannot keep the login in %s from commands: %w", path, err)
		}
	}
	return copies, nil
}

func (c *Confinement) needsCopy(path string, data []byte, hasLogin bool, now sandbox.Protection) bool {
	known := c.protection.Load().Copies[path] != "" || slices.Contains(c.config.Unreadable, path)
	switch {
	case !hasLogin && !known, c.access(path) < readable, realpath.Within(path, now.Hidden...):
		return false
	case known:
		return true
	case gitguard.IsStaged(path, data): // or git would commit the copy
		return false
	}
	// A repository that the run has made stays its own to set up and to remove.
	protected := slices.Concat(now.Guarded, now.ReadOnly)
	return c.access(path) != writable || realpath.Within(path, protected...) || realpath.Within(filepath.Join(filepath.Dir(path), "config"), protected...)
}

// deniedLoginHint explains a line, in lower case, in which Seatbelt has denied one of the files that it has no way to copy.
func deniedLoginHint(copies map[string]string, line string) string {
	for _, path := range slices.Sorted(maps.Keys(copies)) {
		if strings.Contains(line, "operation not permitted") && strings.Contains(line, strings.ToLower(filepath.Base(path))) {
			return fmt.Sprintf("%q holds a login, so on macOS the sandbox keeps it from commands, git included; "+
				"the user can move the login to a credential helper such as osxkeychain or to their global git config, or run git outside the sandbox", path)
		}
	}
	return ""
}
