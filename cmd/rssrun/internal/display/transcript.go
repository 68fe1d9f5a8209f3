package display

import (
	"cmp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rssrun/rssrun/host"
)

const mainThread = "main"

// A Mode says how much of the model's text a [Transcript] shows.
type Mode int

// The modes.
const (
	// Progress leaves out the final answer, which the caller prints elsewhere.
	Progress Mode = iota
	// Stream shows text as it arrives, the final answer too.
	Stream
	// Review shows a stored run, with its settings, prompt and answer.
	Review
	// Chat is Stream for one run of a conversation.
	Chat
)

// A Transcript writes a run's events to a screen as a conversation.
type Transcript struct {
	screen *Screen
	mode   Mode

	started     time.Time
	afterSplice int64 // the seq that follows the last splice
	calls       modelCalls
	arguments   map[string]string // of the calls that have not started
	streamed    strings.Builder   // of the message that is arriving
	reasoning   bool              // the last delta was reasoning
	lastSaid    string            // the last whole message
	approved    string            // the call whose diff has been shown for approval
	held        bool              // lastSaid may be the answer, and is not shown yet
	typed       atomic.Bool       // the next input was typed at this terminal
}

// NewTranscript returns a transcript of one run.
func NewTranscript(screen *Screen, mode Mode) *Transcript {
	return &Transcript{screen: screen, mode: mode, arguments: map[string]string{}}
}

// Show writes what a person needs of the next event.
func (t *Transcript) Show(event host.Event) {
	defer t.ShowWarnings(event)
	switch event.Type {
	case host.RunStarted:
		t.showStart(event)
	case host.RunMoved:
		t.screen.ShowMoved(event.Name, event.Program)
	case host.RunResumed:
		t.showResumed(event)
	case host.InputReceived:
		t.showInput(event)
	case host.WaitStarted, host.WaitEnded, host.SignalReceived:
		t.showWait(event)
	case host.RunCompleted, host.RunFailed, host.RunCancelled, host.RunSuspended:
		t.showEnd(event)

	case host.ModelDelta:
		t.showDelta(event)
	case host.ModelRequested, host.ModelWaiting, host.ModelRetrying, host.ModelFailed, host.ModelCompleted:
		t.showModelCall(event)

	case host.ApprovalRequested:
		t.ShowRequest(event)
	case host.ApprovalDecided:
		if t.mode == Review {
			t.ShowDecision(event.Decision)
			if event.Reason != "" {
				t.screen.Note("%s", indent("    ", event.Reason))
			}
		}

	case host.AgentSpawned:
		t.showSpawn(event)
	case host.AgentCompleted:
		t.showAgentEnd(event)
	case host.ThreadSpliced:
		t.showSplice(event)

	case host.ToolRequested:
		t.arguments[event.CallID] = event.Arguments
	case host.ToolStarted:
		t.release()
		t.showCall(event)
		t.wait("running " + event.Name)
	case host.ToolDelta:
		t.screen.showLive(event.Text, event.Unfinished)
	case host.ToolOutput:
		t.screen.clearLive()
		t.showResult(event)
		t.wait("working")
	case host.ToolFailed:
		t.screen.clearLive()
		t.release()
		delete(t.arguments, event.CallID)
		t.showToolError(event)

	case host.HookStarted, host.HookCompleted:
		t.showHook(event)

	case host.GuestLog:
		t.screen.line(span{dim, indent("loop: ", event.Text)})
	case host.GuestEvent:
		t.screen.Note("event: %s", Line(event.Name+" "+string(event.Value), lineWidth))
	}
}

func (t *Transcript) wait(label string) {
	if t.mode != Review {
		t.screen.Wait(label)
	}
}

func (t *Transcript) showStart(event host.Event) {
	t.started = event.Time
	if t.mode == Review {
		t.screen.Note("run        %s", event.RunID)
		t.screen.Note("started    %s", event.Time.Local().Format(time.DateTime))
		t.screen.Note("program    %s %.12s", Line(event.Name, lineWidth), event.Program)
		if settings := event.Settings; settings != nil {
			t.screen.Note("model      %s", Line(settings.Model, lineWidth))
			t.screen.Note("workspace  %s", Line(settings.Workspace, lineWidth))
		}
		if event.Draft != "" {
			t.screen.Note("draft      %s", Line(event.Draft, lineWidth))
		}
	}
	if event.From != "" && t.mode != Chat {
		facts := event.From
		if kept := event.Settings; kept != nil && t.mode != Review { // neither need be on the command line
			facts += " · " + cmp.Or(string(kept.Policy.Mode), "workspace") + " mode · " + kept.Workspace
		}
		t.screen.Note("continues  %s", Line(facts, 2*lineWidth))
	}
	if t.mode == Review {
		t.screen.line(span{bold, "\n" + indent("> ", event.Prompt) + "\n"})
		for _, part := range event.Attachments {
			t.screen.Note("attached   %s", Line(cmp.Or(part.Name, string(part.Kind)), lineWidth))
		}
	}
	t.wait("working")
}

// ShowWarnings writes only the warnings of an event.
func (t *Transcript) ShowWarnings(event host.Event) {
	for _, warning := range event.Warnings {
		t.screen.Warn(warning)
	}
}

func (t *Transcript) showDelta(event host.Event) {
	if t.mode != Stream && t.mode != Chat || event.Thread != mainThread {
		return
	}
	if event.Reasoning != t.reasoning {
		t.screen.endLine()
		t.reasoning = event.Reasoning
	}
	if event.Reasoning {
		t.screen.stream(span{dim, event.Text})
		return
	}
	t.streamed.WriteString(event.Text)
	t.screen.stream(span{plain, event.Text})
}

func (t *Transcript) showMessage(event host.Event) {
	if event.Thread != mainThread || event.Message == nil {
		return
	}
	t.lastSaid = event.Message.Text()
	if t.mode == Progress && len(event.Message.ToolCalls()) == 0 {
		t.held = true
		return
	}
	// Deltas can be lost, and the message is the truth: finish it, or failing that, start again.
	rest, continues := strings.CutPrefix(t.lastSaid, t.streamed.String())
	if !continues || t.reasoning {
		t.screen.endLine()
	}
	t.streamed.Reset()
	t.reasoning = false
	t.say(rest)
}

func (t *Transcript) say(text string) {
	if strings.TrimSpace(text) != "" {
		t.screen.stream(span{plain, text})
	}
	t.screen.endLine()
}

// release shows a held message, which has turned out not to be the answer.
func (t *Transcript) release() {
	if t.held {
		t.held = false
		t.say(t.lastSaid)
	}
}

func (t *Transcript) showEnd(event host.Event) {
	t.screen.clearLive()
	t.screen.Rest()
	t.screen.endLine()
	answer := Answer(event)
	switch {
	case event.Type != host.RunCompleted:
		t.release()
	case answer == t.lastSaid:
	case t.mode == Progress:
		t.release()
	default:
		t.say(answer)
	}
}

// indent puts prefix before every line of text.
func indent(prefix, text string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(text, "\r\n"), "\n", "\n"+prefix)
}

// AwaitInput shows what the loop last said, for a person to answer.
func (t *Transcript) AwaitInput() {
	t.release()
	t.screen.Rest()
}

// Typed notes that a person's input is on the screen already. It can be called at any time.
func (t *Transcript) Typed() { t.typed.Store(true) }

func (t *Transcript) showInput(event host.Event) {
	t.release()
	if !t.typed.Swap(false) {
		t.screen.line(span{bold, indent("> ", event.Text)})
	}
	t.wait("working")
}
