//go:build linux

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// BenchmarkProcess times `rssrun run` from start to exit, with default settings
// but for the limits, against the least that any durable agent must do.
func BenchmarkProcess(b *testing.B) {
	binary, home, dir := buildBinary(b), b.TempDir(), workspace(b, 1000)
	run := func(b *testing.B, home string, turns int, w work) {
		model := instantModel(turns, w)
		defer model.Close()
		cmd := exec.Command(binary, "run", "--base-url", model.URL, "--model", "m", "--max-turns", "0", "--max-tool-calls", "0", "-p", "go")
		cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "HOME=" + home}
		if output, err := cmd.CombinedOutput(); err != nil || bytes.Count(output, []byte("• "+w.tool)) != turns || bytes.Contains(output, []byte("✗")) {
			b.Fatalf("%v\n%s", err, output)
		}
	}
	run(b, home, 0, reads)

	b.Run("first start", func(b *testing.B) {
		for b.Loop() {
			run(b, b.TempDir(), 0, reads)
		}
	})
	b.Run("warm start", func(b *testing.B) {
		for b.Loop() {
			run(b, home, 0, reads)
		}
	})
	for _, job := range []struct {
		turns int
		work
	}{{100, reads}, {100, commands}, {1000, reads}} {
		b.Run(fmt.Sprint(job.turns, " ", job.tool), func(b *testing.B) {
			var least time.Duration
			for b.Loop() {
				run(b, home, job.turns, job.work)
				b.StopTimer()
				least += bareLoop(b, dir, job.turns, job.work)
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(least), "x-bare")
		})
	}
}

// bareLoop sends the history, does the work and syncs a log, with no process to
// start and no parsing, guest or sandbox.
func bareLoop(b *testing.B, dir string, turns int, w work) time.Duration {
	model, log := instantModel(turns, w), must(os.Create(filepath.Join(b.TempDir(), "log")))
	defer model.Close()
	defer log.Close()
	var history []byte
	record := func(data []byte) {
		must(log.Write(data))
		must(0, log.Sync())
		history = append(history, data...)
	}
	began := time.Now()
	for turn := range turns {
		response, err := http.Post(model.URL, "application/json", bytes.NewReader(history))
		must(0, err)
		answer := must(io.ReadAll(response.Body))
		response.Body.Close()
		if w == commands {
			record(answer)
			record(must(exec.Command("echo", strconv.Itoa(turn)).Output()))
		} else {
			record(must(json.Marshal(string(must(os.ReadFile(filepath.Join(dir, strconv.Itoa(turn+1)+".txt")))))))
		}
	}
	return time.Since(began)
}
