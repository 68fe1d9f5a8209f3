package scriptfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/scriptfile"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
)

const sample = `[[turn]]
text = """
Let me look.
Voilà."""
[[turn.call]]
name = "terminal"
arguments = { argv = ["sh", "-c", "a && b"], timeout_ms = 500 }
[[turn.call]]
name = "read_file"
arguments = '{"path": '
[[turn.call]]
name = "bare"

[[turn]]
expect = "PASS"
text = "Fixed."
stop_reason = "length"

[[turn]]
error = "rate_limit"`

func parse(t *testing.T, text string) *script.Provider {
	t.Helper()
	model, err := scriptfile.Parse("demo.toml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestPlaysAFileHoweverItWasSaved(t *testing.T) {
	crlf := strings.ReplaceAll(sample, "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(sample)
	want := []provider.Part{
		{Kind: provider.Text, Text: "Let me look.\nVoilà."},
		{Kind: provider.ToolCall, CallID: "call_1_1", Name: "terminal", Arguments: `{"argv":["sh","-c","a && b"],"timeout_ms":500}`},
		{Kind: provider.ToolCall, CallID: "call_1_2", Name: "read_file", Arguments: `{"path": `},
		{Kind: provider.ToolCall, CallID: "call_1_3", Name: "bare", Arguments: "{}"},
	}
	for name, text := range map[string]string{"clean": sample, "CRLF": crlf, "BOM": "\ufeff" + sample, "UTF-16LE": little, "UTF-16BE": big} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "demo.toml")
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			model, err := scriptfile.Load(path)
			if err != nil {
				t.Fatal(err)
			}
			var streamed string
			got, err := model.Complete(t.Context(), &provider.Request{}, func(d provider.Delta) { streamed += d.Text })
			if err != nil {
				t.Fatal(err)
			}
			if !reflect.DeepEqual(got.Message.Parts, want) || got.StopReason != provider.StopToolCalls || streamed != want[0].Text {
				t.Errorf("got %+v, stop %q, streamed %q", got.Message.Parts, got.StopReason, streamed)
			}
		})
	}
}

func TestTheRequestPicksTheTurn(t *testing.T) {
	request := &provider.Request{Turn: 1, Messages: []*provider.Message{
		provider.NewText(provider.Assistant, "two calls"), provider.NewText(provider.Tool, "PASS"), provider.NewText(provider.Tool, "ok"),
	}}
	got, err := parse(t, sample).Complete(t.Context(), request, nil)
	if err != nil || got.Message.Text() != "Fixed." || got.StopReason != provider.StopLength {
		t.Fatalf("got %+v, %v", got, err)
	}
}

func TestFailures(t *testing.T) {
	passedEarlier := []*provider.Message{
		provider.NewText(provider.Tool, "PASS"), provider.NewText(provider.Assistant, "PASS"), provider.NewText(provider.Tool, "FAIL"),
	}
	for turn, want := range map[int]provider.Error{
		1: {Kind: provider.Script, Message: `demo.toml: turn 2 expects "PASS", but the model was shown "FAIL"`},
		2: {Kind: provider.RateLimit, Message: "demo.toml: turn 3 fails with rate_limit"},
		3: {Kind: provider.Script, Message: "demo.toml: the loop asked for turn 4, but there are only 3; add a [[turn]]"},
	} {
		_, err := parse(t, sample).Complete(t.Context(), &provider.Request{Turn: turn, Messages: passedEarlier}, nil)
		if got, ok := errors.AsType[*provider.Error](err); !ok || *got != want {
			t.Errorf("got %v, want %+v", err, want)
		}
	}
}

func TestMistakesAreLocated(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                 "demo.toml: the script is empty",
		"[[turn]]\ntxt = 'a'":                              `demo.toml:2: unknown key "turn.txt"`,
		"[[turn]]\n\n[[turn.calls]]":                       `demo.toml:3: unknown key "turn.calls"`,
		"[[turn]]\ntext = 'a":                              "demo.toml:2: ",
		"[[turn]]\ntext = 3":                               "demo.toml:2: ",
		"[[turn]]\ntext = 'caf\xe9'":                       "demo.toml:2: ",
		"[[turn]]\nerror = 'oops'":                         `demo.toml: turn 1: error is "oops"`,
		"[[turn]]\nstop_reason = 'stop'":                   `demo.toml: turn 1: stop_reason is "stop"`,
		"[[turn]]\n[[turn]]\n[[turn.call]]":                "demo.toml: turn 2: call 1: name is missing",
		"[[turn]]\ncall = [{name='a', arguments=[1]}]":     "call 1: arguments must be a table",
		"[[turn]]\ncall = [{name='a', arguments={x=nan}}]": "call 1: arguments have no JSON form",
		"[[turn]]\nerror = 'auth'\ncall = [{name='a'}]":    "gives no answer",
	} {
		if _, err := scriptfile.Parse("demo.toml", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestEachAgentCountsItsOwnTurns(t *testing.T) {
	model, err := scriptfile.Parse("s.toml", []byte("[[turn]]\nagent = 'a1'\ntext = 'child'\n[[turn]]\ntext = 'parent'\n"))
	if err != nil {
		t.Fatal(err)
	}
	for agent, want := range map[string]string{"": "parent", "a1": "child"} {
		if response, err := model.Complete(t.Context(), &provider.Request{Agent: agent}, nil); err != nil || response.Message.Text() != want {
			t.Errorf("agent %q got %v, %v", agent, response, err)
		}
	}
	if _, err := model.Complete(t.Context(), &provider.Request{Agent: "a2"}, nil); err == nil || !strings.Contains(err.Error(), `agent = "a2"`) {
		t.Errorf("an agent with no turns got %v", err)
	}
	if _, err := scriptfile.Parse("s.toml", []byte("[[turn]]\nagent = 'reviewer'\n")); err == nil || !strings.Contains(err.Error(), `"a1"`) {
		t.Errorf("a name that no child has got %v", err)
	}
}
