package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/internal/textfile"
)

const maxConfigBytes = 16 << 20

// ParseConfig reads the mcpServers JSON that other clients use too, and returns
// its enabled servers, resolved. name is the file's path.
func ParseConfig(name string, data []byte) (map[string]Server, error) {
	text, err := textfile.ReadAll(name, bytes.NewReader(data), maxConfigBytes)
	if err != nil {
		return nil, err
	}
	if text, err = textfile.CompactJSON(name, text); err != nil {
		return nil, fmt.Errorf("%w; JSON allows no comments or trailing commas", err)
	}
	var file struct{ MCPServers, Servers map[string]json.RawMessage }
	err = json.Unmarshal(text, &file)
	entries := file.MCPServers
	if entries == nil {
		entries = file.Servers
	}
	if err != nil || entries == nil {
		return nil, fmt.Errorf(`%s must look like {"mcpServers": {"NAME": {"command": "...", "args": []}}}`, name)
	}
	dir, err := filepath.Abs(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	servers := map[string]Server{}
	for _, serverName := range slices.Sorted(maps.Keys(entries)) {
		server, err := parseEntry(entries[serverName])
		if err == nil {
			server, err = server.Resolve(dir)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: MCP server %q: %w", name, serverName, err)
		}
		if !server.Disabled {
			servers[serverName] = server
		}
	}
	return servers, nil
}

// An entry is a Server in the spellings of other clients too. Their other keys are ignored.
type entry struct {
	Server
	Env     map[string]scalar `json:"env"`
	Headers map[string]scalar `json:"headers"`
	Args    []scalar          `json:"args"`
	Timeout scalar            `json:"timeout"`

	Type, HTTPURL, ServerURL string
	Enabled                  *bool
	IncludeTools             []string
	Excluded                 []string `json:"excludeTools"`
	DisabledTools            []string
}

func parseEntry(text []byte) (Server, error) {
	var e entry
	err := json.Unmarshal(text, &e)
	if e.Disabled || e.Enabled != nil && !*e.Enabled {
		return Server{Disabled: true}, nil
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := map[reflect.Kind]string{reflect.Slice: "a list", reflect.Map: "an object", reflect.Bool: "true or false", reflect.Int: "a whole number"}[mismatch.Type.Kind()]
		if mismatch.Field == "" {
			return Server{}, errors.New("it must be an object")
		}
		return Server{}, fmt.Errorf("%s takes %s", strings.ToLower(strings.TrimPrefix(mismatch.Field, "Server.")), cmp.Or(wanted, "text in quotes"))
	} else if err != nil {
		return Server{}, err
	}
	if e.Type != "" && e.Type != "stdio" && e.Type != "local" && e.Type != "remote" && !strings.HasSuffix(strings.ToLower(e.Type), "http") {
		return Server{}, fmt.Errorf(`the type %q is not supported; use "stdio", or "http" with the server's streamable HTTP address`, e.Type)
	}
	server := e.Server
	server.URL, server.Env, server.Headers = cmp.Or(e.URL, e.HTTPURL, e.ServerURL), texts(e.Env), texts(e.Headers)
	for _, argument := range e.Args {
		server.Args = append(server.Args, string(argument))
	}
	if server.Tools == nil {
		server.Tools = e.IncludeTools
	}
	server.ExcludeTools = slices.Concat(e.ExcludeTools, e.Excluded, e.DisabledTools)
	server.Timeout, err = parseTimeout(string(e.Timeout))
	return server, err
}

// parseTimeout takes a bare number too, by which some clients mean seconds and others milliseconds.
func parseTimeout(text string) (timeout Duration, err error) {
	if timeout.UnmarshalText([]byte(cmp.Or(text, "0")+"s")) != nil || strings.HasSuffix(text, "m") {
		err = timeout.UnmarshalText([]byte(text))
	} else if timeout.Duration >= 1000*time.Second {
		timeout.Duration /= 1000
	}
	return timeout, err
}

// A scalar is text, which people leave unquoted if it is a number or a boolean.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if strings.ContainsRune(`"[{n`, rune(text[0])) {
		return json.Unmarshal(text, (*string)(s))
	}
	*s = scalar(text)
	return nil
}

func texts(scalars map[string]scalar) map[string]string {
	if len(scalars) == 0 {
		return nil
	}
	converted := make(map[string]string, len(scalars))
	for name, value := range scalars {
		converted[name] = string(value)
	}
	return converted
}
