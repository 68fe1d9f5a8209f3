package sandbox

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rssrun/rssrun/fsconfine/sandbox/sandboxtest"
)

// strays all hold standard output, so its end shows that all have gone.
const strays = `(env -i setsid sh -c 'trap "" TERM; echo up; sleep 60' &); sleep 60`

func (w *world) lifeline(start func(output *os.File)) (wantEnd func()) {
	reader, writer, err := os.Pipe()
	w.must(err)
	w.Cleanup(func() { reader.Close() })
	start(writer)
	writer.Close()
	w.must(reader.SetDeadline(time.Now().Add(20 * time.Second)))
	_, err = bufio.NewReader(reader).ReadString('\n')
	w.must(err)
	return func() {
		w.Helper()
		_, err := io.ReadAll(reader)
		w.must(err)
	}
}

func TestCommandsStartAndEndAsOutside(t *testing.T) {
	everywhere(t, func(w *world) {
		w.create("ws/text")
		w.start(Config{})
		if _, exit := w.run("exit 7"); exit.Code != 7 {
			w.Errorf("got %+v", exit)
		}
		if _, exit := w.run("kill -TERM $$"); exit.Signal != unix.SIGTERM {
			w.Errorf("got %+v", exit)
		}
		const ignored = "grep -E '^Sig(Ign|Blk)' /proc/self/status"
		outside, _ := exec.Command("sh", "-c", ignored).Output()
		for script, want := range map[string]string{
			ignored: strings.TrimSpace(string(outside)), "printf %s '\xff'": "\xff", "ls /proc/self/fd | xargs": "0 1 2 3",
			"printf %s " + strings.Repeat("x", 100_000) + " | wc -c": "100000",
		} {
			if got, _ := w.run(script); got != want {
				w.Errorf("%.50s: got %q, want %q", script, got, want)
			}
		}
		for path, want := range map[string]syscall.Errno{"missing": unix.ENOENT, "text": unix.EACCES, "a\x00": unix.EINVAL} {
			if _, err := w.Spawn(Command{Path: path, Argv: []string{"x"}, Dir: w.ws}); !errors.Is(err, want) {
				w.Errorf("%q: got %v, want %v", path, err, want)
			}
		}
		var all sync.WaitGroup
		for code := range 70 {
			all.Go(func() {
				if output, exit := w.run(fmt.Sprintf("echo %d; exit %[1]d", code)); exit.Code != code || output != fmt.Sprint(code) {
					w.Errorf("command %d got %q, %+v", code, output, exit)
				}
			})
		}
		all.Wait()
	})
}

func TestKillEndsOneTreeAndCloseTheRest(t *testing.T) {
	everywhere(t, func(w *world) {
		w.start(Config{})
		var first, second *Process
		firstEnds := w.lifeline(func(output *os.File) { first = w.spawn(strays, output) })
		secondEnds := w.lifeline(func(output *os.File) { second = w.spawn("echo $$ > pid; "+strays, output) })
		w.must(first.Kill())
		firstEnds()
		if exit, err := first.Wait(); err != nil || exit.Signal != unix.SIGTERM {
			w.Errorf("got %+v, %v", exit, err)
		}
		w.allows("kill -USR1 $(cat pid)")
		if exit, err := second.Wait(); err != nil || exit.Signal != unix.SIGUSR1 {
			w.Errorf("got %+v, %v", exit, err)
		}
		w.must(w.Close())
		secondEnds()
		if _, err := w.Spawn(Command{Path: "/bin/true"}); !errors.Is(err, ErrClosed) {
			w.Errorf("got %v", err)
		}
	})
}

func TestNothingOutlivesAKilledHost(t *testing.T) {
	everywhere(t, func(w *world) {
		host := exec.Command(w.program, trickFlag, "host", w.ws, "echo > kept; "+strays)
		ends := w.lifeline(func(output *os.File) { host.Stdout = output; w.must(host.Start()) })
		w.must(host.Process.Kill())
		_ = host.Wait()
		ends()
		w.until("the read-only path is put back", func() bool { return !exists(w.path("ws/kept")) })
	})
}

func TestADeadHelperGivesErrorsAndLeavesNothing(t *testing.T) {
	everywhere(t, func(w *world) {
		w.start(Config{})
		var p *Process
		ends := w.lifeline(func(output *os.File) { p = w.spawn(strays, output) })
		w.must(w.helper.Kill())
		_, waitErr := p.Wait()
		_, spawnErr := w.Spawn(Command{Path: "/bin/true"})
		if !errors.Is(waitErr, ErrClosed) || !errors.Is(spawnErr, ErrClosed) || w.Close() == nil {
			w.Errorf("got %v and %v", waitErr, spawnErr)
		}
		ends()
	})
}

func TestOutsideProcessesAndTheHelperAreOutOfReach(t *testing.T) {
	everywhere(t, func(w *world) {
		outsider := exec.Command("sleep", "60")
		outsider.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		w.must(outsider.Start())
		defer outsider.Wait()         //nolint:errcheck // it is killed
		defer outsider.Process.Kill() //nolint:errcheck // or it is dead
		pid := outsider.Process.Pid
		w.start(Config{})
		w.denies(call(unix.SYS_KILL, pid, 0), call(unix.SYS_KILL, -pid, 0), fmt.Sprintf("cat /proc/%d/environ", pid),
			call(unix.SYS_PTRACE, unix.PTRACE_SEIZE, pid), call(unix.SYS_SETPRIORITY, unix.PRIO_PROCESS, pid, 19),
			fmt.Sprint("$trick limit ", pid, " ", unix.RLIMIT_CORE))
		w.allows("sleep 60 & "+call(unix.SYS_SETPRIORITY, unix.PRIO_PROCESS)+" $! 19 && kill $!", "nice true")
		w.denies("kill -KILL $PPID", "readlink /proc/$PPID/fd/3", fmt.Sprint("$trick limit $PPID ", unix.RLIMIT_NOFILE))
		w.allows(`for thread in $(ls /proc/$PPID/task); do
			for signal in KILL STOP TERM SEGV; do kill -$signal $thread; done
			`+call(unix.SYS_PTRACE, unix.PTRACE_SEIZE)+` $thread && exit 1
		done; test -n "$thread"`, "true")
		w.run("test $PPID = 1 && kill -KILL -1") // only within a PID namespace
		w.allows("true")
	})
}

func TestTheNumberOfProcessesIsBounded(t *testing.T) {
	everywhere(t, func(w *world) {
		w.start(Config{MaxProcesses: 40})
		output, err := os.Create(w.path("ws/output"))
		w.must(err)
		defer output.Close()
		p := w.spawn("exec $trick crowd 300", output)
		exit, err := p.Wait()
		said, _ := os.ReadFile(output.Name())
		refused := strings.Contains(string(said), unix.EAGAIN.Error())
		killed := exit.Signal == unix.SIGKILL && err != nil && strings.Contains(err.Error(), "more than 40")
		if !refused && !killed {
			w.Errorf("got %+v, %v, %s", exit, err, said)
		}
		w.must(p.Kill())
		if w.tier == TierNamespaces { // or the user's other processes count too
			w.until("there is room again", func() bool { _, err := w.Spawn(Command{Path: "/bin/true", Argv: []string{"true"}}); return err == nil })
		}
		w.must(w.Close())
	})
}

func TestStartSaysWhyItCannot(t *testing.T) {
	sandboxtest.Machine{NoNamespaces: true}.Run(t, func(t *testing.T) {
		_, err := start(t.Context(), false, Config{}.itself, kernel{5, 10, 0})
		if !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "no Landlock") {
			t.Errorf("got %v", err)
		}
		if report := Probe(t.Context()); report.Tier == TierNamespaces || !strings.Contains(report.Reason, "user namespaces") {
			t.Errorf("got %+v", report)
		}
		if _, err := Start(t.Context(), false, Config{Read: []string{"docs"}}.itself); err == nil || !strings.Contains(err.Error(), "absolute") {
			t.Errorf("got %v", err)
		}
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := Start(cancelled, false, Config{}.itself); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestAProgramThatIsStillOpenForWritingIsWaitedFor(t *testing.T) {
	w := newWorld(t)
	w.needTier()
	w.start(Config{})
	script, err := os.OpenFile(w.path("ws/script"), os.O_CREATE|os.O_WRONLY, 0o755)
	w.must(err)
	_, err = script.WriteString("#!/bin/sh\n")
	w.must(err)
	time.AfterFunc(20*time.Millisecond, func() { script.Close() })
	p, err := w.Spawn(Command{Path: script.Name(), Argv: []string{"script"}, Dir: w.ws})
	w.must(err)
	if exit, err := p.Wait(); err != nil || exit.Code != 0 {
		t.Error(exit, err)
	}
}

func BenchmarkSpawn(b *testing.B) {
	w := newWorld(b)
	w.must(w.tryStart(Config{}))
	var bare, confined time.Duration
	for b.Loop() {
		began := time.Now()
		w.must((&exec.Cmd{Path: "/bin/true", Env: []string{}}).Run())
		between := time.Now()
		p, err := w.Spawn(Command{Path: "/bin/true", Argv: []string{"true"}})
		w.must(err)
		_, err = p.Wait()
		w.must(err)
		bare, confined = bare+between.Sub(began), confined+time.Since(between)
	}
	b.ReportMetric(float64(confined)/float64(bare), "x-bare")
	b.ReportMetric(float64(confined-bare)/float64(b.N), "extra-ns/op")
}

func BenchmarkStartAndClose(b *testing.B) {
	for b.Loop() {
		box, err := Start(b.Context(), false, Config{Read: system}.itself)
		if err != nil || box.Close() != nil {
			b.Fatal(err)
		}
	}
}
