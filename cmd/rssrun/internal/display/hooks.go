package display

import (
	"strings"

	"github.com/rssrun/rssrun/host"
)

// showHook gives a hook its line once it has ended, with the end of its output.
func (t *Transcript) showHook(event host.Event) {
	when := Line(strings.TrimSpace(string(event.Hook)+" "+event.Name), lineWidth)
	if event.Type == host.HookStarted {
		t.wait("running a hook (" + when + ")")
		return
	}
	defer t.wait("working")
	result := event.Result
	if result == nil {
		return
	}
	line := "hook (" + when + ") " + Line(event.Summary, lineWidth/2)
	if result.Error == nil {
		t.screen.Note("  %s", line)
	} else {
		t.release() // an answer that the hook turns down is not the last
		t.screen.line(span{yellow, "  " + line + " " + Line(result.Error.Message, lineWidth)})
	}
	if result.Content != "" {
		lines := strings.Split(result.Content, "\n")
		for _, line := range lines[max(len(lines)-outputLines, 0):] {
			t.screen.Note("    %s", clip(line, lineWidth))
		}
	}
	for _, artifact := range result.Artifacts {
		t.screen.Note("    full output: rssrun artifact cat %s %s", event.RunID, strings.TrimPrefix(artifact, "artifact://"))
	}
}
