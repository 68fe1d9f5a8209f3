package display

import "github.com/rssrun/rssrun/host"

func (t *Transcript) showSpawn(event host.Event) {
	t.release()
	t.screen.line(span{cyan, "→ agent " + Line(event.Agent, lineWidth) + " "}, span{plain, Line(event.Prompt, lineWidth)})
	t.wait("waiting for agents")
}

func (t *Transcript) showAgentEnd(event host.Event) {
	name := "← agent " + Line(event.Agent, lineWidth) + " "
	if failure := event.Error; failure != nil {
		t.screen.line(span{red, name}, span{plain, Line(failure.Code+": "+failure.Message, lineWidth)})
	} else {
		t.screen.line(span{cyan, name}, span{plain, Line(Answer(event), lineWidth)})
	}
	t.screen.Note("    %s · run %s", Totals(event), Line(event.Child, lineWidth))
}

// showSplice writes one line for a compaction, which may take several splices in a row.
func (t *Transcript) showSplice(event host.Event) {
	if event.Thread == mainThread && event.Seq != t.afterSplice {
		t.screen.Note("compacted the conversation")
	}
	t.afterSplice = event.Seq + 1
}
