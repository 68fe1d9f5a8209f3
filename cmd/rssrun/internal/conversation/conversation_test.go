package conversation_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/testcache"
	"github.com/rssrun/rssrun/journal"
)

type silent struct{}

func (silent) Wait(string) {}
func (silent) Rest()       {}
func (silent) Warn(string) {}

var nobody conversation.User

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// begin returns a prepared conversation with a scripted server, in a host that knows no secrets.
func begin(t *testing.T, server *modeltest.Server, args ...string) *conversation.Conversation {
	t.Helper()
	dirs := config.Dirs{Config: t.TempDir(), State: t.TempDir(), Cache: testcache.Dir(t.TempDir())}
	h := must(host.Open(t.Context(), host.Options{StateDir: dirs.State, CacheDir: dirs.Cache}))
	t.Cleanup(func() { _ = h.Close() })
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := config.AddFlags(set)
	if err := set.Parse(append([]string{"-C", t.TempDir(), "--model=first", "--base-url", server.URL}, args...)); err != nil {
		t.Fatal(err)
	}
	c := must(conversation.New(h, must(config.Resolve(dirs, flags)), "", silent{}))
	t.Cleanup(c.Close)
	if err := c.Prepare(t.Context(), conversation.DefaultProgram); err != nil {
		t.Fatal(err)
	}
	return c
}

func say(t *testing.T, c *conversation.Conversation, prompt string) host.Event {
	t.Helper()
	return must(c.Wait(must(c.Start(t.Context(), prompt, nobody))))
}

func TestEachRunContinuesTheLast(t *testing.T) {
	server := modeltest.Serve(t, modeltest.Say("an apple"), modeltest.Say("a pear"))
	c := begin(t, server)
	say(t, c, "name a fruit")
	second := say(t, c, "and another")
	if sent := fmt.Sprint(server.Last().Messages); !strings.Contains(sent, "an apple") || c.Last() != second.RunID {
		t.Errorf("run %s was sent %s", c.Last(), sent)
	}
	if runs, total := c.Usage(); runs != 2 || total.Turns != 2 {
		t.Errorf("%d runs took %d turns", runs, total.Turns)
	}
}

func TestARetryTakesTheNewModelAndCountsOnce(t *testing.T) {
	server := modeltest.Serve(t, modeltest.Refuse(401, "no"), modeltest.Say("done"))
	c := begin(t, server)
	if outcome := say(t, c, "go"); outcome.Type != host.RunSuspended {
		t.Fatalf("got %+v", outcome)
	}
	if err := c.SetModel("second"); err != nil {
		t.Fatal(err)
	}
	outcome := must(c.Wait(must(c.Retry(t.Context(), nobody))))
	if runs, _ := c.Usage(); outcome.Type != host.RunCompleted || server.Last().Model != "second" || runs != 1 {
		t.Errorf("%s with %s, in %d runs", outcome.Type, server.Last().Model, runs)
	}
	if _, err := c.Retry(t.Context(), nobody); !errors.Is(err, journal.ErrEnded) {
		t.Errorf("a second retry: %v", err)
	}
}

func TestAnAbandonedRunGivesBackItsInputWithoutSecrets(t *testing.T) {
	const secret = "hunter2-hunter2-hunter2"
	server := modeltest.Serve(t, modeltest.Refuse(401, "no"), modeltest.Say("done"))
	c := begin(t, server, "--base-url", strings.Replace(server.URL, "://", "://user:"+secret+"@", 1))
	say(t, c, "go")
	if err := c.Send(t.Context(), "use "+secret); err != nil {
		t.Fatal(err)
	}
	if unread := must(c.Abandon(t.Context())); len(unread) != 1 || !strings.HasPrefix(unread[0], "use ") || strings.Contains(unread[0], secret) {
		t.Errorf("unread: %q", unread)
	}
	outcome := say(t, c, "again, with "+secret)
	if sent := fmt.Sprint(server.Last().Messages); outcome.Type != host.RunCompleted || strings.Contains(sent, secret) {
		t.Errorf("%s, after %s", outcome.Type, sent)
	}
}

func TestAResumeAnswersTheWaitingCallAndAForkTakesItsPlace(t *testing.T) {
	write := modeltest.Call("write_file", map[string]string{"path": "a", "content": "x"})
	c := begin(t, modeltest.Serve(t, write, modeltest.Say("done").Forever()), "--mode=ask")
	first := say(t, c, "write it").RunID
	request := must(c.Host.Question(t.Context(), first))
	must(c.Wait(must(c.Resume(t.Context(), nobody, host.ApproveOnce, request.CallID))))
	if written := must(os.ReadFile(filepath.Join(c.Options.Workspace, "a"))); !slices.Equal(written, []byte("x")) {
		t.Errorf("the file holds %q", written)
	}
	fork := must(c.Wait(must(c.Fork(t.Context(), 1, false, nobody))))
	if fork.Type != host.RunCompleted || fork.RunID == first || c.Last() != fork.RunID {
		t.Errorf("the fork of %s is %+v, and the last run %s", first, fork, c.Last())
	}
}
