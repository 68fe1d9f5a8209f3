package grants

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/lazyregexp"
	"github.com/rssrun/rssrun/internal/realpath"
)

// maxLockFile is far more than the largest projects have.
const maxLockFile = 64 << 20

// projectFiles finds a name at or above the workspace, and up to two folders below it.
func (p *plan) projectFiles(name string) (paths []string) {
	if found := p.nearest(name); found != "" {
		paths = append(paths, found)
	}
	var search func(dir string, depth int)
	search = func(dir string, depth int) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !entry.IsDir() || entry.Name()[0] == '.' || entry.Name() == "node_modules" {
				continue
			}
			inner := filepath.Join(dir, entry.Name())
			if realpath.Exists(inner, name) {
				paths = append(paths, filepath.Join(inner, name))
			}
			if depth > 1 {
				search(inner, depth-1)
			}
		}
	}
	search(p.options.Workspace, 2)
	return paths
}

// readGranted returns the text of a plain file that commands can read too, or else "".
func (p *plan) readGranted(name string) string {
	name = realpath.Of(name)
	if p.access(name) < readable {
		return ""
	}
	file, err := os.OpenFile(name, os.O_RDONLY|plainFileOnly, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, maxLockFile))
	return string(text)
}

// lockText joins the project's lock files of one name.
func (p *plan) lockText(name string) string {
	var text strings.Builder
	for _, found := range p.projectFiles(name) {
		text.WriteString(p.readGranted(found) + "\n")
	}
	return text.String()
}

// A seed fills a folder of the build cache with chosen files from a cache of the user's that is
// too large to mirror. Commands can write the lock files that choose, so names are not trusted.
// What fails is a package that its program fetches, or reports as missing.
type seed struct {
	*plan
	cache        *os.Root
	theirs, ours string
}

// seed calls fill, if the user has the folder theirs. Ours is its counterpart in the build cache.
func (p *plan) seed(theirs, ours string, fill func(seed)) {
	if !filepath.IsAbs(theirs) || !realpath.Exists(theirs) {
		return
	}
	if cache, err := os.OpenRoot(p.cache); err == nil {
		defer cache.Close()
		fill(seed{p, cache, theirs, ours})
	}
}

// link is for what never changes. It drops a link whose target the user has removed.
func (s seed) link(name string) bool {
	if !filepath.IsLocal(name) {
		return false
	}
	theirs, ours := filepath.Join(s.theirs, name), filepath.Join(s.ours, name)
	info, err := s.cache.Lstat(ours)
	if !realpath.Exists(theirs) {
		if err == nil && info.Mode()&fs.ModeSymlink != 0 {
			_ = s.cache.Remove(ours)
		}
		return false
	}
	return err == nil || s.cache.MkdirAll(filepath.Dir(ours), 0o700) == nil && s.cache.Symlink(theirs, ours) == nil
}

// copy is for a file that its program rewrites in place.
func (s seed) copy(name string) {
	theirs, ours := filepath.Join(s.theirs, name), filepath.Join(s.ours, name)
	if filepath.IsLocal(name) && realpath.Exists(theirs) && s.access(realpath.Of(theirs)) >= readable && s.cache.MkdirAll(filepath.Dir(ours), 0o700) == nil {
		copyIfNewer(s.cache, ours, theirs)
	}
}

// names returns what matches a pattern in the user's cache.
func (s seed) names(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(s.theirs), pattern) // a bad pattern matches nothing
	return names
}

var integrity = lazyregexp.New(`\b(sha1|sha256|sha512)-([A-Za-z0-9+/]{27,}={0,2})`)

// digestsIn returns the algorithm and the hexadecimal digest of each subresource integrity value in a text.
func digestsIn(text string) (digests [][2]string) {
	for _, match := range integrity().FindAllStringSubmatch(text, -1) {
		if digest, err := base64.StdEncoding.DecodeString(match[2]); err == nil {
			digests = append(digests, [2]string{match[1], hex.EncodeToString(digest)})
		}
	}
	return digests
}

// npm keeps a package under its SHA-512. Its index leads there from an address, for a lock file that has another digest.
var weaklyLocked = lazyregexp.New(`"resolved": *"(http[^"]+)",\s*"integrity": *"sha(1|256)-`)

func seedNpm(s seed) {
	text := s.lockText("package-lock.json") + s.lockText("npm-shrinkwrap.json")
	var entries strings.Builder
	for _, match := range weaklyLocked().FindAllStringSubmatch(text, -1) {
		sum := sha256.Sum256([]byte("make-fetch-happen:request-cache:" + match[1]))
		key := hex.EncodeToString(sum[:])
		name := path.Join("index-v5", key[:2], key[2:4], key[4:])
		s.copy(name)
		entries.WriteString(s.readGranted(filepath.Join(s.theirs, name)))
	}
	for _, digest := range digestsIn(text + entries.String()) {
		s.link(path.Join("content-v2", digest[0], digest[1][:2], digest[1][2:4], digest[1][4:]))
	}
}

var capital = lazyregexp.New(`[A-Z]`)

// seedGo fills the download folder of Go's module cache, where Go looks before it asks any proxy.
func seedGo(s seed) {
	for line := range strings.Lines(s.lockText("go.sum") + s.readGranted(s.nearest("go.work.sum"))) {
		fields := strings.Fields(line)
		if len(fields) != 3 {
			continue
		}
		version, onlyMod := strings.CutSuffix(fields[1], "/go.mod")
		name := strings.ToLower(capital().ReplaceAllString(fields[0]+"/@v/"+version, "!$0"))
		if onlyMod {
			s.link(name + ".mod")
			s.link(name + ".info")
		} else if s.link(name + ".zip") {
			s.copy(name + ".ziphash")
		}
	}
	seedGoToolchains(s)
}

// seedGoToolchains takes those that the project asks for. No go.sum lists one, so Go checks it against the checksum database.
func seedGoToolchains(s seed) {
	const prefix = "golang.org/toolchain/@v/"
	archives := s.names(prefix + "*.zip")
	if len(archives) == 0 {
		return
	}
	wanted, found := s.lockText("go.mod")+s.readGranted(s.nearest("go.work"))+s.env["GOTOOLCHAIN"], false
	for _, archive := range archives {
		_, version, _ := strings.Cut(strings.TrimSuffix(archive, ".zip"), "-go")
		version = strings.TrimSuffix(strings.TrimSuffix(version, path.Ext(version)), ".0") // less the platform; "go 1.30" means 1.30.0
		if strings.Contains(wanted, version) && s.link(archive) {
			s.copy(archive + "hash")
			found = true
		}
	}
	if found {
		for _, pattern := range []string{"lookup/golang.org/toolchain@*", "tile/*/*/*", "tile/*/*/*/*", "tile/*/*/*/*/*"} {
			for _, name := range s.names("sumdb/*/" + pattern) {
				if info, err := os.Stat(filepath.Join(s.theirs, name)); err == nil && !info.IsDir() {
					s.link(name)
				}
			}
		}
	}
}

var lockedCrate = lazyregexp.New(`(?m)^name = "([\w-]+)"\s+version = "([\w.+-]+)"\s+source = "(\w+)\+([^"?#]+)`)

// seedCargo fills Cargo's home with what it needs to build a lock file's crates without asking a registry.
func seedCargo(s seed) {
	crates := lockedCrate().FindAllStringSubmatch(s.lockText("Cargo.lock"), -1)
	var repositories []string
	for _, crate := range crates {
		if crate[3] == "git" {
			repositories = append(repositories, strings.TrimSuffix(strings.ToLower(path.Base(crate[4])), ".git"))
		}
	}
	for _, index := range s.names("registry/index/*") {
		for _, crate := range crates {
			s.copy(path.Join(index, ".cache", crateIndexPath(strings.ToLower(crate[1]))))
			s.link(path.Join("registry/cache", path.Base(index), crate[1]+"-"+crate[2]+".crate"))
		}
		if len(crates) > 0 {
			s.copy(path.Join(index, "config.json"))
		}
	}
	for _, clone := range s.names("git/db/*-*") {
		if name := path.Base(clone); slices.Contains(repositories, strings.ToLower(name[:strings.LastIndex(name, "-")])) {
			s.cloneRepository(clone)
		}
	}
}

// cloneRepository shares a bare repository's objects, and lets it fetch more.
func (s seed) cloneRepository(dir string) {
	_ = fs.WalkDir(os.DirFS(s.theirs), dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case name == dir+"/objects": // not links, which a checkout would leave out
			alternates := filepath.Join(s.ours, name, "info", "alternates")
			if s.cache.MkdirAll(filepath.Join(s.ours, name, "pack"), 0o700) == nil && s.cache.MkdirAll(filepath.Dir(alternates), 0o700) == nil && s.cache.RemoveAll(alternates) == nil {
				_ = s.cache.WriteFile(alternates, []byte(filepath.Join(s.theirs, name)+"\n"), 0o600)
			}
			return fs.SkipDir
		case entry.IsDir():
			_ = s.cache.MkdirAll(filepath.Join(s.ours, name), 0o700)
		default:
			s.copy(name)
		}
		return nil
	})
}

func crateIndexPath(name string) string {
	switch len(name) {
	case 1:
		return "1/" + name
	case 2:
		return "2/" + name
	case 3:
		return path.Join("3", name[:1], name)
	}
	return path.Join(name[:2], name[2:4], name)
}
