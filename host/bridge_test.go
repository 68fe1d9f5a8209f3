package host_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
)

// codes lists each reply's error code, or ok.
func codes(replies []map[string]any) string {
	var list []string
	for _, reply := range replies {
		if failure, refused := reply["error"].(map[string]any); refused {
			list = append(list, failure["code"].(string))
		} else {
			list = append(list, "ok")
		}
	}
	return strings.Join(list, " ")
}

func transcript(request *provider.Request) string {
	var lines []string
	for _, message := range request.Messages {
		lines = append(lines, fmt.Sprintf("%s:%.12s", message.Role, message.Text()))
	}
	return strings.Join(lines, " | ")
}

func TestBadRequestsGetAnErrorReply(t *testing.T) {
	f := open(t)
	events := f.run(f.puppet(`"raw {not json", "raw []", {"op":"fly"}, {"op":"provider.call","sistem":"x"},
		{"op":"provider.call","thread":"t9"}, {"op":"provider.call","tools":["nope"]},
		{"op":"provider.call","define":[{"name":"patch"}]}, {"op":"thread.append","messages":[{"role":"tool","text":"x"}]},
		{"op":"thread.read","start":5}, {"op":"artifact.read","artifact":"../../journal.db"}, {"op":"tool.answer","id":"x"}`))
	equal(t, codes(events.replies()), "invalid_request invalid_request unknown_op invalid_request not_found unknown_tool "+
		"invalid_request invalid_request invalid_request not_found not_found")
}

func TestThreadsStayWellFormed(t *testing.T) {
	f := open(t)
	task := f.puppet(`{"op":"provider.call"},
		{"op":"thread.splice","start":1,"end":2},
		{"op":"thread.new","messages":[{"copy":1}]},
		{"op":"thread.append","messages":[{"role":"user","text":"never mind"}]},
		{"op":"thread.splice","start":2,"end":3},
		{"op":"thread.splice","start":1,"end":2},
		{"op":"thread.splice","start":3,"end":3,"messages":[{"copy":1},{"copy":2}]},
		{"op":"thread.splice","start":2,"end":3,"messages":[{"copy":2,"text":"pruned"}]},
		{"op":"provider.call"}, {"op":"provider.call"}`,
		use("write_file", writeA), use("write_file", writeA), say("done"))
	events := f.run(task)
	equal(t, codes(events.replies()), "ok invalid_request invalid_request ok invalid_request invalid_request invalid_request ok ok ok")
	equal(t, transcript(requestsOf(task)[2]), "user:do it | assistant: | tool:pruned | user:never mind | assistant: | tool:Error (not_e")
	equal(t, f.read("a"), "")
}

func TestSideThreadsLeaveMainAlone(t *testing.T) {
	f := open(t)
	task := f.puppet(`{"op":"provider.call"}, {"op":"thread.new","messages":[{"copy":0},{"role":"user","text":"aside"}]},
		{"op":"provider.call","thread":"t1","tools":[],"model":"small","temperature":0}, "exit 0"`, say("on main"), say("on the side"))
	equal(t, f.run(task).last().Text, "on main")
	side := requestsOf(task)[1]
	equal(t, []any{transcript(side), len(side.Tools), side.Model, *side.Temperature}, []any{"user:do it | user:aside", 0, "small", 0.0})
}

func TestAToolThatWasNotOfferedDoesNotRun(t *testing.T) {
	f := open(t)
	events := f.run(f.puppet(`{"op":"provider.call","tools":["read_file"]}, {"op":"tool.dispatch"}`, use("write_file", writeA)))
	equal(t, []string{events.failures(), f.read("a")}, []string{"unknown_tool", ""})
}

func TestALoopAnswersItsOwnTools(t *testing.T) {
	f := open(t)
	const asking = `{"op":"provider.call","define":[{"name":"note","schema":{"required":["text"]}}]}`
	turn := use("note", `{"text":"hi"}`, "note", `{}`)
	id := f.run(f.puppet(asking, turn)).of(host.ToolRequested)[0].CallID
	events := f.run(f.puppet(asking+`, {"op":"tool.answer","id":"`+id+`","content":"noted"}, {"op":"tool.dispatch","content":true},`+asking,
		turn, script.Turn{Text: "done", Expect: "noted"}))
	replies := events.replies()
	equal(t, strings.Count(fmt.Sprint(replies[0]), "arguments:"), 1)
	contains(t, fmt.Sprint(replies[2]), "missing property 'text'")
	equal(t, events.last().ToolCalls, 2)
}

func TestContentEntersTheGuestOnlyOnRequest(t *testing.T) {
	f := open(t)
	f.write("a", "PAYLOAD")
	replies := f.run(f.puppet(`{"op":"provider.call"}, {"op":"tool.dispatch"}, {"op":"thread.read","content":false},
		{"op":"thread.read","start":2}, {"op":"tool.call","name":"read_file","arguments":{"path":"a"}}`, use("read_file", `{"path":"a"}`))).replies()
	for i, reply := range replies {
		equal(t, strings.Contains(fmt.Sprint(reply), "PAYLOAD"), i >= 3)
	}
}

func TestALoopValidatesJSON(t *testing.T) {
	f := open(t)
	replies := f.run(f.puppet(`{"op":"schema.validate","schema":{"type":"number"},"value":1},
		{"op":"schema.validate","schema":{"type":"number"},"text":"\"one\""}, {"op":"schema.validate","schema":{"type":7},"value":1}`)).replies()
	equal(t, []any{replies[0]["valid"], replies[1]["valid"], codes(replies)}, []any{true, false, "ok ok invalid_request"})
}

func TestALoopThatOnlyTalksIsStopped(t *testing.T) {
	if testing.Short() {
		t.Skip("makes a great many requests")
	}
	f := open(t)
	events := f.run(f.puppet(`"repeat {\"op\":\"thread.new\"}"`))
	equal(t, []any{events.ending(), len(events.of(host.ThreadCreated))}, []any{"bridge_limit", 999})
}

func FuzzAnyRequestLeavesTheRunSound(fuzz *testing.F) {
	for _, seed := range []string{
		`{"op":"thread.splice","start":0,"end":1,"messages":[{"copy":0,"text":"x"}]}`,
		`{"op":"thread.new","messages":[{"role":"assistant","text":"x"}]}`,
		`{"op":"thread.read","start":1,"end":2,"content":false}`,
		`{"op":"provider.call","define":[{"name":"a","schema":{}}],"tools":[],"retries":0}`,
		`{"op":"tool.dispatch","calls":["a"]}`, `{"op":"tool.answer","id":"call_1_1","error":"no"}`,
		`{"op":"schema.validate","schema":{"$ref":"#"},"value":[1]}`,
		`{"op":"artifact.put","text":"x"}`, `{"op":"artifact.read","artifact":"a","offset":1}`,
		`{"op":"event.emit","name":"a","value":{}}`, `{"op":"run.finish","value":1,"error":{}}`,
	} {
		fuzz.Add(seed)
	}
	base := open(fuzz)
	fuzz.Fuzz(func(t *testing.T, request string) {
		if request == "" || strings.Contains(request, "terminal") {
			t.Skip()
		}
		f := &fixture{TB: t, Host: base.Host, workspace: base.workspace}
		move := string(must(json.Marshal("raw " + request)))
		events := f.run(f.puppet(`{"op":"provider.call"},`+move+`,`+move+`,{"op":"provider.call"},"exit 0"`,
			use("read_file", `{"path":"a"}`), say("1"), say("2"), say("3")))
		if ending := events.ending(); (ending == host.CodeInternal || ending == "script") && !strings.Contains(request, "finish") {
			t.Fatal(events.last().Error)
		}
	})
}
