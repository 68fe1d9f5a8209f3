package mcp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// An entry is a Server in the spellings of other clients too. Their other keys are ignored.
type entry struct {
	Server
	Command     commandLine `json:"command"`
	Environment map[string]scalar
	Settings    json.RawMessage
	Env         map[string]scalar `json:"env"`
	Headers     map[string]scalar `json:"headers"`
	Args        []scalar          `json:"args"`
	Timeout     scalar            `json:"timeout"`

	Type, HTTPURL, ServerURL string
	Enabled                  *bool
	IncludeTools             []string
	Excluded                 []string `json:"excludeTools"`
	DisabledTools            []string
}

func parseEntry(text []byte) (Server, error) {
	var e entry
	var switches struct{ Disabled, Enabled any } // apart, since a fault elsewhere can end the decoding
	if _ = json.Unmarshal(text, &switches); switches.Disabled == true || switches.Enabled == false {
		return Server{Disabled: true}, nil
	}
	err := json.Unmarshal(text, &e)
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
	e.Args = append(e.Command.Args, e.Args...)
	for _, env := range []map[string]scalar{e.Command.Env, e.Environment} {
		if e.Env == nil {
			e.Env = env
		}
	}
	if server.Command = e.Command.Path; e.Settings != nil && cmp.Or(server.Command, e.URL) == "" {
		return Server{Disabled: true}, nil // an extension of Zed's, which only Zed can start
	}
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

// A commandLine is a program's name, a list of it and its arguments, or an object as Zed used to write.
type commandLine struct {
	Path string
	Args []scalar
	Env  map[string]scalar
}

func (c *commandLine) UnmarshalJSON(text []byte) error {
	type object commandLine
	switch text[0] {
	case '{':
		return json.Unmarshal(text, (*object)(c))
	case '[':
		err := json.Unmarshal(text, &c.Args)
		if len(c.Args) > 0 {
			c.Path, c.Args = string(c.Args[0]), c.Args[1:]
		}
		return err
	}
	return json.Unmarshal(text, &c.Path)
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
