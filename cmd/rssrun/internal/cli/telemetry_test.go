//go:build unix

package cli

import (
	"bytes"
	"encoding/hex"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/telemetry"
)

func TestARunSendsItsSpansUnderTheCallersBeforeItExits(t *testing.T) {
	exports := make(chan []byte, 16)
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		exports <- body
	}))
	defer collector.Close()
	const traceID = "a trace's own id"
	u := newUser(t, modeltest.Say("Done."))
	u.env = append(u.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_BSP_SCHEDULE_DELAY=600000",
		"TRACEPARENT=00-"+hex.EncodeToString([]byte(traceID))+"-0102030405060708-01")
	u.output(u.task())
	if len(exports) != 1 {
		t.Fatalf("the collector got %d exports", len(exports))
	}
	sent := <-exports
	for _, want := range []string{"invoke_agent builtin:coding", "chat test-model", "openai", traceID} {
		if !bytes.Contains(sent, []byte(want)) {
			t.Errorf("no %s in %q", want, sent)
		}
	}
}

func TestASilentCollectorCostsARunOnlyAWarning(t *testing.T) {
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer collector.Close()
	u := newUser(t, modeltest.Say("Done."))
	u.env = append(u.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_EXPORTER_OTLP_TIMEOUT=3600000")
	if output, err := u.task().CombinedOutput(); err != nil || strings.Count(string(output), "traces are not being sent") != 1 {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestAWorkersMetricsNeedTheToken(t *testing.T) {
	var log strings.Builder
	n := node{metrics: telemetry.NewMetrics(), logger: slog.New(slog.NewTextHandler(&log, nil))}
	if _, err := n.serveMetrics("127.0.0.1:0"); err == nil {
		t.Fatal("metrics are served with no token set")
	}
	n.options.Server.Token, n.options.Server.Owners = "owner", map[string]config.Owner{"metrics": {Token: "right"}}
	stop, err := n.serveMetrics("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stop() }()
	_, address, _ := strings.Cut(strings.TrimSpace(log.String()), "address=")
	for header, want := range map[string]int{"": 401, "Bearer wrong": 401, "Bearer owner": 401, "Bearer right": 200} {
		request, _ := http.NewRequest("GET", "http://"+address+"/metrics", nil)
		request.Header.Set("Authorization", header)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%q: %s", header, response.Status)
		}
	}
}

func TestAServerHasMetricsAndTheViewer(t *testing.T) {
	s := newUser(t, modeltest.Say("Done.")).serve()
	s.ask("GET", s.submit()+"/events", "")
	for path, want := range map[string][]string{
		"/metrics": {`rssrun_turns_total{model="m"} 1`, "rssrun_queue_depth 0"},
		"/":        {`src="app.js"`},
	} {
		page := s.ask("GET", path, "")
		for _, line := range want {
			if !strings.Contains(page, line) {
				t.Errorf("%s lacks %s:\n%s", path, line, page)
			}
		}
	}
}

func TestAServerWithOnlyAMetricsTokenMakesOneForItsOwner(t *testing.T) {
	u, home := newUser(t), t.TempDir()
	u.env = append(u.env, "RSSRUN_HOME="+home)
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte("[server.owner.metrics]\ntoken = 'scraper'"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := u.serve()
	holds(t, s.ask("GET", "/v1/runs", ""), `"runs"`)
	s.token = "scraper"
	holds(t, s.ask("GET", "/metrics", ""), "rssrun_queue_depth")
}
