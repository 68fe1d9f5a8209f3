// The tour that ../../README.md describes.
package main

import (
	"errors"
	"time"

	"github.com/rssrun/rssrun/agentscripts/go/rssrun"
)

const schema = `{"type":"object","required":["text"]}`

func main() {
	rssrun.Start(func(run *rssrun.Run) error {
		switch run.Input.Get("end").String() {
		case "fail":
			return &rssrun.Error{Code: "gave_up", Message: run.Prompt}
		case "panic":
			panic(run.Prompt)
		}
		if text := run.Input.Get("text"); text.Exists() {
			return tour(run, text.String())
		}
		if url := run.Input.Get("url"); url.Exists() {
			return workflow(url.String())
		}
		for _, document := range run.Input.Get("documents").Items() {
			emit("mirror", mirror(rssrun.Value(document.String()))...)
		}
		return nil
	})
}

func mirror(document rssrun.Value) []any {
	items := []any{}
	for _, item := range document.Get("items").Items() {
		items = append(items, mirror(item))
	}
	return []any{document.Get("text").String(), document.Get("number").Float(), document.Get("flag").Bool(), items}
}

func tour(run *rssrun.Run, text string) error {
	emit("context", run.Prompt, run.Instructions, run.Model, run.Skills[0].Name, run.Tools[0].Name, run.CanSpawn, run.Limits.MaxTurns,
		run.Environment.Mode, run.Environment.GitStatus)

	answer := must(rssrun.Main.Ask(rssrun.Options{
		System: run.Prompt, Model: "other", Tools: []string{"write_file"},
		Define:     []rssrun.Tool{{Name: "echo", Description: "Say it back", Schema: schema}},
		ToolChoice: "auto", Temperature: new(0.0), TopP: new(0.25), MaxOutputTokens: 100, ReasoningEffort: "low", Retries: new(0),
		Handle: []string{"bad_request"},
	}))
	calls := answer.Calls
	emit("answer", answer.Text, answer.StopReason, calls[0].Name, calls[0].Arguments, answer.Usage.InputTokens, answer.Usage.OutputTokens)

	found := must(rssrun.InstructionsFor(calls[2]))[0]
	emit("instructions", calls[2].HasPath, found.Path, found.Text, len(must(rssrun.InstructionsAt("sub/x", found.Path))))

	check(rssrun.Main.Answer(calls[0], calls[0].Arguments.Get("text").String()))
	check(rssrun.Main.Refuse(calls[1], "denied", "not twice"))
	written := must(rssrun.Main.Dispatch(calls[2]))[0]
	emit("dispatched", written.Name, written.OK, written.Data)

	missing := must(rssrun.CallTool("read_file", rssrun.Object{"path": "missing"}))
	emit("called", missing.OK, missing.Error.Code)

	side := must(rssrun.Main.Branch(rssrun.Keep(0), rssrun.Assistant("noted")))
	check(side.Append(rssrun.User(text)))
	check(side.Splice(0, 1, rssrun.Rewrite(0, "short")))
	read := must(side.Read(0, 3))
	emit("thread", read[0].Text, read[1].Role, read[2].Text == text, must(side.Len()), must(side.Measure()).Bytes > 1_000_000)

	value, _, err := rssrun.Extract(schema, must(side.Ask(rssrun.Options{Tools: []string{}, Schema: schema})).Text)
	check(err)
	emit("schema", value, must(rssrun.Validate(schema, "[]")) != "")

	artifact, copied := must(rssrun.PutArtifact(text)), ""
	for page := (rssrun.Page{Size: 1}); page.Next < page.Size; copied += page.Text {
		page = must(rssrun.ReadArtifact(artifact, page.Next, 300_000))
	}

	agent := must(rssrun.Spawn(rssrun.Child{Prompt: run.Prompt, ReadOnly: true, Tools: []string{"read_file"}, MaxTurns: 2, Parts: 4}))
	child := must(rssrun.Wait(agent))[0]
	emit("child", child.Agent, child.Text, child.Turns)

	_, err = rssrun.Thread("nowhere").Measure()
	refusal, _ := errors.AsType[*rssrun.Error](err)
	emit("rest", must(rssrun.PollInput()), refusal.Code)
	return rssrun.Finish(copied, value)
}

func workflow(url string) error {
	paths := must(rssrun.ListFiles("tickets", "*.txt"))
	text := must(rssrun.ReadFile(paths[0]))
	_, err := rssrun.ReadFile("tickets/scan.bin")
	refusal, _ := errors.AsType[*rssrun.Error](err)
	emit("files", len(paths), paths[len(paths)-1], text, refusal.Code)

	threads := []rssrun.Thread{must(rssrun.NewThread(rssrun.User("one"))), must(rssrun.NewThread(rssrun.User("two")))}
	results := must(rssrun.AskAll(threads, rssrun.Options{Model: "other", Handle: []string{"bad_request"}}, 1))
	emit("batch", results[0].Text, results[1].Error.Code)

	response := must(rssrun.HTTPFetch(rssrun.FetchRequest{URL: url, Method: "POST", Headers: `{"x-tour":"out"}`, Body: text}))
	emit("fetched", response.Status, response.Headers.Get("x-tour").String(), response.Body)

	check(rssrun.TimerSleep(rssrun.SleepRequest{Ms: 1}))
	emit("timed out", must(rssrun.WaitForSignal("never", -time.Second)).TimedOut, must(rssrun.WaitForInputWithin(time.Millisecond)))

	decision := must(rssrun.AskApproval("Go on?", rssrun.Object{"count": 2}))
	paid, note := must(rssrun.WaitForSignal("paid", 300*24*time.Hour)), must(rssrun.WaitForSignal("note", rssrun.Forever))
	emit("waited", decision.Approved, paid.Value, note.Value)
	return nil
}

func emit(name string, values ...any) { check(rssrun.Emit(name, values)) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		rssrun.Fail(err)
	}
}
