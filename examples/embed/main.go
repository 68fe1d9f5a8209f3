// Embed runs an agent from a Go program, with a tool of its own and commands in
// the sandbox. Set OPENAI_API_KEY and MODEL for one of OpenAI's; otherwise a
// script plays one.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/responses"
	"github.com/rssrun/rssrun/provider/script"
	"github.com/rssrun/rssrun/tool"
)

type ticket struct {
	ID int `json:"id" jsonschema:"the ticket's number"`
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "embed")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	h, err := host.Open(ctx, host.Options{StateDir: filepath.Join(dir, "state"), Secrets: []string{os.Getenv("OPENAI_API_KEY")}})
	if err != nil {
		return err
	}
	defer h.Close()

	workspace := filepath.Join(dir, "work")
	if err := os.Mkdir(workspace, 0o700); err != nil {
		return err
	}
	lookUp := tool.Func("ticket", "Read a ticket", func(_ context.Context, in ticket) (string, error) {
		return fmt.Sprintf("Ticket %d: can commands see the folder ../state?", in.ID), nil
	})
	model, err := chooseModel()
	if err != nil {
		return err
	}
	agent, err := h.Start(ctx, host.Task{
		Prompt: "Answer ticket 7.", Provider: model, Tools: []tool.Tool{lookUp},
		Settings: host.Settings{Workspace: workspace, Model: os.Getenv("MODEL")},
	})
	if err != nil {
		return err
	}
	outcome, err := agent.Wait()
	if err != nil {
		return err
	}
	if outcome.Error != nil {
		return outcome.Error
	}
	fmt.Println(outcome.Text)
	return nil
}

func chooseModel() (provider.Provider, error) {
	if os.Getenv("MODEL") != "" {
		return responses.New(provider.Endpoint{APIKey: os.Getenv("OPENAI_API_KEY")})
	}
	return script.New(
		script.Turn{Calls: []script.Call{{Name: "ticket", Arguments: `{"id":7}`}}},
		script.Turn{Expect: "Ticket 7", Calls: []script.Call{{Name: "terminal", Arguments: `{"argv":["sh","-c","head -c 1 ../state/journal.db || echo out of reach"]}`}}},
		script.Turn{Expect: "out of reach", Text: "No: the sandbox keeps it from them."},
	), nil
}
