package python

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
)

// Where a guest finds its files. The engine's run.py has the same names.
const (
	loopDir      = "loop"
	packagesDir  = "site-packages"
	manifestFile = "manifest.json"
)

// A manifest tells [Link] and the engine about the gathered files.
type manifest struct {
	Entry string `json:"entry"`
	// Compile lists the modules that are likely to be imported, and Required those of the author's that are sure to be.
	Compile  []string `json:"compile"`
	Required []string `json:"required"`
	// LeftOut gives the reason for each file that a loop may miss.
	LeftOut map[string]string `json:"left_out"`
	// Unused lists the top-level modules that are there but were not taken, so that an import of one does not pass for its absence.
	Unused []string `json:"unused,omitempty"`
}

// likelihood is how sure it is that a run imports a module.
type likelihood int

const (
	possible likelihood = iota + 1
	likely
	certain
)

// A root is a folder in which imports are looked for.
type root struct {
	fs.FS
	guestDir      string
	listings      map[string][]fs.DirEntry
	distributions []*distribution
	// shared is set for a virtual environment, which serves more than the loop.
	shared bool
}

func newRoot(files fs.FS, guestDir string) *root {
	r := &root{FS: files, guestDir: guestDir, listings: map[string][]fs.DirEntry{}}
	r.findDistributions()
	return r
}

func (r *root) list(dir string) []fs.DirEntry {
	if _, ok := r.listings[dir]; !ok {
		r.listings[dir] = nil
		if dir == "." || r.isFolder(dir) {
			r.listings[dir], _ = fs.ReadDir(r.FS, dir) // what cannot be listed cannot be imported
		}
	}
	return r.listings[dir]
}

// has goes by the listing, since a name's case matters to Python even where it does not to the system.
func (r *root) has(name string) bool {
	_, found := slices.BinarySearchFunc(r.list(path.Dir(name)), path.Base(name), func(entry fs.DirEntry, base string) int {
		return strings.Compare(entry.Name(), base)
	})
	return found
}

func (r *root) isFolder(name string) bool {
	if !r.has(name) {
		return false
	}
	info, err := fs.Stat(r.FS, name)
	return err == nil && info.IsDir()
}

// A file is a path in a root.
type file struct {
	root *root
	name string
}

func (f file) guestName() string { return path.Join(f.root.guestDir, f.name) }

type visit struct {
	file
	likelihood likelihood
}

// A gathering follows a loop's imports.
type gathering struct {
	roots    []*root
	files    map[string][]byte // by the guest's names
	manifest manifest
	visited  map[file]likelihood
	queue    []visit
	sought   map[string]bool // top-level modules
	data     authorsData
	err      error // the first file that could not be read

	usesLibrary bool
}

// Gather returns the files that the loop at entry needs, for [Link]. Imports are looked for
// in its folder and then in the folders of packages. Files are read with [fs.ReadFile].
//
// It takes the modules that are imported, every installed distribution that they use,
// and the data that the author's code names. So a loop can lie in a folder of any size.
func Gather(ctx context.Context, folder fs.FS, entry string, packages ...fs.FS) (map[string][]byte, error) {
	g := &gathering{
		roots: []*root{newRoot(folder, loopDir)}, files: map[string][]byte{}, visited: map[file]likelihood{}, sought: map[string]bool{},
		manifest: manifest{Entry: entry, LeftOut: map[string]string{}}, data: authorsData{seen: map[file]bool{}},
	}
	for _, dir := range packages {
		r := newRoot(dir, packagesDir)
		r.shared = true
		g.roots = append(g.roots, r)
	}
	g.addModule(file{g.roots[0], entry}, certain)
	for len(g.queue) > 0 && g.err == nil && ctx.Err() == nil {
		next := g.queue[0]
		g.queue = g.queue[1:]
		g.follow(next)
	}
	if err := cmp.Or(g.err, ctx.Err()); err != nil {
		return nil, err
	}
	g.addAuthorsData()
	return g.finish()
}

func (g *gathering) finish() (_ map[string][]byte, err error) {
	compile := map[string]bool{}
	for f, likelihood := range g.visited {
		if likelihood >= likely {
			compile[f.guestName()] = true
		}
		if likelihood == certain {
			g.manifest.Required = append(g.manifest.Required, f.guestName())
		}
	}
	g.manifest.Compile = slices.Sorted(maps.Keys(compile))
	slices.Sort(g.manifest.Required)
	g.manifest.Unused = g.unusedModules()
	g.files[manifestFile], err = json.Marshal(g.manifest)
	return g.files, err
}

// unusedModules returns the top-level modules that only a library or a computed name can reach.
func (g *gathering) unusedModules() []string {
	unused := map[string]bool{}
	for _, r := range g.roots {
		if !g.data.findsModules && (!r.shared || !g.usesLibrary) {
			continue
		}
		for _, entry := range r.list(".") {
			name, isSource := strings.CutSuffix(entry.Name(), ".py")
			if !g.sought[name] && !strings.Contains(name, ".") && (isSource || r.has(name+"/__init__.py")) {
				unused[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(unused))
}

// add reads a file, unless an earlier root has one of its name. An extension module
// is kept as an empty file, from which the engine can say why an import fails.
func (g *gathering) add(f file) {
	if _, ok := g.files[f.guestName()]; ok {
		return
	}
	var content []byte
	if !isNative(f.name) {
		var err error
		content, err = fs.ReadFile(f.root.FS, f.name)
		g.err = cmp.Or(g.err, err)
	}
	if path.Ext(f.name) == ".py" {
		content = withoutWideEncoding(content)
	}
	g.files[f.guestName()] = content
}

func isNative(name string) bool { return path.Ext(name) == ".so" || path.Ext(name) == ".pyd" }

// withoutWideEncoding blanks a coding line that names UTF-16, since such a file is read as UTF-8.
func withoutWideEncoding(source []byte) []byte {
	if found := wideEncoding().FindSubmatchIndex(source[:min(len(source), 512)]); found != nil {
		return slices.Concat(source[:found[2]], []byte("utf-8"), source[found[3]:])
	}
	return source
}

var wideEncoding = lazyregexp.New(`\A(?:[^\n]*\n)?[ \t\f]*#[^\n]*?coding[:=][ \t]*((?i:utf[-_]?16[-\w]*))`)

func (g *gathering) addModule(f file, l likelihood) {
	if g.visited[f] < l {
		g.visited[f] = l
		g.add(f)
		g.queue = append(g.queue, visit{f, l})
	}
}

// follow adds what a module needs.
func (g *gathering) follow(v visit) {
	needs := scan(g.files[v.guestName()])
	owner := v.root.ownerOf(v.name)
	if owner != nil {
		g.addLibrary(owner)
	} else {
		g.noteAuthorsNeeds(v.file, needs)
	}
	for _, ref := range needs.imports {
		l := v.likelihood
		switch {
		case owner != nil && (ref.deferred || l == possible):
			// Libraries try many others in their functions, and a large environment has them all.
			if v.root.shared {
				continue
			}
			l = possible
		case owner != nil, ref.conditional:
			l = min(l, likely)
		}
		g.addImport(v.file, ref.name, l)
	}
}

// addImport adds a module that a file names, and the packages above it.
func (g *gathering) addImport(from file, name string, l likelihood) {
	rest := strings.TrimLeft(name, ".")
	parts := strings.Split(rest, ".")
	if dots := len(name) - len(rest); dots > 0 {
		if dir := path.Join(from.name, strings.Repeat("../", dots)); fs.ValidPath(dir) {
			g.descend(from.root, dir, parts, l)
		}
		return
	}
	if parts[0] == "rssrun" { // a copy of the SDK is for editors, as the engine has its own
		return
	}
	if parts[0] == "zoneinfo" { // with no system's zones, it looks for this package
		g.addImport(from, "tzdata", likely)
	}
	g.sought[parts[0]] = true
	for _, r := range g.roots {
		if g.descend(r, ".", parts, l) {
			return
		}
	}
}

// descend adds the modules along a dotted name. It reports whether there were
// any, for if there are only folders, a namespace package may go on in another root.
func (g *gathering) descend(r *root, dir string, parts []string, l likelihood) (found bool) {
	for _, part := range parts {
		if part == "*" && dir != "." {
			g.addStarred(r, dir)
		}
		if part == "" || strings.ContainsAny(part, `/\`) {
			break
		}
		stem := path.Join(dir, part)
		switch {
		case r.has(stem + "/__init__.py"):
			g.addModule(file{r, stem + "/__init__.py"}, l)
			found = true
		case r.has(stem + ".py"):
			g.addModule(file{r, stem + ".py"}, l)
			return true
		case g.addNative(r, dir, part):
			return true
		}
		dir = stem
	}
	return found
}

// addStarred adds the modules that a package's __all__ may name.
func (g *gathering) addStarred(r *root, dir string) {
	for _, t := range tokenize(string(g.files[file{r, dir + "/__init__.py"}.guestName()])) {
		if t.isString && t.text != "*" {
			g.descend(r, dir, []string{t.text}, likely)
		}
	}
}

func (g *gathering) addNative(r *root, dir, stem string) bool {
	for _, entry := range r.list(dir) {
		if strings.HasPrefix(entry.Name(), stem+".") && isNative(entry.Name()) {
			g.add(file{r, path.Join(dir, entry.Name())})
			return true
		}
	}
	return false
}
