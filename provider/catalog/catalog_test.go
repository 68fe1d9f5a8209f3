package catalog

import (
	"strings"
	"testing"
	"time"
)

func TestEveryRowIsSoundAndCanBeFound(t *testing.T) {
	if count := len(load().models); count < 200 {
		t.Fatalf("the table has %d models", count)
	}
	for _, model := range load().models {
		found, ok := Find(model.Service, model.Name)
		if !ok || found.Service != model.Service || fold(found.Name) != fold(model.Name) {
			t.Errorf("%s of %s is found as %+v", model.Name, model.Service, found)
		}
		if _, err := time.Parse(time.DateOnly, model.Shutdown); model.Shutdown != "" && err != nil {
			t.Errorf("%s: %v", model.Name, err)
		}
		if model.Window == 0 && len(model.Rates) == 0 || len(model.Rates) > 2 {
			t.Errorf("%+v", model)
		}
		for i, rate := range model.Rates {
			if (rate.Above > 0) != (i > 0) || min(rate.Input, rate.Output, rate.Cached, rate.CacheWrite) < 0 || rate.Output > 1000 || (rate.Input == 0) != (rate.Output == 0) {
				t.Errorf("%s has the rate %+v", model.Name, rate)
			}
		}
	}
}

func TestWhatAServiceMeansByAName(t *testing.T) {
	for _, test := range []struct{ service, name, want string }{
		{"", "claude-opus-5-5", "anthropic claude-opus-5-5"},
		{"", "Claude-Opus-5-5-20270102", "anthropic claude-opus-5-5"},
		{"", "claude-opus-5-5@20270102", "anthropic claude-opus-5-5"},
		{"", "us.anthropic.claude-opus-5-5-v1:0", "anthropic claude-opus-5-5"},
		{"", "gpt-6.2-sol-2027-01-02", "openai gpt-6.2-sol"},
		{"", "gpt-4o-2024-05-13", "openai gpt-4o-2024-05-13"}, // which has a price of its own
		{"", "ft:gpt-4.1-2025-04-14:acme::x1", "openai ft:gpt-4.1-2025-04-14"},
		{"", "models/gemini-4-carbon", "gemini gemini-4-carbon"},
		{"", "mistral-large-latest", "mistral mistral-large-latest"},
		{"xai", "grok-latest", "xai grok-4.7"},
		{"azure", "gpt-6.2-sol", "azure gpt-6.2-sol"},
		{"groq", "openai/gpt-oss-120b", "groq openai/gpt-oss-120b"},
		{"deepseek", "deepseek-v4-pro", "deepseek deepseek-v4-pro"},
		{"openrouter", "deepseek/deepseek-v4-pro", "openrouter deepseek/deepseek-v4-pro"},
		{"openrouter", "anthropic/claude-opus-5.5:nitro", "anthropic claude-opus-5-5"},
		{"openrouter", "moonshotai/kimi-k3", "moonshot kimi-k3"},

		{"", "gpt-6.2-sol-mini", ""},
		{"", "gpt-6.2-sol:8b", ""},
		{"", "openai/gpt-oss-120b", ""},
		{"", "mistral-small", ""},
		{"", "deepseek-r1", ""},
		{"", "google/gemma-4-31b-it", ""},
		{"groq", "deepseek-r1", ""},
		{Local, "gpt-6.2-sol", ""},
		{"", "", ""},
	} {
		model, ok := Find(test.service, test.name)
		if got := strings.TrimSpace(model.Service + " " + model.Name); got != test.want || ok != (got != "") {
			t.Errorf("%+v: got %q, %t", test, got, ok)
		}
	}
}

func TestAFreeVariantCostsNothing(t *testing.T) {
	for _, name := range []string{"moonshotai/kimi-k3:free", "new/model:free"} {
		if model, ok := Find("openrouter", name); !ok || len(model.Rates) != 1 || model.Rates[0] != (Rate{}) {
			t.Errorf("%s: got %+v", name, model)
		}
	}
}

func TestANameNewerThanTheDataHasAVendorAndLimits(t *testing.T) {
	for name, want := range map[string]string{
		"claude-opus-99": "anthropic", "claude-ode-1": "anthropic", "gpt-99": "openai", "gemini-99-pro": "gemini", "grok-99": "xai",
	} {
		window, maxOutput := Limits("", name)
		if _, found := Find("", name); found || Vendor(name) != want || window < 200_000 || maxOutput == 0 {
			t.Errorf("%s: found is %t, the vendor is %q, and the limits are %d and %d", name, found, Vendor(name), window, maxOutput)
		}
	}
	for name, want := range map[string]string{
		"o9-mini": "openai", "chat-latest": "openai", "devstral-99": "mistral", "kimi-k99": "moonshot", "glm-99": "zai", "deepseek-v99": "deepseek",
		"olmo-3": "", "gpt-oss-20b": "", "deepseek-r1:8b": "", "anthropic/claude-opus-5.5": "", "qwen3": "", "": "",
	} {
		if got := Vendor(name); got != want {
			t.Errorf("the vendor of %q is %q, want %q", name, got, want)
		}
	}
	for _, test := range [][2]string{{"", "glm-99"}, {"", "gpt-oss-20b"}, {Local, "claude-opus-99"}} {
		if window, _ := Limits(test[0], test[1]); window != 0 {
			t.Errorf("%q has a window of %d", test, window)
		}
	}
}
