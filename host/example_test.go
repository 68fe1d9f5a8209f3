package host_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

// scratch stands for a folder of your own.
func scratch() string { return must(os.MkdirTemp(shared, "")) }

func Example() {
	ctx, stateDir := context.Background(), scratch()
	// For a real model: responses.New(provider.Endpoint{APIKey: key}).
	model := script.New(
		script.Turn{Calls: []script.Call{{Name: "weather", Arguments: `{"City":"Bergen"}`}}},
		script.Turn{Expect: "Rain", Text: "Yes."},
	)

	h, err := host.Open(ctx, host.Options{StateDir: stateDir})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	weather := tool.Func("weather", "Today's weather in a city", func(_ context.Context, in struct{ City string }) (string, error) {
		return "Rain in " + in.City, nil
	})
	run, err := h.Start(ctx, host.Task{
		Prompt:   "Do I need an umbrella in Bergen?",
		Provider: model,
		Tools:    []tool.Tool{weather},
		Settings: host.Settings{Model: "gpt-6.2-sol"},
	})
	if err != nil {
		log.Fatal(err)
	}
	for event, err := range run.Events(ctx) {
		if err == nil && event.Type == host.ToolOutput {
			fmt.Println(event.Name+":", event.Result.Content)
		}
	}
	outcome, err := run.Wait()
	fmt.Println(outcome.Type, outcome.Text, err)
	// Output:
	// weather: Rain in Bergen
	// run.completed Yes. <nil>
}

// A run that needs an approval holds no process meanwhile, and goes on from its journal.
func ExampleHost_Resume() {
	ctx := context.Background()
	h, err := host.Open(ctx, host.Options{StateDir: scratch()})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	model := script.New(
		script.Turn{Calls: []script.Call{{Name: "write_file", Arguments: `{"path":"note","content":"hi"}`}}},
		script.Turn{Text: "Written."},
	)
	project := scratch()
	settings := host.Settings{Workspace: project, Policy: tool.Policy{Mode: tool.AskMode}}
	run, err := h.Start(ctx, host.Task{Prompt: "Write a note", Provider: model, Settings: settings})
	if err != nil {
		log.Fatal(err)
	}
	outcome, _ := run.Wait()
	fmt.Println(outcome.Type, outcome.Error)

	run, err = h.Resume(ctx, run.ID(), host.Resumption{Provider: model, Decision: host.ApproveOnce})
	if err != nil {
		log.Fatal(err)
	}
	outcome, _ = run.Wait()
	fmt.Println(outcome.Type, outcome.Text)
	// Output:
	// run.suspended write_file waits for approval: note
	// run.completed Written.
}

// A queue that delivers a message twice gets the same run twice.
func ExampleHost_StartOrResume() {
	ctx := context.Background()
	h, err := host.Open(ctx, host.Options{StateDir: scratch()})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	task := host.Task{ID: "ticket-42", Prompt: "Triage this ticket", Provider: script.New(script.Turn{Text: "It is urgent."})}
	for range 2 {
		run, err := h.StartOrResume(ctx, task)
		if err != nil {
			log.Fatal(err)
		}
		outcome, _ := run.Wait()
		fmt.Println(run.ID(), outcome.Text, outcome.Turns)
	}
	// Output:
	// ticket-42 It is urgent. 1
	// ticket-42 It is urgent. 1
}

func ExampleApprover() {
	ctx := context.Background()
	h, err := host.Open(ctx, host.Options{StateDir: scratch()})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	run, err := h.Start(ctx, host.Task{
		Prompt: "Tidy up",
		Provider: script.New(
			script.Turn{Calls: []script.Call{{Name: "terminal", Arguments: `{"command":"rm -r build"}`}}},
			script.Turn{Expect: "said no", Text: "I left it."},
		),
		Settings: host.Settings{Workspace: scratch(), Policy: tool.Policy{Mode: tool.AskMode}},
		Approver: func(_ context.Context, request host.Event) (host.Decision, error) {
			fmt.Println("asked about:", request.Summary)
			return host.Refuse, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	outcome, _ := run.Wait()
	fmt.Println(outcome.Text)
	// Output:
	// asked about: rm -r build
	// I left it.
}

func ExampleBudget() {
	budget := func(_ context.Context, call host.Estimate) host.Admission {
		return host.Admission{Refuse: call.Model + " is over this month's allowance"}
	}
	ctx := context.Background()
	h, err := host.Open(ctx, host.Options{StateDir: scratch(), Budget: budget})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	run, err := h.Start(ctx, host.Task{Prompt: "Hello", Provider: script.New(), Settings: host.Settings{Model: "large"}})
	if err != nil {
		log.Fatal(err)
	}
	outcome, _ := run.Wait()
	fmt.Println(outcome.Error.Code+":", outcome.Error)
	// Output: budget: large is over this month's allowance
}

// A replay needs no model, so it can check a new loop against an old run.
func ExampleHost_Replay() {
	ctx := context.Background()
	h, err := host.Open(ctx, host.Options{StateDir: scratch()})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	run, err := h.Start(ctx, host.Task{Prompt: "Hello", Provider: script.New(script.Turn{Text: "Hi."})})
	if err != nil {
		log.Fatal(err)
	}
	_, _ = run.Wait()
	recording, err := h.Recording(ctx, run.ID())
	if err != nil {
		log.Fatal(err)
	}
	_, err = h.Replay(ctx, recording, nil)
	fmt.Println("its own loop:", err)
	// Output: its own loop: <nil>
}

func ExampleHost_Undo() {
	ctx := context.Background()
	h, err := host.Open(ctx, host.Options{StateDir: scratch()})
	if err != nil {
		log.Fatal(err)
	}
	defer h.Close()

	run, err := h.Start(ctx, host.Task{
		Prompt: "Write a note", Settings: host.Settings{Workspace: scratch()},
		Provider: script.New(
			script.Turn{Calls: []script.Call{{Name: "write_file", Arguments: `{"path":"note","content":"hi\n"}`}}},
			script.Turn{Text: "Written."},
		),
	})
	if err != nil {
		log.Fatal(err)
	}
	_, _ = run.Wait()
	if _, err := h.Diff(ctx, run.ID(), os.Stdout); err != nil {
		log.Fatal(err)
	}
	restored, err := h.Undo(ctx, run.ID(), 0)
	fmt.Println(restored.Files, err)
	// Output:
	// diff --git a/note b/note
	// new file mode 100644
	// index 0000000..45b983b
	// --- /dev/null
	// +++ b/note
	// @@ -0,0 +1 @@
	// +hi
	// [note] <nil>
}
