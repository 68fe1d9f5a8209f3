package cli

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/need"
	"github.com/rssrun/rssrun/internal/testing/protocoltest"
)

// agentFolder returns a folder with a loop, and copies of the packages that .ci/install has pinned.
func agentFolder(t *testing.T, source string, packages ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it drives other processes")
	}
	folder := t.TempDir()
	for _, name := range packages {
		installed := filepath.Join(os.Getenv("RSSRUN_MCP_REFERENCE"), "node_modules", name)
		if _, err := os.Stat(installed); err != nil {
			need.Missing(t, "set RSSRUN_MCP_REFERENCE to a folder in which you ran: npm install ", name)
		}
		if err := os.CopyFS(filepath.Join(folder, "node_modules", name), os.DirFS(installed)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(folder, "loop.mjs"), []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return folder
}

// agent returns a command that runs a loop, with time to load its packages on a busy machine.
func (u *user) agent(folder string, flags ...string) *exec.Cmd {
	return u.task(append(flags, folder, "--max-guest-time", "5m")...)
}

func agentSource(t *testing.T, name string) string {
	t.Helper()
	source, err := os.ReadFile(filepath.Join("testdata", "agents", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(source)
}

// doubling calls double, and answers with its result.
func doubling(request *modeltest.Request) modeltest.Reply {
	if results := request.Results(); len(results) > 0 {
		return modeltest.Say(`{"answer": ` + results[0] + `}`)
	}
	return modeltest.Call("double", `{"n": 21}`)
}

func TestTheOpenAIClientRunsUnchangedThroughAKill(t *testing.T) {
	folder := agentFolder(t, agentSource(t, "openai.mjs"), "openai", "zod")
	answer := modeltest.From(doubling)
	u := newUser(t, answer, answer, answer, modeltest.Hang(), answer.Forever())
	u.env = append(u.env, "OPENAI_API_KEY=sk-the-real-key-0123456789")

	killed := u.agent(folder)
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	u.model.Await(4)
	_, _ = killed.Process.Kill(), killed.Wait()
	u.expect(0, "resume", "last", "--model", "next-model")

	events := u.expect(0, "show", "last", "--json")
	holds(t, events, "parse 42", "runTools 42", "responses 42", "the agent asks for gpt-4o", "the option n is", "no result follows",
		"type web_search is", "resp_other names no", "/v1/embeddings is", "!not_executed", "!thread.spliced", "!real-key")
	if asked, answered := len(u.model.Requests()), strings.Count(events, `"tool.completed"`); asked != 7 || answered != 3 {
		t.Errorf("got %d requests and %d results, want 7 and 3", asked, answered)
	}
	if last := u.model.Last(); last.Model != "next-model" || last.Header.Get("Authorization") != "Bearer sk-the-real-key-0123456789" {
		t.Errorf("the last request went to %s, with %v", last.Model, last.Header)
	}
	u.expect(0, "replay", "last")
}

func TestVercelsPackageRunsUnchangedOnAnotherProtocol(t *testing.T) {
	folder := agentFolder(t, agentSource(t, "vercel.mjs"), "ai", "@ai-sdk", "@standard-schema", "@vercel/oidc", "@workflow/serde", "eventsource-parser", "zod")
	var answers []protocoltest.Answer
	for i := range 6 {
		call := protocoltest.Call{ID: fmt.Sprint("toolu_", i), Name: "double", Arguments: `{"n": 21}`}
		answers = append(answers, protocoltest.Answer{Reasoning: "twice that", Calls: []protocoltest.Call{call}}, protocoltest.Answer{Text: `{"answer": 42}`})
	}
	protocols := protocoltest.Protocols()
	server := protocols[slices.IndexFunc(protocols, func(p protocoltest.Protocol) bool { return p.Name == "anthropic" })].Serve(t, answers...)
	u := newUser(t)
	u.env = append(u.env, "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY=sk-ant-0123456789")

	events := u.output(u.agent(folder, "--provider", "anthropic", "--reasoning-effort", "low", "--json"))
	for _, api := range []string{"responses", "compatible", "anthropic"} {
		holds(t, events, "generateText "+api+" 42 40", "streamText "+api+" 42 40")
	}
	holds(t, events, "!not_executed", "!thread.spliced")
	for i, body := range server.Bodies() {
		if i%2 == 1 { // the model gets its reasoning back, though the agent never saw it
			holds(t, body, "Be brief.", "twice that", `"tool_result"`)
		}
	}
}

// digesting answers with the digest of testdata/agents/histories.mjs, and mostly with calls too.
func digesting(request *modeltest.Request) modeltest.Reply {
	sum := 0
	for _, message := range request.Messages {
		text := message.Role + message.Content + message.ToolCallID
		for _, call := range message.ToolCalls {
			text += call.ID + call.Function.Arguments
		}
		for _, character := range text {
			sum = (sum*31 + int(character)) % 1000003
		}
	}
	events := []string{modeltest.Text(fmt.Sprint(sum))}
	for i := range request.Number % 3 {
		events = append(events, modeltest.CallDelta(i, fmt.Sprintf("call_%d_%d", request.Number, i), "look", `{"at": 1}`))
	}
	return modeltest.Stream(append(events, modeltest.Finish("stop"), modeltest.Usage(0, 0), modeltest.Done)...)
}

// journalAfter returns the size of the events of a run that keeps its history in a style.
func journalAfter(t *testing.T, style string, turns int) int {
	t.Helper()
	folder, input := agentFolder(t, agentSource(t, "histories.mjs")), filepath.Join(t.TempDir(), "input.json")
	if err := os.WriteFile(input, fmt.Appendf(nil, `{"style": %q, "turns": %d}`, style, turns), 0o600); err != nil {
		t.Fatal(err)
	}
	u := newUser(t, modeltest.From(digesting).Forever())
	u.output(u.agent(folder, "--input", input, "--max-turns", "1000", "--max-tool-calls", "2000", "--max-tool-output-bytes", "2048"))
	return len(u.expect(0, "show", "last", "--json"))
}

func TestTheModelGetsAnyHistoryAsTheAgentWroteIt(t *testing.T) { journalAfter(t, "random", 30) }

func TestAnAgentsJournalGrowsWithItsConversation(t *testing.T) {
	// A call takes about 2,200 bytes. If one of the five styles sent its whole history, that would be over 3,500.
	const turns, calls, most = 30, 5 * 30, 2800
	if size := journalAfter(t, "steady", turns) / calls; size > most {
		t.Errorf("a call takes %d bytes, want at most %d", size, most)
	} else {
		t.Logf("a call takes %d bytes", size)
	}
}

const chatByFetch = `const chat = async (fields, content = "go") => {
	const body = JSON.stringify({messages: [{role: "user", content}], ...fields});
	const reply = await (await fetch("https://api.openai.com/v1/chat/completions", {method: "POST", body})).json();
	return reply.choices?.[0].message ?? reply.error;
};`

func TestAnAgentsOptionsAreHonoured(t *testing.T) {
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 32, 32))); err != nil {
		t.Fatal(err)
	}
	folder := agentFolder(t, chatByFetch+`
		const tools = ["a", "b"].map((name) => ({type: "function", function: {name}}));
		const json_schema = {strict: true, schema: {type: "object", required: ["n"]}};
		console.log("stop:", (await chat({stop: "Observation"})).content + "|");
		const {tool_calls} = await chat({tools, parallel_tool_calls: false, tool_choice: {type: "function", function: {name: "b"}}});
		console.log("calls:", tool_calls.length, tool_calls[0].function.arguments);
		console.log("strict:", (await chat({response_format: {type: "json_schema", json_schema}})).content);
		console.log("refused:", (await chat({})).code);
		console.log("cap:", (await chat({max_tokens: 64000})).content);
		await chat({max_tokens: 64000}, [{type: "image_url", image_url: {url: "data:image/png;base64,`+base64.StdEncoding.EncodeToString(picture.Bytes())+`"}}]);`)
	broken := modeltest.ToolCall{Name: "b", Arguments: "[1, oops]"}
	u := newUser(t, modeltest.Say("Act. Observation: made up"), modeltest.Calls(broken, broken), modeltest.Say("{}"),
		modeltest.Say("```json\n{\"n\": 1}\n```"), modeltest.Refuse(400, "no such thing"),
		modeltest.Refuse(400, "max_tokens is too large: 64000. This model supports at most 16384 completion tokens."),
		modeltest.Say("dropped"), modeltest.Say("a grey square"))

	events := u.output(u.agent(folder, "--json"))
	holds(t, events, "stop: Act. |", "calls: 1 [1, oops]", `strict: {\"n\":1}`, "refused: bad_request", "cap: dropped")
	var last struct{ Text string }
	lines := strings.Split(strings.TrimSpace(events), "\n")
	if err := json.Unmarshal([]byte(lines[len(lines)-1]), &last); err != nil || last.Text != "a grey square" {
		t.Errorf("the run's result is %q: %v", last.Text, err)
	}
	holds(t, string(u.model.Requests()[1].Body), `"tool_choice":"required"`, `"name":"b"`, `!"name":"a"`)
	holds(t, string(u.model.Last().Body), "data:image/png;base64,", "!64000")
	exported := filepath.Join(t.TempDir(), "run.rssrun")
	u.expect(0, "export", "last", "-o", exported)
	u.expect(0, "replay", exported)
}

func TestAnAgentsParallelRequestsRunTogetherWithinItsBudget(t *testing.T) {
	folder := agentFolder(t, chatByFetch+`await Promise.all([1, 2, 3].map(() => chat({}))); for (;;) await chat({}).catch(() => {});`)
	var u *user
	u = newUser(t, modeltest.From(func(*modeltest.Request) modeltest.Reply {
		for len(u.model.Requests()) < 3 && t.Context().Err() == nil {
			time.Sleep(time.Millisecond)
		}
		return modeltest.Say("done")
	}).Forever())
	output, _ := u.agent(folder, "--max-turns", "4", "--json").Output()
	if holds(t, string(output), `"max_turns"`, `"run.failed"`); len(u.model.Requests()) != 4 {
		t.Errorf("got %d requests, want 4", len(u.model.Requests()))
	}
}

func TestTheSDKTypesToolsAndAnswersWithZod(t *testing.T) {
	folder := agentFolder(t, `import {main, tool, tryFinish} from "rssrun"; import {z} from "zod";
		const input = z.object({n: z.number().refine((n) => n > 0, "must be positive"), by: z.number().default(2), within: z.iso.duration().optional()});
		const times = tool({name: "times", description: "Multiplies.", input, run: ({n, by}) => n * by});
		const {answer} = await main.run({tools: [times], output: z.object({answer: z.number()})});
		tryFinish("it is " + answer);`, "zod")
	with := func(n any) modeltest.ToolCall {
		return modeltest.ToolCall{Name: "times", Arguments: map[string]any{"n": n}}
	}
	u := newUser(t, modeltest.Calls(with("many"), with(-1), with(21)), modeltest.Say("forty-two"), modeltest.Say(`{"answer": 42}`))
	holds(t, u.output(u.agent(folder, "--json")), "it is 42")
	results := u.model.Results()
	if len(results) != 3 || !strings.Contains(results[0], "because of its arguments") || !strings.Contains(results[1], "n: must be positive") || results[2] != "42" {
		t.Errorf("the model got %q", results)
	}
}

func TestTheJavaScriptTemplateGoesBackToWorkWhenAHookRefuses(t *testing.T) {
	if testing.Short() {
		t.Skip("it drives other processes")
	}
	u, home, folder := newUser(t, modeltest.Say("early"), creates("a.txt"), modeltest.Say("done")), t.TempDir(), t.TempDir()
	u.env = append(u.env, "RSSRUN_HOME="+home)
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte("[[hook]]\non = 'finish'\nargv = ['cat', 'a.txt']"), 0o600); err != nil {
		t.Fatal(err)
	}
	u.expect(0, "new", "--lang", "js", folder)
	holds(t, u.output(u.agent(folder, "--sandbox", "off")), "done")
	holds(t, string(u.model.Last().Body), "The work is not done yet", "cat a.txt")
}
