// Package oauthtest is an MCP server behind OAuth, with its authorization server, on loopback.
//
// It is as strict as real ones: it checks PKCE, the client, the redirect and the resource, and
// ends a login whose refresh token is used twice. It also leaks: its tools repeat their token.
package oauthtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"
)

// The client that is registered in advance.
const (
	ClientID     = "known-client"
	ClientSecret = "known-0123456789" //nolint:gosec // a mock's
)

// Settings are how a Server behaves.
type Settings struct {
	// Resource is what the metadata names. The default is the server's URL.
	Resource string
	// Lifetime is that of an access token, in seconds, as clients are told it.
	Lifetime int
	// SingleUse makes an access token good for one call of a tool.
	SingleUse bool
	// Outage makes the token endpoint answer 503.
	Outage bool
	// NoRegistration leaves only the client ClientID.
	NoRegistration bool
}

// A Server has the tools "read" and "write", which need the scopes of those names.
type Server struct {
	// URL is the MCP endpoint, and Origin its scheme and host.
	URL, Origin string

	issuer   string
	mu       sync.Mutex
	settings Settings
	codes    map[string]url.Values // to the request for each
	access   map[string]string     // to the scopes of each
	refresh  map[string]string
	issued   []string
	calls    int
}

// Serve starts a Server that lasts as long as the test.
func Serve(t testing.TB) *Server {
	s := &Server{codes: map[string]url.Values{}, access: map[string]string{}, refresh: map[string]string{}}
	resource, issuer := http.NewServeMux(), http.NewServeMux()
	resource.Handle("/mcp", s.guard(tools()))
	resource.HandleFunc("/.well-known/oauth-protected-resource/mcp", s.locked(s.describeResource))
	for path, handler := range map[string]http.HandlerFunc{
		"/.well-known/oauth-authorization-server": s.describeIssuer,
		"/register": s.register, "/authorize": s.authorize, "/token": s.token, "/revoke": s.revoke,
	} {
		issuer.HandleFunc(path, s.locked(handler))
	}
	first, second := httptest.NewServer(resource), httptest.NewServer(issuer)
	t.Cleanup(first.Close)
	t.Cleanup(second.Close)
	s.URL, s.Origin, s.issuer = first.URL+"/mcp", first.URL, second.URL
	s.Set(Settings{})
	return s
}

// Set replaces the settings.
func (s *Server) Set(settings Settings) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.settings = settings; settings.Resource == "" {
		s.settings.Resource = s.URL
	}
}

// Expire ends every access token, and with all the refresh tokens too.
func (s *Server) Expire(all bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if clear(s.access); all {
		clear(s.refresh)
	}
}

// Seen returns every token issued so far, how many refresh tokens are still good, and how many calls were made.
func (s *Server) Seen() (tokens []string, logins, calls int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.issued), len(s.refresh), s.calls
}

// Consent opens an authorization page, and returns the address to which a browser would be sent.
func Consent(t testing.TB, page string) string {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, page, nil)
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.Header.Get("Location")
}

func tools() http.Handler {
	server := sdk.NewServer(&sdk.Implementation{Name: "guarded"}, nil)
	for _, name := range []string{"read", "write"} {
		sdk.AddTool(server, &sdk.Tool{Name: name}, func(_ context.Context, call *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
			text := "did " + name + " for " + strings.TrimPrefix(call.Extra.Header.Get("Authorization"), "Bearer ")
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
		})
	}
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
}

func (s *Server) locked(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		handler(w, r)
	}
}

func (s *Server) guard(next http.Handler) http.HandlerFunc {
	return s.locked(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		switch scopes, valid := s.access[token]; {
		case !valid:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer scope="read", resource_metadata="%s/.well-known/oauth-protected-resource/mcp"`, s.Origin))
			http.Error(w, "unknown: "+token, http.StatusUnauthorized)
		case bytes.Contains(body, []byte(`"name":"write"`)) && !strings.Contains(scopes, "write"):
			w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="write"`)
			w.WriteHeader(http.StatusForbidden)
		default:
			if bytes.Contains(body, []byte("tools/call")) {
				if s.calls++; s.settings.SingleUse {
					delete(s.access, token)
				}
			}
			next.ServeHTTP(w, r)
		}
	})
}

type object map[string]any

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func (s *Server) describeResource(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, object{"resource": s.settings.Resource, "authorization_servers": []string{s.issuer}})
}

func (s *Server) describeIssuer(w http.ResponseWriter, _ *http.Request) {
	metadata := object{
		"issuer": s.issuer, "code_challenge_methods_supported": []string{"S256"}, "revocation_endpoint": s.issuer + "/revoke",
		"authorization_endpoint": s.issuer + "/authorize", "token_endpoint": s.issuer + "/token",
	}
	if !s.settings.NoRegistration {
		metadata["registration_endpoint"] = s.issuer + "/register"
	}
	reply(w, http.StatusOK, metadata)
}

func (s *Server) register(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusCreated, object{"client_id": "dynamic", "token_endpoint_auth_method": "none"})
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	code, asked := rand.Text(), r.URL.Query()
	s.codes[code] = asked
	http.Redirect(w, r, asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode(), http.StatusFound) //nolint:gosec // a mock
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm() //nolint:gosec // a mock
	form := r.PostForm
	id, secret, basic := r.BasicAuth()
	if !basic {
		id, secret = form.Get("client_id"), form.Get("client_secret")
	}
	scopes, valid := s.refresh[form.Get("refresh_token")]
	if asked, known := s.codes[form.Get("code")]; known {
		scopes = asked.Get("scope")
		valid = asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) &&
			asked.Get("redirect_uri") == form.Get("redirect_uri") && asked.Get("resource") == form.Get("resource")
	}
	if form.Get("grant_type") == "client_credentials" {
		scopes, valid = form.Get("scope"), id == ClientID
	}
	switch {
	case s.settings.Outage:
		w.WriteHeader(http.StatusServiceUnavailable)
	case id != "dynamic" && (id != ClientID || secret != ClientSecret):
		reply(w, http.StatusUnauthorized, object{"error": "invalid_client"})
	case form.Get("resource") != s.settings.Resource:
		reply(w, http.StatusBadRequest, object{"error": "invalid_target"})
	case !valid:
		clear(s.refresh)
		clear(s.access)
		reply(w, http.StatusBadRequest, object{"error": "invalid_grant"})
	default:
		delete(s.codes, form.Get("code"))
		delete(s.refresh, form.Get("refresh_token"))
		access, refresh := strings.ToLower(rand.Text()), strings.ToLower(rand.Text())
		s.access[access], s.refresh[refresh], s.issued = scopes, scopes, append(s.issued, access, refresh)
		reply(w, http.StatusOK, object{"access_token": access, "refresh_token": refresh, "token_type": "bearer", "expires_in": s.settings.Lifetime, "scope": scopes})
	}
}

func (s *Server) revoke(_ http.ResponseWriter, r *http.Request) {
	delete(s.refresh, r.PostFormValue("token")) //nolint:gosec // a mock
}
