//go:build unix

package cli

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/need"
)

// A session is a command on a terminal, with a person at the keys.
type session struct {
	t        *testing.T
	cmd      *exec.Cmd
	terminal *os.File
	before   *term.State
	output   chan string
	unread   string
}

func sit(t *testing.T, cmd *exec.Cmd) *session {
	terminal, tty, err := pty.Open()
	if err != nil {
		need.Missing(t, "no pseudo-terminal:", err)
	}
	t.Cleanup(func() { terminal.Close() })
	defer tty.Close()
	s := &session{t: t, cmd: cmd, terminal: terminal, output: make(chan string, 1<<16)}
	if s.before, err = term.GetState(int(terminal.Fd())); err != nil {
		t.Fatal(err)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = tty, tty, tty, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(s.output)
		for buffer := make([]byte, 4096); ; {
			n, err := terminal.Read(buffer)
			if s.output <- string(buffer[:n]); err != nil {
				return
			}
		}
	}()
	return s
}

func (u *user) chat(flags ...string) *session {
	s := sit(u.t, u.command(binary, append([]string{"chat", "--model", "test-model"}, flags...)...))
	return s.see("> ")
}

// see waits for text to be shown, after what was last seen.
func (s *session) see(text string) *session {
	s.t.Helper()
	for patience := time.After(time.Minute); !strings.Contains(s.unread, text); {
		select {
		case more, open := <-s.output:
			if s.unread += more; open {
				continue
			}
		case <-patience:
		}
		s.t.Fatalf("never saw %q in %q", text, regexp.MustCompile(`\x1b\[[\d;?]*\w`).ReplaceAllString(s.unread, ""))
	}
	_, s.unread, _ = strings.Cut(s.unread, text)
	return s
}

// rest returns all that is shown after what was last seen, until the command ends.
func (s *session) rest() string {
	for more := range s.output {
		s.unread += more
	}
	return s.unread
}

func (s *session) press(keys string) *session {
	_, _ = io.WriteString(s.terminal, keys)
	return s
}

func (s *session) exits(status int) {
	s.t.Helper()
	if err := s.cmd.Wait(); exitStatus(err) != status {
		s.t.Errorf("got %v, want exit status %d", err, status)
	}
	if after, err := term.GetState(int(s.terminal.Fd())); err == nil && !reflect.DeepEqual(after, s.before) {
		s.t.Error("the terminal was not restored")
	}
}

// heard checks what the user had said, as of the model's last request.
func (u *user) heard(want ...string) {
	u.t.Helper()
	var got []string
	for _, message := range u.model.Last().Messages {
		if message.Role == "user" {
			got = append(got, message.Content)
		}
	}
	if got := strings.Join(got, "\n\n"); got != strings.Join(want, "\n\n") {
		u.t.Errorf("the model heard %q, want %q", got, want)
	}
}

func (u *user) hasFiles(want ...string) {
	u.t.Helper()
	made, _ := filepath.Glob(filepath.Join(u.workspace, "*"))
	for i := range made {
		made[i] = filepath.Base(made[i])
	}
	if !slices.Equal(made, want) {
		u.t.Errorf("the workspace holds %q, want %q", made, want)
	}
}

func writes(path string) modeltest.Reply {
	return modeltest.Call("write_file", map[string]any{"path": path, "content": "fresh\n"})
}

func TestAChatIsOneConversationAcrossPromptsModelsAndSittings(t *testing.T) {
	u := newUser(t, modeltest.Say("a **bold** start"), modeltest.Say("second"), modeltest.Say("third"))
	s := u.chat().press("one\r").see("\x1b[1mbold\x1b[0m").see("completed")
	s.press("\x03").see("To leave").press("/nope\r").see("not a command")
	s.press("/model other\r").see("now other").press("\x1b[200~/etc\r\tb\x1b[201~\r").see("completed")
	if got := u.model.Last().Model; got != "other" {
		t.Errorf("the model is %q", got)
	}
	s.press("/usage\r").see("2 runs · 2 turns · 0 tool calls · 200 tokens in")
	s.press("/compact\r").see("too short to compact").see("completed")
	s.press("\x04").see("rssrun chat --continue ").exits(0)

	u.chat("--continue", "last").press(strings.Repeat("\x1b[A", 6) + "\r").see("third").press("/quit\r").exits(0)
	u.heard("one", "/etc\n\tb", "one")
}

func TestTheCommandThatGoesOnKeepsTheChatsFlags(t *testing.T) {
	u := newUser(t, modeltest.Say("hello"))
	s := u.chat("--mode", "read-only", "--env", "A,B C", "--base-url", strings.Replace(u.model.URL, "//", "//me:Zq81xLm20vTr@", 1))
	s.press("one\r").see("completed").press("/model other\r/quit\r").see("To go on")
	holds(t, s.rest(), "--model=other", "!--mode=", "!--env", "--base-url=", "!Zq81xLm20vTr")
	s.exits(0)
}

func TestAChatsHistoryKeepsNoSecret(t *testing.T) {
	u, home := newUser(t, modeltest.Say("hello")), t.TempDir()
	u.env = append(u.env, "RSSRUN_HOME="+home, "DB_PASSWORD=correct horse battery")
	u.chat("--env", "DB_PASSWORD").press("log in with correct horse battery\r").see("completed").press("\x04").exits(0)
	history, _ := os.ReadFile(filepath.Join(home, "state", "chat-history"))
	holds(t, string(history), "log in with", "!horse")
}

func TestTypingSteersARun(t *testing.T) {
	u := newUser(t, shell("while [ ! -e go ]; do sleep 0.05; done"), modeltest.Say("steered"))
	s := u.chat().press("start\r").see("• terminal").press("turn left\r/usage\r").see("waits until")
	if err := os.WriteFile(filepath.Join(u.workspace, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s.see("steered").see("1 run ·").press("\x04").exits(0)
	u.heard("start", "turn left")
}

func TestWhatARunNeverReadIsTheNextPrompt(t *testing.T) {
	u := newUser(t, modeltest.Hang(modeltest.Text("stalled")), modeltest.Say("second"))
	s := u.chat("--timeout", "3s").press("one\r").see("stalled")
	s.press("two\r").see("deadline").see("second").press("\x04").exits(0)
	u.heard("one", "two")
}

func TestCtrlCCancelsOnlyTheRun(t *testing.T) {
	u := newUser(t, shell("sleep 600"), modeltest.Say("still here"), modeltest.Hang(modeltest.Text("half a li")))
	s := u.chat().press("one\r").see("• terminal").press("unread\r\x03").see("cancelled")
	s.see("unread").press("!\r").see("still here").see("completed")
	u.heard("one", "unread!")
	s.press("three\r").see("half a li")
	if err := s.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	s.see("To go on").exits(exitCancelled)
}

func TestTextTypedBeforeAQuestionDoesNotAnswerIt(t *testing.T) {
	typed := make(chan struct{})
	u := newUser(t, modeltest.From(func(*modeltest.Request) modeltest.Reply {
		<-typed
		return writes("no.txt")
	}), writes("yes.txt"), modeltest.Say("done"), modeltest.Say("why"))
	s := u.chat("--mode", "ask").press("go\ry").see("\x1b[0my")
	close(typed)
	s.see("+fresh").see("Allow?").press("n\r").see("yes.txt").see("Allow?").press("y\r").see("completed")
	s.press("\r").see("why").press("\x04").exits(0)
	u.hasFiles("yes.txt")
	u.heard("go", "y")
}

func TestASuspendedRunCanBeRetriedOrLeft(t *testing.T) {
	refusal := modeltest.Refuse(401, "bad key")
	u := newUser(t, refusal, modeltest.Say("recovered"), refusal, modeltest.Say("moved on"))
	s := u.chat().press("one\r").see("/retry carries").press("/retry\r").see("recovered").see("completed")
	s.press("two\r").see("/retry carries").press("\x04").exits(0)
	u.chat("--continue", "last").press("three\r").see("moved on").press("\x04").exits(0)
	u.heard("one", "two", "three")
}

func TestChatWorksOnADumbTerminal(t *testing.T) {
	u := newUser(t, writes("a.txt"), modeltest.Say("done"))
	u.env = append(u.env, "TERM=dumb")
	u.chat("--mode", "ask").press("go\n").see("Allow?").press("y\n").see("completed").press("\x04").exits(0)
	u.hasFiles("a.txt")
}

func TestChatRefusesAPipe(t *testing.T) {
	cmd := newUser(t).command(binary, "chat", "--model", "test-model")
	cmd.Stdin = strings.NewReader("hello\n")
	if out, err := cmd.CombinedOutput(); exitStatus(err) != exitNotStarted || !strings.Contains(string(out), "needs a terminal") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestAnAgentsRequestIsAnsweredAtTheTerminalOrLater(t *testing.T) {
	script := []modeltest.Reply{
		modeltest.Call("agent", map[string]any{"prompt": "write it"}), writes("child.txt"),
		modeltest.Call("submit", map[string]any{"summary": "written"}),
		modeltest.Say("all done"),
	}
	u := newUser(t, script...)
	sit(t, u.task("--mode", "ask")).see("→ agent").see("? agent").see("+fresh").see("Allow?").press("y\n").
		see("← agent").see("2 agent turns").exits(0)
	u.hasFiles("child.txt")

	u = newUser(t, script...)
	if out, err := u.task("--mode", "ask").CombinedOutput(); exitStatus(err) != exitWaiting || !strings.Contains(string(out), "? agent") {
		t.Fatalf("%v: %s", err, out)
	}
	if got := u.output(u.command(binary, "approve", "last")); got != "all done\n" {
		t.Errorf("the answer is %q", got)
	}
	u.hasFiles("child.txt")
}
