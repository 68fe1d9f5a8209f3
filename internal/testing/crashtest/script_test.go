//go:build unix

package crashtest

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/tool"
)

// A move is a call that the model makes. Each one with an effect leaves its
// call's id as a line in the workspace, once for each time that it is done.
type move string

const (
	effect     move = "effect" // a tool of the embedder's
	command    move = "command"
	churn      move = "churn"  // a command that makes every other kind of change too
	linger     move = "linger" // a command that takes a while over SIGTERM, and changes files meanwhile
	hang       move = "hang"   // likewise, and it never ends by itself
	patch      move = "patch"
	write      move = "write"
	read       move = "read"
	long       move = "long"       // a result that needs an artifact
	fill       move = "fill"       // an effect that uses up the journal's disk
	background move = "background" // starts a process
	poll       move = "poll"       // asks after it
)

const churnLine = `echo ID >> effects; rm -rf doomed; chmod 755 script; ln -sfn nowhere-ID link
mkdir -p made/ID/empty; mv moved made/ID; echo again > moved; chmod 555 made/ID
chmod 775 made; echo more >> shut/file
if [ -d swap ]; then rm -r swap; echo file > swap; else rm swap; mkdir swap; echo inside > swap/file; fi`

const lingerLine = `trap 'sleep 0.2; echo late >> script; echo late > late; exit' TERM; echo ID >> effects; `

// A script is the model's turns, after which it is done. A turn with no moves is a question for a person.
type script [][]move

func callID(turn, index int) string { return fmt.Sprintf("t%dc%d", turn, index) }

func (m move) hasEffect() bool {
	return slices.Contains([]move{effect, command, churn, linger, hang, patch, write, fill}, m)
}

func (m move) call(id string, request *provider.Request) provider.Part {
	name, arguments := string(m), `{"id":"ID"}`
	switch m {
	case command:
		name, arguments = "terminal", `{"argv":["sh","-c","echo ID >> effects"]}`
	case churn, linger, hang:
		line := map[move]string{churn: churnLine, linger: lingerLine + "sleep 0.01", hang: lingerLine + "sleep 600 & wait"}[m]
		// Once the host has died, nothing reads the output, and a shell's remark would end it with SIGPIPE.
		name, arguments = "terminal", string(must(json.Marshal(map[string]string{"command": "exec 2>/dev/null; " + line})))
	case patch:
		name, arguments = "patch", `{"path":"patched","old_string":"end","new_string":"ID\nend"}`
	case write:
		name, arguments = "write_file", `{"path":"new/ID","content":"ID\n"}`
	case read:
		name, arguments = "read_file", `{"path":"patched"}`
	case background:
		name, arguments = "terminal", `{"argv":["sleep","60"],"background":true}`
	case poll:
		started := regexp.MustCompile(`process_id: (\S+)`).FindStringSubmatch(request.Messages[2].Text())
		name, arguments = "process", `{"action":"poll","process_id":"`+started[1]+`"}`
	}
	return provider.Part{Kind: provider.ToolCall, CallID: id, Name: name, Arguments: strings.ReplaceAll(arguments, "ID", id)}
}

// Complete plays the model.
func (d *driver) Complete(_ context.Context, request *provider.Request, _ func(provider.Delta)) (*provider.Response, error) {
	if d.FanOut {
		return d.answerFanOut(request), nil
	}
	if d.Prompts > 0 {
		return d.answerConversation(request), nil
	}
	turn := request.Turn
	d.note("asked", turn)
	if !wellFormed(request.Messages) {
		d.note("malformed", turn)
	}
	if kind, due := d.Faults[turn]; due {
		delete(d.Faults, turn)
		return nil, &provider.Error{Kind: kind, Message: "a planned fault"}
	}
	answer := provider.NewText(provider.Assistant, "done")
	if d.Website != "" {
		answer.Parts[0].Text = "fetch from " + d.Website
	}
	if turn < len(d.Script) {
		answer.Parts[0].Text = "question"
		for i, m := range d.Script[turn] {
			answer.Parts[0].Text = "working"
			answer.Parts = append(answer.Parts, m.call(callID(turn, i), request))
		}
	}
	return &provider.Response{Message: answer, StopReason: provider.StopEnd, Usage: provider.Usage{InputTokens: 10, OutputTokens: 1}}, nil
}

// wellFormed reports whether each call is followed by its one result, in order.
func wellFormed(messages []*provider.Message) bool {
	var waiting []provider.Part
	for _, message := range messages {
		switch {
		case message.Role != provider.Tool && len(waiting) == 0:
			waiting = message.ToolCalls()
		case message.Role == provider.Tool && len(waiting) > 0 && message.Parts[0].CallID == waiting[0].CallID && message.Text() != "":
			waiting = waiting[1:]
		default:
			return false
		}
	}
	return len(waiting) == 0
}

func (d *driver) tools() []tool.Tool {
	define := func(m move, run func(id string) string) tool.Tool {
		return tool.Tool{
			Spec: tool.Spec{Name: string(m), Schema: json.RawMessage(`{"type":"object"}`), ReadOnly: !m.hasEffect()},
			Prepare: func(_ context.Context, call tool.Call) (*tool.Action, error) {
				var args struct{ ID string }
				err := json.Unmarshal(call.Arguments, &args)
				return &tool.Action{Summary: args.ID, Run: func(context.Context) tool.Result { return tool.Success(run(args.ID)) }}, err
			},
		}
	}
	leave := func(id string) string {
		appendLine(filepath.Join(d.workspace(), "effects"), id)
		return "ok"
	}
	return []tool.Tool{
		define(effect, leave),
		define(long, func(string) string { return strings.Repeat("line\n", 500) }),
		define(fill, func(id string) string {
			// A log that is being reused has room of its own, in which the run would rightly go on.
			db := must(sql.Open("sqlite", filepath.Join(d.state(), "journal.db")+"?_pragma=busy_timeout(30000)"))
			defer db.Close()
			must(db.Exec("PRAGMA wal_checkpoint(TRUNCATE)"))
			_ = os.WriteFile(d.ballast(), make([]byte, smallDisk), 0o600) // as much as fits
			return leave(id)
		}),
	}
}

// appendLine is one write, so a kill cannot tear it.
func appendLine(path, line string) {
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600))
	defer file.Close()
	must(file.WriteString(line + "\n"))
}
