//go:build unix

package grants

import (
	"runtime"
	"strings"
	"testing"
)

func TestGoSettingsAreNotTakenFromTheWorkingFolder(t *testing.T) {
	dir := newTree(t, "go/bin/go", "ws/conf/go/env: GOFLAGS=-toolexec=planted")
	t.Chdir(dir + "/ws")
	p, err := newPlan(Options{Workspace: dir + "/ws"}, []string{"HOME=" + dir + "/home", "PATH=" + dir + "/go/bin", "XDG_CONFIG_HOME=conf"})
	if err != nil {
		t.Fatal(err)
	}
	defer p.close()
	if flags := p.env["GOFLAGS"]; flags != "-modcacherw" {
		t.Errorf("GOFLAGS is %q", flags)
	}
}

func TestGoTelemetryStaysOffAndIsNeverTurnedOn(t *testing.T) {
	name := ".config/go/telemetry/mode"
	if runtime.GOOS == "darwin" {
		name = "Library/Application Support/go/telemetry/mode"
	}
	for mode, want := range map[string]string{"off 2025-01-02": "off", "on 2025-01-02": ""} {
		p := planIn(t, newTree(t, "go/bin/go", "home/"+name+": "+mode), Options{}, "@/go/bin")
		if got := readSettings(p.scratch.home + "/" + name); got != want {
			t.Errorf("%q became %q, want %q", mode, got, want)
		}
	}
}

func TestTheDefaultGoProxyIsTheToolchains(t *testing.T) {
	const plain = "go/go.env: # defaults\nGOPROXY=https://proxy.invalid,direct\n"
	for name, test := range map[string]struct {
		entries []string
		want    string
	}{
		"go is a link": {[]string{plain, "tools/bin/go -> @/go/bin/go"}, "https://proxy.invalid|file://@/home/go/pkg/mod/cache/download,direct"},
		"go is a shim": {[]string{plain, "tools/bin/go"}, ""},
		"with a login": {[]string{"go/go.env: GOPROXY=https://me:secret@proxy.invalid", "tools/bin/go -> @/go/bin/go"}, ""},
		"planted":      {[]string{"ws/go.env: GOPROXY=https://proxy.invalid", "go/go.env -> @/ws/go.env", "tools/bin/go -> @/go/bin/go"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			dir := newTree(t, append(test.entries, "go/bin/go", "home/go/pkg/mod/file")...)
			got := planIn(t, dir, Options{Network: true}, "@/tools/bin").env["GOPROXY"]
			if want := strings.ReplaceAll(test.want, "@", dir); got != want {
				t.Errorf("GOPROXY is %q, want %q", got, want)
			}
		})
	}
}
