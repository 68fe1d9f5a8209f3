package hooks

import (
	"encoding/json"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/tool"
)

// An input is what a hook reads on its standard input.
type input struct {
	On api.HookPoint `json:"on"`
	Call
	Result *result `json:"result,omitempty"`

	// Text and Value are the answer with which the run would complete.
	Text  *string         `json:"text,omitempty"`
	Value json.RawMessage `json:"value,omitempty"`

	RunID     string    `json:"run_id"`
	Agent     string    `json:"agent,omitempty"`
	Workspace string    `json:"workspace"`
	Mode      tool.Mode `json:"mode"`
}

// A Call is what a hook is told of a tool call. Secrets stand in it as their markers.
type Call struct {
	Tool string `json:"tool,omitempty"`
	ID   string `json:"call_id,omitempty"`
	// Arguments are those that the tool runs with, after any repair.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Path is the one that is acted on, as rules see it.
	Path string `json:"path,omitempty"`
	// Command is the line for a shell, or an argv written as one.
	Command string `json:"command,omitempty"`
}

type result struct {
	OK      bool           `json:"ok"`
	Content string         `json:"content"`
	Data    map[string]any `json:"data,omitempty"`
	Error   *tool.Error    `json:"error,omitempty"`
}
