package anthropicmock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// A Request is what a client showed the model.
type Request struct {
	Model       string   `json:"model"`
	MaxTokens   int      `json:"max_tokens"`
	Stream      bool     `json:"stream"`
	System      []Block  `json:"system"`
	Messages    []Turn   `json:"messages"`
	Tools       []Block  `json:"tools"`
	Temperature *float64 `json:"temperature"`
	TopP        *float64 `json:"top_p"`
	Metadata    Block    `json:"metadata"`
	Caching     Block    `json:"cache_control"`
	ToolChoice  struct {
		Type string
	} `json:"tool_choice"`
	Thinking struct {
		Type, Display string
		Budget        int `json:"budget_tokens"`
	} `json:"thinking"`
	Output struct {
		Effort string
		Format *struct {
			Type   string
			Schema json.RawMessage
		}
	} `json:"output_config"`

	Header http.Header `json:"-"`
	Body   []byte      `json:"-"`
	// Breakpoints names the places that had cache_control, which the blocks no longer hold.
	Breakpoints []string `json:"-"`
}

// A Turn is one entry of a request's transcript.
type Turn struct {
	Role    string
	Content []Block
}

func (b Block) str(field string) string {
	text, _ := b[field].(string)
	return text
}

func (b Block) blank() bool {
	if b["type"] != "tool_result" {
		return b["type"] == "text" && strings.TrimSpace(b.str("text")) == ""
	}
	content, _ := b["content"].([]any)
	return len(content) == 0 || slices.ContainsFunc(content, func(inner any) bool {
		block, _ := inner.(map[string]any)
		return Block(block).blank()
	})
}

func (b Block) thinks() bool { return b["type"] == "thinking" || b["type"] == "redacted_thinking" }

// parseRequest always returns a request, along with any reason why no model would take it.
func parseRequest(received *http.Request, body []byte) (*Request, error) {
	r := &Request{Header: received.Header, Body: body}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	switch err := decoder.Decode(r); {
	case received.Method != http.MethodPost || received.URL.Path != "/v1/messages":
		return r, fmt.Errorf("no such route: %s %s", received.Method, received.URL.Path)
	case received.Header.Get("Anthropic-Version") != "2023-06-01":
		return r, errors.New("the anthropic-version header is required")
	case err != nil || !utf8.Valid(body) || !json.Valid(body):
		return r, errors.Join(errors.New("the body is not a request in UTF-8 JSON"), err)
	}
	return r, errors.Join(r.normalize(), r.checkOptions(), r.checkTools(), r.checkTranscript())
}

// normalize takes out the breakpoints, and writes results in their long form.
func (r *Request) normalize() (err error) {
	take := func(place string, blocks []Block) {
		for i, block := range blocks {
			if block["cache_control"] != nil {
				r.Breakpoints = append(r.Breakpoints, fmt.Sprintf("%s.%d", place, i))
				if block.thinks() {
					err = errors.New("thinking cannot carry cache_control")
				}
			}
			delete(block, "cache_control")
			if text, ok := block["content"].(string); ok { // the short form
				block["content"] = []any{map[string]any(Text(text))}
			}
		}
	}
	take("tools", r.Tools)
	take("system", r.System)
	for i, turn := range r.Messages {
		take(fmt.Sprintf("messages.%d", i), turn.Content)
	}
	if len(r.Breakpoints)+min(len(r.Caching), 1) > 4 {
		return errors.New("there are more than 4 cache breakpoints")
	}
	return err
}

func (r *Request) checkOptions() error {
	thinking, budgeted := r.Thinking.Type == "enabled" || r.Thinking.Type == "adaptive", r.Thinking.Type == "enabled"
	switch {
	case r.Model == "" || r.MaxTokens < 1 || !r.Stream:
		return errors.New("model, max_tokens and stream are required")
	case thinking && (r.Temperature != nil && *r.Temperature != 1 || r.TopP != nil && *r.TopP < 0.95):
		return errors.New("sampling options cannot be set with thinking")
	case budgeted && (r.Thinking.Budget < 1024 || r.Thinking.Budget >= r.MaxTokens):
		return errors.New("the thinking budget is not between 1024 and max_tokens")
	case budgeted && r.ToolChoice.Type == "any":
		return errors.New("a thinking budget cannot go with a forced call")
	case !slices.Contains([]string{"", "auto", "any", "none"}, r.ToolChoice.Type) || r.ToolChoice.Type != "" && len(r.Tools) == 0:
		return errors.New("tool_choice is unknown, or has no tools")
	case !slices.Contains([]string{"", "low", "medium", "high", "xhigh", "max"}, r.Output.Effort):
		return errors.New("the effort is unknown")
	case slices.ContainsFunc(r.System, Block.blank):
		return errors.New("the system prompt is blank")
	}
	return nil
}

func (r *Request) checkTools() error {
	offered := map[string]bool{}
	for _, tool := range r.Tools {
		name := tool.str("name")
		if !modeltest.Identifier.MatchString(name) || offered[name] {
			return fmt.Errorf("the tool name %q is invalid or repeated", name)
		}
		offered[name] = true
		schema, _ := tool["input_schema"].(map[string]any)
		if tool["type"] == nil && (schema["type"] != "object" || schema["oneOf"] != nil || schema["allOf"] != nil || schema["anyOf"] != nil) {
			return fmt.Errorf("the schema of %s is not a plain object", name)
		}
	}
	return nil
}

func (r *Request) checkTranscript() error {
	if len(r.Messages) == 0 {
		return errors.New("there are no messages")
	}
	calls := callTracker{used: map[string]bool{}}
	for i, turn := range r.Messages {
		if turn.Role != []string{"user", "assistant"}[i%2] || len(turn.Content) == 0 {
			return fmt.Errorf("messages.%d is empty or out of turn", i)
		}
		for j, block := range turn.Content {
			if err := calls.enter(block, turn.Role); err != nil {
				return fmt.Errorf("messages.%d.content.%d %w", i, j, err)
			}
		}
		switch last := turn.Content[len(turn.Content)-1]; {
		case len(calls.waiting) > 0 && (turn.Role == "user" || i == len(r.Messages)-1):
			return fmt.Errorf("the calls %q have no results", calls.waiting)
		case last.thinks():
			return fmt.Errorf("messages.%d ends in thinking", i)
		case turn.Role == "assistant" && i == len(r.Messages)-1 && last["type"] == "text":
			return errors.New("the conversation must end with a user message")
		case turn.Role == "assistant" && i < len(r.Messages)-1 && len(calls.running) > 0 && len(calls.waiting) == 0:
			return fmt.Errorf("the server's calls %q have no results", calls.running)
		}
	}
	if len(calls.used) > 0 && len(r.Tools) == 0 {
		return errors.New("there are calls, but no tools")
	}
	return nil
}

// A callTracker pairs calls with their results.
type callTracker struct {
	used             map[string]bool
	waiting, running []string // for the client, and for the server
}

func (l *callTracker) enter(block Block, role string) error {
	kind, id := block.str("type"), block.str("id")
	settle := func(open *[]string) error {
		i := slices.Index(*open, block.str("tool_use_id"))
		if i < 0 {
			return errors.New("answers no waiting call")
		}
		*open = slices.Delete(*open, i, i+1)
		return nil
	}
	switch _, isObject := block["input"].(map[string]any); {
	case block.blank():
		return errors.New("is blank")
	case (kind == "image" || kind == "document") && role == "user" && len(l.waiting) == 0:
	case kind == "text" && len(l.waiting) > 0:
		return errors.New("comes between a call and its result")
	case kind == "text":
	case (kind == "tool_result") != (role == "user"):
		return errors.New("belongs to the other role")
	case kind == "tool_result":
		return settle(&l.waiting)
	case kind == "web_search_tool_result":
		return settle(&l.running)
	case block.thinks():
	case kind != "tool_use" && kind != "server_tool_use":
		return fmt.Errorf("has the unknown type %q", kind)
	case !modeltest.Identifier.MatchString(id) || l.used[id] || !modeltest.Identifier.MatchString(block.str("name")) || !isObject:
		return errors.New("has a bad or repeated id, a bad name, or input that is not an object")
	case kind == "tool_use":
		l.used[id], l.waiting = true, append(l.waiting, id)
	default:
		l.used[id], l.running = true, append(l.running, id)
	}
	return nil
}
