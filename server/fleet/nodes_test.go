//go:build linux

package fleet

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
)

const token = "a-token-for-the-fleet-test"

// A site is what the nodes of a fleet share.
type site struct {
	t                       testing.TB
	binary, database, cache string
	workspaces              string
	reply                   modeltest.Reply
}

func newSite(t testing.TB, database string, reply modeltest.Reply) *site {
	s := &site{t, filepath.Join(t.TempDir(), "rssrun"), database, t.TempDir(), t.TempDir(), reply}
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-o", s.binary, "../../cmd/rssrun").CombinedOutput(); err != nil {
		t.Fatalf("build rssrun: %v\n%s", err, output)
	}
	return s
}

// A node is one process, with a model server of its own that shows what it is doing.
type node struct {
	*exec.Cmd
	t     testing.TB
	model *modeltest.Server
	log   string
	home  string
}

func (s *site) start(args ...string) *node {
	t, home := s.t, s.t.TempDir()
	n := &node{t: t, home: home, model: modeltest.Serve(t, s.reply.Forever()), log: filepath.Join(t.TempDir(), "log")}
	n.Cmd = exec.Command(s.binary, append(args, "--database", s.database, "--workspace-root", s.workspaces, "--model", "test", "--base-url", n.model.URL)...)
	n.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + t.TempDir(), "RSSRUN_HOME=" + home, "RSSRUN_CACHE=" + s.cache, "RSSRUN_TOKEN=" + token}
	log, err := os.Create(n.log)
	check(t, err)
	n.Stdout, n.Stderr = log, log
	check(t, n.Start())
	t.Cleanup(func() {
		_, _, _ = n.Process.Kill(), n.Wait(), log.Close()
		if output := n.output(); t.Failed() {
			t.Logf("the log of %s %d ends:\n%s", args[0], n.Process.Pid, output[max(len(output)-3000, 0):])
		}
	})
	return n
}

// serve starts a server that leaves the runs to workers.
func (s *site) serve() *node {
	return s.start("serve", "--listen", "127.0.0.1:0", "--concurrency", "0")
}

func (n *node) output() string {
	output, _ := os.ReadFile(n.log)
	return string(output)
}

// awaitTurns returns once the node has asked its model for so many more turns.
func (n *node) awaitTurns(more int) {
	want := len(n.model.Requests()) + more
	await(n.t, "a worker to take turns", func() bool { return len(n.model.Requests()) >= want })
}

var serverAddress = regexp.MustCompile(`127\.0\.0\.1:\d+`)

func (n *node) call(method, path string, request any) []byte {
	n.t.Helper()
	await(n.t, "the server to listen", func() bool { return serverAddress.MatchString(n.output()) })
	body, raw := request.([]byte)
	if !raw {
		body, _ = json.Marshal(request)
	}
	asked, err := http.NewRequestWithContext(n.t.Context(), method, "http://"+serverAddress.FindString(n.output())+path, bytes.NewReader(body))
	check(n.t, err)
	asked.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(asked)
	check(n.t, err)
	defer response.Body.Close()
	if body, err = io.ReadAll(response.Body); err != nil || response.StatusCode >= 300 {
		n.t.Fatalf("%s %s: %s %s %v", method, path, response.Status, body, err)
	}
	return body
}

func (n *node) submit(prompt string) string {
	return n.submitTo("builtin:coding", prompt)
}

func (n *node) submitTo(program, prompt string) string {
	var run struct{ ID string }
	check(n.t, json.Unmarshal(n.call("POST", "/v1/runs", map[string]string{"prompt": prompt, "program": program}), &run))
	return run.ID
}

func (n *node) events(id string) (events []host.Event) {
	lines := bufio.NewScanner(bytes.NewReader(n.call("GET", fmt.Sprintf("/v1/runs/%s/events", id), nil)))
	for lines.Scan() {
		if data, ok := strings.CutPrefix(lines.Text(), "data:"); ok {
			var event host.Event
			check(n.t, json.Unmarshal([]byte(data), &event))
			if event.Seq > 0 { // or else it is a delta
				events = append(events, event)
			}
		}
	}
	check(n.t, lines.Err())
	return events
}
