//go:build unix

package crashtest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/provider"
	"github.com/rssrun/rssrun/provider/openai"
)

const longRun = 1000 // turns

// BenchmarkResume sets taking up a long run, in a new host and to its end, against running it.
func BenchmarkResume(b *testing.B) {
	var running, resuming time.Duration
	var stored, said int64
	for b.Loop() {
		w := world{}.create(b)
		for turn := range longRun {
			line := fmt.Sprintf("%-63s\n", fmt.Sprint("a line of file ", turn))
			must(0, os.WriteFile(filepath.Join(w.workspace(), fmt.Sprint(turn)), []byte(strings.Repeat(line, 64)), 0o600))
		}
		model := must(openai.New(provider.Endpoint{BaseURL: readerModel(b).URL}))
		task := host.Task{Prompt: "read", Provider: model, Settings: host.Settings{
			Workspace: w.workspace(), Model: "m", Limits: host.Limits{MaxTurns: host.Unlimited, MaxToolCalls: host.Unlimited},
		}}
		must(replayer.Load(b.Context(), "builtin:coding")) // so that neither side compiles it

		suspended := w.timed(&running, func(h *host.Host) *host.Run { return must(h.Start(b.Context(), task)) })
		last := w.timed(&resuming, func(h *host.Host) *host.Run {
			return must(h.Resume(b.Context(), suspended.RunID, host.Resumption{Provider: model}))
		})
		if suspended.Turns != longRun || last.Type != host.RunCompleted {
			b.Fatalf("got %v and then %v", suspended.Error, last.Error)
		}
		store := must(sqlite.Open(b.Context(), w.state()))
		stored += must(store.Size(b.Context(), last.RunID))
		must(0, store.Close())
		said += w.messageBytes(b, last.RunID)
	}
	b.ReportMetric(running.Seconds()/float64(b.N), "run-s")
	b.ReportMetric(resuming.Seconds()/running.Seconds(), "resume/run")
	b.ReportMetric(float64(stored)/float64(said), "journal/messages")
}

func (w world) timed(total *time.Duration, begin func(*host.Host) *host.Run) host.Event {
	start := time.Now()
	h := w.open()
	defer h.Close()
	last := must(begin(h).Wait())
	*total += time.Since(start)
	return last
}

// messageBytes counts only what the model wrote and read, with no framing.
func (w world) messageBytes(b *testing.B, id string) (size int64) {
	h := w.open()
	defer h.Close()
	for event, err := range h.Events(b.Context(), id, 0) {
		size += int64(len(must(event, err).Prompt) + len(event.Arguments))
		if event.Message != nil {
			size += int64(len(event.Message.Text()))
		}
		if event.Result != nil {
			size += int64(len(event.Result.Content))
		}
	}
	return size
}

// readerModel reads a file a turn, refuses the key once, and is done. It parses nothing.
func readerModel(b *testing.B) *httptest.Server {
	turns := make(chan int, longRun+2)
	for turn := range cap(turns) {
		turns <- turn
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		choice := `{"delta":{"content":"done"},"finish_reason":"stop"}`
		if turn := <-turns; turn == longRun {
			http.Error(w, "bad key", http.StatusUnauthorized)
			return
		} else if turn < longRun {
			choice = fmt.Sprintf(`{"delta":{"tool_calls":[{"index":0,"id":"call_%d","function":`+
				`{"name":"read_file","arguments":"{\"path\":\"%[1]d\"}"}}]},"finish_reason":"tool_calls"}`, turn)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: {\"choices\":[%s],\"usage\":{\"prompt_tokens\":10,\"completion_tokens\":1}}\n\ndata: [DONE]\n\n", choice)
	}))
	b.Cleanup(server.Close)
	return server
}
