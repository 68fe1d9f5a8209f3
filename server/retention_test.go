package server

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/provider/script"
)

func TestRetentionFreesOnlyWhatIsTheServersAndUnused(t *testing.T) {
	s := newService(t).work()
	ended := func(fields object) (run, workspace string) {
		run = s.submit(fields)
		return run, s.await(run, "completed").Workspace
	}
	lookalike := "run-" + strings.Repeat("0", 24)
	must(0, os.Mkdir(filepath.Join(s.root, lookalike), 0o755))
	ended(object{"workspace": lookalike})
	ended(object{"workspace": "one"})
	alone, freed := ended(object{})
	_, shared := ended(object{})
	waiting := s.submit(object{"workspace": shared}, hear)
	s.await(waiting, "suspended")
	_, visited := ended(object{})
	s.want(422, "PUT /v1/workspaces/"+visited, nil)
	h := s.api.host
	local := must(h.Start(t.Context(), host.Task{
		Prompt: "go", Program: must(h.Add(t.Context(), "loop", []byte(loopOf()))), Provider: script.New(),
		Settings: host.Settings{Model: "m", Workspace: filepath.Join(s.root, visited)},
	}))
	must(local.Wait())

	expire := func(retention time.Duration, wantRuns int, wantFolders map[string]bool) {
		t.Helper()
		s.api.options.Retention = retention
		must(0, s.api.Expire(t.Context()))
		if runs := must(h.Runs(t.Context(), 0)); len(runs) != wantRuns {
			t.Errorf("a retention of %s left %d runs, want %d", retention, len(runs), wantRuns)
		}
		for name, want := range wantFolders {
			if exists(s.root, name) != want {
				t.Errorf("after a retention of %s, workspace %s exists: %t", retention, name, !want)
			}
		}
	}
	expire(0, 7, map[string]bool{freed: true})
	expire(time.Hour, 7, map[string]bool{freed: true})
	expire(time.Nanosecond, 2, map[string]bool{freed: false, shared: true, visited: true, lookalike: true, "one": true})
	s.want(404, "GET "+alone, nil)
	s.want(200, "POST "+waiting+"/stop", nil)
	expire(time.Nanosecond, 1, map[string]bool{shared: false, visited: true})
}
