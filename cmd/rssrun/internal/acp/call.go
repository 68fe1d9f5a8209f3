package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

const (
	titleWidth     = 200
	maxOutputBytes = 16 << 10 // the end of a running command's output

	// hostRequest stands in for the name of a tool, in a question about a host. No tool can have it.
	hostRequest = "host request"
)

// A call is a tool call as the editor shows it.
type call struct {
	id     sdk.ToolCallId
	name   string
	folder string // what its paths are relative to
	// arguments holds those that say something to a person.
	arguments struct {
		Path, Text string
		Offset     int64
	}
	rawInput json.RawMessage

	title      string
	locations  []sdk.ToolCallLocation
	action     []sdk.ToolCallContent // what it is to do: a diff, or a command in full
	output     string
	unfinished string // the line that a running command is still writing
	failed     bool
}

// callID is unique in a session, where the host's ids are only so in a run.
func callID(runID, id string) sdk.ToolCallId { return sdk.ToolCallId(runID + "/" + id) }

func newCall(event host.Event, folder string) *call {
	c := &call{id: callID(event.RunID, event.CallID), name: event.Name, folder: folder}
	if json.Valid([]byte(event.Arguments)) {
		c.rawInput = json.RawMessage(event.Arguments)
		_ = json.Unmarshal(c.rawInput, &c.arguments) // a tool of another's may give these names other types
	}
	c.title = display.Line(cmp.Or(c.name, "tool"), titleWidth)
	if kind := c.kind(); kind == sdk.ToolKindRead || kind == sdk.ToolKindEdit || kind == sdk.ToolKindSearch {
		if path := c.arguments.Path; path != "" && !strings.HasPrefix(path, "artifact://") {
			c.locations = []sdk.ToolCallLocation{{Path: c.absolute(path)}}
			if kind == sdk.ToolKindRead && c.arguments.Offset > 0 {
				c.locations[0].Line = &c.arguments.Offset
			}
			c.title = display.Line(c.name+" "+path, titleWidth)
		}
	}
	return c
}

func (c *call) kind() sdk.ToolKind {
	switch c.name {
	case "read_file":
		return sdk.ToolKindRead
	case "write_file", "patch":
		return sdk.ToolKindEdit
	case "search_files":
		return sdk.ToolKindSearch
	case "terminal", "process":
		return sdk.ToolKindExecute
	case hostRequest:
		return sdk.ToolKindFetch
	case "plan", "memory":
		return sdk.ToolKindThink
	}
	return sdk.ToolKindOther
}

func (c *call) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.folder, path)
}

// describe takes in what the host has found that the call will do. Whatever
// a title would cut or flatten is in the content too, for a person who approves it.
func (c *call) describe(event host.Event) {
	c.action = nil
	if c.name == "terminal" && event.Summary != "" {
		c.title = display.Line(event.Summary, titleWidth)
	} else if event.Summary != "" {
		c.title = display.Line(c.name+" "+event.Summary, titleWidth)
	}
	if !strings.HasSuffix(c.title, event.Summary) {
		c.action = append(c.action, verbatim(event.Summary))
	}
	if event.Diff != "" {
		c.describeEdit(event.Diff)
	}
	if event.Input != "" {
		c.action = append(c.action, verbatim(event.Input))
	}
}

func (c *call) describeEdit(diff string) {
	e := parseDiff(diff)
	if e.path == "" { // an embedder's or an agent's, of any number of files
		c.action = append(c.action, verbatim(diff))
		return
	}
	path := c.absolute(e.path)
	c.locations = nil
	if e.created && len(e.hunks) == 0 {
		e.hunks = []hunk{{line: 1}}
	}
	for _, h := range e.hunks {
		c.locations = append(c.locations, sdk.ToolCallLocation{Path: path, Line: new(int64(h.line))})
		if e.created {
			c.action = append(c.action, sdk.ToolDiffContent(path, h.after))
		} else {
			c.action = append(c.action, sdk.ToolDiffContent(path, h.after, h.before))
		}
	}
	if len(e.hunks) == 0 {
		c.locations = []sdk.ToolCallLocation{{Path: path}}
	}
	if len(e.notes) > 0 {
		c.action = append(c.action, verbatim(strings.Join(e.notes, "\n")))
	}
}

// addOutput keeps only the end, since each update must repeat all that is shown.
func (c *call) addOutput(text string) {
	c.output += text
	if extra := len(c.output) - maxOutputBytes; extra > 0 {
		c.output = "…" + strings.ToValidUTF8(c.output[extra:], "")
	}
}

func (c *call) content() []sdk.ToolCallContent {
	content := append([]sdk.ToolCallContent{}, c.action...)
	if output := c.output + c.unfinished; output != "" {
		content = append(content, verbatim(output))
	}
	return content
}

func (c *call) start() sdk.SessionUpdate {
	update := sdk.StartToolCall(c.id, c.title, sdk.WithStartKind(c.kind()), sdk.WithStartStatus(sdk.ToolCallStatusPending), sdk.WithStartContent(c.content()))
	update.ToolCall.Locations, update.ToolCall.RawInput = c.locations, c.rawInput
	return update
}

func (c *call) update(status sdk.ToolCallStatus) sdk.SessionUpdate {
	return sdk.UpdateToolCall(c.id, sdk.WithUpdateStatus(status), sdk.WithUpdateTitle(c.title),
		sdk.WithUpdateContent(c.content()), sdk.WithUpdateLocations(c.locations))
}

// question is the call as a request for permission carries it. Some editors show only that.
func (c *call) question() sdk.ToolCallUpdate {
	update := sdk.ToolCallUpdate{
		ToolCallId: c.id, Title: sdk.PatchSet(c.title), Kind: sdk.PatchSet(c.kind()), Status: sdk.PatchSet(sdk.ToolCallStatusPending),
		Content: sdk.PatchSet(c.content()), Locations: sdk.PatchSet(c.locations),
	}
	if c.rawInput != nil {
		update.RawInput = sdk.PatchSet(c.rawInput)
	}
	return update
}

// verbatim keeps text from being read as Markdown, in which an image's address would be fetched.
func verbatim(text string) sdk.ToolCallContent {
	return sdk.ToolContent(sdk.TextBlock(fenced(display.Text(text))))
}

// fenced returns a code block that nothing in text can close.
func fenced(text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
