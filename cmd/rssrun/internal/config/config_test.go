package config

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"

	"github.com/rssrun/rssrun/host"
)

func resolve(t *testing.T, file, baseURL string, args ...string) (Options, error) {
	t.Helper()
	t.Setenv("OPENAI_BASE_URL", baseURL)
	dirs := Dirs{Config: t.TempDir()}
	if err := os.WriteFile(dirs.File(), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	set := pflag.NewFlagSet("test", pflag.ContinueOnError)
	flags := AddFlags(set)
	if err := set.Parse(args); err != nil {
		return Options{}, err
	}
	return Resolve(dirs, flags)
}

// savedForms returns text as various editors save it.
func savedForms(text string) map[string]string {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	return map[string]string{
		"clean": text, "BOM": "\ufeff" + text, "CRLF": crlf, "UTF-16LE": little, "UTF-16BE": big,
		"CR": strings.ReplaceAll(text, "\n", "\r"), "no final newline": strings.TrimSuffix(text, "\n"),
	}
}

func TestFlagsBeatTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	for _, test := range []struct{ env, flag, want string }{
		{"", "--model=m", "http://file"},
		{"http://env", "--model=m", "http://env"},
		{"http://env", "--base-url=http://flag", "http://flag"},
	} {
		if got, err := resolve(t, `base_url = "http://file"`, test.env, test.flag); err != nil || got.BaseURL != test.want {
			t.Errorf("got %q, %v; want %q", got.BaseURL, err, test.want)
		}
	}
}

func TestOnlyGivenFlagsReplaceTheFile(t *testing.T) {
	const file = "max_turns = 5\nmax_tool_calls = 0\nmax_memory = '64MiB'\ntimeout = '1m'\nenv = ['A']\n"
	got, err := resolve(t, file, "", "--max-turns=200", "--max-tool-output-bytes=1025", "--env=B", "--env=C")
	want := host.Limits{
		MaxTurns: 200, MaxToolCalls: host.Unlimited, Timeout: time.Minute,
		MaxToolOutputBytes: 1025, MaxMemory: 64 << 20, MaxGuestTime: 10 * time.Second,
	}
	if settings := got.Settings(); err != nil || settings.Limits != want || !slices.Equal(settings.Env, []string{"B", "C"}) {
		t.Errorf("got %+v, %v", settings, err)
	}
}

func TestBadSettingsNameTheirCause(t *testing.T) {
	for _, test := range []struct{ file, flag, want string }{
		{"model = 'm'\n\nengine = 'x'", "", `config.toml:3: unknown key "engine"`},
		{"workspace = '/'", "", `unknown key "workspace"`},
		{"\nmodel = unquoted", "", "config.toml:2:"},
		{"max_memory = 'lots'", "", `config.toml:1: max_memory: "lots" is not a size`},
		{"max_turns = '3'", "", "config.toml:1: max_turns: takes a whole number"},
		{"timeout = 30", "", `config.toml:1: timeout: "30" is not a time with a unit`},
		{"MAX_TURNS = '3'", "", "config.toml:1: MAX_TURNS: takes a whole number"},
		{"[model]", "", "config.toml:1: model: takes text in quotes"},
		{"[[rule]]\nargv = 'git'", "", "config.toml:2: rule.argv: takes a list"},
		{"[[rule]]\naction = 1", "", "config.toml:2: rule.action: takes text in quotes"},
		{"max_turns = -1", "", "config.toml: max-turns cannot be negative"},
		{"model = 'caf\xe9'", "", "save it as UTF-8"},
		{strings.Repeat("#\n", maxConfigBytes), "", "over the limit of 1MiB"},
		{"", "--max-memory=256", "give a unit"},
		{"", "--max-guest-time=0", "at least 1ms"},
		{"", "--env=TOKEN=hunter2", "pass --env TOKEN"},
		{"", "--provider=openai --script=s.toml", "drop --provider openai"},
	} {
		_, err := resolve(t, test.file, "", strings.Fields(test.flag)...)
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestAScriptImpliesItsProviderAndIsFoundFromAnywhere(t *testing.T) {
	fromFile, err := resolve(t, "script = 's.toml'", "")
	if err != nil || fromFile.Provider != scriptProvider || !strings.HasPrefix(fromFile.Script, filepath.Dir(t.TempDir())) {
		t.Errorf("from the file: %+v, %v", fromFile, err)
	}
	fromFlag, err := resolve(t, "provider = 'openai'", "", "--script=s.toml")
	absolute, _ := filepath.Abs("s.toml")
	if want := map[string]string{"provider": "script", "script": absolute}; err != nil || !maps.Equal(fromFlag.Settings().Labels, want) {
		t.Errorf("from the flag: %+v, %v", fromFlag, err)
	}
}

func TestATildeInAFlagIsTheHomeFolder(t *testing.T) {
	home, _ := os.UserHomeDir()
	got, err := resolve(t, "", "", "--workspace=~/a", "--script=~/a", "--allow-read=~/a")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{got.Workspace, got.Script, got.AllowRead[0]} {
		if filepath.Clean(path) != filepath.Join(home, "a") {
			t.Errorf("got %s", path)
		}
	}
}

func TestLabelsHoldNoCredentials(t *testing.T) {
	options, err := resolve(t, "", "https://user:secret@models.test/v1?key=secret&api-version=2#secret")
	if got := options.Settings().Labels["base_url"]; err != nil || got != "https://models.test/v1?api-version=2" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnlyOpenAINeedsAKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "")
	for baseURL, needsKey := range map[string]bool{"": true, "https://api.openai.com/v1/": true, "http://127.0.0.1:1/v1": false} {
		options := Options{Provider: openAIProvider, Model: "m", BaseURL: baseURL}
		if _, err := options.NewProvider(); (err != nil) != needsKey {
			t.Errorf("%q: %v", baseURL, err)
		}
	}
}

func TestTextMeansTheSameHoweverItWasSaved(t *testing.T) {
	want, _ := resolve(t, "", "", "--model=größe", "--max-turns=3")
	for form, file := range savedForms("model = 'größe'\nmax_turns = 3\n") {
		if got, err := resolve(t, file, ""); err != nil || !reflect.DeepEqual(got.Settings(), want.Settings()) {
			t.Errorf("config, %s: %+v, %v", form, got, err)
		}
	}
	for form, prompt := range savedForms("fix\ngröße\n") {
		if got, err := ReadPrompt(strings.NewReader(prompt)); err != nil || got != "fix\ngröße" {
			t.Errorf("prompt, %s: %q, %v", form, got, err)
		}
	}
	path := filepath.Join(t.TempDir(), "input.json")
	for form, input := range savedForms("{\n \"größe\": 1.50\n}\n") {
		if err := os.WriteFile(path, []byte(input), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadInput(path); err != nil || string(got) != `{"größe":1.50}` {
			t.Errorf("input, %s: %s, %v", form, got, err)
		}
	}
}

func TestDirs(t *testing.T) {
	root := t.TempDir()
	at := func(path string) string { return filepath.Join(root, path) }
	expect := func(want Dirs) {
		t.Helper()
		if got, err := FindDirs(); err != nil || got != want {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
	for name, value := range map[string]string{
		"HOME": root, "USERPROFILE": root, "RSSRUN_HOME": "", "RSSRUN_CACHE": "",
		"XDG_CONFIG_HOME": "relative", "XDG_STATE_HOME": "", "XDG_CACHE_HOME": at("xdg"),
	} {
		t.Setenv(name, value)
	}
	expect(Dirs{at(".config/rssrun"), at(".local/state/rssrun"), at("xdg/rssrun")})
	t.Setenv("RSSRUN_HOME", at("one"))
	expect(Dirs{at("one"), at("one/state"), at("one/cache")})
	t.Setenv("RSSRUN_CACHE", at("fast"))
	expect(Dirs{at("one"), at("one/state"), at("fast")})
}
