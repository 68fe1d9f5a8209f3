package mcp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/mcp"
)

func names(set *mcp.Set) (all []string) {
	for _, offered := range set.Tools() {
		all = append(all, offered.Name)
	}
	return all
}

func TestAliasesAreValidDistinctAndStable(t *testing.T) {
	long := strings.Repeat("n", 100)
	var tools []string
	for _, name := range []string{"a.b", "a_b", "a/b", "x__y", "y", "read_file", long + "1", long + "2", "天気", "y"} {
		tools = append(tools, fmt.Sprintf(`{"name": %q}`, name))
	}
	server := listed(t, strings.Join(tools, ","))
	all := connectAll(t, map[string]mcp.Server{"s": server, "s__x": server, long: server})
	if specs := must(tool.NewRegistry(all.Tools()...)).Specs(); len(specs) != 27 {
		t.Errorf("got %d tools of 27: %v", len(specs), names(all))
	}
	holds(t, all.Warnings(), `lists "y" twice`)

	slices.Reverse(tools)
	alone := connect(t, listed(t, strings.Join(tools, ",")))
	holds(t, names(all), strings.Join(names(alone), " "), "mcp__s__read_file")
	holds(t, call(t.Context(), alone, strings.TrimPrefix(names(alone)[0], "mcp__s__"), `{}`).Content, "a.b in")
}

func TestOneOddToolSpoilsNothing(t *testing.T) {
	set := connect(t, listed(t, `null, {"name": ""}, {"name": "bare"}, {"name": "text", "inputSchema": {"type": "string"}},
		{"name": "lookahead", "inputSchema": {"properties": {"pattern": {"type": "string", "pattern": "^(?!x)"}}, "required": ["pattern"]}},
		{"name": "remote", "inputSchema": {"properties": {"a": {"$ref": "other.json"}}, "required": ["a"]}},
		{"name": "draft", "inputSchema": {"$schema": "urn:mine", "properties": {"a": {"type": "number", "required": true}}}},
		{"name": "dangling", "inputSchema": {"properties": {"a": {"$ref": "#/nowhere"}, "b": {"type": "int"}}}},
		{"name": "wordy", "description": "`+strings.Repeat("é", 1<<20)+`"}`))
	for _, c := range []struct {
		name, arguments string
		ok              bool
	}{
		{"bare", `{}`, true}, {"wordy", `{}`, true}, {"text", `{}`, false}, {"dangling", `{"a": 1}`, true},
		{"lookahead", `{"pattern": "y"}`, true}, {"lookahead", `{}`, false}, {"remote", `{"a": 1}`, true}, {"remote", `{}`, false},
		{"draft", `{"a": 1}`, true}, {"draft", `{"a": "one"}`, false},
	} {
		if result := call(t.Context(), set, c.name, c.arguments); result.OK != c.ok {
			t.Errorf("%s %s: %s", c.name, c.arguments, result.Content)
		}
	}
	for _, offered := range set.Tools() {
		if holds(t, string(offered.Schema), `"properties"`); len(offered.Description) > 9000 {
			t.Errorf("%s has a description of %d bytes", offered.Name, len(offered.Description))
		}
	}
	holds(t, set.Warnings(), `"text" is left out`, `"remote" are checked loosely`, `"wordy" was cut`, `!"bare"`)
}

func TestPagingEndsAndLogsAreDrained(t *testing.T) {
	for quirk, warning := range map[string]string{"repeat": "repeats a page", "endless": "was cut", "flood": "[]"} {
		set := connect(t, fake(t, "QUIRK", quirk))
		holds(t, set.Warnings(), warning)
		holds(t, call(t.Context(), set, "who", `{}`).Content, "who in")
	}
}

func TestOnlyTheUserChoosesToolsAndCallsThemReadOnly(t *testing.T) {
	server := fake(t)
	server.Tools, server.ExcludeTools, server.ReadOnly = []string{"s*", "who"}, []string{"spawn"}, []string{"who", "whom"}
	set := connect(t, server)
	if tools := set.Tools(); len(tools) != 2 || tools[0].ReadOnly || !tools[1].ReadOnly {
		t.Errorf("got %v", tools)
	}
	holds(t, set.Warnings(), `matches "whom"`)
}

func TestAServerThatCannotStartIsNamedWithTheCause(t *testing.T) {
	mute := fake(t, "QUIRK", "mute")
	mute.StartTimeout.Duration = 100 * time.Millisecond
	for want, server := range map[string]mcp.Server{
		"exit status 3|the database refused|!s3cr3t|!\x1b": fake(t, "QUIRK", "crash", "API_TOKEN", "s3cr3t-0123456789"),
		"no answer within 100ms":                           mute,
		"not found in PATH":                                {Command: "no-such-server"},
		"arguments go in args":                             {Command: "npx -y server"},
		"must be absolute":                                 {Command: "./server"},
		"full path of \"mcp.go\", or set cwd":              {Command: "sh", Args: []string{"mcp.go"}},
		"is not a folder":                                  {Command: "sh", Dir: t.TempDir() + "/gone"},
	} {
		_, err := mcp.Connect(t.Context(), map[string]mcp.Server{"good": fake(t), "bad": server})
		if holds(t, err, append(strings.Split(want, "|"), `MCP server "bad"`)...); len(fmt.Sprint(err)) > 3000 {
			t.Errorf("the error has %d bytes", len(err.Error()))
		}
	}
}
