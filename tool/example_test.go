package tool_test

import (
	"context"
	"fmt"
	"log"

	"github.com/rssrun/rssrun/tool"
)

// A host checks, prepares and runs each call through a Registry, as this does.
func ExampleFunc() {
	type sum struct {
		A int `json:"a" jsonschema:"the first number"`
		B int `json:"b" jsonschema:"the second number"`
	}
	add := tool.Func("add", "Add two numbers.", func(_ context.Context, in sum) (int, error) { return in.A + in.B, nil })
	add.ReadOnly = true

	registry, err := tool.NewRegistry(add)
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	action, err := registry.Prepare(ctx, "add", tool.Call{Arguments: []byte(`{"a": 2, "b": "3"}`)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(action.Run(ctx).Content)
	// Output: 5
}

// Rules by path or argv bind a tool that names the argument that holds one.
func ExamplePolicy() {
	type job struct {
		File    string   `json:"file,omitempty"`
		Command []string `json:"command,omitempty"`
	}
	run := func(context.Context, job) (string, error) { return "done", nil }
	upload, remote := tool.Func("upload", "Upload a file.", run), tool.Func("remote", "Run a command on the server.", run)
	upload.PathArgument, remote.ArgvArgument = "file", "command"

	policy := tool.Policy{Mode: tool.AskMode, Rules: []tool.Rule{
		{Verdict: tool.Allow, Tool: "upload", Path: "public/"},
		{Verdict: tool.Ask, Tool: "upload", Path: "public/drafts/"},
		{Verdict: tool.Deny, Tool: "upload", Path: "secrets/"},
		{Verdict: tool.Allow, Tool: "remote", Argv: []string{"uptime"}},
		{Verdict: tool.Deny, Tool: "remote", Argv: []string{"reboot"}},
	}}

	// A host does the rest for each call, given the tools and the policy.
	registry, err := tool.NewRegistry(upload, remote)
	if err != nil {
		log.Fatal(err)
	}
	judge := func(called tool.Tool, arguments string) {
		action, err := registry.Prepare(context.Background(), called.Name, tool.Call{Arguments: []byte(arguments)})
		if err != nil {
			log.Fatal(err)
		}
		verdict, _ := policy.Judge("", called.Spec, action)
		fmt.Println(verdict, arguments)
	}
	judge(upload, `{"file": "./public/index.html"}`)
	judge(upload, `{"file": "public/drafts/plan.md"}`)
	judge(upload, `{"file": "public/../secrets/key"}`)
	judge(remote, `{"command": ["uptime", "-p"]}`)
	judge(remote, `{"command": ["sudo", "reboot"]}`)
	// Output:
	// allow {"file": "./public/index.html"}
	// ask {"file": "public/drafts/plan.md"}
	// deny {"file": "public/../secrets/key"}
	// allow {"command": ["uptime", "-p"]}
	// deny {"command": ["sudo", "reboot"]}
}
