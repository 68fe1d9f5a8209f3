package acp

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
)

const mainThread = "main"

// A transcript turns the events of one run into a session's updates.
type transcript struct {
	editor *editor
	// stored means that the events are history, so the prompt is shown and passing notices are not.
	stored bool
	cost   *float64 // of the whole session

	mu          sync.Mutex // guards what questions need too: folder and calls
	folder      string
	calls       map[sdk.ToolCallId]*call // that have not ended
	hook        *call                    // the finish hook that is running
	said        strings.Builder          // of the message that is arriving
	thought     strings.Builder
	needsBreak  bool // more text would run on from an earlier message's
	lastSaid    string
	lastStop    provider.StopReason
	afterSplice int64 // the seq that follows the last splice
}

func (s *session) newTranscript() *transcript {
	return &transcript{editor: s.editor, cost: &s.cost, folder: s.folder, calls: map[sdk.ToolCallId]*call{}}
}

func (t *transcript) show(event host.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.folder = cmp.Or(event.Draft, t.folder)
	switch event.Type {
	case host.RunStarted:
		t.showPrompt(event.Prompt, event.Attachments)
	case host.InputReceived:
		t.showPrompt(event.Text, nil)
	case host.RunCompleted:
		if answer := display.Answer(event); strings.TrimSpace(answer) != strings.TrimSpace(t.lastSaid) {
			t.say(answer)
		}

	case host.ModelDelta:
		t.showDelta(event)
	case host.ModelRetrying, host.ModelFailed:
		t.endMessage()
		if event.Type == host.ModelRetrying && event.Error != nil {
			t.notify("the model call failed, and starts again: " + event.Error.Message)
		}
	case host.ModelCompleted:
		t.showMessage(event)
	case host.ThreadSpliced:
		if event.Thread == mainThread && event.Seq != t.afterSplice {
			t.notify("compacted the conversation")
		}
		t.afterSplice = event.Seq + 1

	case host.ToolRequested, host.ApprovalRequested, host.ApprovalDecided, host.ToolStarted, host.ToolDelta, host.ToolOutput, host.ToolCompleted, host.ToolFailed:
		t.showCall(event)
	case host.AgentSpawned, host.AgentCompleted:
		t.showAgent(event)
	case host.HookStarted, host.HookCompleted:
		t.showFinishHook(event)
	}
	if event.Draft != "" && event.FilesChanged > 0 {
		t.notify("the changes are in a draft; `rssrun apply " + event.RunID + "` brings them in")
	}
	t.showUsage(event)
	if !t.stored {
		for _, warning := range event.Warnings {
			t.editor.Warn(warning)
		}
	}
}

func (t *transcript) notify(text string) {
	if !t.stored {
		t.editor.notify(sdk.NoticeSeverityInfo, text)
	}
}

func (t *transcript) showPrompt(text string, attachments []provider.Part) {
	if !t.stored || text == "" {
		return
	}
	t.needsBreak = false
	t.editor.send(sdk.UpdateUserMessageText(text))
	for _, part := range attachments { // an image is described in words
		t.editor.send(sdk.UpdateUserMessageText("\n\n" + part.Text))
	}
}

func (t *transcript) showDelta(event host.Event) {
	switch {
	case event.Thread != mainThread:
	case event.Reasoning:
		t.think(event.Text)
	default:
		t.say(event.Text)
	}
}

func (t *transcript) think(text string) {
	if text != "" {
		t.thought.WriteString(text)
		t.editor.send(sdk.UpdateAgentThoughtText(text))
	}
}

func (t *transcript) say(text string) {
	if text == "" {
		return
	}
	t.said.WriteString(text)
	if t.needsBreak {
		text, t.needsBreak = "\n\n"+text, false
	}
	t.editor.send(sdk.UpdateAgentMessageText(text))
}

func (t *transcript) endMessage() {
	t.needsBreak = t.needsBreak || t.said.Len() > 0
	t.said.Reset()
	t.thought.Reset()
}

func (t *transcript) showMessage(event host.Event) {
	if event.Thread != mainThread || event.Message == nil {
		return
	}
	var reasoning strings.Builder
	for _, part := range event.Message.Parts {
		if part.Kind == provider.Reasoning {
			reasoning.WriteString(part.Text)
		}
	}
	if rest, continues := strings.CutPrefix(reasoning.String(), t.thought.String()); continues && t.said.Len() == 0 {
		t.think(rest)
	}
	// Deltas can be lost, and the message is the truth: finish it, or failing that, start again.
	t.lastSaid, t.lastStop = event.Message.Text(), event.StopReason
	if rest, continues := strings.CutPrefix(t.lastSaid, t.said.String()); continues {
		t.say(rest)
	} else if strings.TrimSpace(t.lastSaid) != strings.TrimSpace(t.said.String()) {
		t.endMessage()
		t.say(t.lastSaid)
	}
	t.endMessage()
	if tasks := planIn(t.lastSaid, false); len(tasks) > 0 {
		t.editor.send(sdk.UpdatePlan(tasks...))
	}
}

func (t *transcript) showUsage(event host.Event) {
	if event.Usage != nil && (event.Type == host.ModelCompleted || event.Type == host.AgentCompleted) {
		*t.cost += event.Usage.Cost
	}
	if event.Context == nil || event.Context.Window == 0 {
		return
	}
	usage := &sdk.SessionUsageUpdate{SessionUpdate: "usage_update", Used: int64(event.Context.Tokens), Size: int64(event.Context.Window)}
	if *t.cost > 0 {
		usage.Cost = &sdk.Cost{Amount: *t.cost, Currency: "USD"}
	}
	t.editor.send(sdk.SessionUpdate{UsageUpdate: usage})
}

// open returns the call that an event is about, and shows it first if it is new. A resumed run can begin at any of its events.
func (t *transcript) open(event host.Event) *call {
	c := t.calls[callID(event.RunID, event.CallID)]
	if c == nil {
		c = newCall(event, t.folder)
		t.add(c)
	}
	return c
}

func (t *transcript) add(c *call) {
	t.calls[c.id], t.needsBreak = c, false
	t.editor.send(c.start())
}

func (t *transcript) end(c *call) {
	delete(t.calls, c.id)
	if c.failed {
		t.editor.send(c.update(sdk.ToolCallStatusFailed))
	} else {
		t.editor.send(c.update(sdk.ToolCallStatusCompleted))
	}
}

func (t *transcript) showCall(event host.Event) {
	if event.Agent != "" || event.Name == host.LoopApproval && event.Thread == "" { // a child's request or the loop's own, which is asked aside
		return
	}
	if event.Name == "agent" && event.Type != host.ToolFailed { // the built-in loop reports it after the agent's own events
		return
	}
	c := t.open(event)
	if result := event.Result; result != nil {
		c.output, c.unfinished, c.failed = result.Content, "", commandFailed(result.Data)
	}
	switch event.Type {
	case host.ApprovalRequested:
		c.describe(event)
	case host.ApprovalDecided:
		if event.Decision != host.Refuse {
			t.editor.send(c.update(sdk.ToolCallStatusInProgress))
		}
	case host.ToolStarted:
		c.describe(event)
		t.editor.send(c.update(sdk.ToolCallStatusInProgress))
	case host.ToolDelta:
		c.addOutput(event.Text)
		c.unfinished = event.Unfinished
		t.editor.send(c.update(sdk.ToolCallStatusInProgress))
	case host.ToolFailed:
		if c.failed = true; c.output == "" && event.Error != nil {
			c.output = event.Error.Message
		}
		t.end(c)
	case host.ToolCompleted:
		if t.end(c); c.name == "plan" {
			t.editor.send(sdk.UpdatePlan(planIn(c.arguments.Text, true)...))
		}
	}
}

// commandFailed reports an exit status other than 0, which is no failure of the tool's.
func commandFailed(data map[string]any) bool {
	return !slices.Contains([]any{nil, 0, 0.0}, data["exit_code"]) // a stored number is a float
}

func (t *transcript) showAgent(event host.Event) {
	id := callID(event.RunID, event.Child)
	c := t.calls[id]
	if c == nil {
		c = &call{id: id, title: display.Line("agent "+event.Agent+" "+event.Prompt, titleWidth)}
		t.add(c)
	}
	if event.Type == host.AgentSpawned {
		t.editor.send(c.update(sdk.ToolCallStatusInProgress))
		return
	}
	if c.output = display.Answer(event); event.Error != nil {
		c.output, c.failed = event.Error.Message, true
	}
	t.end(c)
}

// showFinishHook shows such a hook as a call, since it may take minutes and turn the answer down.
// What another hook says is in the result of its call.
func (t *transcript) showFinishHook(event host.Event) {
	switch {
	case event.CallID != "":
	case event.Type == host.HookStarted:
		t.hook = &call{id: callID(event.RunID, fmt.Sprint("hook ", event.Seq)), name: "terminal", title: display.Line("finish hook: "+event.Summary, titleWidth)}
		t.add(t.hook)
		t.editor.send(t.hook.update(sdk.ToolCallStatusInProgress))
	case t.hook != nil && event.Result != nil:
		t.hook.output, t.hook.failed = event.Result.Content, event.Result.Error != nil
		t.end(t.hook)
		t.hook = nil
	}
}

// question returns the call that a request for approval is about.
func (t *transcript) question(request host.Event) sdk.ToolCallUpdate {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.open(request)
	c.describe(request)
	return c.question()
}

func (t *transcript) workFolder() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.folder
}

// close ends the calls that the run left open, which an editor would show as busy for ever.
func (t *transcript) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.calls {
		c.failed = true
		t.end(c)
	}
}
