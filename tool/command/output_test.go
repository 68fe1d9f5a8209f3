//go:build unix

package command

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/internal/redact"
)

func TestOutputIsRedactedAcrossColoursAndPolls(t *testing.T) {
	store, err := artifacts.Open(t.TempDir(), artifacts.Quotas{})
	if err != nil {
		t.Fatal(err)
	}
	redactor, scope := redact.New(), store.Scope("run")
	out := newOutput(scope.Capture(1<<10), redactor)
	out.write([]byte("API_\x1b[1mKEY\x1b[0m=private-"))
	if got := out.next().Text; got != "API_KEY=" {
		t.Errorf("a poll showed %q", got)
	}
	filler := strings.Repeat("more words\n", 1000)
	out.write([]byte("value-8d1e7c\n" + filler))
	out.close()
	artifact, err := scope.Open(out.next().Artifact)
	if err != nil {
		t.Fatal(err)
	}
	defer artifact.Close()
	stored, err := io.ReadAll(artifact)
	if want := "API_KEY=" + redactor.Marker("private-value-8d1e7c") + "\n" + filler; err != nil || string(stored) != want {
		t.Errorf("stored %.60q, %v", stored, err)
	}
}

// BenchmarkLargeOutput shows that memory does not follow the size of a command's output.
func BenchmarkLargeOutput(b *testing.B) {
	for _, mib := range []int{100, 1024} {
		b.Run(fmt.Sprint(mib, "MiB"), func(b *testing.B) {
			f := newFixture(b, Options{Redactor: redact.New()})
			script := fmt.Sprintf("yes 12:00:00 level=info request served | head -c %d", mib<<20)
			b.SetBytes(int64(mib) << 20)
			for b.Loop() {
				if result := f.terminal(object{"argv": []string{"sh", "-c", script}}); !result.OK || !result.Truncated {
					b.Fatal(result.Content)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/(1<<20), "peak-MiB")
		})
	}
}
