//go:build unix

package grants

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestSettingsAreCopiedWithoutLoginsHoweverTheyWereSaved(t *testing.T) {
	utf16 := func(text string) string {
		text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		return text
	}
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	for name, test := range map[string]struct{ text, kept string }{
		".npmrc": {"registry = https://me:CANARY@npm.test/ # CANARY\n@auth0:registry=https://npm.test/@auth0/\n//npm.test:8443/:_password=CANARY\n_auth=CANARY\n" +
			";_authToken=CANARY\nkey=\"CANARY\"\nalways-auth=true\n@b:registry=https://npm.test/aCaNARY1x2y3z4wCANARY/me/\n//a/:_authToken=${UNSET}\ninit-author-name=Me",
			"https://npm.test/\n|=https://npm.test/@auth0/|always-auth=true|/login-withheld/me/|init-author-name=Me"},
		".yarnrc":     {"registry \"https://npm.test/\"\n\"//npm.test/:_authToken\" \"CANARY\"\n", `registry "https://npm.test/"`},
		".yarnrc.yml": {"enableScripts: false\nnpmScopes:\n  auth0:\n    npmRegistryServer: https://npm.test\n    npmAuthToken: CANARY\n    npmAuthIdent: me:CANARY\nnpmRegistries:\n  'https://me:CANARY@a.test':\n    npmAlwaysAuth: true\n", "enableScripts: false|https://npm.test"},
		".pip/pip.conf": {"[global]\nextra-index-url =\n  https://a.test/\n  https://me@corp:CA/NARY,CANARY@b.test/?token=CANARY\npassword:\n  CANARY\nproxy = me:CANARY@proxy.test:80\ntimeout: 5\n",
			"[global]|  https://a.test/\n  https://b.test/|timeout: 5|proxy = proxy.test:80"},
		".config/uv/uv.toml": {"offline = true\n[[index]]\nurl = 'https://CANARY@a.test/simple'\nauthenticate = 'always'", "offline = true|https://a.test/simple"},
		".cargo/config.toml": {"[registries.a]\nindex = 'sparse+https://a.test/'\ntoken = 'CANARY'\n[env]\nA = 'CANARY'\nB = { value = 'CANARY', force = true }\nC = '1'", "sparse+https://a.test/|C = '1'"},
		".m2/settings.xml": {"<?xml version='1.0' encoding='ISO-8859-1'?><settings><!-- CANARY --><servers><server><id>a</id><password><![CDATA[CANARY]]></password>" +
			"<configuration><name>X</name><value>CANARY</value></configuration></server></servers><properties><db>CANARY</db></properties><url>https://a.test/?a&amp;b</url></settings>",
			"<id>a</id>|https://a.test/?a&amp;b"},
		".gradle/gradle.properties": {"org.gradle.jvmargs=-Xmx2g \\\n  -Dstore.password=CANARY\ngpr=CANARY\nsystemProp.https.proxyPassword=CANARY\nrepo=https\\://me:CANARY@a.test/\n", "-Xmx2g|repo=https://a.test/"},
		".gradle/init.gradle":       {"allprojects { ext.nexusPass = 'CANARY' }", ""},
		".gradle/init.d/a.gradle":   {"maven { credentials { password 'CANARY' } }", ""},
	} {
		for _, save := range []func(string) string{strings.Clone, windows, utf16} {
			dir := newTree(t)
			if err := scratchAt(dir).write(name, []byte(save(test.text))); err != nil {
				t.Fatal(err)
			}
			p := planIn(t, dir, Options{Network: true}, "")
			got := readSettings(p.scratch.home+"/"+name) + readSettings(p.cache+"/"+name[1:])
			if strings.Contains(got, "NARY") || strings.Contains(got, "UNSET") || slices.ContainsFunc(strings.Split(test.kept, "|"), func(part string) bool { return !strings.Contains(got, part) }) {
				t.Errorf("%s became:\n%s", name, got)
			}
		}
	}
}

func TestSettingsThatACommandCouldRedirectAreNotCopied(t *testing.T) {
	dir := newTree(t, "home/.npmrc -> @/ws/npmrc", "ws/npmrc -> @/home/notes", "home/notes: a=CANARY")
	if got := readSettings(planIn(t, dir, Options{}, "").scratch.home + "/.npmrc"); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestToolVariablesLoseOnlyTheirLogins(t *testing.T) {
	for setting, want := range map[string]string{
		"GOPROXY=https://a:b@one.test,https://c:d@two.test|direct": "https://one.test,https://two.test|direct",
		"npm_config_ignore_scripts=true":                           "true",
		"MAVEN_OPTS=-Xmx1g -Dgpg.passphrase='a b'":                 "-Xmx1g -Dgpg.passphrase=",
		"UV_INDEX_CORP_PASSWORD=x":                                 "", "MAVEN_GPG_KEY_BASE64=x": "", "CARGO_REGISTRIES_A_TOKEN=x": "", "GOOGLE_PROJECT=x": "",
	} {
		name, value, _ := strings.Cut(setting, "=")
		if got, ok := ToolSetting(name, value); got != want || ok != (want != "") {
			t.Errorf("%s became %q, %v", setting, got, ok)
		}
	}
}

func TestRegistryHostsAreThoseThatSettingsName(t *testing.T) {
	dir := newTree(t, "home/.npmrc: @a:registry=https://me:pw@NPM.test:8443/\ninit-author-url=https://blog.test\nproxy=http://proxy.test",
		"home/.cargo/config.toml: [source.a]\nregistry = 'sparse+https://crates.test/'")
	hosts := registryHosts(variables{"HOME": dir + "/home", "GOPROXY": "https://go.test,direct"})
	for host, want := range map[string]bool{"npm.test:8443": true, "crates.test": true, "go.test": true, "pypi.org": true, "blog.test": false, "proxy.test": false} {
		if slices.Contains(hosts, host) != want {
			t.Errorf("%s: listed is not %v", host, want)
		}
	}
}

func FuzzSettingsLoseTheirToken(f *testing.F) {
	f.Add("[a]\nb =\n  https://c@d/e\n\"f\" g")
	f.Fuzz(func(t *testing.T, text string) {
		if got, _ := flatLines(&scrubber{}, text+"\n_authToken=CANARY"); !strings.Contains(text, "CANARY") && strings.Contains(got, "CANARY") {
			t.Errorf("got %q", got)
		}
		_, _ = indentedLines(&scrubber{}, text)
		_, _ = gradleProperties(&scrubber{}, text)
	})
}
