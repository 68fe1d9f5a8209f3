package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

func TestASchemaAndAgentsAreCheckedBeforeARunStarts(t *testing.T) {
	u := newUser(t, modeltest.Say(`Here: {"n": 1}`))
	for name, schema := range map[string]string{"good": `{"type":"object","required":["n"]}`, "bad": `{"type":7}`} {
		if err := os.WriteFile(filepath.Join(u.workspace, name), []byte(schema), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for flag, want := range map[string]string{"--output-schema=bad": "schema", "--output-schema=absent": "absent", "--agent=aide=absent.wasm": "agent aide"} {
		if out, err := u.task(flag).CombinedOutput(); exitStatus(err) != exitNotStarted || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v: %s", flag, err, out)
		}
	}
	if got := u.output(u.task("--output-schema=good")); strings.ReplaceAll(got, " ", "") != `{"n":1}`+"\n" {
		t.Errorf("the answer is %q", got)
	}
}

func TestAForkCanLiftItsTimeout(t *testing.T) {
	u := newUser(t, modeltest.Say("one"), modeltest.Say("two"))
	u.output(u.task("--timeout", "1h"))
	events := u.output(u.command(binary, "fork", "last", "--at", "1", "--timeout", "0", "--json"))
	if _, resumed, _ := strings.Cut(events, `"run.resumed"`); resumed == "" || strings.Contains(resumed, `"deadline"`) {
		t.Errorf("the fork printed %s", events)
	}
}
