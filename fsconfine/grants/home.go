package grants

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/realpath"
)

// homeLink, in the build cache, leads to the private home of the sandbox that holds the cache's lock.
const homeLink = "home"

// A view is how the user's home and caches appear to commands.
type view struct {
	mountedHome string            // the real path at which the private home is mounted, if it is
	homeLinks   map[string]string // what programs look for in the home, and where the user has it
	settings    []*userSettings
	caches      []*store
	pnpm        *pnpmStores  // nil if commands can write to the user's store, if only privately
	cacheLock   *flock.Flock // nil if another sandbox has it
}

// lockCache claims the parts of the build cache that only one sandbox can use at a time, if they are free.
func (p *plan) lockCache() {
	lock := flock.New(filepath.Join(p.cache, "lock"), flock.SetFlag(os.O_CREATE|os.O_RDONLY|plainFileOnly))
	if locked, _ := lock.TryLock(); locked {
		p.cacheLock = lock
	}
}

func (p *plan) unlockCache() error {
	if p.cacheLock == nil {
		return nil
	}
	if cache, err := os.OpenRoot(p.cache); err == nil {
		_ = cache.Remove(homeLink) // only some tiers have one
		_ = cache.Close()
	}
	return p.cacheLock.Close()
}

// backHome has the first tier mount the private home at the user's own path,
// unless commands are meant to see the real folder or the one around it.
func (p *plan) backHome() {
	if !filepath.IsAbs(p.host["HOME"]) {
		return
	}
	home := realpath.Of(p.host["HOME"])
	if info, err := os.Stat(home); err != nil || !info.IsDir() || home == separator || home == systemTemp || realpath.Within(home, "/dev", "/proc") ||
		p.access(home) >= readable || p.access(filepath.Dir(home)) >= readable {
		return
	}
	if p.config.Backing == nil {
		p.config.Backing = map[string]string{}
	}
	p.config.Backing[home], p.config.Home, p.mountedHome = p.scratch.home, p.host["HOME"], home
}

// settle finishes the commands' view once the tier is known.
func (p *plan) settle(tier sandbox.Tier) {
	if tier != sandbox.TierNamespaces {
		p.mountedHome = ""
		temp := p.scratch.temp
		if tier == sandbox.TierLandlock {
			temp = p.scratch.shortName(systemTemp)
			p.env["TMPDIR"], p.env["TMP"], p.env["TEMP"] = temp, temp, temp
		}
		p.env["XDG_RUNTIME_DIR"] = temp // or pnpm would keep its locks in /tmp
	} else if p.config.Backing[shortTemp] != "" {
		p.env["TMPDIR"], p.env["TMP"], p.env["TEMP"] = shortTemp, shortTemp, shortTemp
	}
	if p.mountedHome != "" {
		p.env["HOME"] = p.config.Home
	} else if p.cacheLock != nil && p.linkHome() == nil {
		p.env["HOME"] = filepath.Join(p.cache, homeLink)
	}
	// Java asks the system for the home. Maven splits this variable at spaces, and knows no quotes.
	if !strings.Contains(p.env["HOME"], " ") {
		p.env.extend("MAVEN_OPTS", "-Duser.home="+p.env["HOME"])
	}
	p.useCaches()
	for name, target := range p.homeLinks {
		if p.mountedHome == "" || realpath.Of(target) != realpath.Of(filepath.Join(p.mountedHome, name)) {
			_ = p.scratch.link(name, target) // the program then says what it misses
		}
	}
}

// linkHome gives the private home a path that is the same for every run in the workspace.
func (p *plan) linkHome() error {
	cache, err := os.OpenRoot(p.cache)
	if err != nil {
		return err
	}
	defer cache.Close()
	return errors.Join(cache.RemoveAll(homeLink), cache.Symlink(p.scratch.home, homeLink))
}
