package grants

import (
	"cmp"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rssrun/rssrun/internal/realpath"
)

// prepareGo gives Go the user's settings, and a module cache of its own that
// takes from the user's as from a proxy.
func (s *search) prepareGo() {
	if !s.has("go") {
		return
	}
	user := s.goSettings()
	for name, value := range user {
		if s.env[name] == "" {
			s.env[name] = value
		}
	}
	s.env.unset("GOENV GOBIN GOTMPDIR GOCACHEPROG")
	s.env.extend("GOFLAGS", "-modcacherw") // so that the cache can be removed like any folder

	s.copyGoTelemetry()

	modules := cmp.Or(s.host["GOMODCACHE"], user["GOMODCACHE"])
	if gopath := filepath.SplitList(cmp.Or(s.host["GOPATH"], user["GOPATH"])); modules == "" && len(gopath) > 0 {
		modules = filepath.Join(gopath[0], "pkg", "mod")
	}
	modules = cmp.Or(modules, s.locate("", "go/pkg/mod"))
	local := "off"
	if s.grantTool(modules) {
		// Clones of private repositories, whose addresses may hold a login.
		s.withhold(filepath.Join(modules, "cache", "vcs"))
		local = (&url.URL{Scheme: "file", Path: filepath.Join(modules, "cache", "download")}).String()
		local = strings.ReplaceAll(local, ",", "%2C")
	}

	proxies := cmp.Or(s.env["GOPROXY"], s.defaultGoProxy())
	if local != "off" && s.mayFetch() {
		s.seed(filepath.Join(modules, "cache", "download"), "go/pkg/mod/cache/download", seedGo)
	}
	switch {
	case strings.HasPrefix(proxies, "file://") && local != "off":
		s.env["GOPROXY"] = local + "," + proxies
	case strings.HasPrefix(proxies, "file://"):
	case !s.mayFetch() || proxies == "off":
		// The user's modules were checked when they were downloaded, and go.sum still applies.
		s.env["GOPROXY"], s.env["GONOPROXY"], s.env["GOSUMDB"] = local, "none", "off"
	case proxies == "": // only Go knows its default, so nothing can be put after it
	case local != "off" && proxies != "direct":
		// After the real proxies, or @latest would mean the latest on this machine.
		remote, direct := strings.CutSuffix(proxies, ",direct")
		s.env["GOPROXY"] = remote + "|" + local
		if direct {
			s.env["GOPROXY"] += ",direct"
		}
	}
}

// copyGoTelemetry passes on `go telemetry off`. Consent to uploads stays outside, where the user can see what is sent.
func (s *search) copyGoTelemetry() {
	file := settingsFile{folder: ".config", name: "go/telemetry/mode", folderVariable: "XDG_CONFIG_HOME"}
	if runtime.GOOS == "darwin" {
		file.folder, file.folderVariable = "Library/Application Support", ""
	}
	for name, path := range file.find(s.host, s.homes) {
		if strings.HasPrefix(readSettings(path), "off") {
			_ = s.scratch.write(filepath.Join(file.folder, name), []byte("off")) // fails only if a command has put something in the way
		}
	}
}

// goSettings returns what `go env -w` wrote.
func (s *search) goSettings() variables {
	settings := variables{}
	for _, found := range s.settings {
		if found.programs == "go" && len(found.kept) > 0 {
			settings = parseGoEnv(found.text)
		}
	}
	return settings
}

// defaultGoProxy is the one in the toolchain's go.env. There is none if the go
// on PATH is a shim and GOROOT is not set.
func (s *search) defaultGoProxy() string {
	root := s.host["GOROOT"]
	for _, dir := range s.folders {
		if program := filepath.Join(dir, "go"); !filepath.IsAbs(root) && isProgram(program) {
			root = filepath.Dir(filepath.Dir(realpath.Of(program)))
		}
	}
	proxies := s.readGoEnv(filepath.Join(root, "go.env"))["GOPROXY"]
	if addressLogin().MatchString(proxies) {
		return ""
	}
	return proxies
}

// readGoEnv reads a file of Go's settings, unless a command could have written it.
func (s *search) readGoEnv(path string) variables {
	if s.planted(path) {
		return nil
	}
	return parseGoEnv(readSettings(path))
}

func parseGoEnv(text string) variables {
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	settings := parseVariables(lines)
	for name := range settings {
		if name == "" || name[0] < 'A' || name[0] > 'Z' {
			delete(settings, name)
		}
	}
	return settings
}
