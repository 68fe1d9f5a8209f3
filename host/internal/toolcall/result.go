package toolcall

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/internal/mediastore"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/plainjson"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// conform makes any tool's result into what the journal and the model are
// promised: encodable, valid text, free of secrets, never empty, and within the cap.
func (r *Runner) conform(c *state.Call, result tool.Result) tool.Result {
	hide := r.hider(c)
	redact := func(text string) string { return r.Redactor.String(hide(state.ValidText(text))) }
	const maxDataBytes, maxMessageRunes = 1 << 20, 2000
	if data, err := plainjson.Marshal(result.Data); err != nil {
		result = tool.Failure(fmt.Errorf("the tool ran, but its data is not JSON: %w", err))
	} else if len(data) > maxDataBytes {
		result.Data, result.Truncated = nil, true
	} else if clean := redact(string(data)); clean != string(data) {
		result.Data = nil
		_ = json.Unmarshal([]byte(clean), &result.Data) // if redaction broke the JSON, the data is dropped
	}
	if result.OK = result.OK && result.Error == nil; !result.OK {
		failure := cmp.Or(result.Error, &tool.Error{Message: "the tool failed"})
		result.Content = cmp.Or(result.Content, tool.Failure(failure).Content)
		result.Error = &tool.Error{Code: cmp.Or(failure.Code, tool.Failed), Message: fmt.Sprintf("%.*s", maxMessageRunes, redact(failure.Message))}
	}
	if result.Content = redact(result.Content); strings.TrimSpace(result.Content) == "" {
		result.Content = "(no output)"
	}
	limit := r.Log.State.Settings.Limits.MaxToolOutputBytes
	r.conformParts(&result, limit, redact)
	r.capContent(&result)
	return result
}

// capContent cuts content that passes the cap to its head and tail, with the whole in an artifact.
func (r *Runner) capContent(result *tool.Result) {
	if limit := r.Log.State.Settings.Limits.MaxToolOutputBytes; len(result.Content) > limit {
		capture := r.Artifacts.Capture(limit)
		_, _ = capture.Write([]byte(result.Content)) // a Capture takes everything
		preview := capture.Close()
		result.Content, result.Truncated = preview.Text, true
		if preview.Artifact != "" {
			result.Artifacts = append(slices.Clip(result.Artifacts), preview.Artifact)
		}
	}
}

// conformParts treats a result's further parts as its content is. If their texts pass the cap together, they join it.
func (r *Runner) conformParts(result *tool.Result, limit int, redact func(string) string) {
	given, texts, total := result.Parts, []string{result.Content}, len(result.Content)
	result.Parts = nil
	for _, part := range given {
		text := redact(part.Text)
		if part.Kind == provider.Image || part.Kind == provider.Document {
			stored, err := r.storeMedia(part)
			if err == nil {
				result.Parts = append(result.Parts, stored)
				continue
			}
			text = redact(fmt.Sprintf("(not shown: %v)", err))
		} else if part.Kind != provider.Text {
			text = fmt.Sprintf("(a part of kind %.40q, which cannot be shown)", part.Kind)
		}
		if strings.TrimSpace(text) != "" {
			result.Parts, texts, total = append(result.Parts, provider.Part{Kind: provider.Text, Text: text}), append(texts, text), total+len(text)
		}
	}
	if total > limit {
		result.Content = strings.Join(texts, "\n")
		result.Parts = slices.DeleteFunc(result.Parts, func(part provider.Part) bool { return part.Media == nil })
	}
}

// storeMedia makes an image or a PDF durable, and returns the part that refers to it.
func (r *Runner) storeMedia(given provider.Part) (provider.Part, error) {
	given.Name, given.Text = state.ValidText(given.Name), state.ValidText(given.Text)
	part, content, err := mediastore.Admit(given, r.Redactor)
	if err == nil {
		err = mediastore.Put(r.Artifacts, content)
	}
	return part, err
}
