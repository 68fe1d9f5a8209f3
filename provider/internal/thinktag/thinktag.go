// Package thinktag tells a model's thinking from its answer when the server
// leaves both in the text, as in "<think>…</think>4".
package thinktag

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/rssrun/rssrun/provider"
)

// A Filter moves tagged thinking out of the answers of one endpoint. The zero
// value is ready, and it is safe for concurrent use.
type Filter struct {
	// preopened says, by model, whether its chat template writes the opening
	// tag. Unless that is known beforehand, thinking streams as if it were the answer.
	preopened sync.Map
}

// An Attempt is an adapter's own [provider.Provider.Complete]. Its stream is
// never nil, and ignores a delta with no text.
type Attempt func(context.Context, *provider.Request, func(provider.Delta)) (*provider.Response, error)

// Complete makes the attempt, and turns thinking at the start of its text into
// reasoning, both in the stream and in the response.
func (f *Filter) Complete(ctx context.Context, request *provider.Request, stream func(provider.Delta), attempt Attempt) (*provider.Response, error) {
	if stream == nil {
		stream = func(provider.Delta) {}
	}
	live := scanner{emit: stream, preopened: f.expectsPreopened(request.Model)}
	response, err := attempt(ctx, request, func(delta provider.Delta) {
		switch {
		case delta.Text == "":
		case delta.Reasoning:
			live.separated = true
			stream(delta)
		default:
			live.add(delta.Text)
		}
	})
	if err != nil {
		return nil, err
	}
	message := response.Message
	text, calls := message.Text(), len(message.ToolCalls()) > 0
	capped := request.MaxOutputTokens > 0 && response.Usage.OutputTokens >= request.MaxOutputTokens
	whole := scanner{preopened: live.preopened, separated: live.separated}
	thought, answer := whole.split(text, response.StopReason == provider.StopLength || capped)
	if text != "" && response.StopReason != provider.StopLength {
		f.preopened.Store(request.Model, whole.closedUnopened)
	}
	live.finish(answer)
	if len(answer) < len(text) {
		message.Parts = dropText(message.Parts, len(text)-len(answer))
	}
	if thought = strings.TrimSpace(thought); thought != "" {
		message.Parts = slices.Insert(message.Parts, 0, provider.Part{Kind: provider.Reasoning, Name: whole.tag.opening, Text: thought})
	}
	// Some servers report a normal end when thinking has used up the cap.
	if capped && !calls && response.StopReason == provider.StopEnd && strings.TrimSpace(answer) == "" {
		response.StopReason = provider.StopLength
	}
	return response, nil
}

// expectsPreopened goes by the model's last answer, or else by its name.
func (f *Filter) expectsPreopened(model string) bool {
	if known, ok := f.preopened.Load(model); ok {
		return known.(bool)
	}
	name := strings.ToLower(model)
	return strings.Contains(name, "deepseek-r1") || strings.Contains(name, "qwq") ||
		strings.Contains(name, "qwen") && strings.Contains(name, "thinking")
}

// dropText removes the first count bytes of the parts' text.
func dropText(parts []provider.Part, count int) (kept []provider.Part) {
	for _, part := range parts {
		if part.Kind == provider.Text && count > 0 {
			dropped := min(count, len(part.Text))
			if part.Text, count = part.Text[dropped:], count-dropped; part.Text == "" {
				continue
			}
		}
		kept = append(kept, part)
	}
	return kept
}

// Restore returns a reasoning part in the tags that it came in, or "" if it came in none.
func Restore(part provider.Part) string {
	at := slices.IndexFunc(tags, func(t tag) bool { return t.opening == part.Name })
	if at < 0 {
		return ""
	}
	return tags[at].opening + "\n" + part.Text + "\n" + tags[at].closing + "\n\n"
}
