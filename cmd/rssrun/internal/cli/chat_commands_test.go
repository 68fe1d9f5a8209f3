//go:build unix

package cli

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

func (u *user) put(name string, content []byte) string {
	u.t.Helper()
	path := filepath.Join(u.workspace, name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		u.t.Fatal(err)
	}
	return path
}

func (u *user) lastRequest() string { return string(u.model.Last().Body) }

func TestAChatsChangesCanBeSeenUndoneAndRewound(t *testing.T) {
	done := modeltest.Say("done")
	u := newUser(t, writes("a.txt"), done, done, writes("b.txt"), done, done, done)
	s := u.chat().press("one\r").see("completed").press("two\r").see("completed").press("three\r").see("completed")
	s.press("/diff\r").see("after “one”").see("a.txt").see("+fresh").see("after “three”").see("b.txt")
	s.press("/undo\r").see("before “three”").press("/undo\r").see("before “one”").press("/undo\r").see("no changes to take back")
	u.hasFiles()
	s.press("/redo\r").see("brought back").press("/redo\r").see("brought back").press("/redo\r").see("nothing has been undone")
	u.hasFiles("a.txt", "b.txt")

	rewind := func() {
		s.press("/rewind\r").see("which prompt?").press("two\r").see("Take back what?").press("\r").see("back to before “two”").see("two")
		u.hasFiles("a.txt")
	}
	rewind()
	s.press("\x15/redo\r").see("continues run").see(": three")
	u.hasFiles("a.txt", "b.txt")
	rewind()
	s.press(" again\r").see("completed").press("\x04").exits(0)
	holds(t, u.lastRequest(), "one", "two again", "!three")

	u.chat("--continue", "last").press("/undo\r").see("before “one”").press("\x04").exits(0)
	u.chat("--continue", "last").press("/undo\r").see("no changes to take back").press("\x04").exits(0)
	u.hasFiles()
}

func TestYourOwnCommandReachesTheModelOnceWithoutItsSecrets(t *testing.T) {
	u := newUser(t, modeltest.Say("seen"), modeltest.Say("again"))
	u.env = append(u.env, "SHELL=/bin/sh", "DB_PASSWORD=correct horse battery")
	s := u.chat("--mode", "read-only", "--env", "DB_PASSWORD")
	s.press(`!touch mine; printf '\033]0;title\007%s\n' "$DB_PASSWORD"; seq 100000; exit 3` + "\r").see("    correct horse").see("exit status 3")
	s.press("!echo sta''rted; sleep 600\r").see("started").press("\x1b").see("interrupted")
	s.press("one\r").see("completed")
	holds(t, u.lastRequest(), "exit status 3", `\n2\n`, "bytes left out", `\n100000`, "started", "!horse", `!\n50000\n`)
	s.press(" !two\r").see("completed").press("\x04").exits(0)
	if n := bytes.Count(u.model.Last().Body, []byte("exit status 3")); n != 1 {
		t.Errorf("the output was sent %d times", n)
	}
	u.hasFiles("mine")
}

func TestFilesGoWithAPrompt(t *testing.T) {
	u := newUser(t, modeltest.Say("seen"))
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))); err != nil {
		t.Fatal(err)
	}
	u.put("notes.txt", []byte("the cat is grey"))
	u.put("private.txt", []byte("not to be sent"))
	shot, broken := u.put("my shot.png", picture.Bytes()), u.put("broken.png", picture.Bytes()[:40])
	s := u.chat().press("see " + broken + "\r").see("rssrun: ").press("\x03")
	s.press("@note").see("notes.txt").press("\t\x1b[200~'" + shot + "' \x1b[201~\x1b[200~\ta log with @private.txt in it\x1b[201~\r")
	s.see("attached notes.txt, my shot.png").see("completed").press("\x04").exits(0)
	holds(t, u.lastRequest(), "the cat is grey", "my shot.png", "!not to be sent", "!broken.png")
}

func TestAttachGoesWithAChatsFirstPromptOnly(t *testing.T) {
	u := newUser(t, modeltest.Say("seen"), modeltest.Say("again"))
	s := u.chat("--attach", u.put("notes.txt", []byte("the cat is grey"))).see("1 file to send")
	s.press("one\r").see("completed").press("two\r").see("completed").press("\x04")
	holds(t, s.rest(), "To go on:", "!--attach")
	s.exits(0)
	if n := bytes.Count(u.model.Last().Body, []byte("the cat is grey")); n != 1 {
		t.Errorf("the file was sent %d times", n)
	}
}

func TestModeAllowAndAReasonShapeTheNextRuns(t *testing.T) {
	done := modeltest.Say("done")
	touch := func(name string) modeltest.Reply {
		return modeltest.Call("terminal", map[string]any{"command": "touch " + name})
	}
	u := newUser(t, writes("no.txt"), done, touch("allowed.txt"), done, touch("asked.txt"), done)
	s := u.chat("--context-window", "100000").press("/mode open\r").see("is not read-only").press("\x1b[Z").see("the mode is ask")
	s.press("one\r").see("Allow?").press("No, write to docs\r").see("completed").see("ask mode · window ").see("% full")
	holds(t, u.model.Results()[0], "write to docs")
	s.press("/allow host no host\r").see("rssrun: ").press("/allow read /no/such/folder\r").see("no such file")
	s.press("/allow command touch\r/allow example.com\r/allow\r").see("host     example.com").see("command  touch")
	s.press("two\r").see("completed").press("/revoke command touch\r").see("no longer")
	s.press("three\r").see("Allow?").press("\x1b").see("cancelled")
	s.press("/mode read-only\r\x04").see("--mode=read-only").exits(0)
	u.hasFiles("allowed.txt")
}

func TestConversationsAreClearedAndPicked(t *testing.T) {
	u := newUser(t, modeltest.Say("about apples"), modeltest.Say("about pears"), modeltest.Say("more"), modeltest.Say("more"))
	s := u.chat().press("/mode read-only\rapples\r").see("completed").press("/clear\r/mode ask\rpears\r").see("completed")
	u.heard("pears")
	s.press("/resume\r").see("which conversation?").press("\r").see("│ about apples").see("read-only mode")
	s.press("and?\r").see("completed").press("\x04").exits(0)
	u.heard("apples", "and?")

	sit(t, u.command(binary, "chat", "--resume")).see("which conversation?").press("\x1b[B\r").see("ask mode").
		press("so?\r").see("completed").press("\x04").exits(0)
	u.heard("pears", "so?")
}

func TestACommandsOutputIsShownWhileItRuns(t *testing.T) {
	u := newUser(t, shell(`printf '\033[31mear''ly\033]0;title\007\nat 1\rat %s ' 50; while [ ! -e go ]; do sleep 0.05; done`), modeltest.Say("done"))
	s := u.chat().press("one\r").see("    early\x1b[0m").see("    at 50")
	u.put("go", nil)
	s.see("completed").press("\x04").exits(0)
}

func TestUndoGoesBackThroughOneFileAcrossChats(t *testing.T) {
	patches := func(from, to string) modeltest.Reply {
		return modeltest.Call("patch", map[string]any{"path": "a.txt", "old_string": from, "new_string": to})
	}
	u := newUser(t, patches("zero", "one"), modeltest.Say("done"), patches("one", "two"), modeltest.Say("done"))
	path := u.put("a.txt", []byte("zero\n"))
	reads := func(want string) {
		t.Helper()
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("the file holds %q, want %q", got, want)
		}
	}
	s := u.chat().press("one\r").see("completed").press("two\r").see("completed")
	s.press("/rewind\r").see("which prompt?").press("\x1b[B\r").see("Take back what?").press("only files\r").see("restored 1 file")
	reads("zero\n")
	s.press("/redo\r").see("brought back")
	reads("two\n")
	s.press("/undo\r").see("before “two”").press("\x04").exits(0)
	u.chat("--continue", "last").press("/undo\r").see("before “one”").press("\x04").exits(0)
	reads("zero\n")
}

func TestAnUndoAtATerminalAsksWhichChangesDuringASlowCommandAreYours(t *testing.T) {
	done := modeltest.Say("done")
	u := newUser(t, writes("first"), done, shell("touch made; echo $((6*7))x; until [ -e notes ]; do sleep 0.01; done; sleep 2"), done)
	s := u.chat().press("one\r").see("completed").press("two\r").see("42x")
	u.put("notes", []byte("mine\n"))
	s.see("completed").press("/undo\r").see("2  notes").see("Enter the numbers").press("\x04").see("called off")
	s.press("/undo\r").see("Enter the numbers").press("1, 2\r").see("your changes to notes stay")
	s.press("/redo\r").see("no file was brought back").press("\x04").exits(0)
	u.hasFiles("first", "made", "notes")

	s = sit(t, u.command(binary, "undo", "last"))
	s.see("Enter the numbers").press("3\n").see("Enter the numbers").press("2\n").see("Restored 1 file").exits(0)
	u.hasFiles("first", "notes")
}
