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
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/testing/need"
)

const codexPackage = "@openai/codex@0.169.0"

// A job is what each agent is given to do. Every call's result must bring the model proof, so many times.
type job struct {
	turns int
	work
	proof string
	times int
}

func readsJob(turns int) job { return job{turns, reads, "with some words in it", 64} }

// BenchmarkPeers times whole processes of rssrun and of other agents, which take turns at
// the same job. It reports medians. The model is on loopback, and each agent has a home of its own.
func BenchmarkPeers(b *testing.B) {
	dir, rssrun, fantasy := workspace(b, 1000), rssrunAgent(b), fantasyAgent(b)
	b.Run("start", func(b *testing.B) {
		compare(b, dir, readsJob(0), rssrun, fantasy.rival(), codexAgent(b).rival())
	})
	b.Run("100 reads", func(b *testing.B) { compare(b, dir, readsJob(100), rssrun, fantasy.rival()) })
	b.Run("100 commands", func(b *testing.B) {
		lines := work{"terminal", `{"command":"echo 'it' ran %d"}`}
		compare(b, dir, job{100, lines, "it ran", 1}, rssrun, fantasy.rival())
	})
	b.Run("1000 reads", func(b *testing.B) {
		bare := func(b *testing.B, dir string, j job) time.Duration { return bareLoop(b, dir, j.turns, j.work) }
		compare(b, dir, readsJob(1000), rssrun, rival{"bare", bare})
	})
}

// A rival is what rssrun's time is divided by.
type rival struct {
	name string
	time func(b *testing.B, dir string, j job) time.Duration
}

func compare(b *testing.B, dir string, j job, rssrun agent, rivals ...rival) {
	warmUp := j
	warmUp.turns = min(j.turns, 1)
	rssrun.run(b, dir, warmUp)
	for _, r := range rivals {
		r.time(b, dir, warmUp)
	}
	var ours, peaks []float64
	theirs := make([][]float64, len(rivals))
	for b.Loop() {
		took, peak := rssrun.run(b, dir, j)
		ours, peaks = append(ours, float64(took)), append(peaks, peak)
		for i, r := range rivals {
			theirs[i] = append(theirs[i], float64(r.time(b, dir, j)))
		}
	}
	b.ReportMetric(medianOf(ours), "ns/op")
	b.ReportMetric(medianOf(peaks), "peak-MiB")
	for i, r := range rivals {
		b.ReportMetric(medianOf(ours)/medianOf(theirs[i]), "x-"+r.name)
	}
}

func medianOf(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// An agent is a program that works with the model at a URL, and prints its answer.
type agent struct {
	name, home string
	argv       func(url string) []string
}

func rssrunAgent(b *testing.B) agent {
	binary := buildBinary(b)
	return agent{"rssrun", b.TempDir(), func(url string) []string {
		return []string{binary, "run", "--base-url", url, "--model", "m", "--max-turns", "0", "--max-tool-calls", "0", "--context-window", "100000000", "-p", "go"}
	}}
}

func fantasyAgent(b *testing.B) agent {
	binary := filepath.Join(b.TempDir(), "fantasy")
	mustRun(b, "go", "build", "-C", "fantasy", "-o", binary)
	return agent{"fantasy", b.TempDir(), func(url string) []string { return []string{binary, url, "go"} }}
}

// codexAgent starts Codex's own binary, without the Node script that npm puts in front of it.
func codexAgent(b *testing.B) agent {
	prefix := b.TempDir()
	mustRun(b, need.Program(b, "npm"), "install", "--ignore-scripts", "--no-audit", "--prefer-offline", "--prefix", prefix, codexPackage)
	binaries := must(filepath.Glob(filepath.Join(prefix, "node_modules/@openai/codex-linux-*/vendor/*/bin/codex")))
	if len(binaries) == 0 {
		b.Fatalf("%s has no binary for this machine", codexPackage)
	}
	return agent{"codex", b.TempDir(), func(url string) []string {
		argv := []string{binaries[0], "exec", "--skip-git-repo-check", "--sandbox", "workspace-write", "--model", "m"}
		for _, setting := range []string{
			"model_provider=local", "model_providers.local.name=local", "model_providers.local.base_url=" + url,
			// These would have it call its makers.
			"analytics.enabled=false", "check_for_update_on_startup=false", "features.apps=false", "features.plugins=false",
		} {
			argv = append(argv, "-c", setting)
		}
		return append(argv, "go")
	}}
}

func mustRun(b *testing.B, argv ...string) {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

func (a agent) rival() rival {
	return rival{a.name, func(b *testing.B, dir string, j job) time.Duration {
		took, _ := a.run(b, dir, j)
		return took
	}}
}

// run fails unless the agent does the whole job. The peak is that of its own process, up to its last request.
func (a agent) run(b *testing.B, dir string, j job) (took time.Duration, peakMiB float64) {
	model := &witnessModel{job: j}
	server := httptest.NewServer(model)
	defer server.Close()
	argv := a.argv(server.URL)
	cmd, output := exec.Command(argv[0], argv[1:]...), &bytes.Buffer{}
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
	// As the proxy, the model also hears of any request for another host.
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + a.home, "HTTP_PROXY=" + server.URL, "HTTPS_PROXY=" + server.URL, "NO_PROXY=127.0.0.1,::1"}
	began := time.Now()
	must(0, cmd.Start())
	model.pid.Store(int64(cmd.Process.Pid))
	err := cmd.Wait()
	took = time.Since(began)
	server.Close() // which waits for the model to have written its last
	if err != nil || !strings.Contains(output.String(), "finished") || bytes.Count(model.lastRequest, []byte(j.proof)) < j.turns*j.times {
		b.Fatalf("%s did not do the job: %v\n%s", a.name, err, output)
	}
	if host := model.refused.Load(); host != nil {
		b.Fatalf("%s tried to reach %s", a.name, *host)
	}
	return took, model.peakMiB
}

// A witnessModel is an instantModel that notes the last request, and the memory of the process that sent it.
type witnessModel struct {
	job
	pid, asked  atomic.Int64
	refused     atomic.Pointer[string]
	lastRequest []byte
	peakMiB     float64
}

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+)`)

func (m *witnessModel) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	isProxied := in.Method == http.MethodConnect || in.URL.IsAbs()
	if isProxied {
		m.refused.Store(new(in.Host))
	}
	if isProxied || in.Method != http.MethodPost {
		http.NotFound(out, in)
		return
	}
	turn := int(m.asked.Add(1))
	if turn <= m.turns {
		_, _ = io.Copy(io.Discard, in.Body)
	} else {
		m.lastRequest, _ = io.ReadAll(in.Body) // a short one fails the job
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", m.pid.Load()))
		if match := peakLine.FindSubmatch(status); match != nil {
			m.peakMiB = float64(must(strconv.Atoi(string(match[1])))) / 1024
		}
	}
	if !strings.HasSuffix(in.URL.Path, "/responses") {
		answerTurn(out, turn, m.turns, m.work)
		return
	}
	// Codex speaks only the Responses API, and is only asked to start.
	out.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(out, "data: %s\n\ndata: %s\n\n",
		`{"type":"response.output_item.done","item":{"type":"message","role":"assistant","content":[{"type":"output_text","text":"finished"}]}}`,
		`{"type":"response.completed","response":{"id":"r"}}`)
}
