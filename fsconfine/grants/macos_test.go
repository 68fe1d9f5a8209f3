//go:build unix

package grants

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/gitconfig"
)

func TestXcodeAndHomebrewAreGrantedLessTheirSecrets(t *testing.T) {
	dir := newTree(t, "apps/Xcode-beta.app/Contents/Developer/usr/bin/git", "apps/Xcode-beta.app/Contents/SharedFrameworks/x", "apps/Other.app/x",
		"chosen -> apps/Xcode-beta.app/Contents/Developer", "ws/sdk -> @/apps/Other.app",
		"brew/bin/git", "brew/var/postgres/data", "brew/etc/npmrc: fund=false", "brew/etc/gitconfig: [url \"https://me:pw@example.com\"]")
	p := planIn(t, dir, Options{}, "")
	p.host["DEVELOPER_DIR"], p.host["SDKROOT"] = dir+"/chosen", dir+"/ws/sdk"
	p.grant(dir+"/brew", readable)
	p.grantMacOS(dir + "/brew")
	for name, want := range map[string]bool{
		"apps/Xcode-beta.app/Contents/Developer/usr/bin/git": true, "apps/Xcode-beta.app/Contents/SharedFrameworks/x": true,
		"brew/bin/git": true, "brew/etc/npmrc": true,
		"apps/Other.app/x": false, "brew/var/postgres/data": false, "brew/etc/gitconfig": false,
	} {
		if got := p.access(filepath.Join(dir, name)) >= readable; got != want {
			t.Errorf("%s: readable is %t", name, got)
		}
	}
	if p.env["GIT_CONFIG_NOSYSTEM"] == "" {
		t.Error("git would stop at the withheld settings")
	}
}

func TestMacOSDeniesAConfigOnlyForASecretAndSaysSo(t *testing.T) {
	for config, want := range map[string]bool{
		"[remote \"o\"]\nurl = https://me:pw@example.test/a": true, "[http]\nextraHeader = X-Id: abc": true, "# token = abc": true,
		"[remote \"o\"]\nurl = https://me@example.test/a": false, "[credential]\nhelper = osxkeychain\nusername = me": false,
	} {
		if gitconfig.HasSecret([]byte(config)) != want {
			t.Errorf("%q: want %t", config, want)
		}
	}
	copies := map[string]string{"/r/.git/config": "copy"}
	if !strings.Contains(deniedLoginHint(copies, "fatal: unable to access '.git/config': operation not permitted"), "osxkeychain") ||
		deniedLoginHint(copies, "kill: operation not permitted") != "" {
		t.Error("the hint does not follow the denial")
	}
}
