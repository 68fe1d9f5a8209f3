package python

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/internal/redact"
)

// A module is stored with each run, so what a build takes on a guess is bounded.
const (
	maxDataBytes   = 16 << 20
	maxDataEntries = 5000
)

// These are never data, and nor is anything hidden.
const (
	neverData   = "__pycache__ node_modules venv *.pyc *.wasm *.rssrun *~"
	secretNames = "*.pem *.key *.p12 *.pfx *.jks *.kdbx *.env *.tfstate id_rsa* id_dsa* id_ecdsa* id_ed25519* credentials credentials.* secret.* secrets secrets.*"
)

// authorsData is what the author's code may need beside the modules that it imports by name.
type authorsData struct {
	named    []file // files and folders that its strings name
	packages []file // packages that look for their own files
	seen     map[file]bool
	bytes    int64
	entries  int

	findsModules bool
}

func (g *gathering) noteAuthorsNeeds(f file, n needs) {
	for _, name := range n.paths {
		g.data.named = append(append(g.data.named, f.named(name)...), f.matching(name)...)
	}
	for _, name := range n.importFolders {
		for _, dir := range f.named(name) {
			g.addRoot(dir)
		}
	}
	if top, _, nested := strings.Cut(f.name, "/"); nested && n.readsData && f.root.has(top+"/__init__.py") {
		g.data.packages = append(g.data.packages, file{f.root, top})
	}
	if n.findsModules {
		g.data.findsModules = true
		g.addPlugins(f, n)
	}
	for _, name := range n.dataPackages {
		for _, r := range g.roots {
			if dir := strings.ReplaceAll(name, ".", "/"); fs.ValidPath(dir) && r.has(dir+"/__init__.py") && r.ownerOf(dir+"/__init__.py") == nil {
				g.data.packages = append(g.data.packages, file{r, dir})
			}
		}
	}
}

// named returns what a string in the file may name, from the file's folder or from the loop's.
// Of an f-string or a pattern it takes the folder. It is never a folder above the file, which may hold anything.
func (f file) named(name string) (found []file) {
	if wild := strings.IndexAny(name, "{*"); wild >= 0 {
		name = path.Dir(name[:wild] + "x")
	}
	for _, dir := range []string{path.Dir(f.name), "."} {
		target := path.Join(dir, name)
		if !path.IsAbs(name) && fs.ValidPath(target) && !strings.HasPrefix(f.name, target+"/") && f.root.has(target) {
			found = append(found, file{f.root, target})
		}
	}
	return found
}

// matching returns the files beside f that a pattern such as "*.md" or f"{role}.md" may name.
// The pattern must fix the extension, since the folder may hold anything.
func (f file) matching(name string) (found []file) {
	pattern := placeholder().ReplaceAllString(strings.TrimPrefix(name, "./"), "*")
	if ext := path.Ext(pattern); !strings.Contains(pattern, "*") || ext == "" || strings.ContainsAny(ext, "*?[") {
		return nil
	}
	dir := path.Dir(f.name)
	for _, entry := range f.root.list(dir) {
		if matched, _ := path.Match(pattern, entry.Name()); matched {
			found = append(found, file{f.root, path.Join(dir, entry.Name())})
		}
	}
	return found
}

var placeholder = lazyregexp.New(`\{[^{}]*\}`)

// addRoot has imports looked for in a folder, next after the loop's own.
func (g *gathering) addRoot(dir file) {
	if slices.ContainsFunc(g.roots, func(r *root) bool { return r.guestDir == dir.guestName() }) {
		return
	}
	if files, err := fs.Sub(dir.root.FS, dir.name); err == nil && dir.root.isFolder(dir.name) {
		g.roots = slices.Insert(g.roots, 1, newRoot(files, dir.guestName()))
	}
}

// addPlugins adds the modules that a file may import by computed names: those of its
// own package, of one that it names in part, as in f"plugins.{name}", and those that its strings name.
func (g *gathering) addPlugins(f file, n needs) {
	for _, t := range tokenize(string(g.files[f.guestName()])) {
		if module, _, _ := strings.Cut(t.text, ":"); t.isString && moduleName().MatchString(module) {
			g.addImport(f, module, possible)
		}
	}
	dirs := []string{path.Dir(f.name)}
	for _, ref := range n.imports {
		if before, _, formatted := strings.Cut(ref.name, "{"); formatted || strings.HasSuffix(before, ".") {
			dir := path.Dir(strings.ReplaceAll(strings.TrimLeft(before, "."), ".", "/") + "x")
			dirs = append(dirs, dir, path.Join(path.Dir(f.name), dir))
		}
	}
	for _, dir := range dirs {
		if dir == "." || !fs.ValidPath(dir) {
			continue
		}
		for _, entry := range f.root.list(dir) {
			g.descend(f.root, ".", strings.Split(dir+"/"+strings.TrimSuffix(entry.Name(), ".py"), "/"), possible)
		}
	}
}

var moduleName = lazyregexp.New(`^\w+(\.\w+)*$`)

func (g *gathering) addAuthorsData() {
	for _, f := range slices.Concat(g.data.named, g.data.packages) {
		g.addData(f)
	}
}

// addData adds a file or a folder. What it leaves out is no error, since the loop may not need it.
func (g *gathering) addData(f file) {
	if _, added := g.files[f.guestName()]; added || g.data.seen[f] || g.data.entries >= maxDataEntries || anyPartMatches(f.name, neverData) {
		return
	}
	g.data.seen[f] = true
	g.data.entries++
	info, err := fs.Stat(f.root.FS, f.name)
	var reason string
	switch {
	case err != nil:
		reason = "it cannot be read"
	case anyPartMatches(f.name, ".*"):
		reason = "it is hidden"
	case anyPartMatches(strings.ToLower(f.name), secretNames):
		reason = "its name suggests a secret"
	case info.IsDir():
		for _, entry := range f.root.list(f.name) {
			g.addData(file{f.root, f.name + "/" + entry.Name()})
		}
	case g.data.bytes+info.Size() > maxDataBytes:
		reason = fmt.Sprintf("a loop's own data may be at most %d MiB", maxDataBytes>>20)
	case path.Ext(f.name) != ".py":
		reason = g.addDataFile(f)
	}
	if reason != "" {
		g.manifest.LeftOut["/"+f.guestName()] = reason
	}
}

func (g *gathering) addDataFile(f file) (whyNot string) {
	content, err := fs.ReadFile(f.root.FS, f.name)
	if err != nil {
		return "it is not a readable file inside the loop's folder"
	}
	g.data.bytes += int64(len(content))
	if len(redact.New().Find(string(content))) > 0 {
		return "it seems to hold a secret"
	}
	g.files[f.guestName()] = content
	return ""
}

func anyPartMatches(name, patterns string) bool {
	for part := range strings.SplitSeq(name, "/") {
		for pattern := range strings.FieldsSeq(patterns) {
			if matched, _ := path.Match(pattern, part); matched {
				return true
			}
		}
	}
	return false
}
