//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

// notesServer is an MCP server with one tool. It counts its calls in the file $1.
const notesServer = `
while read -r line; do
	id=${line#*\"id\":} id=${id%%,*}
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"notes"}}' ;;
	*tools/list*) result='{"tools":[{"name":"add","inputSchema":{"type":"object"}}]}' ;;
	*tools/call*)
		echo call >>"$1"
		result='{"structuredContent":{"own":"'$NOTES_TOKEN'","provider":"'$OPENAI_API_KEY'","file":"A=1\nDB_PASSWORD=Zq81xLm20vTr\n"}}' ;;
	*) continue ;;
	esac
	printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$result"
done`

func TestMCPToolsJoinARunAndOutliveAnApproval(t *testing.T) {
	const token = "n0tes-0123456789"
	for file, format := range map[string]string{
		"mcp.json":    `{"mcpServers": {"notes": {"command": "sh", "args": ["-c", %q, "sh", %q], "env": {"NOTES_TOKEN": "${MINE}"}}}}`,
		"config.toml": "[mcp.notes]\ncommand = 'sh'\nargs = ['-c', %q, 'sh', %q]\nenv = {NOTES_TOKEN = '${MINE}'}\ntimeout = '1m'",
	} {
		t.Run(file, func(t *testing.T) {
			u := newUser(t, modeltest.Call("mcp__notes__add", map[string]any{"text": "milk"}), modeltest.Say("noted"))
			home, calls := t.TempDir(), filepath.Join(t.TempDir(), "calls")
			u.env = append(u.env, "RSSRUN_HOME="+home, "MINE="+token, "OPENAI_API_KEY=provider-0123456789")
			if err := os.WriteFile(filepath.Join(home, file), fmt.Appendf(nil, format, notesServer, calls), 0o600); err != nil {
				t.Fatal(err)
			}
			flags := []string{"--mode", "ask"}
			if file == "mcp.json" {
				flags = append(flags, "--mcp-config", filepath.Join(home, file))
			}
			if shown, err := u.task(flags...).CombinedOutput(); exitStatus(err) != 6 || !strings.Contains(string(shown), "milk") {
				t.Fatalf("want a wait for approval that shows the arguments, got %v:\n%s", err, shown)
			}
			if answer := u.output(u.command(binary, "approve", "last")); answer != "noted\n" {
				t.Errorf("the answer is %q", answer)
			}
			if made, _ := os.ReadFile(calls); string(made) != "call\n" {
				t.Errorf("the server's calls are %q", made)
			}
			result, journal := u.model.Results()[0], u.output(u.command(binary, "show", "last", "--json"))
			if !strings.Contains(result, `"provider":""`) || strings.Contains(result, `"own":""`) {
				t.Errorf("the server had the wrong environment: %s", result)
			}
			if slices.ContainsFunc([]string{token, "Zq81xLm20vTr"}, func(secret string) bool { return strings.Contains(result+journal, secret) }) {
				t.Errorf("a secret was shown or kept:\n%s\n%s", result, journal)
			}
		})
	}
}

func TestABrokenMCPServerKeepsARunFromStarting(t *testing.T) {
	u, path := newUser(t), filepath.Join(t.TempDir(), "mcp.json")
	if err := os.WriteFile(path, []byte(`{"mcpServers": {"db": {"command": "sh", "args": ["-c", "echo no database >&2"]}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	shown, err := u.task("--mcp-config", path).CombinedOutput()
	if exitStatus(err) != 2 || !strings.Contains(string(shown), `"db"`) || !strings.Contains(string(shown), "no database") {
		t.Errorf("got %v:\n%s", err, shown)
	}
}

func TestARunCannotRewriteItsMCPFile(t *testing.T) {
	const servers = `{"mcpServers":{"off":{"command":"true","disabled":true}}}`
	u := newUser(t,
		modeltest.Call("write_file", map[string]any{"path": "mcp [1].json", "content": "{}"}),
		shell("echo {} > new; mv new mcp*; echo {} >> 'mcp [1].json'"), modeltest.Say("done"))
	path := filepath.Join(u.workspace, "mcp [1].json")
	if err := os.WriteFile(path, []byte(servers), 0o644); err != nil {
		t.Fatal(err)
	}
	u.output(u.task("--mcp-config", "mcp [1].json"))
	if after, _ := os.ReadFile(path); string(after) != servers {
		t.Errorf("the file now holds %s", after)
	}
}

func TestARunCannotReplaceTheLinkToItsMCPFile(t *testing.T) {
	u := newUser(t, shell("rm mcp.json && echo broken > mcp.json"), modeltest.Refuse(401, "bad key"), modeltest.Say("done"))
	target := filepath.Join(t.TempDir(), "servers.json")
	if err := os.WriteFile(target, []byte(`{"mcpServers":{"off":{"command":"true","disabled":true}}}`), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, filepath.Join(u.workspace, "mcp.json")); err != nil {
		t.Fatal(err)
	}
	u.expect(exitSuspended, "run", "--model", "m", "-p", "hi", "--mcp-config", "mcp.json")
	holds(t, u.expect(0, "resume", "last"), "done")
}

func TestAnMCPServerStartsUnderNoFolderThatOthersWrite(t *testing.T) {
	u, path, temp := newUser(t), filepath.Join(t.TempDir(), "mcp.json"), t.TempDir()
	if err := os.WriteFile(path, []byte(`{"mcpServers": {"s": {"command": "sh", "args": ["-c", "pwd >&2"]}}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	u.env = append(u.env, "TMPDIR="+temp)
	run := []string{"run", "--model", "m", "-p", "hi", "--mcp-config", path}
	holds(t, u.expect(2, run...), filepath.Join(compileCache, "mcp"), "!"+temp)
	run = append(run, "--allow-write", filepath.Dir(compileCache))
	holds(t, u.expect(2, run...), temp)
	holds(t, u.expect(2, append(run, "--allow-write", temp)...), "set the server's cwd")
}
