//go:build unix

package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rssrun/rssrun/internal/testing/need"
)

type object = map[string]any

// An editor drives `rssrun acp` through testdata/editor.mjs, and holds all that it says to the protocol's schema.
type editor struct {
	t       *testing.T
	cmd     *exec.Cmd
	orders  io.WriteCloser
	reports *json.Decoder
	// seen has a line for each update since the last request: see [summarize].
	seen strings.Builder
}

type report struct {
	Raw                     *string
	Session                 string
	Update, Question, Error object
	Result                  object
}

var protocolSchemas = sync.OnceValue(func() map[string]*jsonschema.Schema {
	file := filepath.Join(os.Getenv("RSSRUN_MCP_REFERENCE"), "node_modules/@agentclientprotocol/sdk/schema/v1/schema.json")
	compiler := jsonschema.NewCompiler()
	return map[string]*jsonschema.Schema{
		"session/update":             compiler.MustCompile(file + "#/$defs/SessionNotification"),
		"elicitation/create":         compiler.MustCompile(file + "#/$defs/CreateElicitationRequest"),
		"session/request_permission": compiler.MustCompile(file + "#/$defs/RequestPermissionRequest"),
	}
})

func (u *user) openEditor(flags ...string) *editor {
	t, folder := u.t, os.Getenv("RSSRUN_MCP_REFERENCE")
	if testing.Short() {
		t.Skip("drives Node.js")
	}
	if _, err := os.Stat(filepath.Join(folder, "node_modules/@agentclientprotocol/sdk")); err != nil {
		need.Missing(t, "set RSSRUN_MCP_REFERENCE to a folder in which you ran: npm install @agentclientprotocol/sdk")
	}
	script, _ := filepath.Abs("testdata/editor.mjs")
	e := &editor{t: t, cmd: u.command(need.Program(t, "node"), append([]string{script, folder, binary, "acp", "--model", "test-model"}, flags...)...)}
	e.cmd.Dir, e.cmd.Stderr = t.TempDir(), t.Output() // sessions name their own folders
	e.orders, _ = e.cmd.StdinPipe()
	stdout, _ := e.cmd.StdoutPipe()
	e.reports = json.NewDecoder(stdout)
	if err := e.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.cmd.Wait() })
	e.request("initialize", object{"protocolVersion": 1, "clientCapabilities": object{}})
	return e
}

func (e *editor) order(order object) *editor {
	if err := json.NewEncoder(e.orders).Encode(order); err != nil {
		e.t.Fatal(err)
	}
	return e
}

// until reads reports up to the first that is wanted.
func (e *editor) until(what string, wanted func(report) bool) report {
	e.t.Helper()
	for {
		var r report
		if err := e.reports.Decode(&r); err != nil {
			e.t.Fatalf("waiting for %s: %v, after:\n%s", what, err, &e.seen)
		}
		if r.Raw != nil {
			e.checkMessage(*r.Raw)
			continue
		}
		if r.Update != nil {
			e.seen.WriteString(summarize(r.Update) + "\n")
		}
		if wanted(r) {
			return r
		}
		if r.Update == nil {
			e.t.Fatalf("waiting for %s, got %+v, after:\n%s", what, r, &e.seen)
		}
	}
}

func (e *editor) checkMessage(line string) {
	var message struct {
		JSONRPC, Method string
		Params          any
	}
	err := json.Unmarshal([]byte(line), &message)
	if schema := protocolSchemas()[message.Method]; schema != nil {
		err = schema.Validate(message.Params)
	}
	if err != nil || message.JSONRPC != "2.0" {
		e.t.Errorf("%s is not of the protocol: %v", line, err)
	}
}

// summarize returns an update's type, kind, status and title, and then its other fields as JSON.
func summarize(update object) string {
	var words []string
	for _, key := range []string{"sessionUpdate", "kind", "status", "title"} {
		if word, ok := update[key].(string); ok {
			words = append(words, word)
		}
	}
	rest, _ := json.Marshal(update)
	if content, ok := update["content"].(object); ok {
		rest = fmt.Append(nil, content["text"])
	}
	return strings.Join(words, " ") + ": " + string(rest)
}

func (e *editor) send(method string, params object) *editor {
	e.seen.Reset()
	return e.order(object{"request": method, "params": params})
}

func (e *editor) result() object {
	e.t.Helper()
	return e.until("a result", func(r report) bool { return r.Result != nil }).Result
}

func (e *editor) request(method string, params object) object {
	e.t.Helper()
	return e.send(method, params).result()
}

func (e *editor) fails(code float64, phrases ...string) {
	e.t.Helper()
	failure := e.until("an error", func(r report) bool { return r.Error != nil }).Error
	if holds(e.t, fmt.Sprint(failure["message"]), phrases...); failure["code"] != code {
		e.t.Errorf("got %v, want the code %v", failure, code)
	}
}

func (e *editor) newSession(folder string, servers ...object) string {
	e.t.Helper()
	return e.request("session/new", object{"cwd": folder, "mcpServers": append([]object{}, servers...)})["sessionId"].(string)
}

func (e *editor) load(session, folder string) *editor {
	return e.send("session/load", object{"sessionId": session, "cwd": folder, "mcpServers": []object{}})
}

func (e *editor) prompt(session, text string, more ...object) *editor {
	return e.send("session/prompt", object{"sessionId": session, "prompt": append([]object{{"type": "text", "text": text}}, more...)})
}

func (e *editor) sees(phrase string) *editor {
	e.t.Helper()
	if !strings.Contains(e.seen.String(), phrase) {
		e.until(phrase, func(r report) bool { return r.Update != nil && strings.Contains(summarize(r.Update), phrase) })
	}
	return e
}

func (e *editor) question() object {
	e.t.Helper()
	return e.until("a question", func(r report) bool { return r.Question != nil }).Question
}

// isAsked waits for a request for permission, and checks the call in it.
func (e *editor) isAsked(phrases ...string) *editor {
	e.t.Helper()
	call := e.question()["toolCall"].(object)
	holds(e.t, summarize(call), phrases...)
	holds(e.t, e.seen.String(), call["toolCallId"].(string))
	return e
}

func (e *editor) chooses(option string) *editor {
	return e.order(object{"outcome": object{"outcome": "selected", "optionId": option}})
}

// stops waits for the end of a turn, and checks its updates.
func (e *editor) stops(reason string, phrases ...string) {
	e.t.Helper()
	if got := e.result()["stopReason"]; got != reason {
		e.t.Errorf("the turn stopped with %v, want %s", got, reason)
	}
	holds(e.t, e.seen.String(), phrases...)
}

func (e *editor) leaves(status int) {
	e.t.Helper()
	_ = e.orders.Close()
	for ended := false; !ended; {
		ended = e.reports.Decode(new(report)) != nil
	}
	if err := e.cmd.Wait(); exitStatus(err) != status {
		e.t.Errorf("rssrun ended with %v, want the status %d", err, status)
	}
}
