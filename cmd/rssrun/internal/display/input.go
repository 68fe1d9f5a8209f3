package display

import "github.com/rssrun/rssrun/host"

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
