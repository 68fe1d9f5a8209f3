package state

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/rssrun/rssrun/host/api"
)

// ServedCall returns the id of the model's call that the loop is taken to be serving when it spawns an
// agent with a prompt, or waits with none. A loop names a call of its own tools only in answering it, so
// this goes by the prompt, and failing that by the calls' order. It is empty if there is no telling.
func (s *State) ServedCall(prompt string) string {
	threads := map[string]bool{}
	for _, c := range s.Open {
		threads[c.Thread] = true
	}
	var firsts []*Call
	for _, name := range slices.Sorted(maps.Keys(threads)) {
		if t := s.Threads[name]; t != nil {
			own := slices.DeleteFunc(slices.Clone(t.Open), s.isNotLoops)
			if i := slices.IndexFunc(own, func(c *Call) bool { return !c.Served && c.hasArgument(prompt) }); i >= 0 {
				return own[i].ID
			}
			firsts = append(firsts, own[:min(len(own), 1)]...)
		}
	}
	if len(firsts) != 1 {
		return ""
	}
	return firsts[0].ID
}

func (s *State) isNotLoops(c *Call) bool {
	_, isHosts := s.Spec(c.Name)
	return isHosts || c.Refusal != nil
}

func (c *Call) hasArgument(text string) bool {
	var arguments map[string]any
	_ = json.Unmarshal(Arguments(c.Arguments), &arguments) // what is no object has none
	return text != "" && slices.Contains(slices.Collect(maps.Values(arguments)), any(text))
}

func (s *State) noteServed(e *Entry) {
	if c := s.Open[e.CallID]; c != nil && (e.Type == api.AgentSpawned || e.Type == api.WaitStarted) {
		c.Served = true
	}
}
