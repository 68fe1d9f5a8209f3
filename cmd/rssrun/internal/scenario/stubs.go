package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/tool"
)

// A toolStub is a [[tool]]: one answer of a tool that is not there, such as an MCP server's.
type toolStub struct {
	Name        string `toml:"name"`
	Description string `toml:"description"`
	Schema      any    `toml:"schema"`
	ReadOnly    bool   `toml:"read_only"`
	Arguments   any    `toml:"arguments"`
	Result      any    `toml:"result"`
	Error       string `toml:"error"`

	schema, arguments json.RawMessage
}

func (t *toolStub) parse() (err error) {
	switch {
	case t.Name == "":
		return errors.New(`name is missing; an MCP server's tool is called "mcp__SERVER__TOOL"`)
	case (t.Result == nil) == (t.Error == ""):
		return errors.New("it needs either a result or an error")
	}
	if _, err := json.Marshal(t.Result); err != nil {
		return fmt.Errorf("result has no JSON form: %w", err)
	}
	if t.schema, err = asJSON("schema", t.Schema); err != nil {
		return err
	}
	if t.arguments, err = asJSON("arguments", t.Arguments); err != nil {
		return err
	}
	if _, isTable := decode(string(t.arguments)).(map[string]any); t.arguments != nil && !isTable {
		return errors.New("arguments must be a table of those that a call must have")
	}
	return tool.CheckName(t.Name)
}

// A fetchStub is a [[fetch]]: one answer to http.fetch.
type fetchStub struct {
	Method   string            `toml:"method"`
	URL      string            `toml:"url"`
	Expect   string            `toml:"expect"`
	Status   int               `toml:"status"`
	Headers  map[string]string `toml:"headers"`
	Body     any               `toml:"body"`
	Error    string            `toml:"error"`
	Optional bool              `toml:"optional"`

	pattern *regexp.Regexp
	header  http.Header
	body    string
}

func (f *fetchStub) parse() (err error) {
	switch {
	case !strings.HasPrefix(f.URL, "http://") && !strings.HasPrefix(f.URL, "https://"):
		return fmt.Errorf("url is %q, but must start with http:// or https://", f.URL)
	case f.Status != 0 && (f.Status < 200 || f.Status > 599):
		return fmt.Errorf("status is %d, but must be from 200 to 599", f.Status)
	case f.Error != "" && (f.Status != 0 || f.Body != nil || f.Headers != nil):
		return errors.New("a fetch with an error gets no response; remove its status, headers and body")
	}
	f.Method, f.header = strings.ToUpper(cmp.Or(f.Method, http.MethodGet)), http.Header{}
	if f.pattern, err = regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSuffix(f.URL, "/")), `\*`, ".*") + "/?$"); err != nil {
		return fmt.Errorf("url cannot be used: %w", err)
	}
	var isText bool
	if f.body, isText = f.Body.(string); !isText && f.Body != nil {
		encoded, err := asJSON("body", f.Body)
		if err != nil {
			return err
		}
		f.body = string(encoded)
		f.header.Set("Content-Type", "application/json")
	}
	for name, value := range f.Headers {
		f.header.Set(name, value)
	}
	return nil
}

func (f *fetchStub) answers(method string, to *url.URL, body string) bool {
	unescaped, _ := url.PathUnescape(to.String()) // a scenario may have a space or an accent as it is typed
	return f.Method == method && (f.pattern.MatchString(to.String()) || f.pattern.MatchString(unescaped)) && strings.Contains(body, f.Expect)
}

// stubs answer the tool calls and fetches of one play, its children's too.
type stubs struct {
	tools   []toolStub
	fetches []fetchStub

	mu                     sync.Mutex
	usedTools, usedFetches []bool
	unanswered             error // the first request that no stub was for
}

func newStubs(s *scenario) *stubs {
	return &stubs{tools: s.Tools, fetches: s.Fetches, usedTools: make([]bool, len(s.Tools)), usedFetches: make([]bool, len(s.Fetches))}
}

// pick returns the first match that is not used yet, or else the last match again. With none, it notes the miss.
func (s *stubs) pick(used []bool, matches func(int) bool, miss error) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := -1
	for i := range used {
		if !matches(i) {
			continue
		}
		if last = i; !used[i] {
			break
		}
	}
	if last < 0 {
		s.unanswered = cmp.Or(s.unanswered, miss)
		return 0, miss
	}
	used[last] = true
	return last, nil
}

// offer makes one tool of all the stubs that share a name.
func (s *stubs) offer() (tools []tool.Tool) {
	for _, stub := range s.tools {
		at := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == stub.Name })
		if at < 0 {
			at, tools = len(tools), append(tools, tool.Func(stub.Name, "", func(_ context.Context, arguments map[string]any) (any, error) {
				return s.call(stub.Name, arguments)
			}))
		}
		spec := &tools[at].Spec
		spec.Description, spec.ReadOnly = cmp.Or(spec.Description, stub.Description), spec.ReadOnly || stub.ReadOnly
		if stub.schema != nil {
			spec.Schema = stub.schema
		}
		if parts := strings.SplitN(stub.Name, "__", 3); len(parts) == 3 && parts[0] == "mcp" {
			spec.Source = fmt.Sprintf("MCP server %q", parts[1])
		}
	}
	return tools
}

func (s *stubs) call(name string, arguments map[string]any) (any, error) {
	shown, _ := json.Marshal(arguments) // they came from JSON
	at, err := s.pick(s.usedTools, func(i int) bool {
		stub := s.tools[i]
		return stub.Name == name && (stub.arguments == nil || covers(arguments, decode(string(stub.arguments))))
	}, fmt.Errorf("no [[tool]] answers %s with the arguments %s", name, clip(string(shown))))
	switch {
	case err != nil:
		return nil, err
	case s.tools[at].Error != "":
		return nil, errors.New(s.tools[at].Error)
	}
	return s.tools[at].Result, nil
}

// RoundTrip implements [http.RoundTripper], and never reaches a network.
func (s *stubs) RoundTrip(request *http.Request) (_ *http.Response, err error) {
	var sent []byte
	if request.Body != nil {
		defer request.Body.Close()
		if sent, err = io.ReadAll(request.Body); err != nil {
			return nil, err
		}
	}
	miss := fmt.Errorf("no [[fetch]] answers %s %s", request.Method, clip(request.URL.String()))
	if len(sent) > 0 {
		miss = fmt.Errorf("%w with the body %q", miss, clip(string(sent)))
	}
	at, err := s.pick(s.usedFetches, func(i int) bool { return s.fetches[i].answers(request.Method, request.URL, string(sent)) }, miss)
	if err != nil {
		return nil, err
	}
	stub := s.fetches[at]
	if stub.Error != "" {
		return nil, errors.New(stub.Error)
	}
	return &http.Response{
		StatusCode: cmp.Or(stub.Status, http.StatusOK), Header: stub.header.Clone(), Request: request,
		Body: io.NopCloser(strings.NewReader(stub.body)), ContentLength: int64(len(stub.body)),
	}, nil
}

func (s *stubs) unplayed() (failures []error) {
	for i, stub := range s.fetches {
		if !s.usedFetches[i] && !stub.Optional {
			failures = append(failures, fmt.Errorf("fetch %d, %s %s, was never made%s", i+1, stub.Method, stub.URL, orOptional))
		}
	}
	return failures
}
