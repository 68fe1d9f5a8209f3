package mcp_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/rssrun/rssrun/tool/mcp"
)

const saved = `{"theme": "dark", "mcpServers": {
	"local": {"type": "stdio", "command": "./serve", "args": ["${GIVEN}", "${ABSENT:-else}", "$PLAIN", 80], "env": {"N": 1, "V": "${env:GIVEN}"},
		"autoApprove": ["x"], "disabledTools": ["drop"], "timeout": 60},
	"web": {"type": "streamable-http", "url": "http://127.0.0.1:1/mcp", "headers": {"X": "${GIVEN}"}, "timeout": 90000, "read_only": ["*"]},
	"off": {"disabled": true, "type": "sse", "url": "${ABSENT}"}}}`

func TestConfigIsReadAsPeopleSaveIt(t *testing.T) {
	t.Setenv("GIVEN", "${kept}")
	dir := t.TempDir()
	for _, text := range []string{
		saved, "\ufeff" + strings.ReplaceAll(saved, "\n", "\r\n"), strings.Replace(saved, "mcpServers", "servers", 1),
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(saved)),
	} {
		servers := must(mcp.ParseConfig(filepath.Join(dir, "mcp.json"), []byte(text)))
		local, web := must(servers["local"].Resolve("")), servers["web"]
		holds(t, fmt.Sprintln(len(servers), local.Command, local.Args, local.Env, local.ExcludeTools, local.ReadOnly, local.Timeout, web.Headers, web.Timeout, web.ReadOnly),
			"2 "+filepath.Join(dir, "serve")+" [${kept} else $PLAIN 80] map[N:1 V:${kept}] [drop] [] 1m0s map[X:${kept}] 1m30s [*]")
	}
}

func TestBadConfigNamesTheServerAndTheCause(t *testing.T) {
	for entry, want := range map[string]string{
		`{}`:                                               "either a command or a url",
		`"npx"`:                                            "must be an object",
		`{"command": "a", "args": "b"}`:                    "args takes a list",
		`{"command": 1}`:                                   "command takes text",
		`{"command": "a", "read_only": true}`:              "read_only takes a list",
		`{"command": "${ABSENT}"}`:                         "${ABSENT}, which is not set",
		`{"command": "a", "timeout": "soon"}`:              "not a time",
		`{"command": "a", "timeout": -1}`:                  "negative",
		`{"command": "a", "tools": ["["]}`:                 "unclosed",
		`{"command": "${input:api-key}"}`:                  "set MCP_INPUT_API_KEY",
		`{"command": "${config:python.path}"}`:             "only an editor",
		`{"command": "a", "envFile": "absent.env"}`:        "absent.env",
		`{"url": "host/mcp"}`:                              "http://",
		`{"type": "sse", "url": "http://host"}`:            `"sse" is not supported`,
		`{"url": "http://host", "headers": {"A": "b\nc"}}`: "line break",
	} {
		_, err := mcp.ParseConfig("mcp.json", []byte(`{"mcpServers": {"bad": `+entry+`}}`))
		holds(t, err, `mcp.json: MCP server "bad"`, want)
	}
	for text, want := range map[string]string{"{\n/* note */ 1\n}": "mcp.json:2", `{"a": {}}`: "mcpServers", `[]`: "mcpServers", "{\x00}": "UTF-8", "": "mcp.json:1"} {
		_, err := mcp.ParseConfig("mcp.json", []byte(text))
		holds(t, err, want)
	}
}

func TestATimeoutInTOMLNeedsAUnit(t *testing.T) {
	var server mcp.Server
	must(0, toml.Unmarshal([]byte(`timeout = "5m"`), &server))
	holds(t, server.Timeout, "5m0s")
	holds(t, toml.Unmarshal([]byte(`timeout = 5`), &server), "unit")
}

func TestSecretsAreTheValuesThatLookLikeThem(t *testing.T) {
	t.Setenv("GIVEN", "s1")
	got := slices.Concat(mcp.Server{
		Command: "serve", Args: []string{"--api-key", "s2", "--token=s3", "--root", "/data", "db://me:s4@host"},
		Env: map[string]string{"GITHUB_PAT": "${GIVEN}", "LOG_LEVEL": "debug", "DATA_PATH": "/home/me/project", "DB": "db://me:s5@host"},
	}.Secrets(), mcp.Server{
		URL: "http://host/?apiKey=s6&v=2", Headers: map[string]string{"Authorization": "Bearer s7", "X-Api-Version": "2026-01-01"},
	}.Secrets())
	holds(t, got, "[s1 s2 s3 s4 s5 Bearer s7 s6 s7]")

	token := strings.Repeat("0a", 16)
	holds(t, mcp.Server{Command: "serve", Args: []string{
		"https://" + token + "@host/repo", "ssh://git@host/repo", "https://host/blob?sv=2026&sig=s8",
	}}.Secrets(), "["+token+" s8]")
}

func TestAVariableNamedLikeASecretIsOneWhereverItGoes(t *testing.T) {
	for name, value := range map[string]string{"API_TOKEN": "s1", "DB_PASSWORD": "s2", "HOOK_KEY": "s3", "REGION": "north"} {
		t.Setenv(name, value)
	}
	servers := must(mcp.ParseConfig("mcp.json", []byte(`{"mcpServers": {
		"local": {"command": "serve", "args": ["${API_TOKEN}", "${REGION}", "${UNSET_TOKEN:-s4}"], "env": {"CONN": "user=me pw=${DB_PASSWORD}"}},
		"web": {"url": "http://host/${HOOK_KEY}/mcp"}}}`)))
	holds(t, slices.Concat(servers["local"].Secrets(), servers["web"].Secrets()), "[s1 s2 s4 s3]")
}

func FuzzParseConfig(f *testing.F) {
	f.Add([]byte(strings.ReplaceAll(saved, "GIVEN", "A:-b")))
	f.Fuzz(func(t *testing.T, data []byte) {
		servers, _ := mcp.ParseConfig("mcp.json", data)
		for name, server := range servers {
			if (server.Command == "") == (server.URL == "") || slices.Contains(server.Secrets(), "") {
				t.Errorf("%s was accepted: %+v", name, server)
			}
		}
	})
}
