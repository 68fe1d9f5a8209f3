//go:build unix

package command

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/tool"
)

func TestAConversationWithABackgroundProcess(t *testing.T) {
	f := newFixture(t, Options{})
	ctx, endCall := context.WithCancel(t.Context())
	f.ctx = ctx
	act := f.spawn(`printf 'name? '; read name; echo "hello $name"; cat; until test -e go; do sleep 0.01; done; exit 4`)
	endCall()
	f.expect(act("wait", nil), tool.Interrupted, "still running")
	f.ctx = t.Context()

	eventually(t, "the prompt shows", func() bool { return strings.Contains(act("log", nil).Content, "name? ") })
	f.expect(act("wait", object{"timeout_ms": 1}), "", "still running")
	f.expect(act("write", nil), tool.InvalidArguments)
	f.expect(act("write", object{"data": "you\nrest"}), "", "8 bytes")
	f.expect(act("close", nil), "")
	f.expect(act("write", object{"data": "late"}), tool.Failed, "stdin is closed, so nothing was written")
	f.file("go", "", 0o644) // had it ended sooner, the write would have taken its output
	if end := act("wait", nil); end.Content != "hello you\nrest\n[exit code 4]" || end.Data["exit_code"] != 4 {
		t.Errorf("%+v", end)
	}
	f.expect(act("poll", nil), "", "(no new output)\n[exit code 4]")
	f.expect(act("kill", nil), "", "[exit code 4]")
	f.expect(act("log", nil), "", "name? hello you\nrest\n[lines 1-2]")
}

func TestKillEndsTheChildrenToo(t *testing.T) {
	f := newFixture(t, Options{})
	act := f.spawn("echo up; " + sleeper + " | cat")
	pid := sleeperIn(t, f.dir)
	f.expect(act("kill", nil), "", "up\n", "SIGTERM")
	if alive(pid) {
		t.Error("the sleeper lives")
	}
}

func TestABackgroundTimeoutIsALifetime(t *testing.T) {
	f := newFixture(t, Options{})
	started := f.terminal(object{"argv": shell("sleep 60"), "background": true, "timeout_ms": 20})
	f.expect(f.call(1, object{"action": "wait", "process_id": started.Data["process_id"]}), "", "reached its timeout_ms")
}

func TestWritingToAProcessThatNeverReadsDoesNotBlock(t *testing.T) {
	f := newFixture(t, Options{})
	act := f.spawn("sleep 60")
	write := object{"data": strings.Repeat("x", 2<<20), "timeout_ms": 1}
	f.expect(act("write", write), "", "Queued")
	write["data"] = "x"
	for range maxQueuedWrites {
		act("write", write)
	}
	f.expect(act("write", write), tool.Failed, "nothing was written")
}

func TestTheLogIsPagedByLine(t *testing.T) {
	f := newFixture(t, Options{MaxOutputBytes: 1000})
	act := f.spawn(`seq 1 2000; printf '%05000d\nend' 0`)
	f.expect(act("wait", nil), "", "artifact://", "end\n[exit code 0]")
	f.expect(act("log", object{"offset": json.Number("1000.0"), "limit": 2}), "", "1000\n1001\n[lines 1000-1001; continue with offset 1002]")
	f.expect(act("log", nil), "", "1\n2\n", "213\n[lines 1-213; continue with offset 214]")
	f.expect(act("log", object{"offset": 2001}), "", "000...\n", "cut short: see artifact://", "offset 2002")
	f.expect(act("log", object{"offset": 2002, "limit": 1e30}), "", "end\n[lines 2002-2002]")
	f.expect(act("log", object{"offset": 1e30}), "", "the log has 2002 lines")
}

func TestAProcessFromBeforeAResumeIsGoneAndAnothersIsUnknown(t *testing.T) {
	before, resumed, stranger := newFixture(t, Options{}), newFixture(t, Options{}), newFixture(t, Options{})
	started := before.terminal(object{"argv": []string{"sleep", "60"}, "background": true})
	resumed.memory = before.memory
	poll := object{"action": "poll", "process_id": started.Data["process_id"]}
	resumed.expect(resumed.call(1, poll), tool.NotFound, "(sleep 60) is gone")
	stranger.expect(stranger.call(1, poll), tool.NotFound, "has no process")
}

func TestRunningProcessesAreBounded(t *testing.T) {
	f := newFixture(t, Options{})
	first := f.spawn("exec sleep 60")
	for range maxRunning - 1 {
		f.spawn("exec sleep 60")
	}
	f.expect(f.terminal(object{"argv": []string{"true"}, "background": true}), tool.Failed, "kill one first")
	f.expect(f.sh("echo still works"), "", "still works")
	first("kill", nil)
	f.spawn("true")
}
