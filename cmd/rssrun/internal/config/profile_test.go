package config

import (
	"cmp"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
)

// setKeys gives each known key variable its own name as a value.
func setKeys(t *testing.T) {
	protocols, others := Keys()
	for _, name := range slices.Concat(protocols, others, []string{"MINE"}) {
		t.Setenv(name, name)
	}
	t.Setenv("ANTHROPIC_BASE_URL", "")
	t.Setenv("AZURE_OPENAI_ENDPOINT", "")
}

func TestAKeyGoesOnlyWhereItBelongs(t *testing.T) {
	setKeys(t)
	const own = "[profile.p]\nprotocol = 'openai'\nbase_url = 'https://own/v1'\n"
	for _, test := range []struct{ file, env, args, want string }{
		{"", "http://env", "", "http://env OPENAI_API_KEY"},
		{"", "", "--provider=openai-responses --base-url=http://flag", "http://flag OPENAI_API_KEY"},
		{"", "http://env", "--provider=anthropic", "https://api.anthropic.com ANTHROPIC_API_KEY"},
		{"base_url = 'http://file'", "", "--provider=anthropic", "https://api.anthropic.com ANTHROPIC_API_KEY"},
		{"provider = 'anthropic'\nbase_url = 'http://file'", "http://env", "", "http://file ANTHROPIC_API_KEY"},
		{"provider = 'anthropic'\nbase_url = 'http://file'", "", "--provider=openai", "https://api.openai.com/v1 OPENAI_API_KEY"},
		{"", "http://env", "--provider=ollama", "http://localhost:11434/v1 "},
		{"", "http://env", "--provider=groq", "https://api.groq.com/openai/v1 GROQ_API_KEY"},
		{"", "", "--provider=groq --base-url=http://api.groq.com", "http://api.groq.com "},
		{"", "", "--provider=vllm --base-url=http://gpu", "http://gpu VLLM_API_KEY"},
		{"", "", "--provider=azure --base-url=https://mine", "https://mine AZURE_OPENAI_API_KEY"},
		{own, "https://own/v1", "--provider=p", "https://own/v1 "},
		{own, "", "--provider=p --base-url=http://flag", "http://flag "},
		{"provider = 'p'\nbase_url = 'http://file'\n" + own + "key_env = 'MINE'", "http://env", "", "https://own/v1 MINE"},
		{own + "key_env = 'MINE'", "", "--provider=p --base-url=https://OWN:443/v2", "https://OWN:443/v2 MINE"},
		{own + "key_env = 'MINE'", "", "--provider=p --base-url=https://own:444/v1", "https://own:444/v1 "},
		{"[profile.openai]\nkey_env = 'MINE'", "http://env", "", "https://api.openai.com/v1 MINE"},
		{"[profile.openai]\nmodel = 'm'", "http://env", "", "http://env OPENAI_API_KEY"},
		{"[profile.groq]\nbase_url = 'http://proxy'", "", "--provider=groq", "http://proxy "},
		{"[profile.ollama]\nprotocol = 'anthropic'", "", "--provider=ollama", "http://localhost:11434/v1 "},
		{"[profile.p]\npreset = 'azure'\nbase_url = 'https://mine'", "", "--provider=p", "https://mine AZURE_OPENAI_API_KEY"},
		{"[profile.p]\npreset = 'azure'\nbase_url = 'https://mine'", "", "--provider=p --base-url=http://flag", "http://flag "},
	} {
		options, err := resolve(t, test.file, test.env, strings.Fields(test.args)...)
		endpoint := provider.Endpoint{BaseURL: options.address()}
		_, refused := options.profile().authorize(&endpoint, options.route())
		if got := endpoint.BaseURL + " " + endpoint.APIKey; got != test.want || err != nil || refused != nil {
			t.Errorf("%+v: got %q, %v, %v", test, got, err, refused)
		}
	}
}

func TestMistakesInAProfileAreNamedAndNoKeyIsShown(t *testing.T) {
	const p = "model = 'm'\nprovider = 'p'\n[profile.p]\nprotocol = 'openai'\nbase_url = 'http://a'\n"
	for file, want := range map[string]string{
		"provider = 'q'\n[profile.p]\npreset = 'groq'": "a profile in config.toml (p)",
		"[profile.p]\nmodel = 'm'":                     "needs a protocol",
		"[profile.p]\nprotocol = 'ollama'":             "write preset",
		"[profile.p]\npreset = 'anthropic'":            "write protocol",
		"[profile.script]\npreset = 'groq'":            "name is taken",
		"[profile.groq]\nbase_url = 'hunter2'":         "not an http",
		"[profile]\nmodel = 'm'":                       "profile.model: takes a table",
		"profile = 'p'":                                "[profile.NAME]",
		"api_key = 'hunter2'":                          "key_env",
		"[profile.llama.cpp]\nmodel = 'm'":             "a name with a dot goes in quotes",
		p + "api_key = 'hunter2'":                      "key_env",
		p + "key_env = 'gsk_hunter2'":                  "never the key itself",
		p + "key_env = 'HUNTER20123456789ABCDEF'":      "never the key itself",
		p + "key_env = hunter2":                        "config.toml:6:",
		p + "key_env = 'UNSET_KEY'":                    "set UNSET_KEY",
		p + "key_header = 'X-Key: hunter2'":            "only a header's name",
		p + "key_header = 'X-Key'":                     "no key to carry",
		p + "headers = { A = 'x$hunter2' }":            "dollar sign as $$",
		p + "headers = { A = '${OPEN' }":               "write a variable as",
		p + "headers = { A = '${UNSET_KEY}' }":         "needs the variable UNSET_KEY",
		p + "headers = ['A: hunter2']":                 "takes a table",
		p + "extra_body = { messages = 1 }":            "messages",
		p + "max_turns = 3":                            "above the first table",
		p + "temperature = '0,7'":                      "not a temperature",
		p + "temperature = nan":                        "not a temperature",
		p + "idle_timeout = 30":                        "time with a unit",
		p + "reasoning_effort = 'hard'":                "low, medium, high",
		p + "send_reasoning = 'no'":                    "true or false",
		p + "fallback_models = 'x'":                    "takes a list",
		p + "tokens_per_minute = -1":                   "cannot be negative",
		p + "cheaper_model = 'x'":                      `[profile.p.price."x"]`,
		p + "[profile.p.price.m]\ninput = -1":          "not negative",
		p + "[profile.p.price.m]\ninput = '$3'":        "takes a number",
		"max_cost = 1\n" + p:                           `[profile.p.price."m"]`,
		"provider = 'azure'\nmodel = 'm'":              "AZURE_OPENAI_ENDPOINT",
	} {
		t.Setenv("AZURE_OPENAI_ENDPOINT", "")
		options, err := resolve(t, file, "")
		if err == nil {
			_, err = options.NewProvider()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(strings.ToLower(err.Error()), "hunter2") {
			t.Errorf("%s\ngot %v, want %q", file, err, want)
		}
	}
}

const pricedProfile = `temperature = 1
[profile.p]
preset = "ollama"
model = "big"
context_window = 9000
temperature = 0
reasoning_effort = "high"
fallback_models = ["big", "small"]
cheaper_model = "small"
requests_per_minute = 5
price."*" = { input = 3, output = 1.5 }
`

func TestAProfileShapesTheRunUntilItMovesToAnotherProvider(t *testing.T) {
	setKeys(t)
	first, err := resolve(t, pricedProfile, "", "--provider=p", "--max-tokens=9", "--max-output-tokens=7", "--base-url=http://a/v1/")
	s := first.Settings()
	got := []any{s.Model, s.ContextWindow, *cmp.Or(s.Temperature, new(-1.0)), s.ReasoningEffort, s.Fallbacks, s.CheaperModel, s.Prices, s.Rate}
	want := []any{
		"big", 9000, 0.0, "high", []string{"small"}, "small",
		map[string]provider.Price{"": {Input: 3, Output: 1.5}}, host.Rate{Key: "http://a:80", RequestsPerMinute: 5},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	moved := later(t, Restore, first, pricedProfile, "http://env", "--provider=anthropic --model=c --max-tokens=0")
	s = moved.Settings()
	got = []any{moved.BaseURL, s.ContextWindow, *s.Temperature, s.ReasoningEffort, s.MaxOutputTokens, len(s.Fallbacks) + len(s.Prices), s.Rate, s.Limits.MaxTokens}
	if want = []any{"", 0, 1.0, "", 7, 0, host.Rate{}, host.Unlimited}; !reflect.DeepEqual(got, want) {
		t.Errorf("after the move: %v", got)
	}
}

func TestSecretsOfEveryProfileAndURLAreKnown(t *testing.T) {
	t.Setenv("MINE", "key")
	t.Setenv("GATE", "Bearer from-variable")
	t.Setenv("ANTHROPIC_BASE_URL", "http://a?code=in-environment")
	dirs := Dirs{Config: t.TempDir()}
	file := `[profile.groq]
key_env = "MINE"
base_url = "http://u:in-profile@a"
headers = { X-Gate = "${GATE}", X-Auth = "Token literal", X-Title = "public" }`
	if err := os.WriteFile(dirs.File(), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	flagged := Options{BaseURL: "http://u:in-flag@a"}
	got := append(Secrets(dirs), flagged.Secrets()...)
	for _, want := range []string{"key", "from-variable", "in-environment", "in-profile", "literal", "in-flag"} {
		if !slices.Contains(got, want) {
			t.Errorf("%q is missing", want)
		}
	}
	if slices.Contains(got, "public") {
		t.Error("a plain header counts as a secret")
	}
}
