//go:build linux

package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A work is a tool, and its arguments with %d for the turn.
type work struct{ tool, arguments string }

var (
	reads    = work{"read_file", `{"path":"%d.txt"}`}
	commands = work{"terminal", `{"argv":["echo","%d"]}`}
)

// instantModel makes so many calls and then answers, for one run. It never parses a request.
func instantModel(turns int, w work) *httptest.Server {
	var asked atomic.Int64
	return httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		_, _ = io.Copy(io.Discard, in.Body)
		answerTurn(out, int(asked.Add(1)), turns, w)
	}))
}

func answerTurn(out http.ResponseWriter, turn, turns int, w work) {
	delta, reason := `"content":"finished"`, "stop"
	if turn <= turns {
		reason = "tool_calls"
		delta = fmt.Sprintf(`"tool_calls":[{"index":0,"id":"c%d","type":"function","function":{"name":%q,"arguments":%q}}]`, turn, w.tool, fmt.Sprintf(w.arguments, turn))
	}
	out.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(out, "data: {\"choices\":[{\"delta\":{%s},\"finish_reason\":%q}]}\n\ndata: [DONE]\n\n", delta, reason)
}

// workspace holds the files 1.txt and up, of 4 KiB each.
func workspace(b *testing.B, files int) string {
	dir, text := b.TempDir(), strings.Repeat("a line of about the length that code has, with some words in it\n", 64)
	for i := range files {
		must(0, os.WriteFile(filepath.Join(dir, strconv.Itoa(i+1)+".txt"), []byte(text), 0o644))
	}
	return dir
}

func residentMiB() float64 {
	pages := strings.Fields(string(must(os.ReadFile("/proc/self/statm"))))[1]
	return float64(must(strconv.Atoi(pages))*os.Getpagesize()) / (1 << 20)
}
