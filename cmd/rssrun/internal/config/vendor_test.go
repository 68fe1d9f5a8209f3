package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/catalog"
)

// only sets the given variables and clears the other providers'. A bare word is
// a key, as OPENAI for OPENAI_API_KEY. It returns OPENAI_BASE_URL.
func only(t *testing.T, variables string) string {
	for _, known := range presets() {
		for _, name := range []string{known.keyVariable, known.urlVariable} {
			if name != "" {
				t.Setenv(name, "")
			}
		}
	}
	for word := range strings.FieldsSeq(variables) {
		if name, value, ok := strings.Cut(word, "="); ok {
			t.Setenv(name, value)
		} else {
			t.Setenv(word+"_API_KEY", "key")
		}
	}
	return variable("OPENAI_BASE_URL")
}

// destination says where a prompt would go, or why it would not. It sends none.
func destination(o *Options) string {
	if _, err := o.NewProvider(); err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%s %s %s", o.Model, cmp.Or(o.protocol, o.route().protocol), o.address())
}

const (
	gateway  = "OPENAI_BASE_URL=http://chat "
	messages = "ANTHROPIC_BASE_URL=http://messages "
	azure    = "AZURE_OPENAI AZURE_OPENAI_ENDPOINT=https://r.openai.azure.com "
)

func TestTheModelAndTheKeysChooseTheProvider(t *testing.T) {
	for _, test := range []struct{ env, file, args, want string }{
		{"OPENAI ANTHROPIC", "", "--model=gpt-99", "openai-responses https://api.openai.com"},
		{"OPENAI ANTHROPIC", "", "--model=claude-opus-99", "anthropic https://api.anthropic.com"},
		{"OPENAI XAI", "", "--model=grok-99", "openai https://api.x.ai"},
		{"OPENAI MISTRAL", "", "--model=devstral-99", "openai https://api.mistral.ai"},
		{"OPENAI GEMINI", "", "--model=gemma-4-31b-it", "openai https://generativelanguage"},
		{"OPENAI OPENROUTER", "", "--model=openai/gpt-99", "openai https://openrouter.ai"},
		{"GROQ OPENROUTER", "", "--model=openai/gpt-oss-120b", "openai https://api.groq.com"},
		{azure, "", "--model=gpt-99", "openai-responses https://r.openai.azure.com"},
		{azure + "OPENAI", "", "--model=gpt-99", "https://api.openai.com"},

		{"OPENAI OPENROUTER", "", "--model=claude-opus-99", "set ANTHROPIC_API_KEY"},
		{"OPENAI OPENAI_BASE_URL=https://api.openai.com/v1/", "", "--model=claude-opus-99", "set ANTHROPIC_API_KEY"},
		{"ANTHROPIC " + messages, "", "--model=gpt-99", "set OPENAI_API_KEY"},
		{"OPENAI", "", "--model=gemini-99", "set GEMINI_API_KEY"},
		{"OPENAI", "", "--model=qwen3", "pass --provider NAME"},
		{"OPENAI", "", "--model=gpt-oss-20b", "cannot tell who serves"},
		{"DEEPSEEK", "", "--model=deepseek-r1:8b", "cannot tell who serves"},
		{"ANTHROPIC", "", "--model=anthropic/claude-opus-5.5", "pass --model claude-opus-5-5"},
		{"ANTHROPIC", "", "", "no model"},

		{gateway + "ANTHROPIC", "", "--model=claude-opus-99", "openai http://chat"},
		{gateway + messages, "", "--model=claude-opus-99", "anthropic http://messages"},
		{gateway + messages, "", "--model=gpt-99", "openai http://chat"},
		{messages + "OPENAI", "", "--model=glm-99", "anthropic http://messages"},
		{messages + "ANTHROPIC", "", "--model=claude-opus-99 --base-url=http://flag", "openai http://flag"},
		{"OPENAI", "", "--model=gpt-99 --base-url=https://eu.api.openai.com/v1", "openai-responses"},
		{"OPENAI", "", "--model=mine --base-url=https://r.openai.azure.com", "openai-responses"},
		{"OPENAI", "", "--model=gpt-99 --provider=openai", "openai https://api.openai.com"},
		{"ANTHROPIC", "", "--model=claude-opus-99 --provider=ollama", "openai http://localhost"},
		{"OPENAI", "", "--model=mine --base-url=https://r.openai.azure.cn", "openai-responses"},
		{azure, "", "--model=mine --provider=azure", "openai-responses"},
		{azure, "", "--model=grok-99 --provider=azure", "openai https://r.openai"},
		{azure, "", "--model=mine --provider=azure --base-url=https://r.openai.azure.com/openai/deployments/d?api-version=1", "mine openai https"},
		{azure, "[profile.azure]\nprotocol = 'openai'", "--model=mine --provider=azure", "mine openai https"},

		{"ANTHROPIC", "model = 'claude-opus-99'", "", "claude-opus-99 anthropic"},
		{"ANTHROPIC", "model = 'claude-opus-99'", "--provider=anthropic", "claude-opus-99 anthropic"},
		{"ANTHROPIC", "model = 'gpt-99'", "--provider=anthropic", "no model"},
		{"ANTHROPIC", "base_url = 'http://file'", "--model=claude-opus-99", "openai http://file"},
		{"ANTHROPIC", "provider = 'ollama'", "--model=claude-opus-99", "openai http://localhost"},
		{"MINE", "[profile.anthropic]\nkey_env = 'MINE_API_KEY'", "--model=claude-opus-99", "anthropic https://api.anthropic.com"},
		{"OPENAI", "[profile.openai]\nmodel = 'mine'", "", "mine openai-responses"},
		{"OPENAI", "[profile.openai]\nomit_fields = ['stream_options']", "--model=gpt-99", "gpt-99 openai https"},
		{"", "[profile.xai]\nprotocol = 'openai'\nbase_url = 'https://api.x.ai/v1'\nheaders = { Authorization = 'k' }", "--model=grok-99", "openai https://api.x.ai"},
	} {
		options, err := resolve(t, test.file, only(t, test.env), strings.Fields(test.args)...)
		if got := destination(&options); err != nil || !strings.Contains(got, test.want) {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}

func TestTheFilesWindowIsForItsOwnModelsProvider(t *testing.T) {
	only(t, "")
	for _, test := range []struct {
		filed, asked string
		want         int
	}{{"claude-a", "", 99}, {"claude-a", "claude-b", 99}, {"claude-a", "gpt-b", 0}, {"gpt-a", "claude-b", 0}, {"gpt-a", "gpt-b", 99}} {
		args := slices.DeleteFunc([]string{"--model=" + test.asked}, func(string) bool { return test.asked == "" })
		if got, err := resolve(t, "context_window = 99\nmodel = '"+test.filed+"'", "", args...); err != nil || got.ContextWindow != test.want {
			t.Errorf("%+v: got %d, %v", test, got.ContextWindow, err)
		}
	}
}

func TestALaterCommandFollowsTheModel(t *testing.T) {
	const keys = "OPENAI ANTHROPIC "
	for _, test := range []struct{ env, first, laterEnv, args, want string }{
		{keys, "--model=gpt-9", keys + gateway, "--max-turns=1 --base-url=https://api.openai.com/v1", "gpt-9 openai-responses"},
		{keys, "--model=gpt-9", keys, "", "gpt-9 openai-responses https://api.openai.com"},
		{keys, "--model=gpt-9", keys, "--base-url=http://flag", "gpt-9 openai http://flag"},
		{keys, "--model=gpt-9", keys, "--provider=openai", "gpt-9 openai https://api.openai.com"},
		{keys, "--model=gpt-9", keys, "--model=claude-a", "claude-a anthropic https://api.anthropic.com"},
		{keys, "--model=gpt-9", "OPENAI", "--model=claude-a", "set ANTHROPIC_API_KEY"},
		{keys, "--model=claude-a", keys + gateway, "", "claude-a anthropic https://api.anthropic.com"},
		{keys, "--model=claude-a", keys, "--model=gpt-9", "gpt-9 openai-responses https://api.openai.com"},
		{keys, "--provider=openai --model=gpt-9", keys, "", "gpt-9 openai https://api.openai.com"},
		{keys, "--provider=openai --model=gpt-9", keys, "--model=claude-a", "claude-a anthropic"},
		{gateway, "--model=claude-a", keys + messages, "", "claude-a openai http://chat"},
		{gateway + messages, "--model=claude-a", gateway + messages, "--model=gpt-9", "gpt-9 openai http://chat"},
		{gateway + messages, "--model=gpt-9", gateway + messages, "--model=claude-a", "claude-a anthropic http://messages"},
		{azure, "--model=gpt-9", azure, "--model=gpt-10", "gpt-10 openai-responses https://r.openai"},
		{keys, "--provider=ollama --model=qwen3", keys, "--model=llama9", "llama9 openai http://localhost"},
	} {
		first, err := resolve(t, "", only(t, test.env), strings.Fields(test.first)...)
		if err != nil {
			t.Fatal(err)
		}
		for name, settle := range map[string]func(Dirs, *Flags, host.Settings) (Options, error){"resume": Restore, "continue": ResolveAfter} {
			got := later(t, settle, first, "", only(t, test.laterEnv), test.args)
			if got := destination(&got); !strings.Contains(got, test.want) {
				t.Errorf("%s %+v: got %q", name, test, got)
			}
		}
	}
}

func TestAChosenServerKeepsTheRunWhateverTheModel(t *testing.T) {
	for _, first := range []string{"--provider=ollama", "--provider=openrouter", "--provider=groq", "--provider=azure", "--base-url=http://flag", "--provider=anthropic"} {
		options, err := resolve(t, "", only(t, "OPENAI ANTHROPIC XAI "+azure+messages), first, "--model=m")
		if moved := options.WithModel("grok-9"); err != nil || moved.address() != options.address() || moved.Model != "grok-9" {
			t.Errorf("%s: moved to %s, %v", first, moved.address(), err)
		}
	}
}

func TestARunStoredWithoutAProtocolKeepsChatCompletions(t *testing.T) {
	stored := defaults()
	stored.Provider, stored.Model, stored.BaseURL = azureProvider, "gpt-9", "https://r.openai.azure.com"
	if got := later(t, Restore, stored, "", only(t, azure), "--max-turns=1"); destination(&got) != "gpt-9 openai "+stored.BaseURL {
		t.Error(destination(&got))
	}
}

func TestWhichModelsHaveAPriceWithNoSetUp(t *testing.T) {
	for _, test := range []struct {
		file, args string
		priced     bool
	}{
		{"", "--model=claude-opus-5-5", true},
		{"", "--model=deepseek-v4-pro", true},
		{"", "--model=anthropic/claude-opus-5.5", true},
		{"", "--model=gpt-6.2-sol --base-url=http://gateway", true},
		{"", "--model=deepseek-v4-pro --base-url=https://api.deepseek.com/v1", true},
		{"[profile.anthropic]\nfallback_models = ['claude-sonnet-5-5']\ncheaper_model = 'claude-haiku-5-5'", "--model=claude-opus-5-5", true},
		{"[profile.anthropic]\nfallback_models = ['claude-99']", "--model=claude-opus-5-5", false},
		{"", "--model=claude-opus-99", false},
		{"", "--model=deepseek-v4-pro --base-url=http://gpu", false},
		{"", "--model=gpt-6.2-sol --provider=vllm", false},
		{"", "--model=gpt-6.2-sol --base-url=http://localhost:11434/v1", false},
		{"[profile.mistral]\nprotocol = 'openai'\nbase_url = 'http://gpu'", "--model=mistral-small --provider=mistral", false},
	} {
		options, err := resolve(t, test.file, only(t, "ANTHROPIC DEEPSEEK OPENROUTER"), strings.Fields(test.args+" --max-cost=1")...)
		if got := destination(&options); err != nil || strings.Contains(got, "needs the price") == test.priced || strings.Contains(got, "API key") {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}

func TestALoopCannotSendTheConversationToAnotherVendor(t *testing.T) {
	other := modeltest.Serve(t, modeltest.Say("hello"))
	own := modeltest.Serve(t) // which fails the test if it is asked
	options, err := resolve(t, "", only(t, "OPENAI_BASE_URL="+other.URL+" ANTHROPIC_BASE_URL="+own.URL), "--model=claude-opus-5-5")
	if err != nil {
		t.Fatal(err)
	}
	request := &provider.Request{Model: "gpt-6.2-sol", Messages: []*provider.Message{provider.NewText(provider.User, "hi")}}
	model, _ := options.NewProvider()
	_, err = model.Complete(t.Context(), request, nil)
	if failure, ok := errors.AsType[*provider.Error](err); !ok || failure.Kind != provider.BadRequest || len(other.Requests()) > 0 {
		t.Errorf("got %v", err)
	}

	options.Server.Models = []string{"claude-haiku-5-5", "gpt-6.2-sol"} // but a server's owner can
	settings, model, err := options.ForServer()
	if err != nil {
		t.Fatal(err)
	}
	if answer, err := model.Complete(t.Context(), request, nil); err != nil || answer.Message.Text() != "hello" || settings.Prices["gpt-6.2-sol"].Input == 0 {
		t.Errorf("got %v, %v and %v", answer, err, settings.Prices)
	}
}

func TestAServerDoesNotStartWithoutTheKeyOfAModelThatItOffers(t *testing.T) {
	options, _ := resolve(t, "[server]\nmodels = ['grok-9']", only(t, "ANTHROPIC"), "--model=claude-opus-5-5")
	if _, _, err := options.ForServer(); err == nil || !strings.Contains(err.Error(), "XAI_API_KEY") {
		t.Errorf("got %v", err)
	}
}

func TestAShutDownModelIsNotOfferedAndEarnsAWarning(t *testing.T) {
	options, _ := resolve(t, "", only(t, "OPENAI"), "--model=gpt-5")
	listed, _ := catalog.Find("", "gpt-5")
	day, err := time.Parse(time.DateOnly, listed.Shutdown)
	if err != nil {
		t.Fatal(err)
	}
	for now, gone := range map[time.Time]bool{day.Add(-time.Hour): false, day: true} {
		offers := options.Offers(now, false)
		offered := slices.ContainsFunc(offers[0].Models, func(model catalog.Model) bool { return model.Name == "gpt-5" })
		if len(offers) != 1 || offered == gone || (options.ShutdownWarning(now) != "") != gone {
			t.Errorf("at %v: %d providers, offered is %t, and the warning is %q", now, len(offers), offered, options.ShutdownWarning(now))
		}
	}
}

func TestAHostedPresetIsAtItsServicesAddress(t *testing.T) {
	for name, known := range presets() {
		if known.kind != deployed && (catalog.ServiceAt(known.url) != known.service || len(catalog.Models(known.service)) == 0) {
			t.Errorf("%s is not in the catalog", name)
		}
	}
}
