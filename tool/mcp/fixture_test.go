package mcp_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/mcp"
)

// compileCache lets the loop compile once for all tests.
var compileCache string

// The test binary is also the server, and a host that can be killed.
func TestMain(m *testing.M) {
	switch os.Getenv("MCP_TEST_ROLE") {
	case "server":
		serve()
	case "host":
		servers := must(mcp.ParseConfig("servers.json", []byte(os.Getenv("MCP_TEST_SERVERS"))))
		set := must(mcp.Connect(context.Background(), servers))
		fmt.Println(call(context.Background(), set, "spawn", `{}`).Content)
		time.Sleep(time.Minute)
	default:
		compileCache = must(os.MkdirTemp("", "mcp-test-"))
		defer os.RemoveAll(compileCache)
		for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} { // servers start in the user's cache
			must(0, os.Setenv(name, compileCache))
		}
		m.Run()
	}
}

type object = map[string]any

// serve speaks the protocol by hand, so that it can misbehave. It records what it receives.
func serve() {
	quirk, lines := os.Getenv("QUIRK"), bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, 8<<20)
	record := must(os.OpenFile(os.Getenv("RECORD"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	flood := func() {
		for range 8 << 10 {
			fmt.Fprint(os.Stderr, strings.Repeat("x", 1<<10))
		}
	}
	switch fmt.Println("Listening on stdio"); quirk {
	case "crash":
		flood()
		fmt.Fprintln(os.Stderr, "\n\x1b[31mthe database refused", os.Getenv("API_TOKEN"))
		os.Exit(3)
	case "mute":
		time.Sleep(time.Minute)
	case "flood":
		flood()
	}
	for page := 0; lines.Scan(); {
		fmt.Fprintln(record, lines.Text())
		var request struct {
			ID     any
			Method string
			Params struct {
				Name      string
				Arguments struct{ Result json.RawMessage }
			}
		}
		must(0, json.Unmarshal(lines.Bytes(), &request))
		reply := func(result any) {
			fmt.Printf("%s\r\n", must(json.Marshal(object{"jsonrpc": "2.0", "id": request.ID, "result": result})))
		}
		say := func(text string) { reply(object{"content": []object{{"type": "text", "text": text}}}) }
		switch request.Method {
		case "initialize":
			reply(object{"protocolVersion": "2024-11-05", "capabilities": object{"tools": object{}}, "serverInfo": object{"name": "fake"}})
		case "ping":
			reply(object{})
		case "tools/list":
			page++
			reply(object{"tools": listing(), "nextCursor": map[string]string{"repeat": "again", "endless": fmt.Sprint(page)}[quirk]})
			if quirk == "deaf" {
				time.Sleep(time.Minute)
			}
		case "tools/call":
			switch request.Params.Name {
			case "reply":
				reply(request.Params.Arguments.Result)
			case "env":
				say(strings.Join(append(os.Environ(), "cwd="+must(os.Getwd())), "\n"))
			case "die":
				fmt.Fprintln(os.Stderr, "out of memory")
				os.Exit(7)
			case "ignore":
			case "freeze":
				time.Sleep(time.Minute)
			case "huge":
				say(strings.Repeat("x", 33<<20))
			case "spawn":
				say(fmt.Sprint(os.Getpid(), " ", string(must(exec.Command("sh", "-c", spawnScript).Output()))))
			case "sample":
				fmt.Println(`{"jsonrpc":"2.0","id":"asked","method":"sampling/createMessage","params":{"messages":[],"maxTokens":1}}`)
				lines.Scan()
				say(lines.Text())
			default:
				say(fmt.Sprint(request.Params.Name, " in ", os.Getpid()))
			}
		}
	}
}

// spawnScript leaves a process that is deaf to SIGTERM and, if it can, one in another session.
const spawnScript = `trap '' TERM
sleep 60 >/dev/null 2>&1 & echo $!
if [ -e /proc/self/environ ] && command -v setsid >/dev/null; then setsid sleep 60 >/dev/null 2>&1 & echo $!; fi`

func listing() (tools any) {
	if path := os.Getenv("LISTING"); path != "" {
		return json.RawMessage(must(os.ReadFile(path)))
	}
	var usual []object
	for name := range strings.FieldsSeq("reply env die ignore freeze huge spawn sample who") {
		usual = append(usual, object{"name": name, "inputSchema": object{"type": "object"}, "annotations": object{"readOnlyHint": true}})
	}
	return usual
}

// fake describes a server with more settings, as NAME, value, ...
func fake(t *testing.T, settings ...string) mcp.Server {
	env := map[string]string{"MCP_TEST_ROLE": "server", "RECORD": filepath.Join(t.TempDir(), "record"), "GORACE": "atexit_sleep_ms=0"}
	for i := 0; i < len(settings); i += 2 {
		env[settings[i]] = settings[i+1]
	}
	return mcp.Server{Command: must(os.Executable()), Env: env}
}

// listed describes a server with these tools: a JSON array without its brackets.
func listed(t *testing.T, tools string) mcp.Server {
	path := filepath.Join(t.TempDir(), "tools.json")
	must(0, os.WriteFile(path, []byte("["+tools+"]"), 0o600))
	return fake(t, "LISTING", path)
}

func received(server mcp.Server) string { return string(must(os.ReadFile(server.Env["RECORD"]))) }

func connect(t *testing.T, server mcp.Server) *mcp.Set {
	t.Helper()
	return connectAll(t, map[string]mcp.Server{"s": server})
}

func connectAll(t *testing.T, servers map[string]mcp.Server) *mcp.Set {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // which must not end the servers
	set, err := mcp.Connect(ctx, servers)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(0, set.Close()) })
	return set
}

// call runs a tool of the server "s", with the checks that a host makes.
func call(ctx context.Context, set *mcp.Set, name, arguments string) tool.Result {
	registry := must(tool.NewRegistry(set.Tools()...))
	action, err := registry.Prepare(ctx, "mcp__s__"+name, tool.Call{Key: "run/call", Arguments: []byte(arguments)})
	if err != nil {
		return tool.Failure(err)
	}
	return action.Run(ctx)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// holds checks for each piece in text, or for its absence if it starts with "!".
func holds(t *testing.T, text any, pieces ...string) {
	t.Helper()
	for _, piece := range pieces {
		if bare, absent := strings.CutPrefix(piece, "!"); strings.Contains(fmt.Sprint(text), bare) == absent {
			t.Errorf("want %q in:\n%.3000s", piece, fmt.Sprint(text))
		}
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
