package mcp_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rssrun/rssrun/internal/testing/oauthtest"
	"github.com/rssrun/rssrun/tool/mcp"
)

func guarded(t *testing.T) (*oauthtest.Server, mcp.Server) {
	remote := oauthtest.Serve(t)
	return remote, mcp.Server{URL: remote.URL, OAuth: mcp.OAuth{Dir: t.TempDir(), LoginCommand: "log me in"}}
}

// logIn follows the redirect to the callback, as a browser does.
func logIn(t *testing.T, server mcp.Server) error {
	return mcp.Login(t.Context(), "s", server, func(page string, _ func(string) error) {
		response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, page, nil)))
		if err != nil {
			t.Fatal(err)
		}
		must(0, response.Body.Close())
	})
}

func connectError(t *testing.T, server mcp.Server) error {
	set, err := mcp.Connect(t.Context(), map[string]mcp.Server{"s": server})
	if err == nil {
		must(0, set.Close())
	}
	return err
}

func TestALoginLastsUntilLogout(t *testing.T) {
	remote, server := guarded(t)
	if err := connectError(t, server); !errors.Is(err, mcp.ErrNeedsLogin) {
		t.Fatalf("before the login: %v", err)
	}
	must(0, logIn(t, server))
	set := connect(t, server)
	holds(t, call(t.Context(), set, "read", `{}`).Content, "did read")
	if !must(mcp.Logout(t.Context(), "s", server)) || must(mcp.Logout(t.Context(), "s", server)) {
		t.Error("only the first logout should find tokens")
	}
	holds(t, call(t.Context(), set, "read", `{}`).Content, "`log me in`", "!may have taken effect")
	if _, logins, _ := remote.Seen(); logins != 0 {
		t.Error("the refresh token was not revoked")
	}
}

func TestAServerOfTheNewestProtocolCanAskForALogin(t *testing.T) {
	server := mcp.Server{OAuth: mcp.OAuth{Dir: t.TempDir(), LoginCommand: "log me in"}}
	server.URL = listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") == "" {
			http.Error(w, `{"jsonrpc": "2.0", "id": 1, "error": {"code": -32600, "message": "no version"}}`, http.StatusBadRequest)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	})
	holds(t, connectError(t, server), "`log me in`")
}

func TestTheNextLoginAddsAScopeThatWasMissed(t *testing.T) {
	_, server := guarded(t)
	must(0, logIn(t, server))
	set := connect(t, server)
	holds(t, call(t.Context(), set, "write", `{}`).Content, `scopes "write"`, "`log me in`")
	holds(t, server.LoginState().MissingScopes, "[write]")

	narrow := server
	narrow.OAuth.Scopes = []string{"read"}
	holds(t, call(t.Context(), connect(t, narrow), "write", `{}`).Content, "oauth.scopes")

	must(0, logIn(t, server))
	holds(t, call(t.Context(), set, "write", `{}`).Content, "did write")
	holds(t, server.LoginState(), "{true [read write] []}")
	must(0, logIn(t, narrow))
	holds(t, server.LoginState(), "{true [read] []}")
}

func TestTokensStayWithTheirURL(t *testing.T) {
	remote, server := guarded(t)
	must(0, logIn(t, server))
	elsewhere := listen(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("a token followed the server's name")
		}
		w.WriteHeader(http.StatusUnauthorized)
	})
	for _, server.URL = range []string{elsewhere + "/mcp", remote.URL + "?tenant=other"} {
		holds(t, connectError(t, server), "`log me in`")
	}
}

func TestCallersShareOneRefresh(t *testing.T) {
	remote, server := guarded(t)
	must(0, logIn(t, server))
	sets := []*mcp.Set{connect(t, server), connect(t, server), connect(t, server)}
	remote.Expire(false)
	var calling sync.WaitGroup
	for _, set := range slices.Repeat(sets, 3) {
		calling.Go(func() { holds(t, call(t.Context(), set, "read", `{}`).Content, "did read") })
	}
	calling.Wait()
	if tokens, _, calls := remote.Seen(); len(tokens) != 4 || calls != 9 {
		t.Errorf("%d tokens were issued for %d calls", len(tokens), calls)
	}
}

func TestAnOutageKeepsTheLoginAndARefusalEndsIt(t *testing.T) {
	remote, server := guarded(t)
	remote.Set(oauthtest.Settings{Lifetime: -1})
	must(0, logIn(t, server))
	remote.Set(oauthtest.Settings{Outage: true})
	set := connect(t, server) // the refresh that is due fails, but the token still works
	remote.Expire(false)
	holds(t, call(t.Context(), set, "read", `{}`).Content, "could not be refreshed", "503", "!may have taken effect")
	remote.Set(oauthtest.Settings{})
	holds(t, call(t.Context(), set, "read", `{}`).Content, "did read")
	remote.Expire(true)
	tokens, _, _ := remote.Seen()
	holds(t, call(t.Context(), set, "read", `{}`).Content, "`log me in`", "unknown: ", "!"+tokens[2])
	holds(t, server.LoginState(), "false")
}

func TestATokenIsRefreshedBeforeItIsRefused(t *testing.T) {
	remote, server := guarded(t)
	remote.Set(oauthtest.Settings{Lifetime: -1})
	must(0, logIn(t, server))
	remote.Set(oauthtest.Settings{Lifetime: 3600})
	must(0, connectError(t, server))
	if tokens, _, _ := remote.Seen(); len(tokens) != 4 {
		t.Errorf("%d tokens were issued, where one refresh makes 4", len(tokens))
	}
}

func TestARegisteredClientIsUsed(t *testing.T) {
	remote, server := guarded(t)
	remote.Set(oauthtest.Settings{NoRegistration: true})
	holds(t, logIn(t, server), "oauth.client_id")
	t.Setenv("MINE", oauthtest.ClientSecret)
	server.OAuth.ClientID, server.OAuth.ClientSecret = oauthtest.ClientID, "wrong"
	holds(t, logIn(t, server), "invalid_client")
	server.OAuth.ClientSecret = "${MINE}"
	must(0, logIn(t, server))
	remote.Expire(false)
	must(0, connectError(t, server))
	holds(t, server.Secrets(), oauthtest.ClientSecret)
}

func TestAClientCanLogInAsItself(t *testing.T) {
	remote, server := guarded(t)
	server.OAuth.ClientCredentials, server.OAuth.ClientID = true, oauthtest.ClientID
	holds(t, logIn(t, server), "needs both")
	server.OAuth.ClientSecret = oauthtest.ClientSecret
	must(0, mcp.Login(t.Context(), "s", server, func(string, func(string) error) { t.Fatal("it opened a browser") }))
	remote.Expire(true)
	holds(t, call(t.Context(), connect(t, server), "read", `{}`).Content, "did read")
}

func TestTheResourceMustCoverTheServer(t *testing.T) {
	remote, server := guarded(t)
	for resource, covers := range map[string]bool{
		remote.Origin: true, remote.Origin + "/": true, remote.URL + "/": true,
		remote.Origin + "/m": false, remote.URL + "/below": false, listen(t, http.NotFound) + "/mcp": false,
	} {
		remote.Set(oauthtest.Settings{Resource: resource})
		if err := logIn(t, server); covers && err != nil {
			t.Errorf("%s: %v", resource, err)
		} else if !covers {
			holds(t, err, "another resource")
		}
	}
}

func TestOnlyThisLoginsRedirectIsTaken(t *testing.T) {
	_, server := guarded(t)
	must(0, mcp.Login(t.Context(), "s", server, func(page string, paste func(string) error) {
		redirect := oauthtest.Consent(t, page)
		holds(t, paste(page), "no code")
		holds(t, paste(strings.Replace(redirect, "state=", "state=x", 1)), "another login")
		must(0, paste(` "`+redirect+"#_=_\"\r"))
	}))
	holds(t, mcp.Login(t.Context(), "s", server, func(page string, paste func(string) error) {
		must(0, paste(oauthtest.Consent(t, page)+"&error=access_denied&error_description=%1b[2Jno"))
	}), "access_denied", "!\x1b")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	holds(t, mcp.Login(ctx, "s", server, func(string, func(string) error) { cancel() }), "cancel")
	must(0, connectError(t, server)) // the first login stands
}

func TestALoginThatCannotWorkSaysWhy(t *testing.T) {
	remote, server := guarded(t)
	for cause, change := range map[string]func(*mcp.Server){
		"Authorization header": func(s *mcp.Server) { s.Headers = bearer },
		"with a url":           func(s *mcp.Server) { s.URL, s.Command = "", "true" },
		"ends in /mcp":         func(s *mcp.Server) { s.URL = remote.Origin },
		"redirect_url":         func(s *mcp.Server) { s.OAuth.RedirectURL = "myapp://done" },
		"cannot be received":   func(s *mcp.Server) { s.OAuth.RedirectURL = remote.Origin },
	} {
		changed := server
		change(&changed)
		holds(t, logIn(t, changed), cause)
	}
}

func TestADamagedLoginIsReplaced(t *testing.T) {
	_, server := guarded(t)
	must(0, logIn(t, server))
	must(0, os.WriteFile(must(filepath.Glob(filepath.Join(server.OAuth.Dir, "*.json")))[0], []byte(`{"access_`), 0o600))
	holds(t, connectError(t, server), "`log me in`")
	must(0, logIn(t, server))
	must(0, connectError(t, server))
}

func TestOAuthIsReadAsOtherClientsWriteIt(t *testing.T) {
	for text, want := range map[string]string{
		`false`: "   []",
		`{"clientId": "a", "callbackPort": 81, "scopes": "x y"}`:                       "a  http://localhost:81/callback [x y]",
		`{"client_id": "a", "clientSecret": "b", "redirectUri": "c", "scopes": ["x"]}`: "a b c [x]",
	} {
		o := must(mcp.ParseConfig("mcp.json", []byte(`{"mcpServers": {"s": {"url": "http://127.0.0.1", "oauth": `+text+`}}}`)))["s"].OAuth
		holds(t, []any{o.ClientID, o.ClientSecret, o.RedirectURL, o.Scopes}, "["+want+"]")
	}
}
