package host_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/tool"
)

func readingFile(path string, more ...string) string {
	return strings.Join(append([]string{fmt.Sprintf(`{"op":"file.read","path":%q`, path)}, more...), ",") + "}"
}

func TestFileReadIsExact(t *testing.T) {
	f, long := open(t), strings.Repeat("x", 100_000)
	var moves []string
	var want []any
	for saved, text := range map[string]string{"": "", "a\r\nb\n\tc": "a\r\nb\n\tc", "a\rb\r": "a\rb\r", long: long, "\ufeffé\n": "é\n", "\xff\xfeh\x00\xe9\x00": "hé"} {
		f.write(fmt.Sprint(len(moves)), saved)
		moves, want = append(moves, readingFile(fmt.Sprint(len(moves)))), append(want, text)
	}
	for i, reply := range f.run(f.puppet(strings.Join(moves, ","))).replies() {
		equal(t, reply["text"], want[i])
	}
}

func TestFileReadInParts(t *testing.T) {
	f := open(t)
	f.write("text", "aéb")
	f.write("latin", "caf\xe9")
	f.write("large", strings.Repeat("1234567\n", 1<<19)+"!")
	events := f.run(f.puppet(strings.Join([]string{
		readingFile("text", `"limit":2`), readingFile("text", `"offset":1,"limit":1`), readingFile("large", `"offset":4194304`), readingFile("latin"),
		readingFile("large"), readingFile("text", `"offset":2`), readingFile("."), readingFile("missing"),
	}, ",")))
	replies := events.replies()
	equal(t, fmt.Sprint([]any{replies[0]["text"], replies[0]["next"], replies[1]["text"], replies[1]["next"], replies[2]["text"], replies[3]["base64"]}), "[a 1 é 3 ! Y2Fm6Q==]")
	equal(t, events.failures(), "too_large invalid_arguments invalid_arguments not_found")
}

func TestLoopWritesBackAFileWithItsSecrets(t *testing.T) {
	const secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	for name, reads := range map[string]string{"whole": readingFile(".env"), "in parts": readingFile(".env", `"limit":20`) + "," + readingFile(".env", `"offset":20`)} {
		t.Run(name, func(t *testing.T) {
			f := open(t)
			f.write(".env", "\ufeffTOKEN="+secret+"\r\nPORT=1\r\n")
			first, text := f.run(f.puppet(reads)), ""
			for _, reply := range first.replies() {
				text += reply["text"].(string)
			}
			contains(t, text, "TOKEN=[REDACTED")
			task := f.puppet(`{"op":"tool.call","name":"write_file","arguments":{"path":".env","content":` + string(must(json.Marshal(strings.Replace(text, "PORT=1", "PORT=2", 1)))) + `}}`)
			task.Continue = first.last().RunID
			written := f.run(task).of(host.ToolOutput)[0].Result
			equal(t, f.read(".env"), "\ufeffTOKEN="+secret+"\r\nPORT=2\r\n")
			equal(t, len(written.Artifacts), 0) // a backup is for a file that was not read
		})
	}
}

func TestFileDataIsConfinedLikeTheFileTools(t *testing.T) {
	f := open(t)
	for _, name := range []string{"in/a.txt", "in/a/b.txt", "in/c.md", "in/denied.txt", "in/asked.txt", "out.txt"} {
		f.write(name, name)
	}
	task := f.puppet(strings.Join([]string{
		`{"op":"file.list"}`, `{"op":"file.list","path":"in","glob":"*.txt","limit":1}`, `{"op":"file.list","path":"in","glob":"*.txt","limit":1,"after":"in/a.txt"}`,
		readingFile("out.txt"), readingFile("in/denied.txt"), readingFile("in/asked.txt"),
	}, ","))
	task.Settings.Paths = []string{"in"}
	task.Settings.Policy.Rules = []tool.Rule{{Verdict: tool.Deny, Path: "denied.txt"}, {Verdict: tool.Ask, Tool: "read_file", Path: "asked.txt"}}
	suspended := f.run(task)
	equal(t, suspended.ending(), host.CodeApproval)
	events := f.follow(must(f.Resume(t.Context(), suspended.last().RunID, host.Resumption{Provider: task.Provider, Decision: host.ApproveOnce})), nil)
	replies := events.replies()
	equal(t, fmt.Sprint(replies[0]["files"]), "[map[path:in/a.txt size:8] map[path:in/a/b.txt size:10] map[path:in/c.md size:7]]")
	equal(t, fmt.Sprint([]any{replies[1]["next"], replies[2]["files"], replies[2]["next"]}), "[in/a.txt [map[path:in/a/b.txt size:10]] <nil>]")
	equal(t, len(events.of(host.ToolFailed)), 2)
	equal(t, replies[5]["text"], any("in/asked.txt"))

	task = f.puppet(readingFile("out.txt") + `,{"op":"file.list"}`)
	task.Settings.Workspace = ""
	equal(t, f.run(task).failures(), "permission_denied permission_denied")
}
