package sandbox

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/fsconfine/sandbox/sandboxtest"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/testing/need"
)

var system = []string{"/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc"}

// A world is a folder that holds a workspace, ws, and whatever a test puts round it.
type world struct {
	testing.TB
	tier     Tier
	kernel   kernel
	root, ws string
	program  string // the test binary, whose tricks are in tricks_linux_test.go
	*Sandbox
}

// everywhere runs a test in both tiers, as this user and an ordinary one, and
// with what the kernels of Ubuntu 24.04 and Debian 12 offer.
func everywhere(t *testing.T, test func(*world)) {
	t.Parallel()
	for name, c := range map[string]struct {
		sandboxtest.Machine
		older kernel
	}{
		"first":             {},
		"first_ordinary":    {Machine: sandboxtest.Machine{OrdinaryUser: true}},
		"first_linux6.8":    {older: kernel{6, 8, 4}},
		"first_no_landlock": {older: kernel{5, 12, 0}},
		"second":            {Machine: sandboxtest.Machine{NoNamespaces: true}},
		"second_ordinary":   {Machine: sandboxtest.Machine{NoNamespaces: true, OrdinaryUser: true}},
		"second_linux6.8":   {sandboxtest.Machine{NoMounts: true, OrdinaryUser: true}, kernel{6, 8, 4}},
		"second_linux6.1":   {sandboxtest.Machine{NoNamespaces: true}, kernel{6, 1, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			c.Run(t, func(t *testing.T) {
				w := newWorld(t)
				if strings.HasPrefix(name, "second") {
					w.tier = TierLandlock
				}
				if c.older.Major > 0 && w.kernel.atLeast(c.older.Major, c.older.Minor) {
					w.kernel = kernel{c.older.Major, c.older.Minor, min(c.older.LandlockABI, w.kernel.LandlockABI)}
				}
				w.needTier()
				test(w)
			})
		})
	}
}

func newWorld(t testing.TB) *world {
	// Not t.TempDir, whose names are too long for a socket.
	root, err := os.MkdirTemp("", "box")
	w := &world{TB: t, tier: TierNamespaces, kernel: runningKernel()}
	w.must(err)
	t.Cleanup(func() { os.RemoveAll(root) })
	w.root = realpath.Of(root)
	w.ws = w.path("ws")
	w.must(os.Mkdir(w.ws, 0o755))
	w.program, err = os.Executable()
	w.must(err)
	return w
}

// needTier asks the machine and not the sandbox, lest a fault pass for a skip.
func (w *world) needTier() {
	if w.tier == TierLandlock && w.kernel.LandlockABI == 0 {
		need.Missing(w, "this kernel has no Landlock")
	}
	if w.tier == TierNamespaces {
		if output, err := exec.Command("unshare", "-Urmpnf", "--mount-proc", "true").CombinedOutput(); err != nil {
			need.Missing(w, "unshare(1) cannot make user namespaces here:", err, string(output))
		}
	}
}

func (w *world) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

func (w *world) paths(names ...string) (paths []string) {
	for _, name := range names {
		paths = append(paths, w.path(name))
	}
	return paths
}

// create makes files that each hold "original".
func (w *world) create(names ...string) {
	for _, path := range w.paths(names...) {
		w.must(os.MkdirAll(filepath.Dir(path), 0o755))
		w.must(os.WriteFile(path, []byte("original"), 0o644))
	}
}

func (w *world) wantOriginal(names ...string) {
	w.Helper()
	for _, path := range w.paths(names...) {
		if content, err := os.ReadFile(path); string(content) != "original" {
			w.Errorf("%s holds %q (%v)", path, content, err)
		}
	}
}

func (w *world) wantMissing(names ...string) {
	w.Helper()
	for _, path := range w.paths(names...) {
		if _, err := os.Lstat(path); err == nil {
			w.Errorf("%s exists", path)
		}
	}
}

func (w *world) tryStart(config Config) (err error) {
	config.Read = slices.Concat(config.Read, system, []string{w.program})
	config.Write = append(config.Write, w.ws)
	box, err := start(w.Context(), config.Network, config.itself, w.kernel)
	if w.Sandbox = box; err == nil {
		w.Cleanup(func() { box.Close() })
	}
	return err
}

func (w *world) start(config Config) {
	w.Helper()
	if w.must(w.tryStart(config)); w.Tier() != w.tier {
		w.Fatalf("the tier is %s: %s", w.Tier(), w.fallback)
	}
}

func (w *world) spawn(script string, output *os.File) *Process {
	w.Helper()
	p, err := w.Spawn(Command{Path: "/bin/sh", Argv: []string{"sh", "-c", script}, Dir: w.ws, Stdout: output, Stderr: output,
		Env: []string{"PATH=/usr/bin:/bin", "trick=" + w.program + " " + trickFlag, "GORACE=atexit_sleep_ms=0"}})
	w.must(err)
	return p
}

func (w *world) run(script string) (string, Exit) {
	w.Helper()
	reader, writer, err := os.Pipe()
	w.must(err)
	defer reader.Close()
	p := w.spawn(script, writer)
	writer.Close()
	output, _ := io.ReadAll(reader)
	exit, err := p.Wait()
	w.must(err)
	return strings.TrimSpace(string(output)), exit
}

func (w *world) allows(scripts ...string) {
	w.Helper()
	for _, script := range scripts {
		if output, exit := w.run(script); exit.Code != 0 || exit.Signal != 0 {
			w.Errorf("%s: %+v: %s", script, exit, output)
		}
	}
}

func (w *world) denies(scripts ...string) {
	w.Helper()
	for _, script := range scripts {
		// 127 is a missing program, which proves nothing.
		if output, exit := w.run(script); exit.Code == 0 || exit.Code == 127 {
			w.Errorf("%s was not denied: %+v: %s", script, exit, output)
		}
	}
}

func (w *world) until(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatalf("gave up waiting until %s", what)
		}
	}
}
