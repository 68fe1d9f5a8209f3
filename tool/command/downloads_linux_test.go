package command

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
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

// downloads each fetch the package "left". The first word is the program.
var downloads = []string{
	`npm install && node -p 'require("left")'`, `pnpm install && node -p 'require("left")'`, `yarn install && node -p 'require("left")'`,
	"pip download left", "uv pip install --target t left", "go get example.test/left@v1.0.0", "cargo fetch", "mvn -B -q validate",
}

// In these settings, URL stands for the registry and CA for its authority's certificate.
var downloadSettings = map[string]string{
	".npmrc":               "registry=URL/\ncafile=CA\naudit=false\nupdate-notifier=false\n",
	".yarnrc":              "registry \"URL\"\ndisable-self-update-check true\ncafile \"CA\"\n",
	".config/pip/pip.conf": "[global]\nindex-url=URL/simple\ncert=CA\ntrusted-host=registry.example.test\ndisable-pip-version-check=true\n",
	".config/uv/uv.toml":   "python-downloads='never'\n[[index]]\nurl='URL/simple'\ndefault=true\n",
	".config/go/env":       "GOPROXY=URL\nGOSUMDB=off\nGOFLAGS=-modcacherw\n",
	".cargo/config.toml":   "[source.crates-io]\nreplace-with='own'\n[source.own]\nregistry='sparse+URL/'\n[http]\ncainfo='CA'\n",
	".m2/settings.xml":     "<settings><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>URL</url></mirror></mirrors></settings>",
}

const leftPOM = "<groupId>g</groupId><artifactId>left</artifactId><version>1</version>"

var downloadProject = map[string]string{
	"package.json": `{"name":"app","version":"1.0.0","license":"MIT","dependencies":{"left":"1.0.0"}}`,
	"go.mod":       "module app\n\ngo 1.22\n",
	"Cargo.toml":   "[package]\nname='app'\nversion='1.0.0'\nedition='2021'\n[dependencies]\nleft='1'\n",
	"src/lib.rs":   "",
	"pom.xml":      "<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId><parent>" + leftPOM + "</parent></project>",
}

func TestConfinedPackageManagersDownloadOnlyFromAllowedHosts(t *testing.T) {
	if os.Getenv("RSSRUN_TEST_TOOLS") == "" {
		t.Skip("slow; set RSSRUN_TEST_TOOLS=1")
	}
	for _, script := range downloads {
		program, _, _ := strings.Cut(script, " ")
		for _, route := range []string{"http", "https", "proxy"} {
			t.Run(program+"/"+route, func(t *testing.T) {
				f, home := newWork(t, program, "openssl")
				r := newRegistry(t, route, home)
				r.configure(t, home, program)
				for name, text := range downloadProject {
					f.file(name, text, 0o644)
				}
				allow := func(hosts ...string) {
					gate := egress.NewGate(egress.Options{Allowed: hosts, Upstream: &httpproxy.Config{HTTPProxy: r.proxy}})
					f = f.again(grants.Options{Gate: gate, AllowRead: []string{home + "/certs"}})
				}
				allow()
				if f.hints(f.sh(script), "AllowHosts"); r.requests.Load() > 0 {
					t.Error("the registry was reached before it was allowed")
				}
				allow(r.host)
				if f.succeeds(script); r.requests.Load() == 0 {
					t.Error("the registry was not asked")
				}
			})
		}
	}
}

// A registry serves "left" to every package manager. On the route "proxy", it answers as the user's proxy for a name.
type registry struct {
	url, host, proxy string
	requests         atomic.Int64
}

func newRegistry(t *testing.T, route, home string) *registry {
	asUser(t, home, `set -e; mkdir certs; key='-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
		openssl req -x509 $key -keyout ca.key -out certs/ca.pem -subj /CN=authority -addext keyUsage=keyCertSign
		openssl req -x509 $key -keyout server.key -out server.pem -subj /CN=localhost -CA certs/ca.pem -CAkey ca.key \
			-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:false`)
	certificate, err := tls.LoadX509KeyPair(home+"/server.pem", home+"/server.key")
	if err != nil {
		t.Fatal(err)
	}
	r := &registry{}
	server := httptest.NewUnstartedServer(r)
	t.Cleanup(server.Close)
	r.host = server.Listener.Addr().String()
	switch route {
	case "https":
		r.host = strings.Replace(r.host, "127.0.0.1", "localhost", 1)
		r.url, server.TLS = "https://"+r.host, &tls.Config{Certificates: []tls.Certificate{certificate}}
		server.StartTLS()
		return r
	case "proxy":
		r.host, r.proxy = "registry.example.test", "http://"+r.host
	}
	r.url = "http://" + r.host
	server.Start()
	return r
}

func (r *registry) configure(t *testing.T, home, program string) {
	forgetToolSettings(t)
	for name, text := range downloadSettings {
		put(t, home, name, strings.NewReplacer("URL", r.url, "CA", home+"/certs/ca.pem").Replace(text))
	}
	t.Setenv("SSL_CERT_FILE", home+"/certs/ca.pem")
	t.Setenv("XDG_CACHE_HOME", home+"/.cache")
	t.Setenv("MAVEN_OPTS", "-Duser.home="+home+" -Djavax.net.ssl.trustStore="+home+"/certs/trust.jks")
	for _, name := range []string{"GOPROXY", "GOMODCACHE", "GOPATH", "GOFLAGS", "CARGO_HOME", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} {
		t.Setenv(name, "")
		os.Unsetenv(name)
	}
	if program == "mvn" {
		asUser(t, home, "keytool -importcert -noprompt -file certs/ca.pem -keystore certs/trust.jks -storetype jks -storepass changeit")
	}
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.requests.Add(1)
	const module, wheel = "example.test/left", "left-1-py3-none-any.whl"
	tarball := tarOf("package/package.json", `{"name":"left","version":"1.0.0"}`, "package/index.js", "module.exports = 42")
	crate := tarOf("left-1.0.0/Cargo.toml", "[package]\nname='left'\nversion='1.0.0'\n", "left-1.0.0/src/lib.rs", "")
	body, found := map[string]string{
		"/left": fmt.Sprintf(`{"name":"left","dist-tags":{"latest":"1.0.0"},"time":{"1.0.0":"2020-01-01T00:00:00Z"},
			"versions":{"1.0.0":{"name":"left","version":"1.0.0","dist":{"tarball":"%s/left/-/left-1.0.0.tgz","shasum":"%x"}}}}`, r.url, sha1.Sum([]byte(tarball))),
		"/left/-/left-1.0.0.tgz": tarball,

		"/config.json":                `{"dl":"` + r.url + `/crates"}`,
		"/le/ft/left":                 fmt.Sprintf(`{"name":"left","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`, sha256.Sum256([]byte(crate))),
		"/crates/left/1.0.0/download": crate,

		"/" + module + "/@v/list":        "v1.0.0\n",
		"/" + module + "/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
		"/" + module + "/@v/v1.0.0.mod":  "module " + module + "\n",
		"/" + module + "/@v/v1.0.0.zip":  zipOf(module+"@v1.0.0/go.mod", "module "+module+"\n", module+"@v1.0.0/a.go", "package left\n"),

		"/simple/left/": `<a href="/` + wheel + `">` + wheel + "</a>",
		"/" + wheel: zipOf("left.py", "", "left-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: left\nVersion: 1\n", "left-1.dist-info/RECORD", "",
			"left-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),

		"/g/left/1/left-1.pom": "<project><modelVersion>4.0.0</modelVersion>" + leftPOM + "<packaging>pom</packaging></project>",
	}[request.URL.Path]
	if !found {
		http.NotFound(w, request)
		return
	}
	fmt.Fprint(w, body)
}

// tarOf packs names and contents, in turn. Writing to memory cannot fail.
func tarOf(files ...string) string {
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressor)
	for i := 0; i < len(files); i += 2 {
		_ = archive.WriteHeader(&tar.Header{Name: files[i], Mode: 0o644, Size: int64(len(files[i+1]))})
		fmt.Fprint(archive, files[i+1])
	}
	archive.Close()
	compressor.Close()
	return packed.String()
}

func zipOf(files ...string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for i := 0; i < len(files); i += 2 {
		file, _ := archive.Create(files[i])
		fmt.Fprint(file, files[i+1])
	}
	archive.Close()
	return packed.String()
}
