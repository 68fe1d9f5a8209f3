package cli

import (
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// configure gives u a config file and variables, and returns the folder of all that rssrun keeps.
func (u *user) configure(file string, variables ...string) (home string) {
	home = u.t.TempDir()
	u.env = append(append(u.env, "RSSRUN_HOME="+home), variables...)
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(file), 0o600); err != nil {
		u.t.Fatal(err)
	}
	return home
}

// serveEvents answers each request with one stream, and passes on the request as text.
func serveEvents(t *testing.T, events ...string) (url string, requests <-chan string) {
	seen := make(chan string, 16)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- fmt.Sprint(r.URL, " ", r.Header, " ", string(body))
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			fmt.Fprint(w, modeltest.Event(event))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, seen
}

func TestAConversationMovesThroughAllThreeProtocols(t *testing.T) {
	messagesURL, messages := serveEvents(t,
		`{"type":"message_start","message":{"role":"assistant","content":[],"usage":{"input_tokens":9}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"second answer"}}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":2}}`,
		`{"type":"message_stop"}`)
	responsesURL, responses := serveEvents(t, `{"type":"response.completed","response":{"status":"completed","output":[`+
		`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"third answer"}]}]}}`)
	u := newUser(t, modeltest.Call("write_file", map[string]any{"path": "a", "content": "b"}), modeltest.Say("first answer"))
	u.configure("model = 'chat-model'", "OPENAI_API_KEY=openai-key-1", "ANTHROPIC_API_KEY=anthropic-key-1", "ANTHROPIC_BASE_URL="+messagesURL)
	next := func(flags ...string) string {
		return u.output(u.command(binary, append([]string{"run", "--continue=last", "-p", "go on"}, flags...)...))
	}

	u.output(u.command(binary, "run", "-p", "begin"))
	holds(t, next("--provider=anthropic", "--model=claude", "--temperature=0", "--max-output-tokens=777"), "second answer")
	holds(t, <-messages, "/v1/messages", "X-Api-Key:[anthropic-key-1]", "!openai-key-1", `"tool_use"`, `"tool_result"`, "first answer",
		`"temperature":0`, `"max_tokens":777`)
	holds(t, next("--provider=openai-responses", "--model=gpt", "--base-url="+responsesURL, "--reasoning-effort=low"), "third answer")
	holds(t, <-responses, "/responses", "Bearer openai-key-1", "!anthropic-key-1", `"function_call_output"`, "second answer",
		`"effort":"low"`, `!"temperature"`)
}

func TestAProfileIsSentWholeAndItsSecretsAreNeverKept(t *testing.T) {
	const key, gate, unused = "plumcake4471", "gooseberry9902", "quincejelly3318"
	work := modeltest.Serve(t, modeltest.Refuse(404, "no such model"), modeltest.Call("read_file", map[string]any{"path": "notes"}), modeltest.Say("done"))
	u := newUser(t, modeltest.Refuse(401, "who are you"))
	home := u.configure(`[profile.groq]
key_env = "UNUSED"
[profile.work]
protocol = "openai"
base_url = "`+work.URL+`"
key_env = "WORK"
key_header = "X-Pass"
headers = { X-Gate = "Bearer ${GATE}" }
extra_body = { top_k = 5 }
omit_fields = ["stream_options"]
model = "big"
fallback_models = ["small"]
`, "WORK="+key, "GATE="+gate, "UNUSED="+unused, "OPENAI_API_KEY=openai-key-1")
	if err := os.WriteFile(filepath.Join(u.workspace, "notes"), []byte("a "+key+" b "+gate+" c "+unused), 0o600); err != nil {
		t.Fatal(err)
	}
	hidden := []string{"!" + key, "!" + gate, "!" + unused}

	holds(t, u.output(u.command(binary, "run", "--provider=work", "-p", "read", "--json")), hidden...)
	sent := work.Last()
	holds(t, fmt.Sprint(sent.Header), "X-Pass:["+key+"]", "X-Gate:[Bearer "+gate+"]", "!Authorization")
	holds(t, string(sent.Body), append(hidden, `"top_k":5`, `"model":"small"`, "!stream_options")...)

	out, err := u.command(binary, "run", "--provider=work", "--base-url="+u.model.URL, "-p", "read").CombinedOutput()
	if exitStatus(err) != 5 {
		t.Errorf("at another server: %v", err)
	}
	holds(t, string(out), "who are you", "were not sent")
	holds(t, fmt.Sprint(u.model.Last().Header), append(hidden, "!Authorization")...)

	report := u.output(u.command(binary, "doctor"))
	if holds(t, report, hidden...); !regexp.MustCompile(`profile work +openai at http://127.*WORK present`).MatchString(report) {
		t.Errorf("doctor said:\n%s", report)
	}
	if err := filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		kept, err := os.ReadFile(path)
		if regexp.MustCompile(key + "|" + gate + "|" + unused).Match(kept) {
			t.Errorf("%s holds a secret", path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
}

func TestSecretsThatCommandsAreGivenAreNeverKept(t *testing.T) {
	const key, password = "plumcake4471", "Zq81xLm20vTr"
	echo := shell("echo $OPENAI_API_KEY and $DB_PASSWORD and $GIT_AUTHOR_NAME")
	u := newUser(t, echo, modeltest.Refuse(401, "bad key"), echo, modeltest.Say("done"))
	u.configure("", "OPENAI_API_KEY="+key, "DB_PASSWORD="+password, "GIT_AUTHOR_NAME=a-long-public-name")
	shown := u.expect(exitSuspended, "run", "--model=m", "-p", "hi", "--env", "GIT_AUTHOR_NAME,DB_PASSWORD", "--env=OPENAI_API_KEY")
	holds(t, shown, "gives commands the key in OPENAI_API_KEY", "!the key in DB_PASSWORD")
	u.expect(0, "resume", "last")
	holds(t, u.expect(0, "show", "last", "--json")+string(u.model.Last().Body), "a-long-public-name", "!"+key, "!"+password)
}

func TestBudgetsAndSamplingLastUntilAFlagChangesThem(t *testing.T) {
	u := newUser(t, modeltest.Say("done").Forever())
	u.configure("[profile.openai.price.test-model]\ninput = 1000\noutput = 1000")
	for _, budget := range []string{"--max-tokens", "--max-cost"} {
		for _, cmd := range [][]string{u.task(budget+"=1", "--temperature=0").Args, {binary, "fork", "last", "--at=1"}} {
			out, err := u.command(cmd[0], cmd[1:]...).CombinedOutput()
			if exitStatus(err) != 3 {
				t.Fatalf("%s: %v\n%s", cmd, err, out)
			}
		}
		u.output(u.command(binary, "fork", "last", "--at=1", budget+"=0"))
		holds(t, string(u.model.Last().Body), `"temperature":0`)
	}
}

func TestAResumeOnAnotherProviderLeavesTheOldServer(t *testing.T) {
	other := modeltest.Serve(t, modeltest.Hang(), modeltest.Say("done"))
	u := newUser(t, modeltest.Refuse(401, "bad key"))
	u.configure("[profile.ollama]\nmodel = 'local'\nbase_url = '"+other.URL+"'", "OPENAI_API_KEY=openai-key-1")
	if err := u.task("--first-byte-timeout=2s").Run(); exitStatus(err) != 5 {
		t.Fatal(err)
	}
	holds(t, u.output(u.command(binary, "resume", "last", "--provider=ollama", "--json")), `"code":"first_byte_timeout"`, "run.completed")
	holds(t, fmt.Sprint(other.Last().Model, other.Last().Header), "local", "!Authorization")
}
