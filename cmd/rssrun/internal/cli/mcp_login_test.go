//go:build unix

package cli

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/modeltest"
	"github.com/rssrun/rssrun/internal/testing/oauthtest"
)

// withTracker gives the user a server that needs a login, and returns their RSSRUN_HOME.
func (u *user) withTracker(remote *oauthtest.Server) string {
	home := u.t.TempDir()
	u.env = append(u.env, "RSSRUN_HOME="+home)
	if err := os.WriteFile(filepath.Join(home, "config.toml"), fmt.Appendf(nil, "[mcp.tracker]\nurl = %q", remote.URL), 0o600); err != nil {
		u.t.Fatal(err)
	}
	return home
}

// logIn pastes the redirect, as someone does whose browser is on another machine.
func (u *user) logIn(server string) {
	login := u.command(binary, "mcp", "login", "--no-browser", server)
	keyboard, _ := login.StdinPipe()
	screen, _ := login.StderrPipe()
	if err := login.Start(); err != nil {
		u.t.Fatal(err)
	}
	var shown string
	for lines := bufio.NewScanner(screen); lines.Scan(); shown += lines.Text() + "\n" {
		if strings.HasPrefix(lines.Text(), "http") {
			fmt.Fprintf(keyboard, "oops\n%s\n", oauthtest.Consent(u.t, lines.Text()))
		}
	}
	if err := login.Wait(); err != nil {
		u.t.Fatalf("%v:\n%s", err, shown)
	}
	holds(u.t, shown, "holds no code", "Logged in", "scopes read")
}

func TestARunUsesALoginAndShowsNoneOfItsTokens(t *testing.T) {
	read := modeltest.Call("mcp__tracker__read", map[string]any{})
	remote, u := oauthtest.Serve(t), newUser(t, read, read, read, modeltest.Say("done"))
	home := u.withTracker(remote)
	refusal, _ := u.task().CombinedOutput()
	holds(t, string(refusal), "`rssrun mcp login tracker`")
	holds(t, u.expect(0, "mcp", "list"), "needs login")
	u.logIn("tracker")
	holds(t, u.expect(0, "mcp", "list"), "ready", "logged in: read")

	remote.Set(oauthtest.Settings{SingleUse: true})
	shown := u.output(u.task("--json")) + strings.Join(u.model.Results(), "\n")
	holds(t, u.model.Results()[2], "did read for [REDACTED")
	u.expect(0, "export", "last", "-o", filepath.Join(home, "export"))
	u.expect(0, "replay", filepath.Join(home, "export"))
	err := filepath.WalkDir(home, func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); strings.Contains(path, "mcp-logins") {
			if info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s has the mode %s", path, info.Mode())
			}
		} else if info.Mode().IsRegular() {
			text, _ := os.ReadFile(path)
			shown += string(text)
		}
		return err
	})
	tokens, _, _ := remote.Seen()
	if err != nil || len(tokens) < 6 {
		t.Fatalf("%d tokens were issued: %v", len(tokens), err)
	}
	for _, token := range tokens {
		if strings.Contains(shown, token) {
			t.Errorf("%s was shown or stored", token)
		}
	}
	holds(t, u.expect(0, "mcp", "logout", remote.URL), "Logged out")
	holds(t, u.expect(0, "mcp", "list", "--json"), `"state":"needs_login"`, `"logged_in":false`)
}

func TestProcessesTakeTurnsToRefreshALogin(t *testing.T) {
	remote, u := oauthtest.Serve(t), newUser(t)
	u.withTracker(remote)
	remote.Set(oauthtest.Settings{Lifetime: -1}) // so each request refreshes
	u.logIn(remote.URL)
	var listing sync.WaitGroup
	for range 4 {
		listing.Go(func() {
			shown, _ := u.command(binary, "mcp", "list").CombinedOutput()
			holds(t, string(shown), "ready")
		})
	}
	listing.Wait()
	holds(t, u.expect(0, "mcp", "list"), "ready")
}
