//go:build linux

package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// BenchmarkLanguages measures the CPU time of a run of one answer, from start to exit, for
// the template of each interpreted language. It takes turns with builtin:coding, the yardstick.
func BenchmarkLanguages(b *testing.B) {
	binary, dir := buildBinary(b), b.TempDir()
	model := instantModel(0, reads)
	defer model.Close()
	cpu := func(b *testing.B, home string, args ...string) time.Duration {
		cmd := exec.Command(binary, args...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin", "HOME=" + home}
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	run := func(b *testing.B, home, loop string) time.Duration {
		return cpu(b, home, "run", loop, "--base-url", model.URL, "--model", "m", "-p", "go")
	}
	for _, language := range []string{"js", "python"} {
		loop, warm := filepath.Join(b.TempDir(), language), b.TempDir()
		cpu(b, warm, "new", "--lang", language, loop)
		run(b, warm, loop)
		run(b, warm, "builtin:coding")
		for _, start := range []struct {
			name string
			home func() string
		}{{"first start", b.TempDir}, {"warm start", func() string { return warm }}} {
			b.Run(language+"/"+start.name, func(b *testing.B) {
				var ours, builtin time.Duration
				for b.Loop() {
					ours += run(b, start.home(), loop)
					builtin += run(b, start.home(), "builtin:coding")
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(ours.Seconds()*1000/float64(b.N), "cpu-ms")
				b.ReportMetric(float64(ours)/float64(builtin), "x-builtin")
			})
		}
	}
}

func buildBinary(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "rssrun")
	build := exec.Command("go", "build", "-o", binary, "github.com/rssrun/rssrun/cmd/rssrun")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	must(0, build.Run())
	return binary
}
