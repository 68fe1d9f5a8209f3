package grants

import (
	"cmp"
	"crypto/rand"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/internal/realpath"
)

// pnpmRecord is where pnpm notes which store a node_modules came from. It empties one that came from any other.
const pnpmRecord = "node_modules/.modules.yaml"

// pnpmStores are the two that pnpm uses where it cannot write to the user's. The private one serves
// installs, and the record names it only while one runs. Other commands have the user's, read-only.
type pnpmStores struct {
	theirs, ours string

	mu       sync.Mutex
	installs int    // that are running
	current  string // the one in the private home's settings
}

// pnpmStore returns the folder that the user's pnpm would use for the workspace.
func (p *plan) pnpmStore() string {
	data := cmp.Or(p.host["XDG_DATA_HOME"], filepath.Join(p.homes[0], ".local", "share"))
	store := filepath.Join(cmp.Or(p.host["PNPM_HOME"], filepath.Join(data, "pnpm")), "store")
	// On another file system than the home's, pnpm keeps a store at the top.
	if other := p.nearest(".pnpm-store"); other != "" && !p.installedFrom(store) {
		store = other
	}
	return cmp.Or(p.host["pnpm_config_store_dir"], p.host["npm_config_store_dir"], p.host["NPM_CONFIG_STORE_DIR"], p.setting("pnpm", "store-dir", "storedir"), store)
}

// installedFrom reports whether the workspace's node_modules belongs to a store of pnpm's.
func (p *plan) installedFrom(store string) bool {
	return strings.Contains(readSettings(p.nearest(pnpmRecord)), store+separator)
}

func (p *plan) usePnpmStore(store *store, direct bool) {
	dir := store.path
	if !direct && filepath.IsAbs(dir) && (realpath.Exists(dir) || !p.takesWrites(dir)) {
		p.pnpm = &pnpmStores{theirs: dir, ours: filepath.Join(p.cache, "pnpm"), current: dir}
		// A hard link to one of the private store's links would be a link too.
		p.env["pnpm_config_package_import_method"] = "copy"
		p.scratch.setLine(".config/pnpm/rc", "package-import-method=", "copy")
	}
	p.env.unset("npm_config_store_dir NPM_CONFIG_STORE_DIR")
	p.env["pnpm_config_store_dir"] = dir
	p.setPnpmStore(dir)
}

// Before version 11 pnpm takes only npm's variables, and npm warns of one that it does not know.
func (p *plan) setPnpmStore(dir string) { p.scratch.setLine(".config/pnpm/rc", "store-dir=", dir) }

var pnpmInstall = lazyregexp.New(`\bpnpm\b[^;&|\n]*\s(install|i|ci|add|update|up|upgrade|remove|rm|uninstall|dedupe|prune|rebuild|fetch|dlx|create)\b|\bpnpx\b`)

// BeginCommand readies the package caches for a command line. It returns variables, as
// NAME=value, that the command needs, and a function to call once it has ended.
func (c *Confinement) BeginCommand(command string) (env []string, end func()) {
	stores := c.pnpm
	if stores == nil {
		return nil, func() {}
	}
	stores.mu.Lock()
	defer stores.mu.Unlock()
	installs := pnpmInstall().MatchString(command)
	records := func() []string {
		if installs {
			return c.projectFiles(pnpmRecord)
		}
		return []string{filepath.Join(c.options.Workspace, pnpmRecord)}
	}
	if installs {
		stores.installs++
		c.seed(stores.theirs, "pnpm", seedPnpm)
		c.renameStore(records(), stores.theirs, stores.ours)
	}
	dir := stores.ours
	if c.installedFrom(stores.theirs) {
		dir = stores.theirs
	}
	if dir != stores.current {
		stores.current = dir
		c.setPnpmStore(dir)
	}
	env = []string{"pnpm_config_store_dir=" + dir}
	if c.setting("npm", "store-dir") != "" && dir == stores.ours && runsAny(command, "pnpm pnpx") {
		env = append(env, "npm_config_store_dir="+dir) // only this outranks the user's .npmrc
	}
	return env, func() {
		stores.mu.Lock()
		defer stores.mu.Unlock()
		if installs {
			stores.installs--
		}
		if stores.installs == 0 {
			c.renameStore(records(), stores.ours, stores.theirs)
		}
	}
}

// renameStore changes the store in those of pnpm's records that a command could change too.
// Packages are copied out of the private store, so none depends on it.
func (c *Confinement) renameStore(records []string, from, to string) {
	workspace, err := os.OpenRoot(c.options.Workspace)
	if err != nil {
		return
	}
	defer workspace.Close()
	more := c.protection.Load()
	for _, record := range records {
		text := c.readGranted(record)
		if !strings.Contains(text, from+separator) {
			continue
		}
		record = realpath.Of(record)
		name, err := filepath.Rel(c.options.Workspace, record)
		if err != nil || filepath.Base(record) != path.Base(pnpmRecord) || c.access(record) != writable ||
			realpath.Within(record, slices.Concat(c.frozen, more.Hidden, more.ReadOnly, more.Guarded)...) {
			continue
		}
		draft := name + "." + rand.Text()
		if workspace.WriteFile(draft, []byte(strings.ReplaceAll(text, from+separator, to+separator)), 0o644) != nil || workspace.Rename(draft, name) != nil {
			_ = workspace.Remove(draft) // pnpm then says that the store is not the expected one
		}
	}
}

// seedPnpm takes each locked package's index, and the files that it lists. The first pattern is pnpm 10's.
func seedPnpm(s seed) {
	locked := map[string]bool{}
	const keyLength = 64
	for _, digest := range digestsIn(s.lockText("pnpm-lock.yaml")) {
		locked[digest[1][:min(keyLength, len(digest[1]))]] = true
	}
	if len(locked) == 0 {
		return
	}
	for _, index := range slices.Concat(s.names("v*/index/*/*.json"), s.names("v3/files/*/*-index.json")) {
		rest, _, _ := strings.Cut(path.Base(index), "-")
		if key := path.Base(path.Dir(index)) + rest; !locked[key[:min(keyLength, len(key))]] {
			continue
		}
		version, _, _ := strings.Cut(index, "/")
		for _, digest := range digestsIn(s.readGranted(filepath.Join(s.theirs, index))) {
			name := path.Join(version, "files", digest[1][:2], digest[1][2:])
			s.link(name)
			s.link(name + "-exec")
		}
		s.copy(index)
	}
}
