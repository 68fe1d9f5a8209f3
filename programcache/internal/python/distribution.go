package python

import (
	"bytes"
	"encoding/csv"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// A distribution is what an installer has put in a root, as its .dist-info folder records.
type distribution struct {
	root  *root
	info  string
	files map[string]bool // nil until its record is read
	added bool
}

func (r *root) findDistributions() {
	for _, entry := range r.list(".") {
		if strings.HasSuffix(entry.Name(), ".dist-info") {
			r.distributions = append(r.distributions, &distribution{root: r, info: entry.Name()})
		}
	}
}

func (d *distribution) isNamed(name string) bool {
	own, _, _ := strings.Cut(d.info, "-")
	normal := strings.NewReplacer("-", "_", ".", "_")
	return strings.EqualFold(normal.Replace(own), normal.Replace(name))
}

func (d *distribution) record() map[string]bool {
	if d.files == nil {
		d.files = map[string]bool{}
		text, _ := fs.ReadFile(d.root.FS, d.info+"/RECORD") // without one, its packages are taken as the author's
		reader := csv.NewReader(bytes.NewReader(text))
		reader.FieldsPerRecord = -1
		rows, _ := reader.ReadAll()
		for _, row := range rows {
			d.files[strings.ReplaceAll(row[0], `\`, "/")] = true
		}
	}
	return d.files
}

// ownerOf returns the distribution that installed a file, or nil. Most are named
// after their package, so it seldom reads the others' records.
func (r *root) ownerOf(name string) *distribution {
	top, _, _ := strings.Cut(strings.TrimSuffix(name, ".py"), "/")
	for _, guess := range []func(*distribution) bool{
		func(d *distribution) bool { return d.files[name] },
		func(d *distribution) bool { return d.isNamed(top) && d.record()[name] },
		func(d *distribution) bool { return d.record()[name] },
	} {
		if i := slices.IndexFunc(r.distributions, guess); i >= 0 {
			return r.distributions[i]
		}
	}
	return nil
}

// addLibrary adds a distribution that is imported. Those installed with it in the loop's
// folder are there for the loop, and it may find them by any means, such as entry points.
func (g *gathering) addLibrary(d *distribution) {
	g.usesLibrary = true
	g.addDistribution(d)
	if !d.root.shared {
		for _, other := range d.root.distributions {
			g.addDistribution(other)
		}
	}
}

// addDistribution adds a distribution's code, data and metadata, and those that it always requires.
func (g *gathering) addDistribution(d *distribution) {
	if d.added {
		return
	}
	d.added = true
	for _, name := range slices.Sorted(maps.Keys(d.record())) {
		if fs.ValidPath(name) && isUsedAtRunTime(name) && d.root.has(name) {
			g.add(file{d.root, name})
		}
	}
	for _, required := range requirements(g.files[file{d.root, d.info + "/METADATA"}.guestName()]) {
		for _, r := range g.roots {
			if i := slices.IndexFunc(r.distributions, func(other *distribution) bool { return other.isNamed(required) }); i >= 0 {
				g.addDistribution(r.distributions[i])
				break
			}
		}
	}
}

// isUsedAtRunTime leaves out what is for compilers and type checkers, and direct_url.json, which may hold a login.
func isUsedAtRunTime(name string) bool {
	unused := strings.Fields(".pyc .pyi .pyx .pxd .c .cpp .h .hpp .a .lib .dll .dylib .exe .pth")
	return !slices.Contains(unused, path.Ext(name)) && !strings.Contains(name, ".so.") && path.Base(name) != "direct_url.json"
}

// requirements returns the names of what the metadata requires, less what is only for its extras.
func requirements(metadata []byte) (names []string) {
	for line := range strings.Lines(string(metadata)) {
		if strings.TrimRight(line, "\r\n") == "" { // the description follows
			break
		}
		requirement, ok := strings.CutPrefix(line, "Requires-Dist: ")
		if _, marker, _ := strings.Cut(requirement, ";"); ok && !strings.Contains(marker, "extra") {
			end := strings.IndexAny(requirement+" ", " ;[(<>=!~@\r\n")
			names = append(names, requirement[:end])
		}
	}
	return names
}
