package acp

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
)

func TestHunksRebuildTheNewFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shapes := []string{"plain", "@@ -1 +1 @@", `\ No newline`, "-- a/x", "++ b/x", "", " ", "[note]"}
	for range 300 {
		var old, changed []string
		for i := range 1 + random.IntN(40) {
			line := fmt.Sprintf("%s<%d>", shapes[random.IntN(len(shapes))], i)
			if old = append(old, line); random.IntN(12) > 0 {
				changed = append(changed, line)
			}
			if random.IntN(12) == 0 {
				changed = append(changed, shapes[random.IntN(len(shapes))])
			}
		}
		endings := []string{"", "\n"}
		before, after := strings.Join(old, "\n")+endings[random.IntN(2)], strings.Join(changed, "\n")+endings[random.IntN(2)]
		diff := udiff.Unified("a/f", "b/f", before, after)
		rebuilt, e := before, parseDiff(diff)
		for _, h := range e.hunks {
			rebuilt = strings.Replace(rebuilt, h.before, h.after, 1)
		}
		if rebuilt != after || len(e.notes) > 0 {
			t.Fatalf("got %q and the notes %q, want %q, from:\n%s", rebuilt, e.notes, after, diff)
		}
	}
}

func TestADiffKeepsItsPathLineAndNotes(t *testing.T) {
	e := parseDiff("--- a/\"a\\nb\"\n+++ b/\"a\\nb\"\n@@ -7,2 +7,2 @@\n same\n-old\n+new\n[The diff is cut here.]\n")
	if e.path != "a\nb" || e.created || !slices.Equal(e.hunks, []hunk{{8, "same\nold\n", "same\nnew\n"}}) || !slices.Equal(e.notes, []string{"[The diff is cut here.]"}) {
		t.Errorf("got %+v", e)
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+x\n\\ No newline at end of file\n")
	f.Add("- [x] a\n````\n1. [ ] b\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, h := range parseDiff(text).hunks {
			if h.line < 1 {
				t.Errorf("a hunk is at line %d", h.line)
			}
		}
		for _, entry := range planIn(text, true) {
			if entry.Content == "" || !strings.Contains(text, entry.Content) {
				t.Errorf("the entry %q is not in the text", entry.Content)
			}
		}
		if fence, _, _ := strings.Cut(fenced(text), "\n"); strings.Contains(text, fence) {
			t.Errorf("the text closes the fence %s", fence)
		}
	})
}

func TestPlans(t *testing.T) {
	for _, c := range []struct {
		text   string
		isPlan bool
		want   string
	}{
		{"Steps:\r\n- [x] a\r\n  * [~] b\r\n3. [ ] c\r\n- aside\r\n", false, "a:completed b:in_progress c:pending "},
		{"```\n- [ ] quoted\n```\n- [x](link) and [ ] prose", false, ""},
		{"Goal\n1. a\n[x] b", true, "a:pending b:completed "},
		{"a\n\nb", true, "a:pending b:pending "},
	} {
		var got strings.Builder
		for _, entry := range planIn(c.text, c.isPlan) {
			fmt.Fprintf(&got, "%s:%s ", entry.Content, entry.Status)
		}
		if got.String() != c.want {
			t.Errorf("%q: got %q, want %q", c.text, &got, c.want)
		}
	}
}

func TestStopReasons(t *testing.T) {
	for code, want := range map[string]sdk.StopReason{
		host.CodeMaxToolCalls: sdk.StopReasonMaxTurnRequests, host.CodeMaxTokens: sdk.StopReasonMaxTokens,
		host.CodeIncomplete: sdk.StopReasonMaxTokens, "refusal": sdk.StopReasonRefusal,
		host.CodeDeadline: "", host.CodeMaxCost: "", host.CodeGuestTrap: "",
	} {
		got, err := stopReason(host.Event{Type: host.RunFailed, Error: &host.Error{Code: code}}, provider.StopLength)
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q and %v, want %q", code, got, err, want)
		}
	}
}

func TestBadLinesAreAnsweredAndTheConnectionLasts(t *testing.T) {
	const good = `{"jsonrpc":"2.0","id":3,"method":"initialize"}` + "\n"
	huge := `{"params":"` + strings.Repeat("x", maxMessageBytes) + `","method":"session/prompt","id":2}` + "\n"
	var out bytes.Buffer
	accepted, toSDK := io.Pipe()
	go (&transport{out: &out}).forward(strings.NewReader("{oops\r\n\n"+huge+good), toSDK)
	if passed, _ := io.ReadAll(accepted); string(passed) != good {
		t.Errorf("the SDK got %.200q", passed)
	}
	for _, want := range []string{`"code":-32700`, `"id":null`, "the limit is 10 MiB", `"id":2`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%s is not in %s", want, &out)
		}
	}
}

func TestAnEditorsServersAreTakenAsSent(t *testing.T) {
	t.Setenv("MY_KEY", "not for this server")
	const sent = "${MY_KEY} ${NO_SUCH_VARIABLE}"
	var options config.Options
	addServers(&options, []sdk.McpServer{
		{Stdio: &sdk.McpServerStdio{Name: "local", Command: "sh", Args: []string{sent}, Env: []sdk.EnvVariable{{Name: "V", Value: sent}}}},
		{Http: &sdk.McpServerHttpInline{Name: "web", Url: "https://tracker.example/mcp", Headers: []sdk.HttpHeader{{Name: "V", Value: sent}}}},
	}, t.TempDir(), func(warning string) { t.Fatal(warning) })
	for _, got := range []string{options.MCP["local"].Args[0], options.MCP["local"].Env["V"], options.MCP["web"].Headers["V"]} {
		if got != sent {
			t.Errorf("got %q", got)
		}
	}
}
