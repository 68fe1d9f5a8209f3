package command

import (
	"context"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http/httpproxy"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/internal/egress"
)

func TestConfinedPnpmLeavesModulesThatTheUsersStoreOwns(t *testing.T) {
	home := newHome(t)
	forgetToolSettings(t)
	store := home + "/.local/share/pnpm/store"
	put(t, store, "v10/file", "")
	f := newConfined(t, grants.Options{})
	// Like pnpm, this refuses another store's modules, and must write to its own.
	f.file("pnpm", `#!/bin/sh -e
		record="storeDir: $pnpm_config_store_dir/v10"
		test ! -e node_modules || test "$(cat node_modules/.modules.yaml)" = "$record"
		test $1 = list && exit
		mkdir -p node_modules "$pnpm_config_store_dir/v10"
		touch "$pnpm_config_store_dir/v10/new"
		echo "$record" > node_modules/.modules.yaml`, 0o755)
	for _, script := range []string{"./pnpm install", "./pnpm list", "./pnpm add more", "mkdir app && cd app && ../pnpm install"} {
		f.succeeds(script)
		asUser(t, f.dir, `test ! -e `+store+`/v10/new && test "$(find . -name '.modules*' -exec cat {} + | uniq)" = "storeDir: `+store+`/v10"`)
	}
}

func TestConfinedNpmCacheHasWhatTheLockFileNames(t *testing.T) {
	home := newHome(t)
	forgetToolSettings(t)
	sum := sha512.Sum512([]byte("package"))
	digest := hex.EncodeToString(sum[:])
	name := "_cacache/content-v2/sha512/" + digest[:2] + "/" + digest[2:4] + "/" + digest[4:]
	theirs := put(t, home, ".npm/"+name, "package")
	f := newConfined(t, grants.Options{})
	f.file("web/package-lock.json", `{"integrity": "sha512-`+base64.StdEncoding.EncodeToString(sum[:])+`"}`, 0o644)
	f.succeeds(`cd "$npm_config_cache" && cat `+name+` && { echo changed > `+name+`; true; }`, "package")
	asUser(t, home, `test "$(cat `+theirs+`)" = package`)
}

func TestGoAndCargoAskOnlyForWhatTheUserLacks(t *testing.T) {
	const registry = "registry.example.test"
	for program, test := range map[string]struct{ settings, text, before, warm, cold string }{
		"go": {
			".config/go/env", "GOPROXY=http://" + registry + "\nGOSUMDB=off\nGOFLAGS=-modcacherw\n",
			`go telemetry off && (cd ~/served && for name in Older newer; do
				module=example.test/$name; at=$(echo $module | sed s/O/!o/)/@v; mkdir -p $at zip/$module@v1.0.0
				echo module $module | tee $at/v1.0.0.mod > zip/$module@v1.0.0/go.mod && echo '{"Version":"v1.0.0"}' > $at/v1.0.0.info
				python3 -c 'import sys, zipfile; zipfile.ZipFile(sys.argv[1], "w").write("zip/" + sys.argv[2], sys.argv[2])' $at/v1.0.0.zip $module@v1.0.0/go.mod
			done) && go mod init sample && go get example.test/Older@v1.0.0`,
			"go mod download", "go get example.test/newer@v1.0.0",
		},
		"cargo": {
			".cargo/config.toml", "[source.crates-io]\nreplace-with = 'own'\n[source.own]\nregistry = 'sparse+http://" + registry + "/'\n",
			`(cd ~/served && echo '{"dl":"http://` + registry + `/{crate}.tgz"}' > config.json && for name in older newer; do
				cargo new -q --lib --vcs none --name $name $name-0.1.0 && tar czf $name.tgz $name-0.1.0 && at=$(echo $name | sed -E 's,(..)(..).*,\1/\2,') && mkdir -p $at
				echo '{"name":"'$name'","vers":"0.1.0","deps":[],"features":{},"cksum":"'$(sha256sum $name.tgz | cut -c-64)'"}' > $at/$name
			done) && cargo new -q --lib ~/cloned && (cd ~/cloned && git add . && git -c user.name=t -c user.email=t@example.test commit -qm first) &&
			cargo init -q --lib --vcs none --name sample && printf 'older = "0.1"\ncloned.git = "file://%s/cloned"\n' ~ >> Cargo.toml && cargo fetch && rm -rf ~/cloned`,
			"cargo fetch", `echo 'newer = "0.1"' >> Cargo.toml && cargo fetch`,
		},
	} {
		t.Run(program, func(t *testing.T) {
			f, home := newWork(t, program, "python3", "git")
			forgetToolSettings(t)
			for name := range strings.FieldsSeq("GOSUMDB GOFLAGS GOMODCACHE GOPATH GONOPROXY NO_PROXY no_proxy HTTP_PROXY") {
				t.Setenv(name, "")
				os.Unsetenv(name)
			}
			put(t, home, test.settings, test.text)
			put(t, home, "served/.keep", "")
			server := httptest.NewServer(http.FileServer(http.Dir(home + "/served"))) // as the user's proxy, it answers for any host
			defer server.Close()
			asUser(t, f.dir, "export http_proxy="+server.URL+"; "+test.before)

			var questions atomic.Int32
			gate := egress.NewGate(egress.Options{Upstream: &httpproxy.Config{HTTPProxy: server.URL}, Ask: func(_ context.Context, host string) egress.Answer {
				if questions.Add(1); host != registry {
					return egress.No
				}
				return egress.Once
			}})
			defer gate.BeginCall(t.Context())()
			f = f.again(grants.Options{Gate: gate})
			for want, script := range []string{test.warm, test.cold} {
				if f.succeeds(script); int(questions.Load()) != want {
					t.Errorf("%s: %d questions, want %d", script, questions.Load(), want)
				}
			}
		})
	}
}

func TestToolsFindARegistryOnTheUsersLoopback(t *testing.T) {
	f, home := newWork(t, "go", "npm")
	forgetToolSettings(t)
	put(t, home, "served/example.test/a/@v/list", "v1.2.3\n")
	put(t, home, "served/example.test/a/@v/v1.2.3.info", `{"Version":"v1.2.3"}`)
	put(t, home, "served/example.test/a/@v/v1.2.3.mod", "module example.test/a\n")
	server := httptest.NewServer(http.FileServer(http.Dir(home + "/served")))
	defer server.Close()
	host := server.Listener.Addr().String()
	put(t, home, ".npmrc", "registry="+server.URL+"\n")
	t.Setenv("GOPROXY", server.URL)
	t.Setenv("GOSUMDB", "off")
	allowing := func(hosts ...string) grants.Options {
		return grants.Options{Gate: egress.NewGate(egress.Options{Allowed: hosts, Upstream: &httpproxy.Config{}})}
	}
	const list = "go telemetry off && go list -m example.test/a@latest"
	f = f.again(allowing(host))
	f.succeeds(list, "v1.2.3")
	f = f.again(allowing("other.example.test"))
	f.hints(f.sh(list), "AllowHosts "+host)
	f.expect(f.sh("npm view a"), "", "AllowHosts "+host)
}
