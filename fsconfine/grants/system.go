package grants

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

const (
	// systemPaths hold programs and their settings. The files under /etc are
	// named because they may be links into /run.
	systemPaths = `/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /snap /nix/store /gnu/store
		/etc/resolv.conf /etc/hosts /etc/localtime /run/current-system/sw /var/lib/ca-certificates`
	// systemSecrets are withheld whatever their modes.
	systemSecrets = `etc/shadow etc/shadow- etc/gshadow etc/gshadow- etc/ssh/ssh_host_*_key etc/ssl/private
		etc/pki/tls/private etc/letsencrypt etc/environment etc/environment.d etc/apt/auth.conf etc/apt/auth.conf.d`
	// systemSettings name mirrors that builds need, and are withheld only if they hold a login.
	systemSettings = `/etc/gitconfig /etc/pip.conf /etc/xdg/pip/pip.conf /etc/uv/uv.toml /etc/npmrc /usr/etc/npmrc
		/usr/local/etc/npmrc /etc/conda/.condarc /etc/conda/condarc /etc/maven/settings.xml /etc/gemrc /etc/wgetrc`
	certificateVariables = `SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO PIP_CERT`
)

func (p *plan) grantSystem() {
	system := strings.Fields(systemPaths)
	for _, path := range system {
		p.grant(path, readable)
	}
	if runtime.GOOS == "darwin" {
		p.grantMacOS("/opt/homebrew", "/usr/local")
	}
	for _, home := range p.homes {
		// A service account's home may be a folder of programs.
		if home != separator && !slices.Contains(system, home) && !isProgramFolder(home) && p.access(home) == readable {
			p.withhold(home)
		}
	}
	p.withhold("/usr/home")
	for pattern := range strings.FieldsSeq(systemSecrets) {
		for _, path := range matches(separator, pattern) {
			p.withhold(path)
		}
	}
	for path := range strings.FieldsSeq(systemSettings) {
		p.withholdIfLogin(path)
	}
	if p.access("/etc/gitconfig") == concealed {
		p.env["GIT_CONFIG_NOSYSTEM"] = "1" // git stops at a file that it cannot read
	}
	for name := range strings.FieldsSeq(certificateVariables) {
		for _, path := range filepath.SplitList(p.host[name]) {
			p.grantTool(path)
		}
	}
}

// rootSecrets lists the settings that only root can read. The kernel already
// keeps them from everyone else.
func rootSecrets() []string {
	if os.Geteuid() != 0 {
		return nil
	}
	return slices.Concat(unshared("/etc", 6), unshared("/usr/local/etc", 6), unshared("/opt", 2))
}

// unshared lists what other users cannot read in dir, to some depth.
func unshared(dir string, depth int) (paths []string) {
	entries, _ := os.ReadDir(dir) // what cannot be listed here cannot be in the sandbox
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink != 0 {
			continue // its mode says nothing
		}
		path := filepath.Join(dir, entry.Name())
		switch info, err := entry.Info(); {
		case err != nil:
		case info.Mode()&0o004 == 0, info.IsDir() && info.Mode()&0o001 == 0:
			paths = append(paths, path)
		case info.IsDir() && depth > 1:
			paths = append(paths, unshared(path, depth-1)...)
		}
	}
	return paths
}

func (p *plan) withholdIfLogin(path string) {
	if holdsLogin(readSettings(path)) {
		p.withhold(path)
	} else {
		p.late.watch(path)
	}
}

var addressLogin = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`://[^/\s]*@|://\S+/t/[\w-]+`) })

var xmlComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<!--.*?-->`) })

// holdsLogin reports whether a package manager's settings seem to hold a secret.
func holdsLogin(text string) bool {
	for line := range strings.Lines(xmlComment().ReplaceAllString(text, "")) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		line = strings.ToLower(line)
		if containsAny(line, "_auth", "token", "password", "passphrase", "secret", "authorization") || addressLogin().MatchString(line) {
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
