package grants

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/realpath"
)

// A store is a cache of the user's that commands read through, and write to privately.
// An overlay does that where there are mounts. Otherwise the build cache gets links to its files.
type store struct {
	name     string // of its program, for hints
	path     string // where the user has it
	variable string // tells the program where it is
	value    string // of the variable, if not the path
	logins   string // patterns of files that may hold one

	// Without an overlay, a store is linked into folder if the workspace has one of the markers.
	folder, markers string
	whole           string                // patterns of folders that never change, so one link does
	copied          string                // patterns of names of files that change in place
	skip            func(dir string) bool // tells the folders that are not worth linking
	linkedEnv       string                // NAME=value, for a program that must be told of the links
	seed            func(seed)            // chooses the files, for a store that is too large to link whole
	only            string                // patterns of all that commands may see, which rules an overlay out

	changes string // the overlay's folder, if one was asked for
	direct  bool   // its program uses it in place
}

func (s *search) stores() []*store {
	if len(s.homes) == 0 {
		return nil
	}
	home := s.homes[0]
	caches := cmp.Or(s.host["XDG_CACHE_HOME"], filepath.Join(home, ".cache"))
	_, maven, _ := strings.Cut(s.host["MAVEN_OPTS"], "-Dmaven.repo.local=")
	maven, _, _ = strings.Cut(maven, " ")
	npm := cmp.Or(s.host["npm_config_cache"], s.host["NPM_CONFIG_CACHE"], s.setting("npm", "cache"), filepath.Join(home, ".npm"))
	stores := []*store{
		{name: "npm", path: filepath.Join(npm, "_cacache"), variable: "npm_config_cache", value: npm, folder: "npm/_cacache", seed: seedNpm},
		{name: "pnpm", path: s.pnpmStore()},
		// What pnpm knows of registries. From version 12 it reads that even to install from a lock file.
		{name: "pnpm-metadata", path: filepath.Join(caches, "pnpm"), only: "metadata* v[0-9]* lockfile-verified.jsonl",
			folder: "xdg/pnpm", markers: "pnpm-lock.yaml", whole: "dlx", copied: "lockfile-verified.jsonl"},
		{name: "corepack", path: cmp.Or(s.host["COREPACK_HOME"], filepath.Join(caches, "node", "corepack")), variable: "COREPACK_HOME",
			folder: "xdg/node/corepack", markers: "package.json", whole: "v*/*/*", copied: "lastKnownGood.json"},
		{name: "uv", path: cmp.Or(s.host["UV_CACHE_DIR"], s.setting("uv", "cache-dir"), filepath.Join(caches, "uv")), variable: "UV_CACHE_DIR",
			logins: "git-v*/db/*/.git/config git-v*/db/*/.git/FETCH_HEAD",
			folder: "uv", markers: "pyproject.toml uv.lock requirements.txt", skip: s.unusedWheels(), linkedEnv: "UV_LINK_MODE=copy", whole: "git-v*/*/* sdists-v*/*/*/*/*/src", copied: "*.lock .git .gitignore CACHEDIR.TAG"},
		{name: "mvn", path: cmp.Or(maven, s.setting("mvn", "localrepository"), s.locate("", ".m2/repository")),
			folder: "maven", markers: "pom.xml", copied: "_remote.repositories maven-metadata* resolver-status.properties *.lastUpdated *-SNAPSHOT*"},
		{name: "mvnw", path: filepath.Join(home, ".m2", "wrapper")},
		// Beside its hooks, pre-commit keeps the unstaged changes of all the user's repositories.
		{name: "pre-commit", path: cmp.Or(s.host["PRE_COMMIT_HOME"], filepath.Join(caches, "pre-commit")), only: "repo* db.db", logins: "db.db repo*/.git/config",
			folder: "xdg/pre-commit", markers: ".pre-commit-config.yaml", whole: "repo*", copied: "db.db"},
		{name: "gradle", path: filepath.Join(s.locate("GRADLE_USER_HOME", ".gradle"), "wrapper", "dists"), only: "*",
			folder: "gradle/wrapper/dists", markers: "gradlew", whole: "*/*/*", copied: "*.lck *.ok"},
	}
	if os.Geteuid() == 0 && s.host["XDG_CACHE_HOME"] == "" {
		caches = "/usr/local/share/.cache" // where Yarn keeps root's
	}
	if s.nearest(".yarnrc.yml") != "" { // from version 2, the variable would also move a cache that the project has committed
		return append(stores, &store{name: "yarn", path: filepath.Join(home, ".yarn", "berry", "cache"),
			folder: "yarn/cache", markers: ".yarnrc.yml", copied: ".gitignore", linkedEnv: "YARN_GLOBAL_FOLDER=" + filepath.Join(s.cache, "yarn")})
	}
	return append(stores, &store{name: "yarn", path: cmp.Or(s.host["YARN_CACHE_FOLDER"], s.setting("yarn", "cache-folder"), filepath.Join(caches, "yarn")), variable: "YARN_CACHE_FOLDER",
		folder: "xdg/yarn", markers: "yarn.lock package.json", whole: "v*/npm-*", skip: func(dir string) bool { return filepath.Base(dir) == ".tmp" }})
}

// unusedWheels tells the unpacked wheels that the project does not name. They take a link for each file.
func (p *plan) unusedWheels() func(dir string) bool {
	normal := strings.NewReplacer("-", "_", ".", "_").Replace
	named := sync.OnceValue(func() map[string]bool {
		text := "setuptools wheel hatchling editables packaging pathspec pluggy trove-classifiers" // what builds the project itself
		for _, name := range []string{"uv.lock", "pyproject.toml", "requirements.txt"} {
			text += " " + readSettings(p.nearest(name))
		}
		names := map[string]bool{}
		for word := range strings.FieldsFuncSeq(normal(strings.ToLower(text)), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			names[word] = true
		}
		return names
	})
	return func(dir string) bool {
		return strings.HasPrefix(filepath.Base(filepath.Dir(dir)), "archive-v") && !slices.ContainsFunc(matches(dir, "*.dist-info"), func(info string) bool {
			name, _, _ := strings.Cut(filepath.Base(info), "-")
			return named()[normal(strings.ToLower(name))]
		})
	}
}

// nearest finds a name in the workspace or a folder above it, short of the home. It returns "" for none.
func (p *plan) nearest(name string) string {
	for dir := p.options.Workspace; !slices.Contains(p.homes, dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if realpath.Exists(dir, name) {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// grantCaches makes the user's stores readable, and asks for their overlays.
func (s *search) grantCaches() {
	s.config.Overlays = map[string]string{}
	for _, store := range s.stores() {
		s.caches = append(s.caches, store)
		switch {
		case store.only != "":
			if !s.marks(store) {
				continue
			}
			for _, part := range matchAll(store.path, store.only) {
				s.grantTool(part)
			}
		case s.grantTool(store.path):
			s.askForOverlay(store)
		default:
			continue
		}
		for _, file := range matchAll(store.path, store.logins) {
			if addressLogin().MatchString(strings.ReplaceAll(readSettings(file), "\x00", " ")) {
				s.withhold(file)
			}
		}
	}
}

func (p *plan) marks(store *store) bool {
	return slices.ContainsFunc(strings.Fields(store.markers), func(name string) bool { return p.nearest(name) != "" })
}

func (p *plan) askForOverlay(store *store) {
	parent := p.cache
	if p.cacheLock == nil { // two overlays cannot share their changes
		parent = p.scratch.dir
	}
	root, err := os.OpenRoot(parent)
	if err != nil {
		return
	}
	defer root.Close()
	if name := filepath.Join("overlays", store.name); sandbox.PrepareOverlay(root, name) == nil {
		store.changes = filepath.Join(parent, name)
		p.config.Overlays[realpath.Of(store.path)] = store.changes
	}
}

// useCaches points each program at its store, or at the build cache if that has no overlay.
func (p *plan) useCaches() {
	for _, store := range p.caches {
		overlaid := store.changes != "" && sandbox.Overlaid(store.changes)
		direct := overlaid || filepath.IsAbs(store.path) && p.access(realpath.Of(store.path)) == writable && store.only == ""
		switch {
		case store.name == "pnpm":
			p.usePnpmStore(store, direct)
		case direct && store.name == "mvn":
			p.useMavenRepository(store.path)
		case direct && store.variable != "" && (store.value == "" || p.takesWrites(store.value)):
			p.env[store.variable] = cmp.Or(store.value, store.path)
		case !direct && store.seed != nil:
			p.seed(store.path, store.folder, store.seed)
		case !direct && filepath.IsAbs(store.path) && p.marks(store):
			p.linkStore(store)
		}
		store.direct = direct
	}
}

// takesWrites reports whether commands can make files in a folder of the user's, if only private ones.
func (p *plan) takesWrites(dir string) bool {
	dir = realpath.Of(dir)
	return p.access(dir) == writable || p.mountedHome != "" && p.access(dir) < readable && strings.HasPrefix(dir, p.mountedHome+separator+".")
}

func (p *plan) useMavenRepository(dir string) {
	// Maven splits this variable at spaces, and knows no quotes.
	if !strings.Contains(dir, " ") {
		p.env.extend("MAVEN_OPTS", "-Dmaven.repo.local="+dir)
	}
}

// linkStore fills a folder of the build cache with links to a store's files.
func (p *plan) linkStore(store *store) {
	cache, err := os.OpenRoot(p.cache)
	if err != nil {
		return
	}
	defer cache.Close()
	if !realpath.Exists(store.path) || store.only == "" && p.access(realpath.Of(store.path)) < readable || cache.MkdirAll(store.folder, 0o700) != nil {
		return
	}
	p.linkFolder(store, cache, store.folder, "")
	maps.Copy(p.env, parseVariables([]string{store.linkedEnv}))
}

// linkFolder makes the folder name in parent mirror the store's folder inner. What
// fails is a package that its program reports as missing.
func (p *plan) linkFolder(store *store, parent *os.Root, name, inner string) {
	ours, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer ours.Close()
	present, _ := fs.ReadDir(ours.FS(), ".")
	taken := map[string]bool{}
	for _, entry := range present {
		theirs := filepath.Join(store.path, inner, entry.Name())
		if taken[entry.Name()] = true; entry.Type() == fs.ModeSymlink && !realpath.Exists(theirs) {
			if target, _ := ours.Readlink(entry.Name()); target == theirs {
				_ = ours.Remove(entry.Name())
			}
		}
	}
	entries, _ := os.ReadDir(filepath.Join(store.path, inner))
	for _, entry := range entries {
		name, inner := entry.Name(), path.Join(inner, entry.Name())
		theirs := filepath.Join(store.path, inner)
		switch {
		case entry.IsDir() && !taken[name] && store.skip != nil && store.skip(theirs):
		case entry.IsDir() && !matchesAny(store.whole, inner):
			if p.access(realpath.Of(theirs)) >= readable && (taken[name] || ours.Mkdir(name, 0o700) == nil) {
				p.linkFolder(store, ours, name, inner)
			}
		case entry.Type().IsRegular() && matchesAny(store.copied, name):
			if p.access(realpath.Of(theirs)) >= readable {
				copyIfNewer(ours, name, theirs)
			}
		case !taken[name] && (store.only == "" || p.access(realpath.Of(theirs)) >= readable):
			_ = ours.Symlink(theirs, name)
		}
	}
}

func copyIfNewer(root *os.Root, name, source string) {
	theirs, err := os.Stat(source)
	if err != nil {
		return
	}
	if ours, err := root.Lstat(name); err == nil && !theirs.ModTime().After(ours.ModTime()) {
		return
	}
	if content, err := os.ReadFile(source); err == nil && root.RemoveAll(name) == nil {
		_ = root.WriteFile(name, content, 0o600)
	}
}

func matchesAny(patterns, name string) bool {
	for pattern := range strings.FieldsSeq(patterns) {
		if ok, _ := path.Match(pattern, name); ok { // the patterns are constants
			return true
		}
	}
	return false
}

func matchAll(dir, patterns string) (paths []string) {
	for pattern := range strings.FieldsSeq(patterns) {
		paths = append(paths, matches(dir, pattern)...)
	}
	return paths
}
