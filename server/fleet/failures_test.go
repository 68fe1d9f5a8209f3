//go:build linux

package fleet

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/pgtest"
)

const steps = 2

// takeSteps is a model that runs each step's command once, whatever came of the one before.
func takeSteps(request *modeltest.Request) modeltest.Reply {
	step := len(request.Results())
	if step == steps {
		return modeltest.Say("done")
	}
	return modeltest.Call("terminal", map[string]any{"argv": []string{"sh", "-c", fmt.Sprintf("echo step%d >> effects; sleep 0.5", step)}})
}

func TestEveryRunEndsAndNoEffectIsRepeatedWhateverFails(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for leases to lapse")
	}
	t.Parallel()
	const runs = 200
	cluster := pgtest.NewCluster(t)
	site := newSite(t, cluster.URL, modeltest.From(takeSteps))
	server := site.serve()
	ids := make([]string, runs)
	for i := range ids {
		ids[i] = server.submit("take the steps")
	}
	worker := func() *node { return site.start("worker", "--concurrency", "4") }
	killed, paused, survivor := worker(), worker(), worker()

	for _, n := range []*node{killed, paused, survivor} {
		n.awaitTurns(8)
	}
	cluster.Crash()
	if status := server.readiness(); status != http.StatusServiceUnavailable { // which takes two seconds
		t.Errorf("with the database gone, /readyz gave %d", status)
	}
	cluster.Start()

	killed.awaitTurns(8)
	paused.awaitTurns(8)
	check(t, killed.Process.Kill())
	check(t, paused.Process.Signal(syscall.SIGSTOP))
	failed := time.Now()
	var underWay string
	pgtest.Exec(t, cluster.URL, `SELECT array_agg(id)::text FROM rssrun.runs WHERE status = 'running'`, &underWay)
	await(t, "the takeover", func() bool {
		return count(t, cluster.URL, `runs WHERE status = 'running' AND id = ANY ('`+underWay+`')`) == 0
	})
	t.Logf("the runs that were cut off had ended after %s", time.Since(failed).Round(time.Second))
	check(t, paused.Process.Signal(syscall.SIGCONT))
	await(t, "every run to end", func() bool { return count(t, cluster.URL, `runs WHERE status IN ('queued', 'running')`) == 0 })

	await(t, "the server to be ready again", func() bool { return server.readiness() == http.StatusOK })

	var takenOver int
	for _, id := range ids {
		if checkRun(t, server.events(id), id) {
			takenOver++
			checkDiffAndUndo(t, server, id)
		}
	}
	if t.Logf("%d runs were taken over", takenOver); takenOver < 2 {
		t.Error("the failures missed the runs")
	}

	// The worker that was paused is still of use, and leaves in good order.
	check(t, survivor.Process.Signal(syscall.SIGTERM))
	check(t, survivor.Wait())
	checkRun(t, server.events(server.submit("take the steps")), "the last run")
	address, _ := url.Parse(cluster.URL)
	password, _ := address.User.Password()
	for _, n := range []*node{server, killed, paused, survivor} {
		if strings.Contains(n.output(), password) {
			t.Error("a log holds the database's password")
		}
	}
}

func (n *node) readiness() int {
	response, err := http.Get("http://" + serverAddress.FindString(n.output()) + "/readyz")
	check(n.t, err)
	defer response.Body.Close()
	return response.StatusCode
}

// checkDiffAndUndo has a node that drove none of a run account for all of its effects.
func checkDiffAndUndo(t *testing.T, server *node, id string) {
	events := server.events(id)
	file := filepath.Join(events[0].Settings.Workspace, "effects")
	effects, _ := os.ReadFile(file)
	if info, err := os.Stat(file); err == nil && info.ModTime().After(events[len(events)-1].Time) {
		// Nothing can stop a worker that was paused between its last look at the lease and the system call.
		t.Logf("%s: a command that was cut off began when its worker woke", id)
		return
	}
	patch := string(server.call("GET", "/v1/runs/"+id+"/diff", nil))
	if strings.Count(patch, "\n+step") != strings.Count(string(effects), "step") {
		t.Errorf("%s: the effects are %q, and the patch is %q", id, effects, patch)
	}
	server.call("POST", "/v1/runs/"+id+"/undo", []byte{})
	if left, err := os.ReadFile(file); err == nil {
		t.Errorf("%s: the undo left %q", id, left)
	}
}

// checkRun holds a run's journal against the effects in its workspace.
func checkRun(t *testing.T, events []host.Event, name string) (resumed bool) {
	effects, _ := os.ReadFile(filepath.Join(events[0].Settings.Workspace, "effects"))
	step := 0
	for i, event := range events {
		if event.Seq != int64(i+1) || event.Type.Terminal() != (i == len(events)-1) {
			t.Errorf("%s: event %d is %s with seq %d", name, i+1, event.Type, event.Seq)
		}
		switch event.Type {
		case host.RunResumed:
			resumed = true
		case host.ToolCompleted, host.ToolFailed:
			times := strings.Count(string(effects), fmt.Sprint("step", step))
			if cutOff := event.Error != nil && event.Error.Code == "interrupted"; times != 1 && (times != 0 || !cutOff) {
				t.Errorf("%s: step %d took effect %d times, and its error is %v", name, step, times, event.Error)
			}
			step++
		}
	}
	if last := events[len(events)-1]; last.Type != host.RunCompleted || step != steps {
		t.Errorf("%s: %s after %d steps: %v", name, last.Type, step, last.Error)
	}
	return resumed
}
