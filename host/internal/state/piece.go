package state

import (
	"maps"
	"slices"

	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// Shared stands in a stored [Setup] for the fields that are in chains of pieces. Each is the digest of a chain's last piece.
type Shared struct {
	Offer     string `json:"offer,omitempty"`   // the tools, instructions and skills
	History   string `json:"history,omitempty"` // with the notes
	Ancestors string `json:"ancestors,omitempty"`
}

// Digests lists those that are set.
func (s *Shared) Digests() []string {
	if s == nil {
		return nil
	}
	return slices.DeleteFunc([]string{s.Offer, s.History, s.Ancestors}, func(digest string) bool { return digest == "" })
}

// Chains are the pieces from which a [Setup] was read. A run that goes on from it adds to them.
type Chains struct{ History, Ancestors []Piece }

// A Piece is a part of a [Setup] that runs share.
type Piece struct {
	Digest string `json:"-"`

	Tools            []tool.Spec       `json:"tools,omitempty"`
	ToolInstructions map[string]string `json:"tool_instructions,omitempty"`
	Instructions     string            `json:"instructions,omitempty"`
	Skills           []wire.Skill      `json:"skills,omitempty"`

	History   []*provider.Message `json:"history,omitempty"`
	Notes     map[string]string   `json:"notes,omitempty"`
	Ancestors []string            `json:"ancestors,omitempty"`
}

// NextHistory returns the pieces with which the setup's history still begins, and one with all that they lack.
func (s *Setup) NextHistory() (kept []Piece, next Piece) {
	next.History, next.Notes = s.History, maps.Clone(s.Notes)
	known := map[string]string{}
	for _, piece := range s.Chains.History {
		count := len(piece.History)
		if count > len(next.History) || !slices.Equal(piece.History, next.History[:count]) { // a message never changes
			break
		}
		kept, next.History = append(kept, piece), next.History[count:]
		maps.Copy(known, piece.Notes)
	}
	maps.DeleteFunc(next.Notes, func(key, value string) bool {
		old, found := known[key]
		return found && old == value
	})
	return kept, next
}

// NextAncestors returns a piece with the ancestors that the setup's chain lacks. A run has all of those of the run before.
func (s *Setup) NextAncestors() (next Piece) {
	known := map[string]bool{}
	for _, piece := range s.Chains.Ancestors {
		for _, id := range piece.Ancestors {
			known[id] = true
		}
	}
	next.Ancestors = slices.DeleteFunc(slices.Clone(s.Ancestors), func(id string) bool { return known[id] })
	return next
}
