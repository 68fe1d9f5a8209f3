//go:build linux

package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/need"
)

func TestAPersonAllowsHostsAtTheTerminal(t *testing.T) {
	need.Program(t, "curl")
	if sandbox.Probe(t.Context()).Tier == sandbox.TierNone {
		t.Skip("there is no sandbox")
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, "from", r.Host) }))
	defer proxy.Close()
	fetch, done := shell("curl -s always.test talk.test no.test"), modeltest.Say("done")
	u := newUser(t, fetch, done, fetch, done, fetch, done, fetch, done)
	u.env = append(u.env, "HTTP_PROXY="+proxy.URL)

	s := sit(t, u.task())
	s.see("wants to reach").see("always.test").see("Allow?").press("a\n")
	s.see("wants to reach").see("talk.test").see("Allow?").press("c\n")
	s.see("wants to reach").see("no.test").see("Allow?").press("n\n")
	s.see("from talk.test").see("the user said no to no.test").see("completed").exits(0)

	run := []string{"run", "--model", "test-model", "-p", "again"}
	holds(t, u.expect(0, append(run, "--continue", "last")...), "!--allow-host always.test", "from talk.test", "--allow-host no.test")
	holds(t, u.expect(0, run...), "!--allow-host always.test", "--allow-host talk.test")
	holds(t, u.expect(0, append(run, "-C", t.TempDir())...), "--allow-host always.test")
	holds(t, u.expect(2, append(run, "--allow-host", "https://a.test")...), "give only HOST or HOST:PORT")
}
