package catalog

import (
	"strings"
	"time"
)

// A family is how a vendor's names begin, which outlasts any list of them.
type family struct {
	prefix, vendor string
	proprietary    bool
}

// The first family that matches counts.
var families = [...]family{
	{"claude-", "anthropic", true},
	{"gpt-oss", "", false}, // OpenAI publishes these, and does not serve them
	{"gpt-", "openai", true},
	{"chatgpt-", "openai", true},
	{"codex-", "openai", true},
	{"ft:gpt-", "openai", true},
	{"ft:o4-", "openai", true},
	{"gemini-", "gemini", true},
	{"grok-", "xai", true},
	{"deepseek-chat", "deepseek", true},
	{"deepseek-reasoner", "deepseek", true},
	{"deepseek-", "deepseek", false},
	{"mistral-", "mistral", false},
	{"ministral-", "mistral", false},
	{"magistral-", "mistral", false},
	{"codestral-", "mistral", false},
	{"devstral-", "mistral", false},
	{"kimi-", "moonshot", false},
	{"glm-", "zai", false},
}

func familyOf(name string) (family, bool) {
	name = strings.ToLower(name)
	// A path is a reseller's or a model hub's, and a tag is a local server's.
	if strings.ContainsAny(name, "/:") && !strings.HasPrefix(name, "ft:") {
		return family{}, true
	}
	if line, _, _ := strings.Cut(name, "-"); len(line) == 2 && line[0] == 'o' && '1' <= line[1] && line[1] <= '9' {
		return family{line, "openai", true}, true
	}
	for _, known := range families {
		if strings.HasPrefix(name, known.prefix) {
			return known, true
		}
	}
	return family{}, false
}

// Vendor returns the service that offers a model of its own under this very
// name, or "" if the name does not tell. It knows a name that is newer than the
// data by its family, such as claude-*.
func Vendor(name string) string {
	if known, ok := familyOf(name); ok {
		return known.vendor
	}
	for _, vendor := range []string{"openai", "anthropic", "gemini", "xai", "mistral", "deepseek", "moonshot", "zai"} {
		if _, ok := listed(vendor, name); ok {
			return vendor
		}
	}
	return ""
}

// Proprietary reports whether a name can only mean a model on its vendor's
// service, and never published weights that anyone could run.
func Proprietary(name string) bool {
	known, _ := familyOf(name)
	return known.proprietary || strings.HasSuffix(name, "-latest") && Vendor(name) != ""
}

// bareName drops what gateways and clouds put round a vendor's name, as in
// anthropic/claude-x and us.anthropic.claude-x-v1:0.
func bareName(name string) string {
	name = name[strings.LastIndexByte(name, '/')+1:]
	if _, rest, ok := strings.Cut(name, "anthropic."); ok {
		return strings.TrimSuffix(strings.TrimSuffix(rest, ":0"), "-v1")
	}
	return name
}

// listed looks in one service's own list, for the name and then for the model that it is a version of.
func listed(service, name string) (Model, bool) {
	if service == "" {
		return Model{}, false
	}
	name = fold(name)
	if tuned, ok := strings.CutPrefix(name, "ft:"); ok {
		base, _, _ := strings.Cut(tuned, ":")
		name = "ft:" + base
	}
	table := load()
	for _, candidate := range []string{name, withoutVersion(name)} {
		if at, ok := table.index[key{service, candidate}]; ok {
			return table.models[at], true
		}
	}
	return Model{}, false
}

func withoutVersion(name string) string {
	for _, layout := range []string{"-2006-01-02", "-20060102", "@20060102"} {
		if start := len(name) - len(layout); start > 0 {
			if _, err := time.Parse(layout, name[start:]); err == nil {
				return name[:start]
			}
		}
	}
	return strings.TrimSuffix(name, "-latest")
}

// fold makes one name of claude-opus-5-5 and OpenRouter's claude-opus-5.5.
func fold(name string) string { return strings.ReplaceAll(strings.ToLower(name), ".", "-") }
