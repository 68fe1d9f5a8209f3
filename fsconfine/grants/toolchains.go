package grants

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/internal/realpath"
)

const (
	// installVariables name the folder of a toolchain that PATH may not lead to.
	installVariables = `GOROOT JAVA_HOME MAVEN_HOME VIRTUAL_ENV CONDA_PREFIX`
	// libraryVariables list folders that hold nothing but a toolchain's parts.
	libraryVariables = `ANDROID_HOME DOTNET_ROOT GEM_HOME GEM_PATH NODE_PATH LD_LIBRARY_PATH LIBRARY_PATH CPATH PKG_CONFIG_PATH`
	// installParts are what a program may need from beside its bin folder.
	installParts = `bin lib lib64 libexec include share pyvenv.cfg Cellar opt`
	// credentialFiles are withheld from the top of each folder of a toolchain.
	credentialFiles = `.netrc .env .git-credentials .npmrc etc/npmrc .yarnrc .yarnrc.yml pip.conf .pypirc
		credentials credentials.toml .condarc condarc condarc.d .mambarc conda-meta/state pkgs/urls pkgs/urls.txt
		settings.xml gradle.properties`
	// sharedFolders, in a home, hold all kinds of things, so no toolchain opens one.
	sharedFolders = `.local/share .local/state .local/lib .config .cache .cargo .m2 .gradle Desktop Documents Downloads`
)

// A search finds the toolchains on PATH.
type search struct {
	*plan
	folders  []string // PATH's absolute entries
	visited  map[string]bool
	installs []string
}

func (p *plan) grantToolchains() error {
	s := &search{plan: p, visited: map[string]bool{}}
	s.folders = slices.DeleteFunc(filepath.SplitList(p.host["PATH"]), func(dir string) bool { return !filepath.IsAbs(dir) })
	for _, dir := range s.folders {
		s.programFolder(filepath.Clean(dir))
	}
	for name := range strings.FieldsSeq(installVariables) {
		if dir := p.host[name]; filepath.IsAbs(dir) {
			s.programFolder(filepath.Join(dir, "bin"))
		}
	}
	for name := range strings.FieldsSeq(libraryVariables) {
		for _, dir := range filepath.SplitList(p.host[name]) {
			p.grantTool(dir)
		}
	}
	for _, name := range []string{".venv", "venv"} {
		s.basePython(filepath.Join(p.options.Workspace, name))
	}
	s.grantStores()
	s.readToolSettings()
	s.grantCaches()
	for _, dir := range s.installs {
		for name := range strings.FieldsSeq(credentialFiles) {
			p.withhold(filepath.Join(dir, name))
		}
		p.withholdIfLogin(filepath.Join(dir, "conf", "settings.xml"))
	}
	s.redirectCaches()
	s.prepareGo()
	if err := s.copyToolSettings(); err != nil {
		return err
	}
	return s.prepareCargo()
}

// grantTool makes part of a toolchain readable, and reports whether it is. It
// refuses a folder that holds more than that, and a path that a command chose.
func (p *plan) grantTool(path string) bool {
	if !filepath.IsAbs(path) || !realpath.Exists(path) {
		return false
	}
	target, links := realpath.Follow(path)
	if p.anyWritable(append(links, target)) || p.tooWide(target) {
		return false
	}
	if len(links) > 0 || p.access(target) < readable {
		p.grant(path, readable)
	}
	return p.access(target) >= readable
}

// planted reports whether an earlier command could have chosen where path leads.
func (p *plan) planted(path string) bool {
	target, links := realpath.Follow(path)
	return p.anyWritable(append(links, target))
}

func (p *plan) anyWritable(paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return p.access(path) == writable })
}

// tooWide reports whether a real path is, or holds, a folder of mixed contents.
func (p *plan) tooWide(path string) bool {
	if filepath.Dir(filepath.Dir(path)) == filepath.Dir(path) && !realpath.Exists(path, "bin") || filepath.Dir(path) == "/home" || filepath.Dir(path) == "/Users" {
		return true
	}
	for _, home := range p.homes {
		for name := range strings.FieldsSeq(sharedFolders) {
			if realpath.Within(home+separator+name, path) {
				return true
			}
		}
	}
	return path == separator || realpath.Within(realpath.Of(os.TempDir()), path)
}

func (s *search) firstVisit(key string) bool {
	first := !s.visited[key]
	s.visited[key] = true
	return first
}

// has reports whether a program is on PATH.
func (s *search) has(program string) bool {
	return slices.ContainsFunc(s.folders, func(dir string) bool { return isProgram(filepath.Join(dir, program)) })
}

func isProgramFolder(dir string) bool {
	return slices.Contains([]string{"bin", "sbin", ".bin", "shims", "condabin"}, filepath.Base(dir))
}

// programFolder grants a PATH entry, and what its programs need.
func (s *search) programFolder(dir string) {
	target := realpath.Of(dir)
	// The distribution's own folders are large, and lead only to the system.
	if slices.Contains([]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}, target) || !s.firstVisit(dir) {
		return
	}
	if s.planted(dir) {
		s.basePython(filepath.Dir(dir))
		return
	}
	if slices.ContainsFunc(s.homes, func(home string) bool { return realpath.Within(home, target) }) {
		return
	}
	s.surroundings(target)
	whole := (isProgramFolder(dir) && isProgramFolder(target) || s.access(target) >= readable) && s.grantTool(dir)
	if whole {
		s.installs = append(s.installs, target)
	}
	entries, _ := os.ReadDir(dir) // PATH may name what is not there
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !whole {
			s.program(path)
		} else if entry.Type()&fs.ModeSymlink != 0 {
			// A link to a neighbour adds nothing.
			if text, _ := os.Readlink(path); strings.Contains(text, separator) {
				s.program(path)
			}
		}
	}
}

// program grants one program, and the installation that it is a link into.
func (s *search) program(path string) {
	if isProgram(path) && s.grantTool(path) {
		s.surroundings(filepath.Dir(realpath.Of(path)))
	}
}

// surroundings grants the installation that a real folder of programs is part of.
func (s *search) surroundings(dir string) {
	if !s.firstVisit("around " + dir) {
		return
	}
	s.versionManager(dir)
	if before, _, ok := strings.Cut(dir+separator, "/node_modules/"); ok {
		s.grantTool(filepath.Join(before, "node_modules"))
	} else if isProgramFolder(dir) {
		s.install(filepath.Dir(dir))
	} else if !s.tooWide(dir) {
		s.grantTool(filepath.Join(dir, "lib")) // as Zig is unpacked
	}
}

// install grants all of a folder that is known to be a toolchain, and of any
// other only the parts that programs are installed in.
func (s *search) install(dir string) {
	if dir == "/usr" || s.tooWide(dir) || !s.firstVisit("install "+dir) {
		return
	}
	s.installs = append(s.installs, dir)
	conda := realpath.Exists(dir, "conda-meta")
	if conda || realpath.Exists(dir, "pkg", "tool") && realpath.Exists(dir, "src", "runtime") || realpath.Exists(dir, "lib", "jvm.cfg") || realpath.Exists(dir, "bin", "m2.conf") {
		s.grantTool(dir)
	}
	for part := range strings.FieldsSeq(installParts) {
		s.grantTool(filepath.Join(dir, part))
	}
	if base := filepath.Dir(filepath.Dir(dir)); conda && filepath.Base(filepath.Dir(dir)) == "envs" {
		s.grantTool(filepath.Join(base, "pkgs"))
		s.installs = append(s.installs, base)
		if realpath.Exists(base, "conda-meta") {
			s.install(base)
		}
	}
	if conda {
		s.installs = append(s.installs, matches(dir, "envs/*")...)
	}
	s.basePython(dir)
}

// basePython grants the Python that a virtual environment was made from. A
// command may have written the environment, so it counts only if it names a real one.
func (s *search) basePython(venv string) {
	settings := parseVariables(strings.Split(readSettings(filepath.Join(venv, "pyvenv.cfg")), "\n"))
	bin := strings.TrimSpace(settings["home"])
	if !filepath.IsAbs(bin) {
		return
	}
	for _, dir := range []string{bin, filepath.Dir(realpath.Of(filepath.Join(venv, "bin", "python")))} {
		prefix := filepath.Dir(realpath.Of(dir))
		if isProgramFolder(realpath.Of(dir)) && !s.planted(prefix) && len(matches(prefix, "lib/python3*/os.py")) > 0 {
			s.install(prefix)
			if isProgramFolder(dir) {
				s.grantTool(dir)
			}
		}
	}
}
