//go:build unix

package grants

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/realpath"
)

// newTree makes files under a new folder. "name -> target" is a link, and
// "name: text" has a content. In both, @ stands for the folder.
func newTree(t testing.TB, entries ...string) string {
	dir := realpath.Of(t.TempDir())
	for _, entry := range append(entries, "ws/file", "home/file") {
		entry = strings.ReplaceAll(entry, "@/", dir+"/")
		name, target, isLink := strings.Cut(entry, " -> ")
		name, text, _ := strings.Cut(name, ": ")
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o755)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func planIn(t testing.TB, dir string, options Options, path string) *plan {
	if options.Workspace == "" {
		options.Workspace = dir + "/ws"
	}
	p, err := newPlan(options, []string{"HOME=" + dir + "/home", "PATH=" + strings.ReplaceAll(path, "@", dir)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.scratch.remove() })
	return p
}

func TestToolchainsAreGrantedAndTheirNeighboursAreNot(t *testing.T) {
	for name, test := range map[string]struct {
		path         string
		open, closed []string
		links        []string
	}{
		"loose entries": {
			path:   "@/home:@:/:.::@/home/.local:@/home/bin:@/home/.local/bin",
			open:   []string{"home/bin/a", "home/.local/bin/b"},
			closed: []string{"home/lib/x", "home/share/x", "home/.local/share/x/y", "home/.local/lib/x", "home/.ssh/id"},
		},
		"a bin that is a link to the home": {path: "@/bin", links: []string{"bin -> @/home"}, closed: []string{"home/notes"}},
		"pyenv in another home": {
			path:   "@/real/.pyenv/shims",
			open:   []string{"real/.pyenv/shims/python", "real/.pyenv/libexec/pyenv", "real/.pyenv/versions/3/lib/os.py"},
			closed: []string{"real/notes", "real/.pyenv/versions/3/pip.conf"},
		},
		"a conda environment": {
			path:   "@/home/conda/envs/a/bin",
			open:   []string{"home/conda/envs/a/bin/python", "home/conda/envs/a/conda-meta/history", "home/conda/conda-meta/history", "home/conda/pkgs/p/x"},
			closed: []string{"home/conda/.condarc", "home/conda/envs/a/conda-meta/state", "home/conda/pkgs/urls.txt"},
		},
		"a pipx program": {
			path:  "@/home/.local/bin",
			links: []string{"home/.local/bin/black -> ../share/pipx/black/bin/black"},
			open: []string{"home/.local/share/pipx/black/bin/black", "home/.local/share/pipx/black/pyvenv.cfg: home = @/home/py/bin",
				"home/py/bin/python", "home/py/lib/python3.13/os.py"},
			closed: []string{"home/.local/share/pipx/logs/x", "home/.local/share/pipx/black/pip.conf"},
		},
		"what a command planted": {
			path:   "@/ws/bin:@/ws/.venv/bin:@/home/bin",
			links:  []string{"ws/bin -> @/home/a/bin", "ws/.venv/bin/x -> @/home/b/bin/x", "home/bin/y -> @/ws/y", "ws/y -> @/home/c/bin/y"},
			open:   []string{"ws/.venv/pyvenv.cfg: home = @/home/d/bin"},
			closed: []string{"home/a/bin/x", "home/b/bin/x", "home/c/bin/y", "home/d/bin/x"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := newTree(t, append(append(test.open, test.closed...), test.links...)...)
			p := planIn(t, dir, Options{}, test.path)
			for want, entries := range map[bool][]string{true: test.open, false: test.closed} {
				for _, entry := range entries {
					if name, _, _ := strings.Cut(entry, ": "); (p.access(dir+"/"+name) >= readable) != want {
						t.Errorf("%s: reachable is not %v", name, want)
					}
				}
			}
		})
	}
}

func TestAHomeInsideTheWorkspaceShowsOnlyItsToolchains(t *testing.T) {
	dir := newTree(t, "home/bin/a")
	p := planIn(t, dir, Options{Workspace: dir, Private: []string{dir + "/home"}}, "@/home/bin")
	if p.access(dir+"/home/file") != concealed || p.access(dir+"/home/bin/a") != readable {
		t.Errorf("%+v", p.config)
	}
}

func TestTheSystemIsGrantedWithoutItsSecrets(t *testing.T) {
	p := planIn(t, newTree(t), Options{}, "/usr/bin")
	for path, want := range map[string]bool{"/bin/sh": true, "/etc/passwd": true, "/etc/shadow": false, "/etc/ssl/private": false,
		"/var/log": false, "/run": false, "/home": false, "/root": false} {
		if realpath.Exists(path) && (p.access(realpath.Of(path)) >= readable) != want {
			t.Errorf("%s: reachable is not %v", path, want)
		}
	}
}

func TestTheHomeAndTheRootAreNoWorkspace(t *testing.T) {
	home := t.TempDir()
	for _, workspace := range []string{home, "/"} {
		if _, err := newPlan(Options{Workspace: workspace}, []string{"HOME=" + home}); err == nil {
			t.Errorf("%s was accepted", workspace)
		}
	}
}

func TestSettingsAreKnownByTheirLogins(t *testing.T) {
	for text, want := range map[string]bool{
		"index-url = https://mirror.test/simple":       false,
		"# password = x\n<!--\n<password/>\n-->":       false,
		"index-url = https://me:pw@mirror.test/simple": true,
		"//mirror.test/:_authToken=x":                  true,
		"- https://mirror.test/t/ab-12/channel":        true,
	} {
		if holdsLogin(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}

func TestFoldersOfADeadHostAreRemovedAndThoseOfALiveOneStay(t *testing.T) {
	dir := newTree(t)
	t.Setenv("TMPDIR", t.TempDir())
	live, dead := planIn(t, dir, Options{}, "").scratch, planIn(t, dir, Options{}, "").scratch
	<-live.tidied // or it could be the one to remove dead, and not be finished
	<-dead.tidied
	dead.lock.Close() // as the kernel does for a host that is killed
	<-planIn(t, dir, Options{}, "").scratch.tidied
	if !realpath.Exists(live.home) || realpath.Exists(dead.dir) {
		t.Errorf("live is there: %v; dead is there: %v", realpath.Exists(live.home), realpath.Exists(dead.dir))
	}
}

func TestCargoSettingsThatACommandLeftAreGone(t *testing.T) {
	left := []string{"cargo/config", "cargo/config.toml", "cargo/credentials", "cargo/credentials.toml"}
	for name, entries := range map[string][]string{
		"no Cargo on PATH": nil,
		"no home for it":   {"bin/cargo"},
		"both":             {"bin/cargo", "home/.cargo/registry/x"},
	} {
		dir := newTree(t, entries...)
		options := Options{CacheDir: dir + "/caches"}
		cache := planIn(t, dir, options, "@/bin").cache
		for _, planted := range []string{newTree(t, left...), newTree(t, "cargo -> elsewhere", "elsewhere/config")} {
			if err := errors.Join(os.RemoveAll(cache), os.Rename(planted, cache)); err != nil {
				t.Fatal(err)
			}
			planIn(t, dir, options, "@/bin")
			for _, file := range left {
				if realpath.Exists(cache, file) {
					t.Errorf("%s: %s is still there", name, file)
				}
			}
		}
	}
}

func BenchmarkPlan(b *testing.B) {
	options := Options{Workspace: b.TempDir(), CacheDir: b.TempDir()}
	for b.Loop() {
		p, err := newPlan(options, os.Environ())
		if err != nil || p.scratch.remove() != nil {
			b.Fatal(err)
		}
	}
}
