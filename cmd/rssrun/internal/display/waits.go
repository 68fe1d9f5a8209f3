package display

import (
	"cmp"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host"
)

// notedWait is the shortest wait that gets a line of its own, so that a loop that polls does not fill the screen.
const notedWait = 5 * time.Second

// inLocalTime says what a loop waits for, and until when in the user's own time.
func inLocalTime(wait host.Wait) string {
	wait.Until = wait.Until.Local()
	return wait.String()
}

func (t *Transcript) showWait(event host.Event) {
	if event.Type == host.SignalReceived {
		t.release()
		t.screen.Note("signal: %s", Line(event.Name+" "+cmp.Or(string(event.Value), "null"), lineWidth))
		t.wait("working")
		return
	}
	wait := event.Wait
	switch {
	case wait == nil, wait.Input && event.Type == host.WaitStarted: // a prompt or the closing line says that
	case event.Type == host.WaitStarted:
		label := Line("waiting for "+inLocalTime(*wait), lineWidth)
		if wait.Until.IsZero() || wait.Until.Sub(event.Time) >= notedWait {
			t.release()
			t.screen.Note("%s", label)
		}
		t.wait(label)
	default:
		if wait.Code() != host.CodeTimer && !wait.Until.IsZero() && !wait.Until.After(event.Time) {
			t.release()
			t.screen.Note("%s", Line("the wait for "+wait.Subject()+" timed out", lineWidth))
		}
		t.wait("working")
	}
}

// suggestForWait names the commands that end a suspension for a signal or a timer.
func (t *Transcript) suggestForWait(outcome host.Event) {
	if wait := outcome.Wait; wait != nil && len(wait.Signals) > 0 {
		name := wait.Signals[0]
		if strings.HasPrefix(name, "-") || strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789-_.:/") != "" {
			name = "NAME" // the loop chose it, and a shell must not be given it to read
		}
		t.screen.Suggest("To send it:", "rssrun signal "+cmp.Or(wait.RunID, outcome.RunID)+" "+name+" JSON")
	}
	if !outcome.WakeAt.IsZero() {
		t.screen.Suggest("From "+outcome.WakeAt.Local().Format(time.DateTime+" MST")+":", "rssrun resume "+outcome.RunID)
	}
}
