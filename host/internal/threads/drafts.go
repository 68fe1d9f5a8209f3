package threads

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fault"
	"github.com/rssrun/rssrun/host/internal/mediastore"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/wire"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/media"
)

// fill gives a splice its messages and checks it. It stores their images and PDFs only if it passes.
func (e *Editor) fill(splice *api.Splice, given []wire.Draft, target, source *state.Thread) error {
	var contents []*provider.Media
	for i, message := range given {
		draft := api.Draft{Role: provider.Role(message.Role), Text: message.Text, Copy: message.Copy}
		for _, each := range message.Parts {
			part, content, err := e.part(each)
			if err != nil {
				return fault.New(wire.BadRequest, "message %d: %v", i, err)
			}
			if draft.Parts = append(draft.Parts, part); content != nil {
				contents = append(contents, content)
			}
		}
		splice.Messages = append(splice.Messages, draft)
	}
	if err := checkSplice(e.Log.State, splice, target, source); err != nil {
		return err
	}
	for _, content := range contents {
		if err := mediastore.Put(e.Artifacts, content); err != nil {
			return fault.Suspend(fault.New(api.CodeInternal, "an image or a PDF cannot be stored: %v", err))
		}
	}
	return nil
}

// part returns a part as the journal holds it, and a file's content.
func (e *Editor) part(given wire.Part) (part provider.Part, content *provider.Media, err error) {
	switch kind := provider.PartKind(given.Kind); kind {
	case provider.Text:
		return provider.Part{Kind: kind, Text: given.Text}, nil, nil
	case provider.ToolCall:
		return provider.Part{Kind: kind, CallID: given.CallID, Name: given.Name, Arguments: given.Arguments}, nil, nil
	case provider.ToolResult:
		return provider.Part{Kind: kind, CallID: given.CallID, Name: given.Name, Text: given.Text, IsError: given.IsError}, nil, nil
	case "file":
		if part, err = media.New(cmp.Or(given.Name, "attachment"), given.Base64); err != nil {
			return part, nil, err
		}
		return mediastore.Admit(part, e.Redactor)
	default:
		return part, nil, fmt.Errorf("there is no part of kind %.40q", given.Kind)
	}
}

func checkParts(d api.Draft) error {
	if d.Text != "" || d.Copy != nil {
		return errors.New("it has parts, so it can have no text and be no copy")
	}
	allowed := []provider.PartKind{provider.Text, provider.Image, provider.Document}
	if d.Role == provider.Assistant {
		allowed = []provider.PartKind{provider.Text, provider.ToolCall}
	} else if d.Role != provider.User && d.Role != provider.Tool {
		return errors.New(`its role must be "user", "assistant" or "tool"`)
	}
	for i, part := range d.Parts {
		isResult := d.Role == provider.Tool && i == 0
		switch {
		case isResult && part.Kind != provider.ToolResult:
			return errors.New("a tool's message starts with a tool_result")
		case !isResult && !slices.Contains(allowed, part.Kind):
			return fmt.Errorf("part %d is a %s, which has no place there", i, part.Kind)
		case (isResult || part.Kind == provider.ToolCall) && (part.CallID == "" || part.Name == ""):
			return fmt.Errorf("part %d needs a call_id and a name", i)
		case part.Kind != provider.ToolCall && strings.TrimSpace(part.Text) == "":
			return fmt.Errorf("the text of part %d is blank", i)
		}
	}
	return nil
}
