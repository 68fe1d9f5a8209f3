package command

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/internal/testing/need"
)

// newWork returns a run for a slow test of real programs.
func newWork(t *testing.T, programs ...string) (f *fixture, home string) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil && os.Getenv(gaveUpRootVariable) != "" {
			t.Skipf("%s may be in root's own home; the tests as root insist on it", program)
		}
		need.Program(t, program)
	}
	if _, set := os.LookupEnv("RUSTUP_HOME"); !set {
		t.Setenv("RUSTUP_HOME", os.Getenv("HOME")+"/.rustup")
	}
	home = newHome(t)
	return newConfined(t, grants.Options{}), home
}

const (
	goSeedVariable = "RSSRUN_TEST_GO_SEED"
	quickGoFlags   = "-gcflags='all=-N -l -dwarf=false'"
)

var madeGoSeed string

// goSeed returns a Go build cache that holds net/http, which is slow enough to
// compile that the tests and their children do it once. It is "" if that failed.
var goSeed = sync.OnceValue(func() string {
	if dir, given := os.LookupEnv(goSeedVariable); given {
		return dir
	}
	var err error
	if madeGoSeed, err = os.MkdirTemp("", "rssrun-test-"); err != nil {
		return ""
	}
	build := exec.Command("sh", "-c", "CGO_ENABLED=0 GOCACHE=$PWD go build "+quickGoFlags+" net/http/httptest testing/... && chmod -R a+rX .")
	if build.Dir = madeGoSeed; build.Run() != nil {
		return ""
	}
	return madeGoSeed
})

func TestMain(m *testing.M) {
	m.Run()
	os.RemoveAll(madeGoSeed)
}

func TestConfinedGoTestServesHTTP(t *testing.T) {
	f, _ := newWork(t, "go")
	if seed := goSeed(); seed != "" {
		f = f.again(grants.Options{Network: f.options.Sandbox.Network, AllowRead: []string{seed}})
		f.succeeds(`cp -R '` + seed + `' "$GOCACHE"`)
	}
	f.file("go.mod", "module sample\n\ngo 1.22\n", 0o644)
	f.file("a_test.go", `package sample
import ("net/http"; "net/http/httptest"; "testing")
func TestServe(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if reply, err := http.Get(server.URL); err != nil || reply.StatusCode != 404 { t.Fatal(reply, err) }
}`, 0o644)
	result := f.terminal(object{"argv": shell("CGO_ENABLED=0 go test -vet=off " + quickGoFlags), "timeout_ms": 600_000})
	f.expect(result, "", "PASS", "[exit code 0]")
}

func TestConfinedGoUsesDownloadedModulesAndFetchesOthers(t *testing.T) {
	f, home := newWork(t, "go")
	proxy := t.TempDir()
	for _, module := range []string{"example.test/old", "example.test/new"} {
		put(t, proxy, module+"/@v/v1.0.0.zip", zipOf(module+"@v1.0.0/go.mod", "module "+module+"\n", module+"@v1.0.0/a.go", "package a\n"))
		put(t, proxy, module+"/@v/v1.0.0.mod", "module "+module+"\n")
		put(t, proxy, module+"/@v/v1.0.0.info", `{"Version":"v1.0.0"}`)
	}
	server := httptest.NewServer(http.FileServer(http.Dir(proxy)))
	defer server.Close()
	for _, name := range []string{"GOPROXY", "GOSUMDB", "GOFLAGS", "GOMODCACHE", "GOPATH", "GOENV", "GOPRIVATE", "GONOPROXY"} {
		t.Setenv(name, "")
	}
	settings := put(t, home, ".config/go/env", "# CANARY\nGOPROXY="+server.URL+"\nGOSUMDB=off\nGOFLAGS=-modcacherw\nGOMODCACHE="+home+"/modules\n")
	f.file("go.mod", "module sample\n\ngo 1.22\n", 0o644)
	f.file("a.go", "package sample\nimport _ \"example.test/old\"\n", 0o644)
	asUser(t, f.dir, "go get example.test/old@v1.0.0")

	offline := grants.Options{CacheDir: t.TempDir()}
	f = f.again(offline)
	f.succeeds("go build")
	f.cannotRead(settings)
	f.hints(f.sh("touch "+home+"/modules/planted"), "Settings.Sandbox.AllowWrite")
	f.hints(f.sh("go get example.test/new@v1.0.0"), "Settings.Sandbox.Network")
	f = f.again(grants.Options{CacheDir: offline.CacheDir, Network: true})
	f.succeeds("go get example.test/new@v1.0.0")
	f.again(offline).succeeds("go build example.test/new")
	if realpath.Exists(home+"/modules/example.test/new@v1.0.0") || realpath.Exists(home+"/modules/planted") {
		t.Error("the user's modules were changed")
	}
}

func TestConfinedCargoUsesDownloadedCratesAndFetchesOthers(t *testing.T) {
	f, home := newWork(t, "cargo", "cc")
	registry := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(registry)))
	defer server.Close()
	put(t, registry, "config.json", `{"dl":"`+server.URL+`/crates"}`)
	const manifest = "[package]\nname = %q\nversion = \"1.0.0\"\nedition = \"2021\"\n[dependencies]\n"
	for _, crate := range []string{"older", "newer"} {
		archive := tarOf(crate+"-1.0.0/Cargo.toml", fmt.Sprintf(manifest, crate), crate+"-1.0.0/src/lib.rs", "pub const N: u8 = 7;")
		put(t, registry, "crates/"+crate+"/1.0.0/download", archive)
		put(t, registry, crate[:2]+"/"+crate[2:4]+"/"+crate,
			fmt.Sprintf(`{"name":%q,"vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`, crate, sha256.Sum256([]byte(archive))))
	}
	t.Setenv("CARGO_HOME", home+"/.cargo")
	config := put(t, home, ".cargo/config.toml", "[source.crates-io]\nreplace-with = 'local'\n[source.local]\n"+
		"registry = 'sparse+"+server.URL+"/'\n[registry]\ntoken = 'CANARY'\n")
	credentials := put(t, home, ".cargo/credentials.toml", "[registry]\ntoken = 'CANARY'\n")
	f.file("Cargo.toml", fmt.Sprintf(manifest, "sample")+"older = '1'\n", 0o644)
	f.file("src/lib.rs", "#[test] fn seven() { assert_eq!(older::N, 7) }", 0o644)
	asUser(t, f.dir, "cargo fetch")

	offline := grants.Options{CacheDir: t.TempDir()}
	f = f.again(offline)
	f.succeeds(`cargo test --lib && ! grep CANARY "$CARGO_HOME/config.toml"`, "1 passed")
	f.cannotRead(config, credentials)
	f.hints(f.sh(`echo "newer = '1'" >> Cargo.toml; cargo fetch`), "Settings.Sandbox.Network")
	f = f.again(grants.Options{CacheDir: offline.CacheDir, Network: true})
	f.succeeds("cargo fetch")
	f.again(offline).succeeds("cargo test --lib", "1 passed")
}

func TestConfinedPythonMultiprocessing(t *testing.T) {
	f, _ := newWork(t, "python3")
	f.file("work.py", "import multiprocessing\nif __name__ == '__main__':\n    print(multiprocessing.Pool(2).map(abs, [-1, -2]))\n", 0o644)
	f.expect(f.terminal(object{"argv": []string{"python3", "work.py"}}), "", "[1, 2]", "[exit code 0]")
}

func TestConfinedNpmTest(t *testing.T) {
	f, _ := newWork(t, "npm")
	f.file("package.json", `{"scripts": {"test": "node -p 6*7"}}`, 0o644)
	f.succeeds("npm --no-update-notifier test", "\n42\n")
}

func TestConfinedMake(t *testing.T) {
	f, _ := newWork(t, "make", "gcc")
	f.file("Makefile", "run: hello\n\t./hello\nhello: hello.c\n\tgcc -o $@ $<\n", 0o644)
	f.file("hello.c", "#include <stdio.h>\nint main(void) { printf(\"%d\\n\", 6*7); }\n", 0o644)
	f.succeeds("make -j2", "42")
}

func TestConfinedGitCommitsAsTheUser(t *testing.T) {
	f, home := newWork(t, "git")
	for _, name := range []string{"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"} {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	config := put(t, home, ".gitconfig", "[user]\n name = Test User\n email = user@example.test\n[commit]\n gpgsign = true\n[github]\n token = CANARY\n")
	asUser(t, f.dir, "git init -q && echo a > a")
	f.hints(f.sh("git add . && git commit -qm first"), "--no-gpg-sign")
	f.succeeds("git commit --no-gpg-sign -qm first && git log --format='%an <%ae>' && ! git config github.token", "Test User <user@example.test>")
	f.cannotRead(config)
	f.sh("echo true > .git/hooks/pre-commit")
	if realpath.Exists(f.dir + "/.git/hooks/pre-commit") {
		t.Error("a command left a hook")
	}
}
