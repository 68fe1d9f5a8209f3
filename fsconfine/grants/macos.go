package grants

import (
	"path/filepath"
	"strings"

	"github.com/rssrun/rssrun/internal/realpath"
)

// macPaths are what macOS adds to systemPaths. Homebrew and MacPorts are in /opt or /usr/local.
// All of /System would include the data volume, and all of /Library its keychains.
const macPaths = `/System/Library /Library/Apple /Library/Developer/CommandLineTools /Library/Developer/Toolchains
	/Library/Developer/PrivateFrameworks /Library/Frameworks /Library/Java /Library/Perl /Library/Python /Library/Ruby
	/Library/Preferences/com.apple.dt.Xcode.plist /Applications/Xcode.app`

// xcodeLinks are where xcode-select keeps its choice, in newer and older systems.
var xcodeLinks = []string{"/var/select/developer_dir", "/var/db/xcode_select_link"}

// grantMacOS grants the system, and the developer tools that /usr/bin/git and cc hand over to.
// Homebrew's prefixes belong to the user, so no mode keeps a command from its services' data.
func (p *plan) grantMacOS(prefixes ...string) {
	for path := range strings.FieldsSeq(macPaths) {
		p.grant(path, readable)
	}
	for _, dir := range append([]string{p.host["DEVELOPER_DIR"], p.host["SDKROOT"]}, xcodeLinks...) {
		p.grantXcode(dir)
	}
	for _, prefix := range prefixes {
		p.withhold(filepath.Join(prefix, "var"))
		for _, name := range []string{"gitconfig", "npmrc", "pip.conf", "wgetrc"} {
			p.withholdIfLogin(filepath.Join(prefix, "etc", name))
		}
		if p.access(filepath.Join(prefix, "etc", "gitconfig")) == concealed {
			p.env["GIT_CONFIG_NOSYSTEM"] = "1" // git stops at a file that it cannot read
		}
	}
}

// grantXcode grants a folder of developer tools. Those inside an app load frameworks from the rest of it.
func (p *plan) grantXcode(dir string) {
	if !p.grantTool(dir) {
		return
	}
	if app, _, ok := strings.Cut(realpath.Of(dir), ".app/Contents/Developer"); ok {
		p.grantTool(app + ".app")
	}
}
