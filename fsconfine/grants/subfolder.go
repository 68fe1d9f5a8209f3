package grants

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rssrun/rssrun/fsconfine/gitguard"
	"github.com/rssrun/rssrun/internal/gitignore"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/wordlist"
)

// What git ignores outside the workspace is withheld, but for these, which builds read.
const (
	buildFolders = `node_modules bower_components .yarn .pnpm-store .venv venv .tox .nox __pycache__ __pypackages__ *.egg-info *.dist-info vendor Pods deps
		third_party target build _build .build cmake-build-* dist dist-* out lib libs esm cjs es types bin obj pkg gen generated __generated__ .gradle
		.dart_tool .next .nuxt .svelte-kit .turbo .nx _`
	buildFolderMarks = `pyvenv.cfg conda-meta CACHEDIR.TAG CMakeCache.txt`
	buildFiles       = `.gitignore .gitattributes go.work go.work.sum package.json package-lock.json pnpm-lock.yaml compile_commands.json .python-version .tool-versions`
	buildExtensions  = `.lock .js .mjs .cjs .jsx .ts .mts .cts .tsx .map .css .tsbuildinfo .wasm .node .py .pyi .pyc .pyd .go .rs .java .kt .class .jar
		.c .cc .cpp .h .hpp .inc .d .o .a .so .dylib .dll .cs .swift .dart .rb .proto`
	maxListings = 8 // at a time
)

// A survey finds what is private in a checkout, outside the workspace. It lists the folders that git status does.
type survey struct {
	workspace string
	excludes  string   // the user's own ignore rules
	pointers  []string // by which git knows that other worktrees exist
	programs  []string // the folders on PATH
	group     errgroup.Group

	mu        sync.Mutex
	private   []string
	checkouts []string
	listed    []string // folders
	settings  []string // untracked, and with no login yet
}

// A folder is a place in a survey.
type folder struct {
	top, name string   // of its repository, and from there with slashes
	tracked   []string // in that repository, sorted
	rules     gitignore.Rules
	ignored   bool
}

// withholdAroundWorkspace hides the private files in the rest of the checkout that the workspace is a subfolder of.
func (p *plan) withholdAroundWorkspace() {
	for _, top := range p.git.Readable() {
		s := p.survey(top)
		p.late.watch(s.settings...)
		for _, path := range s.private {
			if p.withhold(path); p.rules[path] == concealed && !p.forbids(path) {
				p.config.Listable = append(p.config.Listable, path)
			}
		}
		p.otherCheckouts = s.checkouts
	}
}

func (p *plan) survey(top string) *survey {
	s := &survey{
		workspace: p.options.Workspace, excludes: readSettings(p.gitExcludes), pointers: p.git.Checkouts(),
		programs: realpath.OfAll(filepath.SplitList(p.host["PATH"])),
	}
	p.late.surveyed = time.Now()
	s.group.SetLimit(maxListings)
	s.visit(folder{top: top, name: "."})
	_ = s.group.Wait() // no visit fails
	slices.Sort(s.private)
	p.late.folders = s.listed
	return s
}

func (s *survey) visit(f folder) {
	dir := filepath.Join(f.top, f.name)
	s.note(&s.listed, dir)
	entries, _ := os.ReadDir(dir) // what cannot be listed here cannot be in the sandbox
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	if has(".git") {
		s.note(&s.checkouts, dir)
		f = folder{top: dir, name: ".", tracked: gitguard.Tracked(dir), rules: gitignore.Parse(".", s.excludes+"\n"+gitguard.Excludes(dir))}
	}
	if has(".gitignore") {
		f.rules = slices.Concat(f.rules, gitignore.Parse(f.name, readSettings(filepath.Join(dir, ".gitignore"))))
	}
	// As with "dist/*", the rules may name a folder's contents and not the folder.
	if f.name != "." && f.rules.Ignore(f.name+"/any", false) && matchesAny(buildFolders, path.Base(f.name)) && !realpath.Within(s.workspace, dir) {
		return
	}
	for _, entry := range entries {
		if child := f; entry.Name() != ".git" {
			if child.name = path.Join(f.name, entry.Name()); entry.IsDir() {
				s.judgeFolder(child)
			} else if entry.Type().IsRegular() {
				s.judgeFile(child)
			}
		}
	}
}

func (s *survey) judgeFolder(f folder) {
	dir := filepath.Join(f.top, f.name)
	if dir == s.workspace {
		return
	}
	holds := func(path string) bool { return realpath.Within(path, dir) }
	f.ignored = f.ignored || f.rules.Ignore(f.name, true)
	switch untracked := !f.tracks(f.name) && !f.tracks(f.name+"/"); {
	case holds(s.workspace), slices.ContainsFunc(s.pointers, holds):
	case f.ignored && (matchesAny(buildFolders, filepath.Base(dir)) || slices.ContainsFunc(s.programs, holds)), untracked && isMarkedAsBuilt(dir):
		return
	case f.ignored && untracked:
		s.note(&s.private, dir)
		return
	}
	if !s.group.TryGo(func() error { s.visit(f); return nil }) {
		s.visit(f)
	}
}

func (s *survey) judgeFile(f folder) {
	if f.tracks(f.name) {
		return
	}
	if file := filepath.Join(f.top, f.name); holdsSecrets(file) || !isBuildFile(path.Base(f.name)) && (f.ignored || f.rules.Ignore(f.name, false)) {
		s.note(&s.private, file)
	} else if matchesAny(credentialFiles, path.Base(f.name)) {
		s.note(&s.settings, file)
	}
}

func (s *survey) note(list *[]string, path string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, path)
}

// tracks reports whether the index has a name or, if that ends in a slash, anything under it.
func (f folder) tracks(name string) bool {
	at, found := slices.BinarySearch(f.tracked, name)
	return found || strings.HasSuffix(name, "/") && at < len(f.tracked) && strings.HasPrefix(f.tracked[at], name)
}

func isMarkedAsBuilt(dir string) bool {
	return slices.ContainsFunc(strings.Fields(buildFolderMarks), func(mark string) bool { return realpath.Exists(dir, mark) })
}

// isBuildFile leaves out code that is named like settings, as local_settings.py is.
func isBuildFile(name string) bool {
	extension := filepath.Ext(name)
	isCompiled := wordlist.Has(".o .a .so .d .h .class .jar .map", extension) || strings.HasSuffix(name, ".d.ts")
	return wordlist.Has(buildFiles, name) || strings.HasPrefix(name, ".pnp.") || wordlist.Has(buildExtensions, extension) &&
		(isCompiled || !containsAny(strings.ToLower(name), "secret", "credential", "password", "key", "token", "local", "settings", "config", "env"))
}

func holdsSecrets(path string) bool {
	name := filepath.Base(path)
	if matchesAny(".env .env.* .envrc .netrc", name) {
		return !containsAny(name, "example", "sample", "template")
	}
	return matchesAny(credentialFiles, name) && holdsLogin(readSettings(path))
}

// missedAbove names the settings above the workspace that are withheld, since its tools would silently do without them.
func (p *plan) missedAbove() []string {
	var missed []string
	for _, path := range p.config.Listable {
		if realpath.Within(p.options.Workspace, filepath.Dir(path)) && holdsSecrets(path) {
			missed = append(missed, path)
		}
	}
	if len(missed) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("commands go without %q, which may hold secrets; the user can open one with %s", missed, p.options.Names.Of("Sandbox.AllowRead"))}
}
