package display

import "github.com/rssrun/rssrun/host"

func (t *Transcript) showResumed(event host.Event) {
	what := "resumed run " + event.RunID
	if event.From != "" {
		what = "forked run " + event.From + " as " + event.RunID
	}
	if settings := event.Settings; settings != nil {
		what += " · " + settings.Model + " · " + settings.Workspace
	}
	t.screen.Note("%s", Line(what, 2*lineWidth))
	t.wait("catching up with the journal")
}

// ShowMoved says that a run has been given another program.
func (s *Screen) ShowMoved(name, digest string) {
	s.Note("moved to %s %.12s", Line(name, lineWidth), digest)
}

// ShowNext says which command carries on a suspended run.
func (t *Transcript) ShowNext(outcome host.Event) {
	if outcome.Type != host.RunSuspended || outcome.Error == nil {
		return
	}
	id := outcome.RunID
	switch outcome.Error.Code {
	case host.CodeApproval:
		t.screen.Suggest("To allow it: ", "rssrun approve "+id)
		t.screen.Suggest("To refuse it:", "rssrun deny "+id)
	case host.CodeInput:
		t.screen.Suggest("To answer:", "rssrun resume "+id+` -p "TEXT"`)
		t.suggestForWait(outcome)
	case host.CodeSignal, host.CodeTimer:
		t.suggestForWait(outcome)
	case host.CodeDiverged:
		t.screen.Suggest("To see where:", "rssrun replay "+id)
		t.screen.Suggest("To try again:", "rssrun resume "+id)
	default:
		t.screen.Suggest("To go on:", "rssrun resume "+id)
	}
}
