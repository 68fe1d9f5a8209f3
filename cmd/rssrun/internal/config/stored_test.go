package config

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/rssrun/rssrun/host"
)

// later settles the options of a command that follows a stored run.
func later(t *testing.T, settle func(Dirs, *Flags, host.Settings) (Options, error), stored Options, file, baseURL, args string) Options {
	t.Helper()
	t.Setenv("OPENAI_BASE_URL", baseURL)
	dirs, set := Dirs{Config: t.TempDir()}, pflag.NewFlagSet("test", pflag.ContinueOnError)
	flags := AddOverrides(set)
	if err := os.WriteFile(dirs.File(), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := set.Parse(strings.Fields(args)); err != nil {
		t.Fatal(err)
	}
	options, err := settle(dirs, flags, stored.Settings())
	if err != nil {
		t.Fatal(err)
	}
	return options
}

func TestAStoredRunKeepsEverySettingThatNoFlagChanges(t *testing.T) {
	want, err := resolve(t, "[[rule]]\naction = 'deny'\npath = 'x'", "http://first", strings.Fields(`-C=/w --model=m --context-window=9 --mode=ask
		--sandbox=off --network --allow-host=a.test --publish=3000 --allow-read=/r --allow-write=/x --env=A --max-turns=0 --max-tool-calls=7 --timeout=2d
		--max-tool-output-bytes=999 --max-memory=1MiB --max-guest-time=3s --max-tokens=5 --max-cost=0.5 --temperature=0
		--max-output-tokens=6 --reasoning-effort=low --first-byte-timeout=1s --idle-timeout=0 --agent=a=a.wasm --mcp-config=m.json`)...)
	if err != nil {
		t.Fatal(err)
	}
	got := later(t, Restore, want, "model = 'other'\nmode = 'workspace'\nmax_turns = 3\nenv = ['B']", "http://second", "--max-tool-calls=8")
	if want.MaxToolCalls = 8; !reflect.DeepEqual(got.Settings(), want.Settings()) || got.IdleTimeout != want.IdleTimeout || len(got.Agents) != 1 {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestWhichModelALaterCommandTalksTo(t *testing.T) {
	served, scripted := defaults(), defaults()
	served.Model, served.BaseURL = "m", "http://u:old@a/v1"
	scripted.Provider, scripted.Script = scriptProvider, "/s.toml"
	for name, test := range map[string]struct {
		settle                func(Dirs, *Flags, host.Settings) (Options, error)
		stored                Options
		file, env, args, want string
	}{
		"credentials come from the environment": {Restore, served, "", "http://u:new@a/v1/", "", "openai m http://u:new@a/v1/"},
		"or from the file":                      {Restore, served, "base_url = 'http://a/v1?key=k'", "http://b/v1", "", "openai m http://a/v1?key=k"},
		"but never from another server's URL":   {Restore, served, "", "http://u:new@b/v1", "", "openai m http://a/v1"},
		"a new provider starts from the config": {Restore, scripted, "model = 'c'", "http://b", "--provider=openai", "openai c http://b"},
		"a continuation keeps the model":        {ResolveAfter, served, "", "", "", "openai m http://a/v1"},
		"on the server that is chosen now":      {ResolveAfter, served, "", "http://b", "", "openai m http://b"},
		"unless a model is chosen":              {ResolveAfter, served, "model = 'gpt-9'", "", "", "openai gpt-9 "},
		"whose name leads somewhere":            {ResolveAfter, served, "model = 'c'", "", "", "openai c http://a/v1"},
		"or another provider":                   {ResolveAfter, scripted, "", "", "--provider=openai", "openai  "},
	} {
		got := later(t, test.settle, test.stored, test.file, test.env, test.args)
		if got := got.Provider + " " + got.Model + " " + got.BaseURL; got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
