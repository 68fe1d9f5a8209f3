package grants

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/rssrun/rssrun/fsconfine/gitguard"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/gitconfig"
	"github.com/rssrun/rssrun/internal/realpath"
)

// copyConfigs returns the [sandbox.Protection.Copies] for the repositories' config files and credential stores that have held a login.
func (c *Confinement) copyConfigs(now sandbox.Protection) (map[string]string, error) {
	if c.sandbox.Tier() != sandbox.TierNamespaces {
		return nil, nil
	}
	copies, earlier := map[string]string{}, c.protection.Load().Copies
	protected := slices.Concat(now.Guarded, now.ReadOnly)
	for path, data := range c.git.Configs(c.otherCheckouts) {
		clean, had := gitconfig.WithoutLogins(data)
		if !had && earlier[path] == "" || c.access(path) < readable || realpath.Within(path, now.Hidden...) {
			continue
		}
		if earlier[path] == "" && gitguard.IsStaged(path, data) { // or git would commit the copy
			continue
		}
		// A repository that the run has made stays its own to set up and to remove.
		if c.access(path) == writable && !realpath.Within(path, protected...) && !realpath.Within(filepath.Join(filepath.Dir(path), "config"), protected...) {
			continue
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
