package grants

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/rssrun/rssrun/internal/realpath"
)

// A versionManager keeps toolchains in one folder, which PATH leads into.
type versionManager struct {
	folder   string // its usual place in a home
	variable string // names the folder
	parts    string // what is granted of it
}

func versionManagers() []versionManager {
	const rbenvParts = "bin libexec shims versions version plugins completions "
	return []versionManager{
		{".pyenv", "PYENV_ROOT", rbenvParts + "pyenv.d"},
		{".rbenv", "RBENV_ROOT", rbenvParts + "rbenv.d"},
		{".nodenv", "NODENV_ROOT", rbenvParts + "nodenv.d"},
		{".goenv", "GOENV_ROOT", rbenvParts + "goenv.d"},
		{".nvm", "NVM_DIR", "versions alias nvm.sh nvm-exec"},
		{".volta", "VOLTA_HOME", "bin tools layout.v*"},
		{".asdf", "ASDF_DATA_DIR", "bin lib shims installs plugins version.txt defaults"},
		{".local/share/mise", "MISE_DATA_DIR", "shims installs plugins"},
		{".local/share/fnm", "FNM_DIR", "node-versions aliases"},
		{".local/share/pnpm", "PNPM_HOME", "global nodejs .tools"},
		{".sdkman", "SDKMAN_DIR", "candidates"},
		{".rvm", "rvm_path", "rubies gems"},
		{".bun", "BUN_INSTALL", "bin install/global"},
		{".dotnet", "DOTNET_ROOT", "host sdk sdk-manifests shared packs templates tools"},
		{".ghcup", "", "bin ghc hls share"},
		{".elan", "ELAN_HOME", "bin toolchains settings.toml"},
	}
}

// versionManager grants the manager that dir lies in, if any.
func (s *search) versionManager(dir string) {
	for _, manager := range versionManagers() {
		root := s.host[manager.variable]
		if before, _, ok := strings.Cut(dir+separator, separator+manager.folder+separator); ok {
			root = filepath.Join(before+separator, manager.folder)
		} else if !filepath.IsAbs(root) || !realpath.Within(dir, realpath.Of(root)) {
			continue
		}
		if !s.firstVisit("manager " + root) {
			continue
		}
		s.grantParts(root, manager.parts)
		if manager.variable != "" && s.env[manager.variable] == "" {
			s.env[manager.variable] = root
		}
		for _, versions := range []string{"versions/*", "versions/node/*", "installs/*/*", "candidates/*/*", "node-versions/*/installation"} {
			s.installs = append(s.installs, matches(root, versions)...)
		}
	}
}

func (s *search) grantParts(root, parts string) {
	for pattern := range strings.FieldsSeq(parts) {
		for _, path := range matches(root, pattern) {
			s.grantTool(path)
		}
	}
}

// locate returns where the user keeps something: where a variable says, or else
// at its usual place in the first home that has it. It returns "" for nowhere.
func (s *search) locate(variable, usual string) string {
	if path := s.host[variable]; filepath.IsAbs(path) {
		return path
	}
	for _, home := range s.homes {
		if realpath.Exists(home, usual) {
			return filepath.Join(home, usual)
		}
	}
	return ""
}

// grantStores grants what programs on PATH keep in the user's home.
func (s *search) grantStores() {
	s.homeLinks = map[string]string{}
	if rustup := s.locate("RUSTUP_HOME", ".rustup"); rustup != "" && s.has("rustup") {
		s.grantParts(rustup, "toolchains settings.toml update-hashes")
		s.env["RUSTUP_HOME"] = rustup
	}
	if packages := s.locate("", ".conda/pkgs"); packages != "" && s.has("conda") && s.grantTool(packages) {
		s.installs = append(s.installs, filepath.Dir(packages))
	}
	if gradle := s.locate("GRADLE_USER_HOME", ".gradle"); s.has("java") && s.grantTool(filepath.Join(gradle, "caches", "modules-2")) {
		s.env["GRADLE_RO_DEP_CACHE"] = filepath.Join(gradle, "caches")
	}
	for _, store := range []struct{ program, path string }{
		{"python3", ".local/lib/python3*"},
		{"uv", ".local/share/uv/python"},
		{"ruby", ".local/share/gem/ruby"},
		{"ruby", ".gem/ruby"},
		{"asdf", ".tool-versions"},
		{"mise", ".tool-versions"},
	} {
		for _, home := range s.homes {
			for _, path := range matches(home, store.path) {
				if s.has(store.program) && s.grantTool(path) {
					name := strings.TrimPrefix(path, home+separator)
					s.homeLinks[name] = cmp.Or(s.homeLinks[name], path)
				}
			}
		}
	}
	s.copyMiseVersions()
}

// copyMiseVersions passes on which versions the user chose, and none of the
// variables that the same file may set.
func (s *search) copyMiseVersions() {
	var chosen struct {
		Tools map[string]any `toml:"tools"`
	}
	const name = ".config/mise/config.toml"
	if toml.Unmarshal([]byte(readSettings(s.locate("", name))), &chosen) != nil || len(chosen.Tools) == 0 {
		return
	}
	if text, err := toml.Marshal(chosen); err == nil && s.has("mise") {
		_ = s.scratch.write(name, text) // mise then says that no version is set
	}
}
