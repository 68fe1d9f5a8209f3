package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// spawn is a move that starts another puppet.
func spawn(options, moves string) string {
	return `{"op":"agent.spawn","program":"self","prompt":"help",` + options + `"input":[` + moves + `]},`
}

func useTool(name, arguments string) string {
	return `{"op":"tool.call","name":"` + name + `","arguments":` + arguments + `}`
}

const (
	ask  = `{"op":"provider.call"}`
	wait = `{"op":"agent.wait"}`
)

// talker answers anyone, for 10 tokens.
func talker() *model {
	return &model{Provider: providerFunc(func(context.Context, *provider.Request) (*provider.Response, error) {
		return &provider.Response{Message: provider.NewText(provider.Assistant, "hi"), Usage: provider.Usage{InputTokens: 10}}, nil
	})}
}

func (f *fixture) children(events story) (children []story) {
	for _, event := range events.of(host.AgentCompleted) {
		child := f.stored(event.Child)
		child.check(f)
		children = append(children, child)
	}
	return children
}

func TestChildrenRunSideBySideAndCountOnce(t *testing.T) {
	f := open(t)
	meeting := make(chan struct{})
	meet := useTool("meet", "{}")
	task := f.puppet(spawn("", ask+","+meet) + spawn("", meet+","+spawn("", ask)+wait) + ask + "," + wait + `,{"op":"agent.wait","agents":["a1"]}`)
	task.Provider, task.Tools = talker(), []tool.Tool{custom("meet", func(context.Context) tool.Result {
		select {
		case meeting <- struct{}{}:
		case <-meeting:
		}
		return tool.Success("met")
	})}
	events := f.run(task)
	last := events.last()
	equal(t, []int{last.Usage.InputTokens, last.Turns, last.AgentTurns, last.AgentToolCalls, len(f.children(events))}, []int{30, 1, 2, 2, 2})
	equal(t, must(f.Find(t.Context(), "last")), last.RunID)

	must(0, f.Remove(t.Context(), last.RunID))
	_, err := f.Info(t.Context(), events.of(host.AgentSpawned)[0].Child)
	contains(t, err.Error(), "not found")
}

func TestAChildHasAtMostItsParentsAuthority(t *testing.T) {
	f := open(t)
	f.write("top", "x")
	write := func(path string) string { return useTool("write_file", `{"path":"`+path+`","content":"x"}`) }
	events := f.run(f.puppet(
		spawn(`"read_only":true,`, write("a")+","+spawn(`"tools":["write_file"],`, "")+wait) +
			spawn(`"tools":["read_file"],`, write("a")) +
			spawn(`"paths":["sub"],`, write("sub/b")+","+write("a")+","+useTool("read_file", `{"path":"top"}`)+","+useTool("terminal", shell("touch a"))+","+spawn(`"paths":["."],`, "")+wait) +
			spawn(`"paths":["../x"],`, "") + `{"op":"agent.spawn","program":"/bin/sh","prompt":"x"},` + wait))
	equal(t, codes(events.replies()), "ok ok ok path_denied not_found ok")
	children := f.children(events)
	equal(t, []string{children[0].failures(), children[1].failures(), children[2].failures()}, []string{"unknown_tool", "unknown_tool", "path_denied path_denied unknown_tool"})
	equal(t, []string{codes(children[0].replies()), codes(children[2].replies())}, []string{"ok unknown_tool ok", "ok ok ok ok path_denied ok"})
	equal(t, []string{f.read("a"), f.read("sub/b")}, []string{"", "x"})
}

func TestChildrenCannotStretchTheBudget(t *testing.T) {
	f := open(t)
	endless := `"repeat {\"op\":\"provider.call\"}"`
	task := f.puppet(spawn("", endless) + spawn(`"max_turns":99,`, endless) + spawn("", endless) + wait + "," + endless)
	task.Provider, task.Settings.Limits.MaxTurns = talker(), 10
	events := f.run(task)
	equal(t, []any{events.ending(), len(requestsOf(task)), len(f.children(events))}, []any{"max_turns", 10, 3})
}

func TestDepthAndSharesAreBounded(t *testing.T) {
	f := open(t)
	events := f.run(f.puppet(spawn("", spawn("", spawn("", "")+wait)+wait) + wait))
	equal(t, codes(f.children(f.children(events)[0])[0].replies()), "too_large ok")

	task := f.puppet(strings.Repeat(spawn(`"parts":1,`, ""), 2) + wait)
	contains(t, codes(f.run(task).replies()), "ok too_large ok")
}

func TestChildrenEndWithTheirParent(t *testing.T) {
	f := open(t)
	sleeper := spawn("", `"sleep 1h"`)
	run := must(f.Start(t.Context(), neverSuspending(f.puppet(sleeper+wait))))
	stopped := f.follow(run, func(event host.Event) {
		if event.Type == host.AgentSpawned {
			run.Stop()
		}
	})
	suspended := f.run(f.puppet(sleeper + `{"op":"input.next"}`))[0].RunID
	must(f.Stop(t.Context(), suspended))
	for _, events := range []story{stopped, f.run(f.puppet(sleeper + `"exit 0"`)), f.stored(suspended)} {
		equal(t, f.children(events)[0].ending(), "cancelled")
	}
}

func TestAChildsApprovalGoesThroughItsParent(t *testing.T) {
	f := open(t)
	task := f.puppet(spawn("", ask) + spawn("", ask+","+spawn("", useTool("write_file", writeA))+wait) + wait)
	task.Provider, task.Settings.Policy.Mode = talker(), tool.AskMode
	events := f.run(task)
	request := events.of(host.ApprovalRequested)[0]
	equal(t, []string{events.ending(), request.Agent, request.Summary}, []string{host.CodeApproval, "a2", "a"})
	_, err := f.Resume(t.Context(), request.Child, again(task))
	contains(t, err.Error(), "resume that one")

	with := again(task)
	with.Decision = host.ApproveOnce
	events = f.resume(request.RunID, with)
	equal(t, []any{events.ending(), f.read("a"), events.last().Usage.InputTokens, len(requestsOf(task))}, []any{"completed", "x", 20, 2})
}

func TestAnAnswerSentTwiceDoesNotApproveAnotherChildsCall(t *testing.T) {
	f := open(t)
	write := func(path string) string { return useTool("write_file", `{"path":"`+path+`","content":"x"}`) }
	task := f.puppet(spawn("", write("a")) + spawn("", write("b")) + wait + "," + write("c"))
	task.Settings.Policy.Mode = tool.AskMode
	id := f.run(task)[0].RunID
	var answered []string
	for _, path := range []string{"a", "b", "c"} {
		question := must(f.Question(t.Context(), id))
		f.resume(id, again(task))
		equal(t, []string{question.Summary, must(f.Question(t.Context(), id)).CallID}, []string{path, question.CallID})

		with := again(task)
		with.Decision = host.ApproveOnce
		for _, with.CallID = range answered {
			if _, err := f.Resume(t.Context(), id, with); !errors.Is(err, host.ErrNotWaiting) {
				t.Fatalf("the answer to %s, sent again, gave %v", with.CallID, err)
			}
		}
		with.CallID, answered = question.CallID, append(answered, question.CallID)
		f.resume(id, with)
		equal(t, f.read(path), "x")
	}
}

func TestAQuestionStandsUntilItIsAnsweredOrTheRunEnds(t *testing.T) {
	f := open(t)
	write := useTool("write_file", writeA)
	for _, moves := range []string{write, spawn("", write) + wait} {
		for _, answered := range []bool{true, false} {
			task := f.puppet(moves)
			task.Settings.Workspace, task.Settings.Policy.Mode = t.TempDir(), tool.AskMode
			request := f.run(task).of(host.ApprovalRequested)[0]
			question := must(f.Question(t.Context(), request.RunID))
			equal(t, []any{question.Seq, question.Child}, []any{request.Seq, request.Child})

			if answered {
				must(0, service.Of(f.Host).Requeue(t.Context(), request.RunID, host.Refuse, request.CallID))
			} else {
				must(f.Stop(t.Context(), request.RunID))
			}
			equal(t, must(f.Question(t.Context(), request.RunID)), nil)
		}
	}
}

func TestTheHostHoldsAnyLoopToTheOutputSchema(t *testing.T) {
	f := open(t)
	for answer, want := range map[string]string{`It is {"n": 1}.`: `completed {"n":1}`, `{"m": 1}`: "invalid_output "} {
		task := f.puppet(ask+`,"exit 0"`, say(answer))
		task.OutputSchema = json.RawMessage(`{"required":["n"]}`)
		events := f.run(task)
		equal(t, events.ending()+" "+string(events.last().Value), want)
	}
}

func TestALoopFindsNestedRulesAndSkills(t *testing.T) {
	f := open(t)
	f.write("a/AGENTS.md", "outer")
	f.write("a/b/CLAUDE.md", "inner")
	f.write(".agents/skills/ship/SKILL.md", "\ufeff---\r\nname: release\r\ndescription: >\r\n  Cut a\r\n  release\r\n---\r\nBody")
	f.write("skills/loose/SKILL.md", "---\ndescription: Use when: asked\n---\n")
	replies := f.run(f.puppet(`{"op":"instructions.find","path":"a/b/new/file"},
		{"op":"instructions.find","path":"a/b","skip":["a/AGENTS.md"]}, {"op":"run.context"}`)).replies()
	equal(t, fmt.Sprint(replies[0]["instructions"], replies[1]["instructions"]),
		"[map[path:a/AGENTS.md text:outer] map[path:a/b/CLAUDE.md text:inner]] [map[path:a/b/CLAUDE.md text:inner]]")
	equal(t, fmt.Sprint(replies[2]["skills"]), "[map[description:Cut a release name:release path:.agents/skills/ship/SKILL.md] "+
		"map[description:Use when: asked name:loose path:skills/loose/SKILL.md]]")
}
