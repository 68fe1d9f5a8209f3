package toolcall

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/tool"
)

// resolveMarkers returns a call's arguments, with the secrets that the user gave in place of their
// markers. It refuses any other marker to a tool with an effect, which would take it for the real value.
func (r *Runner) resolveMarkers(c *state.Call) (json.RawMessage, error) {
	if spec, known := r.Workspace.Tools.Spec(c.Name); !known || spec.ReadOnly {
		return state.Arguments(c.Arguments), nil
	}
	return r.fillMarkers(c)
}

// fillMarkers is resolveMarkers for a call that passes its arguments on.
func (r *Runner) fillMarkers(c *state.Call) (json.RawMessage, error) {
	var pairs []string
	for marker, secret := range r.secretsUsedBy(c) {
		pairs = append(pairs, marker, inJSON(secret))
	}
	arguments := c.Arguments
	if pairs != nil {
		arguments = strings.NewReplacer(pairs...).Replace(arguments)
	}
	checked := arguments
	if r.Log.State.Settings.Workspace != "" && (c.Name == "write_file" || c.Name == "patch") {
		checked = PathIn(arguments) // in the text, these put back the file's own secrets, and refuse the rest
	}
	for marker := range redact.EscapedMarkers(checked) {
		return nil, tool.Errorf(tool.InvalidArguments, "%s was not run: its arguments hold the redaction marker %s, which stands for a secret "+
			"that you were not shown, and it would take that for the real value. Leave that value where it is, and work round it", c.Name, marker)
	}
	return state.Arguments(arguments), nil
}

// secretsUsedBy returns the user's secrets that a call names, by their markers.
func (r *Runner) secretsUsedBy(c *state.Call) map[string]string {
	used, secrets := map[string]string{}, r.Vault.Open(r.Log.State.PromptSecrets)
	for _, marker := range redact.Markers(c.Arguments) {
		if secret, given := secrets[marker]; given {
			used[marker] = string(secret)
		}
	}
	return used
}

// checkQuoting keeps a secret from being read as shell syntax: the model cannot quote what it has not seen.
func (r *Runner) checkQuoting(c *state.Call, action *tool.Action) error {
	for marker, secret := range r.secretsUsedBy(c) {
		holds := func(word string) bool { return strings.Contains(word, secret) }
		if strings.ContainsAny(secret, " \t\"'`\\$&|;<>()*?[]{}#~") && (holds(action.Command) || slices.ContainsFunc(action.Argv, holds)) {
			return tool.Errorf(tool.InvalidArguments, "%s was not run: the secret %s has characters that a shell would act on. "+
				"Pass it as stdin, or write it with write_file or patch", c.Name, marker)
		}
	}
	return nil
}

// hider returns a function that turns the user's secrets back into markers, in what is shown of a call.
// A short one may be an ordinary word too, so it is hidden only for the call that uses it.
func (r *Runner) hider(c *state.Call) func(string) string {
	const minUsed, minAnywhere = 4, 12
	secrets, used := r.Vault.Open(r.Log.State.PromptSecrets), r.secretsUsedBy(c)
	longestFirst := func(a, b string) int { return cmp.Or(len(secrets[b])-len(secrets[a]), strings.Compare(a, b)) }
	var pairs []string
	for _, marker := range slices.SortedFunc(maps.Keys(secrets), longestFirst) {
		if secret := string(secrets[marker]); len(secret) >= minAnywhere || len(used[marker]) >= minUsed {
			pairs = append(pairs, secret, marker, inJSON(secret), marker)
		}
	}
	if pairs == nil {
		return func(text string) string { return text }
	}
	return strings.NewReplacer(pairs...).Replace
}

// inJSON spells text as it stands inside a JSON string.
func inJSON(text string) string {
	quoted, _ := plainjson.Marshal(text) // a string cannot fail
	return string(quoted[1 : len(quoted)-1])
}
