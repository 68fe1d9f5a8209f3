//go:build linux

package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
)

// An installation is the binary with a home and a workspace of its own.
type installation struct{ binary, home, dir string }

func install(b *testing.B, files int) installation {
	i := installation{buildBinary(b), b.TempDir(), workspace(b, files)}
	i.run(b, instantModel(0, reads), "go")
	return i
}

func (i installation) command(args ...string) *exec.Cmd {
	cmd := exec.Command(i.binary, args...)
	cmd.Dir, cmd.Env = i.dir, []string{"PATH=/usr/bin:/bin", "HOME=" + i.home}
	return cmd
}

func (i installation) runCommand(model *httptest.Server, prompt string) *exec.Cmd {
	cmd := i.command("run", "--base-url", model.URL, "--model", "m", "--max-turns", "0", "--max-tool-calls", "0", "--context-window", "100000000", "-p", "-")
	cmd.Stdin = strings.NewReader(prompt)
	return cmd
}

// run closes the model.
func (i installation) run(b *testing.B, model *httptest.Server, prompt string) *syscall.Rusage {
	defer model.Close()
	return usageOf(b, i.runCommand(model, prompt), "finished")
}

func usageOf(b *testing.B, cmd *exec.Cmd, wanted string) *syscall.Rusage {
	if output, err := cmd.CombinedOutput(); err != nil || !bytes.Contains(output, []byte(wanted)) {
		b.Fatalf("%v\n%s", err, output[max(len(output)-2000, 0):])
	}
	return cmd.ProcessState.SysUsage().(*syscall.Rusage)
}

func seconds(t syscall.Timeval) float64 { return time.Duration(t.Nano()).Seconds() }

// BenchmarkLongPrompt reports the peak memory that a 15 MB prompt adds, as a multiple of its size.
func BenchmarkLongPrompt(b *testing.B) {
	const size, line = 15_000_000, "a line of a long log, with \"some\" words in it\n"
	i, prompt := install(b, 0), strings.Repeat(line, size/len(line))
	for b.Loop() {
		empty := i.peakAtRequest(b, func(model *httptest.Server) *exec.Cmd { return i.runCommand(model, "go") })
		started := i.peakAtRequest(b, func(model *httptest.Server) *exec.Cmd { return i.runCommand(model, prompt) })
		pipe := func(input string) float64 {
			return i.peakAtRequest(b, func(model *httptest.Server) *exec.Cmd {
				cmd := i.runCommand(model, input)
				cmd.Args[len(cmd.Args)-1] = "Read this." // in place of -, so that the input follows a prompt
				return cmd
			})
		}
		piped := max(pipe(prompt), pipe(strings.ReplaceAll(prompt, "\n", "\r\n")))
		resumed := i.peakAtRequest(b, func(model *httptest.Server) *exec.Cmd { return i.command("resume", "last", "--base-url", model.URL) })
		b.ReportMetric((started-empty)/size, "x-started")
		b.ReportMetric((piped-empty)/size, "x-piped")
		b.ReportMetric((resumed-empty)/size, "x-resumed")
	}
}

// peakAtRequest kills a process once it has sent a request, and returns its peak in bytes.
// The peak that wait reports would be no less than the benchmark's own.
func (installation) peakAtRequest(b *testing.B, command func(*httptest.Server) *exec.Cmd) float64 {
	asked, exited := make(chan struct{}, 1), make(chan error, 1)
	model := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, in *http.Request) {
		_, _ = io.Copy(io.Discard, in.Body)
		asked <- struct{}{}
		<-in.Context().Done()
	}))
	defer model.Close()
	var output bytes.Buffer
	cmd := command(model)
	cmd.Stderr = &output
	must(0, cmd.Start())
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		b.Fatalf("%v\n%s", err, &output)
	case <-asked:
	}
	defer func() { _, _ = cmd.Process.Kill(), <-exited }()
	_, peak, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)))), "VmHWM:")
	return 1024 * float64(must(strconv.Atoi(strings.Fields(peak)[0])))
}

// BenchmarkListRuns reports the CPU time of `rssrun runs` over 5,000 runs.
func BenchmarkListRuns(b *testing.B) {
	i, home := install(b, 0), b.TempDir()
	h := must(host.Open(b.Context(), host.Options{StateDir: filepath.Join(home, "state")}))
	for range 5000 {
		complete(b, h, i.dir, &pacedModel{})
	}
	must(0, h.Close())
	for b.Loop() {
		cmd := i.command("runs")
		cmd.Env = append(cmd.Env, "RSSRUN_HOME="+home)
		usage := usageOf(b, cmd, "completed")
		b.ReportMetric(cpuSeconds(usage), "cpu-s")
	}
}
