package redact_test

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/redact"
)

const hostKey = "host/key+of&no(known)form"

// random is made here, so that no scanner takes this file for a leak.
func random(n int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	source, text := rand.New(rand.NewPCG(uint64(n), 1)), make([]byte, n)
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

// secrets are texts in which what must go stands between « and ».
func secrets() []string {
	const begin, end = "-----BEGIN RSA PRIVATE KEY-----", "-----END RSA PRIVATE KEY-----"
	line, last := "«"+random(64)+"»", "«"+random(6)+"==»"
	return []string{
		"x«" + hostKey + "»y", "?k=«host%2Fkey%2Bof%26no%28known%29form»", "(A_TOKEN=«x1" + hostKey + "»)",
		"# «sk-proj-" + random(48) + "».", "«sk-ant-api03-" + random(90) + "»", `"a\n«ghp_` + random(36) + `»"`,
		"«glpat-" + random(20) + "».", "id «AKIA" + strings.ToUpper(random(16)) + "»", "«AIza" + random(35) + "»",
		"«xoxb-1234567890-" + random(24) + "»", "«sk_live_" + random(24) + "»", "«npm_" + random(36) + "»",
		"«pypi-AgE" + random(60) + "»", "\x1b[31m«hf_" + random(34) + "»", "«eyJ" + random(20) + ".eyJ" + random(30) + "." + random(43) + "»",
		begin + "\n" + line + "\n" + line + "\n" + last + "\n" + end + "\ndone\n",
		begin + "\r\nProc-Type: 4,ENCRYPTED\r\n\r\n" + line + "\r\n" + last + "\r\n" + end,
		`{"private_key": "` + begin + `\n` + line + `\n«` + random(30) + `\/` + random(33) + `»\n` + last + `\n` + end + `\n"}`,
		"a.pem:1:" + begin + "\na.pem:2:" + line + "\na.pem:3:" + last + "\na.pem:4:" + end,
		begin + " " + line + " " + last + " " + end, begin + "\n" + line + "\nFinished\n",
		line + "\n" + line + "\n" + last + "\n" + end, "==> a <==\n" + line + "\n" + last + "\n" + end,
		"postgres://app:«s3cr@t»@db:5432/x", "redis://:«hunter»@cache", "https://«ghp_" + random(36) + "»:«x-oauth-basic»@host",
		"Authorization: Bearer «opaque-value»", `{"Authorization": "Basic «dXNlcjpwYXNz»"}`,
		"SERVICE_API_KEY=«private-value-8d1e7c»", "export DB_PASSWORD=«p&ss;w0rd» # note", "MY_TOKEN='«abcdefgh»'\r\n",
		`DB_PASS="«correct horse battery»"`, "run PGPASSWORD=«swordfish» psql", "SECRET_KEY_BASE=«" + random(64) + "»",
		"  password: «hunter2»\n", "POSTGRES_PASSWORD: «swordfish»", `{"apiKey":"«private-value»","n":1}`, `{\"password\":\"«hunter2»\"}`,
		"aws_secret_access_key = «" + random(20) + "/" + random(19) + "»", "client_secret: «super-secret-value»",
		`API_KEY: str = "«` + random(24) + `»"`, `token := "«` + random(32) + `»"`, "//host/:_authToken=«" + random(30) + "»",
		"GET /?access_token=«" + random(20) + "»&x=1", "Server=db;Password=«Pa55word!»;Pooling=true", "PASSWORD=«caf\xe9-1»",
		"SECRET_KEY = '«django-insecure-k#2(x!9z$w^»'", "--password=«hunter2» -v",
		"DB_PASSWORD=«correct.horse.battery»\n", "API_KEY=«PLAIN_OLD_WORDS»", "DEPLOY_TOKEN=«BLUE_HERON_2041»", "APP_SECRET='«two words»'",
		"  secret_key_base: «" + strings.Repeat("3f9a0c7e", 16) + "»", `config.secret_key_base = "«` + random(40) + `»"`,
		`secretKeyBase: '«dev-secret-1»'`, "api_key_prod: «" + random(32) + "»", `"api_key_2": "«` + random(32) + `»"`,
		"S3_KEY=«abc/" + random(36) + "»", `"password": "«Swordfish»"`, `"new_password": "«Contraseña1»"`, "DB_PASSWORD=«Contraseña»",
		`"access_token": "«AbcdEfghIjklMnop»"`, `"password": "«пароль123»"`,
		"-----BEGIN «AKIA" + strings.ToUpper(random(16)) + "»",
	}
}

const code = `token = lexer.next()
API_KEY = os.getenv("X")
API_KEY=os.environ["API_KEY"],
MAX_TOKENS=4096
API_KEY=settings.api_key
API_KEY=OPENAI_API_KEY
HELP_KEY=KEY_F1
CACHE_KEY = "user"
API_KEY=${VAR}
export TOKEN="$(cat file)"
PASSWORD=$DB_PASSWORD
OPENAI_API_KEY=your-key-here
OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx
API_KEY=
API_KEY_FILE=/run/secrets/key1
PWD=/home/user2/project
password: str
password: Optional[str] = None
secret: Uint8Array;
password = new_password2
	PrivateKey: testP256PrivateKey,
var GESTURE_KEY='__gestures';
connect(password=password, api_key=config.key2)
if password == "hunter2":
ACCESS_TOKEN = "access_token"
API_KEY_ENV = "OPENAI_API_KEY"
"password": "Enter your password",
token: ${{ secrets.GITHUB_TOKEN }}
"integrity": "sha512-9fkkDevMefjg0mmzWFBW8YkFP91OrizzkW3diF7CpG+S2EYdy4+TVfGwz1zeF8x7hCx1ovSPTOE9Ngib74qqUg==",
"js-tokens": "^4.0.0",
if bytes.HasPrefix(pem, "-----BEGIN PRIVATE KEY-----") { return ParsePKCS8PrivateKeyFromBytesWithoutPassword(pem) }
const end = "-----END PRIVATE KEY-----"
Authorization: Bearer ${token}
Authorization: Bearer YOUR_TOKEN
http://localhost:8080/a@b https://user:password@host ssh://git@host:22
<div class="sk-fading-circle-container task-1234567890abcdefghij">
password = "[REDACTED]"
"old_password": "Contraseña", "access_token": "Zugriffstoken", "api_key": "API-Schlüssel", "confirm_password": "Confirmar"
"PASSWORD": "Wachtwoord", "password": "Пароль:", "short_password": "密码至少8位"
password: salasana
msg.password=Lösenord
s3_key=uploads/2024/05/9f8a7b6c-5d4e-4f3a-b2c1-0d9e8f7a6b5c
S3_KEY=uploads/avatar
"file_key": "a1b2c3d4e5f6a7b8c9d0e1f2.jpg", "s3Key": "uploads/a8Fk2LmQ9zX4vB7nR1tY"
secret_key_base: <%= ENV["SECRET_KEY_BASE"] %>
-----BEGIN CERTIFICATE-----
MIIB0zCCAX2gAwIBAgIJAI/M7BYjwB+uMA0GCSqGSIb3DQEBBQUAMEUxCzAJBgNV
-----END CERTIFICATE-----
`

var unmark = strings.NewReplacer("«", "", "»", "")

func TestSecretsAreReplacedExactly(t *testing.T) {
	r := redact.New(hostKey).InFile("f")
	for _, marked := range secrets() {
		var want strings.Builder
		for part := range strings.SplitSeq(marked, "»") {
			plain, secret, found := strings.Cut(part, "«")
			if want.WriteString(plain); found {
				want.WriteString(r.Marker(secret))
			}
		}
		if got := r.String(unmark.Replace(marked)); got != want.String() {
			t.Errorf("%q became %q", marked, got)
		}
	}
}

func TestCodeIsLeftAloneAndNotCopied(t *testing.T) {
	r := redact.New(hostKey, "ollama", "EMPTY", "", "password", "sk-no-key-required")
	for _, span := range r.Find(code + `ollama EMPTY sk-no-key-required "password": "Contrase\u00f1a"`) {
		t.Errorf("found a secret after %q", code[max(span.Start-30, 0):min(span.Start, len(code))])
	}
	if n := testing.AllocsPerRun(10, func() { r.String(code) }); n > 0 {
		t.Errorf("clean text took %v allocations", n)
	}
}

func TestKnownHidesOnlyTheHostsKeys(t *testing.T) {
	r, other := redact.New(hostKey+"\n"), "API_KEY=private-value-1 "
	if got := r.Known(other + hostKey); got != other+r.Marker(hostKey) {
		t.Errorf("got %q", got)
	}
	var out strings.Builder
	w := r.KnownWriter(&out)
	_, _ = io.WriteString(w, other+hostKey[:3])
	if out.String() != other {
		t.Errorf("passed on %q", &out)
	}
}

func TestAMarkerFollowsFromTheKeyThePlaceAndTheSecret(t *testing.T) {
	key := redact.NewKey()
	r := redact.New().WithKey(key)
	marker := r.InFile("a").Marker("hunter2")
	if later := redact.New(hostKey).WithKey(key); later.InFile("a").Marker("hunter2") != marker {
		t.Error("the same key gave another marker")
	}
	for i, other := range []string{
		r.InFile("a").Marker("hunter3"), r.InFile("b").Marker("hunter2"), r.InCommands().Marker("hunter2"), r.Marker("hunter2"),
		redact.New().InFile("a").Marker("hunter2"),
	} {
		if other == marker {
			t.Errorf("marker %d is the same", i)
		}
	}
	if r.Marker("hunter2") != r.Marker("hunter3") {
		t.Error("chosen text can be told apart by its marker")
	}
	var none *redact.Redactor
	if none.InFile("a").String("PASSWORD=hunter2") != "PASSWORD=hunter2" {
		t.Error("a nil Redactor acted")
	}
}

func TestAPromptGivesUpNoKeyOfTheHost(t *testing.T) {
	text, secrets := redact.New(hostKey).Prompt("PASSWORD=hunter2 " + hostKey + " (A_TOKEN=x1" + hostKey + ")")
	marker, _, _ := strings.Cut(strings.TrimPrefix(text, "PASSWORD="), " ")
	if len(secrets) != 1 || string(secrets[marker]) != "hunter2" || strings.Contains(text, hostKey) {
		t.Errorf("got %q and %q", text, secrets)
	}
}

func FuzzEscapedMarkers(f *testing.F) {
	f.Add(`a\u00`, []byte{0, 1, 2, 3})
	f.Add("100%", []byte{1, 1, 0})
	f.Add("", []byte{3, 2})
	f.Add("", []byte{})
	f.Fuzz(func(t *testing.T, before string, layers []byte) {
		marker := redact.New().Marker("")
		text := marker
		for _, layer := range layers[:min(len(layers), 4)] {
			var spelled strings.Builder
			for _, b := range []byte(text) {
				fmt.Fprintf(&spelled, `\u%04x`, b)
			}
			text = []string{strconv.Quote(text), spelled.String(), url.QueryEscape(text), regexp.QuoteMeta(text)}[layer%4]
		}
		if !slices.Contains(slices.Collect(redact.EscapedMarkers(before+" "+text)), marker) {
			t.Errorf("missed it in %q", text)
		}
	})
}

func TestFlushPassesPromptsAndHoldsSecrets(t *testing.T) {
	for text, want := range map[string]string{
		"Password: ": "Password: ", "Name": "Name", ">>> ": ">>> ", "up\ndone\n": "up\ndone\n", "Enter token:": "Enter token:",
		"API_KEY=abc": "API_KEY=", "see ghp_12": "see ", "a " + hostKey[:9]: "a ",
	} {
		var out strings.Builder
		w := redact.New(hostKey).Writer(&out)
		_, _ = io.WriteString(w, text)
		if err := w.Flush(); err != nil || out.String() != want {
			t.Errorf("of %q, passed on %q, %v", text, &out, err)
		}
	}
}

func checkStream(t *testing.T, text string, seed uint64) {
	t.Helper()
	r, source := redact.New(hostKey).InFile("f"), rand.New(rand.NewPCG(seed, 2))
	want := r.String(text)
	if strings.Count(want, "\n") != strings.Count(text, "\n") {
		t.Fatalf("%q lost lines: %q", text, want)
	}
	for _, most := range []int{1, 7, 900} {
		var all, known strings.Builder
		a, k := r.Writer(&all), r.KnownWriter(&known)
		for rest := text; rest != ""; {
			n := min(1+source.IntN(most), len(rest))
			_, _ = io.WriteString(io.MultiWriter(a, k), rest[:n])
			rest = rest[n:]
		}
		if a.Close() != nil || k.Close() != nil || all.String() != want || known.String() != r.Known(text) {
			t.Fatalf("in chunks of up to %d, %q became\n%q, not\n%q", most, text, &all, want)
		}
	}
	var flushed strings.Builder
	w := r.Writer(&flushed)
	for i := range len(text) {
		_, _ = w.Write([]byte{text[i]})
		_ = w.Flush()
	}
	if w.Close() != nil || !strings.Contains(text, "-----END") && flushed.String() != want {
		t.Fatalf("when flushed, %q became\n%q, not\n%q", text, &flushed, want)
	}
	for _, span := range r.Find(want) {
		t.Fatalf("a second pass finds %q after %q", want[span.Start:span.End], want[max(span.Start-300, 0):span.Start])
	}
}

func TestChunksDoNotMatter(t *testing.T) {
	parts := append(secrets(), strings.Split(code, "\n")...)
	for seed := range uint64(200) {
		source := rand.New(rand.NewPCG(seed, 3))
		var text strings.Builder
		for range 40 {
			text.WriteString(unmark.Replace(parts[source.IntN(len(parts))]) + []string{"\n", "\r\n", " "}[source.IntN(3)])
		}
		checkStream(t, text.String(), seed)
	}
}

func TestAWriterHoldsLittleOfAnEndlessLine(t *testing.T) {
	for _, unit := range []string{"a", "sk-", "key=", random(64) + "\n"} {
		var out bytes.Buffer
		w := redact.New().Writer(&out)
		_, _ = io.WriteString(w, "A_KEY="+strings.Repeat(unit, 2<<20/len(unit)))
		before := out.Len()
		if err := w.Close(); err != nil || before == 0 || out.Len()-before > 256<<10 {
			t.Errorf("%q: %d bytes before Close and %d after, %v", unit, before, out.Len(), err)
		}
	}
}

func FuzzStream(f *testing.F) {
	for _, text := range append(secrets(), strings.Split(code, "\n")...) {
		f.Add(unmark.Replace(text), uint64(0))
	}
	f.Fuzz(checkStream)
}

// TestCorpus lists what is found in the folders that REDACT_CORPUS names, and
// fails if that is more than one line in ten thousand.
func TestCorpus(t *testing.T) {
	dirs := filepath.SplitList(os.Getenv("REDACT_CORPUS"))
	if len(dirs) == 0 {
		t.Skip("REDACT_CORPUS names no folders of source code")
	}
	r := redact.New()
	for _, dir := range dirs {
		files, lines, found := 0, 0, 0
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "site-packages" {
				return fs.SkipDir
			}
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			raw, err := os.ReadFile(path)
			if bytes.IndexByte(raw, 0) >= 0 {
				return err
			}
			text := string(raw)
			files, lines = files+1, lines+strings.Count(text, "\n")
			for _, span := range r.Find(text) {
				if !strings.Contains(text[span.Start:min(span.End+8<<10, len(text))], " KEY-----") {
					found++
					t.Logf("%s: %q %.50q", path, text[max(span.Start-30, 0):span.Start], text[span.Start:span.End])
				}
			}
			return err
		})
		t.Logf("%s: %d found outside key blocks, in %d lines of %d files", dir, found, lines, files)
		if err != nil || found*10000 > lines {
			t.Errorf("too many, or %v", err)
		}
	}
}

func BenchmarkString(b *testing.B) {
	source, err := os.ReadFile("scanner.go")
	if err != nil {
		b.Fatal(err)
	}
	r := redact.New(hostKey)
	for name, unit := range map[string]string{
		"source": string(source), "numbers": "123456\n", "base64": random(76) + "\n", "equals": "=", "dashes": "-",
		"log":      "2024-01-02 10:11:12 INFO request done path=/api/items status=200 took=12ms\n",
		"settings": "a_key=", "prefixes": "sk-", "jwt": "eyJ-", "urls": "://a:", "armour": "-----BEGIN PRIVATE KEY-----a a ",
	} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				r.String(text)
			}
		})
	}
}
