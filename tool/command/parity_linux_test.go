package command

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/grants"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/tool"
)

// A setUp is a developer's machine, and a script that must print the same inside the sandbox as outside.
// In its files and variables, URL stands for a registry that serves the folder ~/served.
type setUp struct {
	programs string
	optIn    bool
	home     map[string]string
	env      []string
	before   string // the user runs it first
	script   string
	want     string // is part of what it prints
	after    string // the user can still run it
	// withoutMounts is what the second tier's hint names, if the script cannot work there.
	withoutMounts string
}

const (
	servePackage = `mkdir -p ~/served/package && (cd ~/served && echo '{"name":"left","version":"1.0.0"}' > package/package.json &&
		echo 'module.exports = 42' > package/index.js && tar czf left.tgz package &&
		echo '{"name":"left","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"left","version":"1.0.0",
			"dist":{"tarball":"'$URL'/left.tgz","shasum":"'$(sha1sum left.tgz | cut -c-40)'"}}}}' > left) &&
		echo '{"name":"app","version":"1.0.0","license":"MIT","dependencies":{"left":"1.0.0"}}' > package.json && `
	serveWheel = `mkdir -p ~/served/left ~/wheel/left-1.dist-info && (cd ~/wheel && echo 'n = 42' > left.py && cd left-1.dist-info &&
		printf 'Metadata-Version: 2.1\nName: left\nVersion: 1\n' > METADATA && touch RECORD &&
		printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > WHEEL && cd .. &&
		python3 -m zipfile -c ~/served/left/left-1-py3-none-any.whl left.py left-1.dist-info) && `
	useLeft = ` >/dev/null 2>&1 && node -p 'require("left")'`
	npmrc   = "registry=URL/\nupdate-notifier=false\naudit=false\n"
)

var setUps = map[string]setUp{
	"npm settings": {
		programs: "npm", env: []string{"npm_config_save_exact=true", "NPM_CONFIG__AUTH=CANARY"},
		home:   map[string]string{".npmrc": npmrc + "ignore-scripts=true\r\n@auth0:registry=URL/scoped/\n; //old/:_authToken=CANARY\n//host/:_authToken=CANARY\n"},
		script: "npm config get registry ignore-scripts save-exact @auth0:registry", want: "ignore-scripts=true",
	},
	"npm cache": {
		programs: "npm", optIn: true, home: map[string]string{".npmrc": npmrc}, before: servePackage + "npm install",
		script: "npm ci --offline --loglevel=error >/dev/null && node -p 'require(\"left\")'", want: "42",
	},
	"pnpm installed outside": {
		programs: "pnpm", optIn: true, home: map[string]string{".npmrc": npmrc}, before: servePackage + "pnpm install && touch node_modules/kept",
		script: "pnpm install --offline" + useLeft + " && ls node_modules", want: "kept", after: "pnpm remove left",
	},
	"pnpm installed inside": {
		programs: "pnpm", optIn: true, home: map[string]string{".npmrc": npmrc}, before: servePackage + "pnpm install && rm -r node_modules",
		script: "pnpm install --offline --reporter=append-only >log; grep ERR_ log || node -p 'require(\"left\")'", want: "42", after: "pnpm remove left",
	},
	"yarn": {
		programs: "yarn", optIn: true, env: []string{"XDG_CACHE_HOME=HOME/.cache"}, before: servePackage + "yarn install",
		home:   map[string]string{".yarnrc": "registry \"URL\"\nignore-scripts true\n\"//host/:_authToken\" CANARY\n"},
		script: "yarn --offline config get ignore-scripts && rm -r node_modules && yarn -s install --offline && node -p 'require(\"left\")'", want: "Ignored scripts due to flag.\n42",
	},
	"pip": {
		programs: "pip", optIn: true, env: []string{"PIP_RETRIES=1"}, before: serveWheel + "true",
		home:   map[string]string{".config/pip/pip.conf": "[global]\nno-index = true\nfind-links =\n  HOME/served/left\nextra-index-url = https://me:CANARY@pypi.example.test/\n"},
		script: "pip config get global.no-index && pip -q download left && rm -v *.whl", want: "left-1",
	},
	"uv": {
		programs: "uv python3", optIn: true, home: map[string]string{".config/uv/uv.toml": "python-downloads = 'never'\n[[index]]\nurl = 'URL'\ndefault = true\n"},
		before: serveWheel + `printf '[project]\nname = "app"\nversion = "1"\ndependencies = ["left"]\n' > pyproject.toml && uv sync`,
		script: "rm -r .venv && uv -q run --offline python -c 'import left; print(left.n)'", want: "42",
	},
	"pre-commit": {
		programs: "pre-commit git", optIn: true, home: map[string]string{".cache/pre-commit/patch1-2": "CANARY"},
		before: `git init -q . && git init -q ~/hooks && cd ~/hooks && printf '#!/bin/sh\necho checked' > hook && chmod +x hook &&
			echo '[{id: hook, name: hook, entry: hook, language: script, always_run: true}]' > .pre-commit-hooks.yaml &&
			git add . && git -c user.name=t -c user.email=t@example.test commit -qm hook && git tag v1.0 && cd - &&
			echo "repos: [{repo: $HOME/hooks, rev: v1.0, hooks: [{id: hook}]}]" > .pre-commit-config.yaml && git add . && pre-commit run -a && rm -rf ~/hooks`,
		script: "pre-commit run -av | grep -v duration", want: "checked",
	},
	"go": {
		programs: "go", env: []string{"GOINSECURE=*.example.test"},
		home:   map[string]string{".config/go/env": "GOPRIVATE=corp.example.test\nGOAUTH=echo CANARY\n"},
		script: "go env GOPRIVATE GOINSECURE", want: "corp.example.test\n*.example.test",
	},
	"cargo": {
		programs: "cargo", env: []string{"CARGO_ALIAS_TWO=version", "CARGO_REGISTRY_TOKEN=CANARY"},
		home:   map[string]string{".cargo/config.toml": "[alias]\none = 'version'\n[registries.corp]\nindex = 'sparse+URL/'\ntoken = 'CANARY'\n[env]\nDATABASE = 'CANARY'\n"},
		script: "cargo one && cargo two", want: "cargo 1.",
	},
	"maven": {
		programs: "mvn", optIn: true, env: []string{"MAVEN_OPTS=-Duser.home=HOME"},
		home: map[string]string{
			".m2/settings.xml": `<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0"><mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>URL</url></mirror></mirrors>
				<servers><server><id>corp</id><username>me</username><password>CANARY</password></server></servers></settings>`,
			"served/g/parent/1/parent-1.pom": "<project><modelVersion>4.0.0</modelVersion><groupId>g</groupId><artifactId>parent</artifactId><version>1</version><packaging>pom</packaging></project>",
		},
		before: `echo '<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId>
			<parent><groupId>g</groupId><artifactId>parent</artifactId><version>1</version></parent></project>' > pom.xml && mvn -q validate`,
		script: "mvn -B -o validate 2>&1 | grep -oE 'BUILD.*|ERROR.*'", want: "BUILD SUCCESS",
	},
	"gradle": {
		programs: "gradle", optIn: true, env: []string{"GRADLE_USER_HOME=HOME/.gradle"},
		home: map[string]string{
			".gradle/gradle.properties": "org.gradle.daemon=false\nrepository=https://maven.example.test/\ndeploy=CANARY\n", ".gradle/init.d/hello.gradle": "println 'from init'",
		},
		before: "echo 'println repository' > build.gradle",
		script: "gradle -q --offline help | grep -E 'from init|example'", want: "from init\nhttps://maven.example.test/",
	},
}

// forgetToolSettings keeps the settings of whoever runs the tests from the tools.
func forgetToolSettings(t *testing.T) {
	for _, setting := range os.Environ() {
		name := nameOf(setting)
		if _, ok := grants.ToolSetting(name, ""); ok || strings.HasPrefix(name, "XDG_") || name == "GOENV" || name == "GOPRIVATE" {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
}

func TestConfinedToolsGiveTheSameResultAsOutside(t *testing.T) {
	for name, test := range setUps {
		t.Run(name, func(t *testing.T) {
			if test.optIn && os.Getenv("RSSRUN_TEST_TOOLS") == "" {
				t.Skip("slow; set RSSRUN_TEST_TOOLS=1")
			}
			f, home := newWork(t, strings.Fields(test.programs)...)
			forgetToolSettings(t)
			registry := httptest.NewServer(http.FileServer(http.Dir(home + "/served")))
			defer registry.Close()
			fill := strings.NewReplacer("URL", registry.URL, "HOME/", home+"/", "=HOME", "="+home).Replace
			for name, text := range test.home {
				put(t, home, name, fill(text))
			}
			for _, setting := range append(test.env, "RSSRUN_TEST_REGISTRY=URL") {
				name, value, _ := strings.Cut(fill(setting), "=")
				t.Setenv(name, value)
			}
			asUser(t, f.dir, "URL=$RSSRUN_TEST_REGISTRY; "+test.before)
			registry.Close()

			f = f.again(grants.Options{CacheDir: t.TempDir()})
			inside := f.sh(test.script)
			f.succeeds(`! { env; cat /dev/null ` + home + `/.cache/pre-commit/patch*; grep -rs CANARY ~/.??* "$CARGO_HOME" "$GRADLE_USER_HOME"/*.properties; } 2>&1 | grep CANARY`)
			if test.withoutMounts != "" && tier().Tier != sandbox.TierNamespaces {
				f.hints(inside, test.withoutMounts)
				return
			}
			command := exec.Command("sh", "-c", test.script)
			command.Dir = f.dir
			asUser(t, f.dir, "cp -a . "+home+"/as-left")
			outside, err := command.CombinedOutput()
			if err != nil || !strings.Contains(string(outside), test.want) {
				t.Fatalf("outside: %v\n%s\ninside:\n%s", err, outside, inside.Content)
			}
			if want := string(outside) + "[exit code 0]"; inside.Content != want {
				t.Errorf("inside:\n%s\noutside:\n%s", inside.Content, want)
			}
			asUser(t, home+"/as-left", test.after)
		})
	}
}

func TestConfinedWritesNeverReachTheUsersCaches(t *testing.T) {
	home := newHome(t)
	forgetToolSettings(t)
	wheel := put(t, home, ".cache/uv/wheels/one", "theirs")
	allowed := grants.Options{CacheDir: t.TempDir()}
	f := newConfined(t, allowed)
	f.file("uv.lock", "", 0o644)
	f.succeeds(`cd "$UV_CACHE_DIR/wheels" && cat one && echo ours > two && { echo changed > one; true; }`, "theirs")
	f.again(allowed).succeeds(`cat "$UV_CACHE_DIR/wheels/two"`, "ours")
	asUser(t, home, `test "$(cat `+wheel+`)" = theirs && test ! -e .cache/uv/wheels/two`)
}

func TestConfinedFailuresAreExplainedHoweverTheCommandEnds(t *testing.T) {
	home := newHome(t)
	forgetToolSettings(t)
	need.Program(t, "tail")
	put(t, home, ".npmrc", "//npm.example.test/:_authToken=CANARY\n")
	put(t, home, ".config/uv/uv.toml", "broken = 'CANARY\n")
	f := newConfined(t, grants.Options{})
	f.file("build", "#!/bin/sh\ncat "+put(t, home, "notes/today", "")+"\n", 0o755)
	f.file("npm", "#!/bin/sh\ntest $1 = install && exec sleep 60\necho npm error code E401; exit 1\n", 0o755)
	f.file("uv", "#!/bin/sh\n", 0o755)
	for script, want := range map[string]string{
		"./build 2>&1 | tail -3": "AllowRead", "./build || true": "AllowRead", "./build 2> log; test -s log": "", "cat log | tail -3": "",
		"./npm publish | tail": ".npmrc", "./uv sync": "uv.toml", "timeout 0.05 ./npm install": "Network", "timeout 0.05 sleep 60": "",
	} {
		f.sh("./build 2> log")
		f.hints(f.sh(script), want)
	}
	late := f.terminal(object{"argv": shell("./npm install"), "timeout_ms": 50})
	f.expect(late, tool.Timeout)
	f.hints(late, "Network")
}
