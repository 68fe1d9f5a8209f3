package state_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/internal/plainjson"
)

func TestAReplyIsStoredWithoutItsRepeatsAndComesBackTheSame(t *testing.T) {
	for _, prompt := range []string{strings.Repeat("p", 300), strings.Repeat("a \"line\" <é> \\ufffd\n", 10_000)} {
		first := &state.Entry{Event: api.Event{Prompt: prompt}, Private: state.Private{Setup: &state.Setup{Instructions: strings.Repeat("rule\n", 100)}}}
		for given, repeats := range map[string]int{prompt: 2, prompt + "more": 1, prompt[1:]: 1} {
			reply, _ := plainjson.Marshal(map[string]string{"prompt": given, "instructions": first.Setup.Instructions})
			live := &state.Entry{Private: state.Private{Steps: []state.Step{{Reply: reply}}}}
			stored := live.WithoutRepeats(prompt, first.Setup)
			if step := stored.Steps[0]; len(step.Repeats) != repeats || repeats == 2 && len(step.Reply) > 50 {
				t.Errorf("want %d repeats, got %v in %d bytes", repeats, step.Repeats, len(step.Reply))
			}
			if err := stored.RestoreRepeats(first); err != nil || !bytes.Equal(stored.WithWholeReplies(prompt).Steps[0].Reply, reply) {
				t.Errorf("a prompt of %d bytes comes back changed: %v", len(given), err)
			}
		}
	}
}
