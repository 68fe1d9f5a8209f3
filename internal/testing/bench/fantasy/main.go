// Command fantasy is the agent that BenchmarkPeers holds rssrun against: the same two tools on
// charm.land/fantasy, with no journal, sandbox or undo. Its arguments are a model's URL and a prompt.
//
// It is a module of its own, so that rssrun does not depend on fantasy.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openaicompat"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: fantasy URL PROMPT")
	}
	answer, err := ask(context.Background(), os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answer)
}

func ask(ctx context.Context, url, prompt string) (string, error) {
	provider, err := openaicompat.New(openaicompat.WithBaseURL(url))
	if err != nil {
		return "", err
	}
	model, err := provider.LanguageModel(ctx, "m")
	if err != nil {
		return "", err
	}
	agent := fantasy.NewAgent(model, fantasy.WithTools(
		fantasy.NewAgentTool("read_file", "Returns the text of a file.", readFile),
		fantasy.NewAgentTool("terminal", "Returns the output of a line for bash.", terminal),
	))
	result, err := agent.Stream(ctx, fantasy.AgentStreamCall{Prompt: prompt})
	if err != nil {
		return "", err
	}
	return result.Response.Content.Text(), nil
}

type readArguments struct {
	Path string `json:"path"`
}

func readFile(_ context.Context, args readArguments, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
	return respond(os.ReadFile(args.Path))
}

type terminalArguments struct {
	Command string `json:"command"`
}

func terminal(ctx context.Context, args terminalArguments, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
	return respond(exec.CommandContext(ctx, "bash", "-c", args.Command).CombinedOutput())
}

func respond(output []byte, err error) (fantasy.ToolResponse, error) {
	return fantasy.NewTextResponse(string(output)), err
}
