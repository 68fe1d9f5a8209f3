package state

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/api"
)

// A Child is an agent that a loop has spawned. It is a run of its own.
type Child struct {
	Name, Prompt string
	Spec         *ChildSpec
	Outcome      *api.Event // its agent.completed
}

// A ChildSpec is what a child was granted.
type ChildSpec struct {
	Program      string          `json:"program,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	OutputSchema json.RawMessage `json:"output_schema,omitempty"`
	Model        string          `json:"model,omitempty"`
	Tools        []string        `json:"tools"`
	Paths        []string        `json:"paths,omitempty"`
	ReadOnly     bool            `json:"read_only,omitempty"`
	Draft        bool            `json:"draft,omitempty"`
	// Shared makes the Allowance only a limit. Otherwise it is also set aside for the child.
	Shared bool `json:"shared,omitempty"`
	Allowance
}

// An Allowance is an amount of each budget that a run can share with its children.
type Allowance struct {
	Turns     int     `json:"max_turns,omitempty"`
	ToolCalls int     `json:"max_tool_calls,omitempty"`
	Tokens    int     `json:"max_tokens,omitempty"`
	Cost      float64 `json:"max_cost,omitempty"`
}

// Plus adds each amount.
func (a Allowance) Plus(b Allowance) Allowance {
	return Allowance{a.Turns + b.Turns, a.ToolCalls + b.ToolCalls, a.Tokens + b.Tokens, a.Cost + b.Cost}
}

// Minus subtracts each amount.
func (a Allowance) Minus(b Allowance) Allowance {
	return Allowance{a.Turns - b.Turns, a.ToolCalls - b.ToolCalls, a.Tokens - b.Tokens, a.Cost - b.Cost}
}

// Max takes the greater of each amount.
func (a Allowance) Max(b Allowance) Allowance {
	return Allowance{max(a.Turns, b.Turns), max(a.ToolCalls, b.ToolCalls), max(a.Tokens, b.Tokens), max(a.Cost, b.Cost)}
}

// Used is what the run has used, with the children that it has collected.
func (s *State) Used() Allowance {
	return Allowance{s.Turns + s.Delegated.Turns, s.ToolCalls + s.Delegated.ToolCalls, s.Usage.Total(), s.Usage.Cost}
}

// Depth is 0 for a top run, 1 for its child, and so on.
func (s *State) Depth() int {
	if s.Setup.Agent == "" {
		return 0
	}
	return 1 + strings.Count(s.Setup.Agent, "/")
}

// Child finds one by name, or returns nil.
func (s *State) Child(name string) *Child {
	if i := slices.IndexFunc(s.Children, func(c *Child) bool { return c.Name == name }); i >= 0 {
		return s.Children[i]
	}
	return nil
}

// OpenChildren are those that the loop has not waited for.
func (s *State) OpenChildren() (open []*Child) {
	for _, c := range s.Children {
		if c.Outcome == nil {
			open = append(open, c)
		}
	}
	return open
}

func (s *State) collect(e *Entry) {
	c := s.Child(e.Agent)
	c.Outcome, s.Collected = &e.Event, append(s.Collected, c)
	s.Delegated.Turns, s.Delegated.ToolCalls = s.Delegated.Turns+e.Turns, s.Delegated.ToolCalls+e.ToolCalls
	s.Usage.Add(*e.Usage)
}
