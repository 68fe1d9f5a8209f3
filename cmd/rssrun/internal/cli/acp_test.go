//go:build unix

package cli

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/need"
)

func creates(path string) modeltest.Reply {
	return modeltest.Call("write_file", object{"path": path, "content": "one\ntwo\n"})
}

func TestAnEditorFollowsATurnAndLoadsItLater(t *testing.T) {
	t.Parallel()
	u := newUser(t,
		modeltest.Stream(modeltest.Delta(`{"reasoning_content":"pondering"}`), modeltest.Text("I will "), modeltest.Text("begin"),
			modeltest.CallDelta(0, "c1", "plan", `{"text":"- [x] look\n- [ ] write"}`), modeltest.Finish("tool_calls"), modeltest.Done),
		creates("a.txt"), modeltest.Call("patch", object{"path": "a.txt", "old_string": "two", "new_string": "2"}), creates("no.txt"),
		shell("echo fir''st; until [ -e go ]; do sleep 0.02; done; exit 3"), modeltest.Say("- [x] write"),
		creates("no.txt"), modeltest.Say("refused"), modeltest.Say("again"))
	e, path := u.openEditor("--mode", "ask", "--sandbox", "off", "--context-window", "100000"), filepath.Join(u.workspace, "a.txt")
	session := e.newSession(u.workspace)
	e.prompt(session, "make a file").isAsked("edit pending write_file a.txt", fmt.Sprintf(`{"newText":"one\ntwo\n","path":%q,"type":"diff"}`, path))
	e.order(object{"request": "session/set_mode", "params": object{"sessionId": session, "modeId": "read-only"}}).fails(-32602, "this turn keeps the mode ask")
	e.chooses("once").isAsked(`"newText":"one\n2\n","oldText":"one\ntwo\n"`, fmt.Sprintf(`{"line":2,"path":%q}`, path))
	e.chooses("run").isAsked("no.txt").chooses("no").isAsked("execute pending sh -c").chooses("once").sees("first")
	if err := os.WriteFile(filepath.Join(u.workspace, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	shown := []string{
		"agent_thought_chunk: pondering", "tool_call_update completed patch a.txt", "tool_call_update failed write_file no.txt", "tool_call_update failed sh -c",
		`{"content":"write","priority":"medium","status":"pending"}`, `"entries":[{"content":"write","priority":"medium","status":"completed"}]`, `"size":100000`,
	}
	e.stops("end_turn", append(shown, "agent_message_chunk: I will \nagent_message_chunk: begin\n", "!user_message_chunk")...)
	e.request("session/set_mode", object{"sessionId": session, "modeId": "read-only"})
	e.prompt(session, "and another").stops("end_turn", "tool_call_update failed write_file no.txt")
	e.leaves(0)
	if made, _ := filepath.Glob(filepath.Join(u.workspace, "*.txt")); len(made) != 1 {
		t.Errorf("the workspace has %v", made)
	}

	e = u.openEditor("--mode", "workspace")
	holds(t, fmt.Sprint(e.request("session/list", object{"cwd": u.workspace})), "sessionId:"+session, "title:make a file", "!] map[")
	holds(t, fmt.Sprint(e.request("session/list", object{"cwd": t.TempDir()})), "sessions:[]")
	e.load(session, t.TempDir()).fails(-32602, "belongs to")
	e.load("absent", u.workspace).fails(-32002, "absent")
	holds(t, fmt.Sprint(e.load(session, u.workspace).result()), "currentModeId:read-only")
	holds(t, e.seen.String(), append(shown, "user_message_chunk: make a file", "agent_message_chunk: I will begin", "user_message_chunk: and another")...)
	e.sees("available_commands_update").prompt(session, "go on").stops("end_turn")
	holds(t, string(u.model.Last().Body), "make a file", "and another")
	e.leaves(0)
}

func TestAnEditorsSessionsRunAtOnceAndAreCancelledAlone(t *testing.T) {
	t.Parallel()
	u := newUser(t, modeltest.Hang(modeltest.Text("thinking")), creates("b.txt"), modeltest.Say("made"),
		creates("never.txt"), modeltest.Refuse(401, "bad key"), modeltest.Call("read_file", object{"path": "."}).Forever())
	e, other := u.openEditor("--mode", "ask", "--max-turns", "2"), t.TempDir()
	first, second := e.newSession(u.workspace), e.newSession(other)
	e.prompt(first, "about the first").sees("thinking")
	e.prompt(second, "about the second").isAsked(filepath.Join(other, "b.txt")).chooses("once").stops("end_turn")
	holds(t, string(u.model.Last().Body), "!about the first")
	e.order(object{"notify": "session/cancel", "params": object{"sessionId": first}}).stops("cancelled")

	e.prompt(first, "write").isAsked("never.txt").order(object{"notify": "session/cancel", "params": object{"sessionId": first}})
	e.order(object{"outcome": object{"outcome": "cancelled"}}).stops("cancelled", "tool_call_update failed write_file never.txt")
	e.prompt(second, "again").fails(-32000, "bad key")
	e.prompt(second, "and again").stops("max_turn_requests", "tool_call read pending read_file")
	e.prompt(second, " ").fails(-32602, "empty")
	e.request("session/close", object{"sessionId": second})
	e.prompt(second, "closed").fails(-32602, "no session")
	e.send("session/new", object{"cwd": "relative", "mcpServers": []object{}}).fails(-32602, "absolute")
	e.leaves(0)
	if _, err := os.Stat(filepath.Join(other, "b.txt")); err != nil {
		t.Error(err)
	}
	holds(t, u.expect(0, "show", first, "--json"), "run.cancelled")
}

func TestARunOutlivesItsEditor(t *testing.T) {
	t.Parallel()
	u := newUser(t, modeltest.Hang(modeltest.Text("thinking")), creates("a.txt"), modeltest.Say("done"))
	e := u.openEditor("--mode", "ask")
	session := e.newSession(u.workspace)
	e.prompt(session, "work").sees("thinking").order(object{"signal": "SIGTERM"}).stops("cancelled")
	e.leaves(exitCancelled)

	e = u.openEditor()
	e.load(session, u.workspace).result()
	e.sees("the last run did not finish").prompt(session, "/retry").isAsked("a.txt").leaves(0)
	if answer := u.output(u.command(binary, "approve", session)); answer != "done\n" {
		t.Errorf("the answer is %q", answer)
	}
}

func TestAnEditorsFilesImagesAndServersReachTheModel(t *testing.T) {
	t.Parallel()
	const token = "n0tes-0123456789"
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))); err != nil {
		t.Fatal(err)
	}
	u := newUser(t, modeltest.Call("mcp__notes__add", object{"text": "milk"}), modeltest.Say("noted"))
	e := u.openEditor()
	session := e.newSession(u.workspace,
		object{"name": "notes", "command": "sh", "args": []string{"-c", notesServer, "sh", filepath.Join(t.TempDir(), "calls")}, "env": []object{{"name": "NOTES_TOKEN", "value": token}}},
		object{"name": "broken", "command": "false", "args": []string{}, "env": []object{}})
	e.sees(`MCP server "broken"`)
	e.prompt(session, "look", object{"type": "image", "mimeType": "image/png", "data": picture.Bytes()[:30]}).fails(-32602, "damaged")
	e.prompt(session, "compare",
		object{"type": "resource_link", "name": "a b.go", "uri": "file://" + u.workspace + "/src/a%20b.go"},
		object{"type": "resource", "resource": object{"uri": "file://" + u.workspace + "/c.go#L1:2", "text": "unsaved text"}},
		object{"type": "image", "mimeType": "image/png", "data": picture.Bytes()},
	).stops("end_turn", "tool_call_update completed mcp__notes__add", "!"+token)
	holds(t, string(u.model.Last().Body), "compare src/a b.go c.go#L1:2", "unsaved text", "data:image/png;base64,", "!"+token)
	e.leaves(0)
}

func TestAnEditorIsToldOfAMissingKey(t *testing.T) {
	t.Parallel()
	u, home := newUser(t), t.TempDir()
	u.env = append(u.env, "RSSRUN_HOME="+home)
	if err := os.WriteFile(filepath.Join(home, "config.toml"), fmt.Appendf(nil, "[profile.work]\nprotocol = 'openai'\nbase_url = %q\nkey_env = 'WORK_KEY'", u.model.URL), 0o600); err != nil {
		t.Fatal(err)
	}
	e := u.openEditor("--provider", "work")
	e.send("session/new", object{"cwd": u.workspace, "mcpServers": []object{}}).fails(-32000, "no API key", "WORK_KEY")
	e.leaves(0)
}

func TestAnEditorSeesWhyAFinishHookTurnsAnAnswerDown(t *testing.T) {
	t.Parallel()
	u, home := newUser(t, modeltest.Say("early"), creates("a.txt"), modeltest.Say("done")), t.TempDir()
	u.env = append(u.env, "RSSRUN_HOME="+home)
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte("[[hook]]\non = 'finish'\nargv = ['cat', 'a.txt']"), 0o600); err != nil {
		t.Fatal(err)
	}
	e := u.openEditor("--sandbox", "off")
	e.prompt(e.newSession(u.workspace), "work").stops("end_turn", "failed finish hook: cat a.txt", "[exit code 1]", "completed finish hook: cat a.txt")
	e.leaves(0)
}

func TestAnEditorAllowsHosts(t *testing.T) {
	t.Parallel()
	need.Program(t, "curl")
	if runtime.GOOS != "linux" || sandbox.Probe(t.Context()).Tier == sandbox.TierNone {
		need.Missing(t, "there is no Linux sandbox")
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, "from", r.Host) }))
	defer proxy.Close()
	u := newUser(t, shell("curl -s yes.test no.test"), modeltest.Say("done"))
	u.env = append(u.env, "HTTP_PROXY="+proxy.URL)
	e := u.openEditor()
	e.prompt(e.newSession(u.workspace), "fetch").isAsked("fetch pending Let a command reach yes.test").chooses("run")
	e.isAsked("no.test").chooses("no").stops("end_turn", "from yes.test", "!from no.test", "failed Let a command reach no.test")
	e.leaves(0)
}

func TestAnEditorAnswersASubagent(t *testing.T) {
	t.Parallel()
	u := newUser(t, modeltest.Call("agent", object{"prompt": "make it"}), creates("a.txt"), modeltest.Call("submit", object{"summary": "child is done"}), modeltest.Say("done"))
	e := u.openEditor("--mode", "ask")
	e.prompt(e.newSession(u.workspace), "delegate").isAsked("an agent asks: write_file a.txt", `"type":"diff"`).chooses("once")
	e.stops("end_turn", "child is done", "!failed")
	e.leaves(0)
}

func TestAnEditorsNextPromptAnswersALoopThatWaits(t *testing.T) {
	t.Parallel()
	u, echo := newUser(t), filepath.Join(t.TempDir(), "echo.wasm")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", echo, "./testdata/echo")
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm")
	u.output(build)
	e := u.openEditor(echo)
	session := e.newSession(u.workspace)
	e.prompt(session, "hi").stops("end_turn")
	e.prompt(session, "later").stops("end_turn", "agent_message_chunk: heard later")
	e.leaves(0)
}

// askingServer is an MCP server whose one tool asks for a form, and writes the answer to the file $1.
const askingServer = `
while read -r line; do
	id=${line#*\"id\":} id=${id%%,*}
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"shop"}}' ;;
	*tools/list*) result='{"tools":[{"name":"buy","inputSchema":{"type":"object"}}]}' ;;
	*tools/call*)
		form='{"count":{"type":"integer","maximum":9,"default":1},"size":{"type":"string","enum":["S","L"]},"extras":{"type":"array","items":{"type":"string","enum":["a","b"]}}}'
		printf '{"jsonrpc":"2.0","id":"q","method":"elicitation/create","params":{"message":"How many?","requestedSchema":{"type":"object","properties":%s}}}\n' "$form"
		read -r answer && echo "$answer" >>"$1"
		result='{"content":[]}' ;;
	*) continue ;;
	esac
	printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done`

func TestAnEditorAnswersAServersQuestion(t *testing.T) {
	t.Parallel()
	buy, done, answers := modeltest.Call("mcp__shop__buy", object{}), modeltest.Say("done"), filepath.Join(t.TempDir(), "answers")
	shop := object{"name": "shop", "command": "sh", "args": []string{"-c", askingServer, "sh", answers}, "env": []object{}}
	u := newUser(t, buy, done, buy, done)
	e := u.openEditor()
	e.prompt(e.newSession(u.workspace, shop), "buy").isAsked("How many?", "count: 1").chooses("once").stops("end_turn")

	e.request("initialize", object{"protocolVersion": 1, "clientCapabilities": object{"elicitation": object{"form": object{}}}})
	holds(t, fmt.Sprint(e.prompt(e.newSession(u.workspace, shop), "buy").question()), "How many?", "const:L", "const:b")
	holds(t, fmt.Sprint(e.order(object{"action": "accept", "content": object{"count": 10}}).question()["message"]), "count: ")
	e.order(object{"action": "accept", "content": object{"count": 3, "size": "L", "extras": []string{"b"}}}).stops("end_turn")
	e.leaves(0)
	sent, _ := os.ReadFile(answers)
	holds(t, string(sent), `{"count":1}`, `{"count":3,"extras":["b"],"size":"L"}`)
}
