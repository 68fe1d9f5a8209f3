package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// A Request is what a client showed the model.
type Request struct {
	Model    string    `json:"model"`
	Messages []Message `json:"messages"`
	Tools    []Tool    `json:"tools"`

	Number int                        `json:"-"` // from 1
	Time   time.Time                  `json:"-"`
	Header http.Header                `json:"-"`
	Body   []byte                     `json:"-"`
	Fields map[string]json.RawMessage `json:"-"` // Body's top level

	gone <-chan struct{} // closed when the client hangs up
}

// A Message is one entry of a request's transcript.
type Message struct {
	Role       string `json:"role"`
	Content    string `json:"content"`
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string
		Type     string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

// UnmarshalJSON also takes content as a list of text blocks, which it joins. A user's may have images and files too.
func (m *Message) UnmarshalJSON(data []byte) error {
	type fields Message
	if json.Unmarshal(data, (*fields)(m)) == nil {
		return nil
	}
	listed := struct {
		*fields
		Content []struct{ Type, Text string } `json:"content"`
	}{fields: (*fields)(m)}
	err := json.Unmarshal(data, &listed)
	for _, block := range listed.Content {
		if m.Role == "user" && (block.Type == "image_url" || block.Type == "file") {
			continue
		}
		if m.Content += block.Text; block.Type != "text" || strings.TrimSpace(block.Text) == "" {
			return errors.New("a block of content is blank, or is not text")
		}
	}
	return err
}

// A Tool is one that a request offers.
type Tool struct {
	Function struct {
		Name        string
		Description string
		Parameters  map[string]any
	}
}

// Results returns the tool results in the request, oldest first.
func (r *Request) Results() []string {
	var results []string
	for _, message := range r.Messages {
		if message.Role == "tool" {
			results = append(results, message.Content)
		}
	}
	return results
}

// parseRequest always returns a request, along with any reason to refuse it.
func parseRequest(r *http.Request, body []byte) (*Request, error) {
	request := &Request{Time: time.Now(), Header: r.Header, Body: body, gone: r.Context().Done()}
	if r.Method != http.MethodPost || r.URL.Path != "/v1/chat/completions" {
		return request, fmt.Errorf("no such route: %s %s", r.Method, r.URL.Path)
	}
	if !utf8.Valid(body) {
		return request, errors.New("the body is not UTF-8")
	}
	if err := errors.Join(json.Unmarshal(body, request), json.Unmarshal(body, &request.Fields)); err != nil {
		return request, err
	}
	return request, errors.Join(request.checkTools(), request.checkTranscript())
}

func (r *Request) checkTools() error {
	if len(r.Tools) == 0 && (r.Fields["tools"] != nil || r.Fields["tool_choice"] != nil) {
		return errors.New("tools or tool_choice is set, but no tool is offered")
	}
	offered := map[string]bool{}
	for _, tool := range r.Tools {
		name, schema := tool.Function.Name, tool.Function.Parameters
		if !Identifier.MatchString(name) || offered[name] {
			return fmt.Errorf("the tool name %q is invalid or repeated", name)
		}
		offered[name] = true
		if schema["type"] != "object" || schema["properties"] == nil {
			return fmt.Errorf("the schema of %s is not an object with properties", name)
		}
	}
	return nil
}

func (r *Request) checkTranscript() error {
	if len(r.Messages) == 0 {
		return errors.New("there are no messages")
	}
	var unanswered []string
	for i, message := range r.Messages {
		var err error
		if unanswered, err = message.follow(unanswered); err != nil {
			return fmt.Errorf("message %d (%s) %w", i, message.Role, err)
		}
	}
	if len(unanswered) > 0 {
		return fmt.Errorf("the calls %q have no results", unanswered)
	}
	return nil
}

// follow checks a message against the calls that wait for results, and returns
// those that wait after it.
func (m Message) follow(unanswered []string) ([]string, error) {
	switch {
	case !slices.Contains([]string{"system", "developer", "user", "assistant", "tool"}, m.Role):
		return nil, errors.New("has an unknown role")
	case strings.TrimSpace(m.Content) == "" && len(m.ToolCalls) == 0:
		return nil, errors.New("is blank")
	case m.Role == "tool":
		i := slices.Index(unanswered, m.ToolCallID)
		if i < 0 {
			return nil, fmt.Errorf("answers %q, which is not a waiting call", m.ToolCallID)
		}
		return slices.Delete(unanswered, i, i+1), nil
	case len(unanswered) > 0:
		return nil, fmt.Errorf("comes before the results of %q", unanswered)
	}
	for _, call := range m.ToolCalls {
		var arguments map[string]json.RawMessage
		switch {
		case call.ID == "" || slices.Contains(unanswered, call.ID):
			return nil, fmt.Errorf("has the empty or repeated call id %q", call.ID)
		case call.Type != "function" || !Identifier.MatchString(call.Function.Name):
			return nil, fmt.Errorf("has a call of type %q with the name %q", call.Type, call.Function.Name)
		case json.Unmarshal([]byte(call.Function.Arguments), &arguments) != nil || arguments == nil:
			return nil, fmt.Errorf("has arguments that are not a JSON object: %q", call.Function.Arguments)
		}
		unanswered = append(unanswered, call.ID)
	}
	return unanswered, nil
}
