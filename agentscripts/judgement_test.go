package agentscripts_test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/script"
)

type turns = []script.Turn

func cut(turn script.Turn) script.Turn {
	turn.StopReason = provider.StopLength
	return turn
}

func TestRepeatsEarnANudgeAndThenEndTheRun(t *testing.T) {
	var edits, failedEdits turns
	for n := range 6 {
		edits = append(edits, use(put("f", strconv.Itoa(n))), use(get("a")))
		failedEdits = append(failedEdits, use(get("a"), `patch {"path":"a","old_string":"`+strconv.Itoa(n)+`","new_string":"y"}`))
	}
	times := func(count int, cycle ...script.Turn) turns { return slices.Repeat(cycle, count) }
	for name, c := range map[string]struct {
		turns turns
		want  string
		asked int
	}{
		"the same":      {times(9, use(get("a"))), "loop_detected", 5},
		"failing":       {times(9, use(get("missing"))), "loop_detected", 5},
		"refused":       {times(9, use("plan {}")), "loop_detected", 5},
		"a cycle":       {times(9, use(get("a")), use(get("missing"))), "loop_detected", 8},
		"undoing edits": {times(9, use(put("a", "1")), use(put("a", "2"))), "loop_detected", 10},
		"failed edits":  {failedEdits, "loop_detected", 5},
		"nudged":        {times(4, use(get("a"))), "done", 5},
		"real edits":    {edits, "done", 13},
		"sleeping":      {times(6, use(get("a"), `sleep {"seconds":0.001}`)), "done", 7},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, "coding", append(c.turns, say("done"))...)
			j.write("a", "x")
			equal(t, []any{ending(j.run()), len(j.requests)}, []any{c.want, c.asked})
			equal(t, strings.Contains(j.lastShown(), "You have repeated"), c.want != "done" || name == "nudged")
		})
	}
}

const background = `terminal {"argv":["sleep","60"],"background":true}`

func processID(request *provider.Request) string {
	return regexp.MustCompile(`process_id: ([\w-]+)\n`).FindStringSubmatch(shown(request))[1]
}

func TestPollingAProcessIsNotALoop(t *testing.T) {
	j := newJob(t, "coding")
	j.model = func(request *provider.Request) (script.Turn, error) {
		switch request.Turn {
		case 0:
			return use(background), nil
		case 9:
			return say("done"), nil
		}
		return use(`process {"action":"poll","process_id":"` + processID(request) + `"}`), nil
	}
	equal(t, ending(j.run()), "done")
}

func TestHowARunEnds(t *testing.T) {
	const (
		object = `{"type":"object","required":["n"]}`
		list   = `{"type":"array","items":{"$ref":"#/$defs/n"},"$defs":{"n":{"type":"integer"}}}`
	)
	bad, good := use(`submit {}`), use(`submit {"n":1}`)
	written := say(`<tool_call>{"name":"read_file","arguments":{"path":"a"}}</tool_call>`)
	for name, c := range map[string]struct {
		loop, schema string
		turns        turns
		want, calls  string
	}{
		"cut":               {"coding", "", turns{cut(say("Half")), say("So: yes.")}, "Half\n\nSo: yes.", ""},
		"cut twice":         {"think", "", turns{cut(say("a")), cut(say("b"))}, "incomplete", ""},
		"cut, then blank":   {"coding", "", turns{cut(say("a")), say(""), say("")}, "incomplete", ""},
		"cut, then work":    {"coding", "", turns{cut(say("First I")), use(put("a", "")), cut(say("b")), say("ok")}, "b\n\nok", "write_file"},
		"thinks, then work": {"coding", "", turns{cut(say("")), cut(say("")), use(put("a", "")), say("ok")}, "ok", "write_file"},
		"only thinks":       {"coding", "", turns{cut(say("")), cut(say("")), cut(say(""))}, "incomplete", ""},
		"child thinks":      {"task", object, turns{cut(say("")), say("prose"), good}, `{"n":1}`, "submit"},
		"cut after a draft": {"think", object, turns{cut(say(`Maybe {"n":1}, but`)), say("Hmm."), say(`{"n":2}`)}, `{"n":2}`, ""},
		"written call":      {"coding", "", turns{written, use(get("a")), say("ok")}, "ok", "read_file:not_found"},
		"written calls":     {"coding", "", turns{written, written, written}, "incomplete", ""},
		"written, no tools": {"think", "", turns{written}, written.Text, ""},
		"finish blank":      {"coding", "", turns{use(`finish {"text":" "}`), say("ok")}, "ok", "finish:invalid_arguments"},
		"finish unseen":     {"coding", "", turns{use(`terminal {"argv":["false"]}`, `finish {"text":"It passes."}`), say("It fails.")}, "It fails.", "terminal finish:not_executed"},
		"cut calls":         {"coding", "", turns{cut(use(`finish {"text":"x"}`)), say("ok")}, "ok", "finish:invalid_arguments"},
		"cut JSON":          {"think", object, turns{cut(say(`{"n":`)), say(`1}`)}, `{"n":1}`, ""},
		"refusal":           {"coding", "", turns{{Text: "No.", StopReason: provider.StopRefusal}}, "refusal", ""},
		"blank":             {"coding", "", turns{say(" "), say("ok")}, "ok", ""},
		"blank twice":       {"coding", "", turns{say(""), say("")}, "incomplete", ""},
		"corrected":         {"think", object, turns{say("{}"), {Expect: "schema", Text: "So:\n```json\n{\"n\": 1}\n```"}}, `{"n":1}`, ""},
		"never valid":       {"coding", object, turns{say("a"), use("finish {}"), say("{}")}, "invalid_output", "finish:invalid_arguments"},
		"think has no tool": {"think", "", turns{use(get("a")), say("ok")}, "ok", "read_file:unknown_tool"},
		"finish":            {"coding", "", turns{use(put("a", ""), `plan {"text":"x"}`, get("a"), `finish {"text":"ok"}`, put("b", ""))}, "ok", "write_file plan read_file finish write_file:not_executed"},
		"finish a list":     {"coding", list, turns{use(`finish {"result":["x"]}`), use(`finish {"result":[1]}`)}, "[1]", "finish:invalid_arguments finish"},
		"long sleep":        {"coding", "", turns{use(`sleep {"seconds":1e9}`), say("ok")}, "ok", "sleep:invalid_arguments"},
		"report":            {"task", "", turns{use(`submit {"summary":"ok"}`)}, `{"summary":"ok"}`, "submit"},
		"submit null":       {"task", `{"type":"null"}`, turns{use(`submit {"result":null}`)}, "null", "submit"},
		"second chances":    {"task", object, turns{say("prose"), bad, good}, `{"n":1}`, "submit:invalid_arguments submit"},
		"prose twice":       {"task", object, turns{say("a"), say(`{"n":1}`)}, "invalid_output", ""},
		"invalid twice":     {"task", object, turns{bad, bad}, "invalid_output", "submit:invalid_arguments submit:invalid_arguments"},
		"submitted twice":   {"task", object, turns{use(`submit {"n":1}`, `submit {"n":2}`)}, `{"n":1}`, "submit submit:not_executed"},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, c.loop, c.turns...)
			if c.schema != "" {
				j.OutputSchema = json.RawMessage(c.schema)
			}
			last := j.run()
			equal(t, []any{ending(last), j.calls(last), len(j.requests)}, []any{c.want, c.calls, len(c.turns)})
			for i, request := range j.requests[1:] {
				equal(t, strings.HasPrefix(shown(request), shown(j.requests[i])), true)
				equal(t, request.ToolChoice, "")
			}
		})
	}
}

func TestAFoldersRulesComeBeforeItsFirstChange(t *testing.T) {
	j := newJob(t, "coding",
		use(get("a/AGENTS.md"), put("a/x", "1"), put("top", "1"), put("a/b/y", "1"), `terminal {"argv":["true"],"cwd":"a"}`, `finish {"text":"too soon"}`),
		use(put("a/x", "2"), put("a/b/y", "2")), say("done"))
	j.write("a/AGENTS.md", "OUTER")
	j.write("a/b/CLAUDE.md", "INNER")
	j.write("skills/ship/SKILL.md", "---\ndescription: Cut a release\n---\nBODY")
	equal(t, j.calls(j.run()), "read_file write_file:not_executed write_file write_file:not_executed terminal:not_executed finish:not_executed write_file write_file")
	text := shown(j.requests[1])
	equal(t, []int{strings.Count(text, "OUTER"), strings.Count(text, "INNER"), strings.Count(text, "BODY")}, []int{2, 1, 0})
	contains(t, j.requests[0].System, "ship (skills/ship/SKILL.md): Cut a release")
}

// send gives a run input from within a model call, and so before the loop next looks.
func (j *job) send(started <-chan *host.Run, text string) {
	must(0, shared.Send(j.Context(), (<-started).ID(), text))
}

func TestInputDuringTheFinalAnswerSteersTheRun(t *testing.T) {
	j, started := newJob(t, "coding"), make(chan *host.Run, 1)
	j.model = func(request *provider.Request) (script.Turn, error) {
		if request.Turn == 0 {
			j.send(started, "in French")
			return say("hello"), nil
		}
		return say("bonjour"), nil
	}
	run := j.start()
	started <- run
	equal(t, ending(j.wait(run)), "bonjour")
	contains(t, j.lastShown(), "user: in French")
}

func TestEveryInputReachesTheNextRequest(t *testing.T) {
	for _, loop := range []string{"coding", "think"} {
		j, started := newJob(t, loop), make(chan *host.Run, 2)
		j.model = func(request *provider.Request) (script.Turn, error) {
			if request.Turn == 0 {
				j.send(started, "in French")
				j.send(started, "and louder")
			}
			return say("hello"), nil
		}
		run := j.start()
		started <- run
		started <- run
		j.wait(run)
		equal(t, len(j.requests), 2)
		contains(t, j.lastShown(), "user: in French", "user: and louder")
	}
}

func TestConsecutiveAgentCallsRunInParallel(t *testing.T) {
	j, meeting := newJob(t, "coding"), make(chan bool)
	j.model = func(request *provider.Request) (script.Turn, error) {
		switch {
		case request.Agent == "a1":
			meeting <- true
			return use(`submit {"summary":"FIRST"}`), nil
		case request.Agent == "a2" && request.Turn == 0:
			<-meeting
			return use(put("x", "")), nil
		case request.Turn == 0:
			return use(`agent {"prompt":"one"}`, `agent {"prompt":"two","read_only":true}`, `agent {"prompt":"out","paths":[".."]}`), nil
		}
		return say("prose"), nil
	}
	last := j.run()
	equal(t, j.calls(last), "agent agent:invalid_output agent:path_denied")
	contains(t, j.lastShown(), "tool: agentFIRST", "did not call submit")
	equal(t, j.calls(host.Event{RunID: j.events(last, host.AgentSpawned)[1].Child}), "write_file:unknown_tool")
}

func TestSubagentsShareEveryBudgetEqually(t *testing.T) {
	j := newJob(t, "coding")
	j.Settings.Limits.MaxTurns, j.Settings.Limits.MaxCost, j.Settings.Prices = 41, 8, map[string]provider.Price{"m": {Input: 1e-9}}
	j.model = func(request *provider.Request) (script.Turn, error) {
		switch {
		case request.Agent != "":
			return use(`submit {"summary":"FOUND"}`), nil
		case request.Turn == 0:
			return use(slices.Repeat([]string{`agent {"prompt":"look"}`}, 3)...), nil
		}
		return say("done"), nil
	}
	var shares []string
	for _, spawned := range j.events(j.run(), host.AgentSpawned) {
		limits := must(shared.Settings(t.Context(), spawned.Child)).Limits
		shares = append(shares, strconv.Itoa(limits.MaxTurns)+" "+strconv.FormatFloat(limits.MaxCost, 'f', 2, 64))
	}
	equal(t, shares, slices.Repeat([]string{"10 2.00"}, 3))
}

func TestASuspendedSubagentLetsItsSiblingsFinish(t *testing.T) {
	j, refused := newJob(t, "coding"), make(chan bool)
	j.model = func(request *provider.Request) (script.Turn, error) {
		switch {
		case request.Agent == "":
			return use(`agent {"prompt":"one"}`, `agent {"prompt":"two"}`), nil
		case request.Agent == "a1":
			refused <- true
			return script.Turn{}, &provider.Error{Kind: provider.Auth}
		case request.Turn == 0:
			<-refused
			return use(`terminal {"argv":["sleep","0.5"]}`), nil
		}
		return use(`submit {"summary":"FOUND"}`), nil
	}
	last := must(j.start().Wait())
	sibling := host.Event{RunID: j.events(last, host.AgentSpawned)[1].Child}
	equal(t, []any{last.Type, j.calls(sibling)}, []any{host.RunSuspended, "terminal submit"})
}

func TestARunCarriesOnFromAnyPointInASubagent(t *testing.T) {
	child := use(`submit {"summary":"FOUND"}`)
	child.Agent = "a1"
	j := newJob(t, "coding", use(`agent {"prompt":"look"}`), child, script.Turn{Expect: "FOUND", Text: "done"})
	whole := j.run()
	for _, event := range j.events(whole, "") {
		last := j.fork(event)
		equal(t, []any{ending(last), last.Turns, last.AgentTurns}, []any{"done", 2, 1})
	}
}
