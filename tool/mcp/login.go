package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/rssrun/rssrun/tool/mcp/internal/oauth"
)

// ErrNeedsLogin is in the error of a server that will not start without a [Login], or one with more scopes.
var ErrNeedsLogin = errors.New("the MCP server needs a login")

// OAuth says how to log in to an HTTP server. Most need none of it: rssrun
// finds the authorization server, and registers itself there.
type OAuth struct {
	// ClientID, with ClientSecret if it has one, is a client that the user has registered.
	ClientID     string `json:"client_id,omitempty" toml:"client_id"`
	ClientSecret string `json:"client_secret,omitempty" toml:"client_secret"`
	// ClientMetadataURL is the address of a client ID metadata document. It is
	// used in place of registering, if the authorization server takes those.
	ClientMetadataURL string `json:"client_metadata_url,omitempty" toml:"client_metadata_url"`
	// RedirectURL is where the browser returns, on this machine. The default is
	// http://127.0.0.1:PORT/callback, with a free port.
	RedirectURL string `json:"redirect_url,omitempty" toml:"redirect_url"`
	// Scopes, if set, are asked for in place of those that the server names.
	Scopes []string `json:"scopes,omitempty" toml:"scopes"`
	// ClientCredentials has the client log in as itself, with its secret and no browser.
	ClientCredentials bool `json:"client_credentials,omitempty" toml:"client_credentials"`

	// Dir is where the tokens are kept. No run should reach it, so put it in the
	// host's StateDir. Without one, no login is used.
	Dir string `json:"-" toml:"-"`
	// LoginCommand is what an error tells the user to run when the server needs a login.
	LoginCommand string `json:"-" toml:"-"`

	onChallenge func(oauth.Challenge)
}

// UnmarshalJSON takes the spellings of other clients too.
func (o *OAuth) UnmarshalJSON(text []byte) error {
	if !strings.HasPrefix(string(text), "{") { // some write true or false
		return nil
	}
	type own OAuth
	var given struct {
		own
		ID           string `json:"clientId"`
		Secret       string `json:"clientSecret"`
		RedirectURI  string
		CallbackPort int
		Scopes       any `json:"scopes"`
	}
	if err := json.Unmarshal(text, &given); err != nil {
		return errors.New("oauth takes text in quotes for most keys, true or false for client_credentials, and a number for callbackPort")
	}
	*o = OAuth(given.own)
	o.ClientID, o.ClientSecret, o.RedirectURL = cmp.Or(o.ClientID, given.ID), cmp.Or(o.ClientSecret, given.Secret), cmp.Or(o.RedirectURL, given.RedirectURI)
	if o.RedirectURL == "" && given.CallbackPort != 0 {
		o.RedirectURL = "http://localhost:" + strconv.Itoa(given.CallbackPort) + "/callback"
	}
	switch scopes := given.Scopes.(type) {
	case string:
		o.Scopes = strings.Fields(scopes)
	case []any:
		for _, scope := range scopes {
			o.Scopes = append(o.Scopes, fmt.Sprint(scope))
		}
	}
	return nil
}

// expanded returns o with its variables filled in.
func (o OAuth) expanded(fill func(string) string) OAuth {
	o.ClientID, o.ClientSecret, o.ClientMetadataURL, o.RedirectURL = fill(o.ClientID), fill(o.ClientSecret), fill(o.ClientMetadataURL), fill(o.RedirectURL)
	return o
}

// account returns the login of a resolved server, or why it can have none.
func (s Server) account() (oauth.Account, error) {
	for name := range s.Headers {
		if strings.EqualFold(name, "Authorization") {
			return oauth.Account{}, errors.New("it has an Authorization header, which a login would not replace; remove that first")
		}
	}
	if s.URL == "" {
		return oauth.Account{}, errors.New("only a server with a url has a login; give a command its keys in env")
	}
	if s.OAuth.Dir == "" {
		return oauth.Account{}, errors.New("it has no OAuth.Dir to keep a login in")
	}
	return oauth.Account{
		Dir: s.OAuth.Dir, URL: s.URL, ClientID: s.OAuth.ClientID, ClientSecret: s.OAuth.ClientSecret,
		ClientMetadataURL: s.OAuth.ClientMetadataURL, RedirectURL: s.OAuth.RedirectURL, Scopes: s.OAuth.Scopes,
		ClientCredentials: s.OAuth.ClientCredentials,
	}, nil
}

// withAccount resolves the server for use, and makes an error safe to print.
func withAccount(name string, server Server, what string, use func(Server, oauth.Account) error) error {
	server.Disabled = false
	server, err := server.Resolve("")
	var account oauth.Account
	if err == nil {
		account, err = server.account()
	}
	if err == nil {
		err = use(server, account)
	}
	if err != nil {
		return newClient(name, server).failure(what, nil, err)
	}
	return nil
}

// Login has the user authorize rssrun at an HTTP server, and keeps the tokens in
// its OAuth.Dir. From then on [Connect] uses and refreshes them, for that URL only,
// and every host in the process redacts them. A Set that is connected takes them up too.
// Logging in again adds the scopes for which the server has since refused requests.
//
// show must get the user to the page at address, without waiting for them. If their
// browser cannot reach this machine, it may pass the address at which they ended to
// paste, from any goroutine. Login waits for either until ctx ends.
func Login(ctx context.Context, name string, server Server, show func(address string, paste func(redirect string) error)) error {
	return withAccount(name, server, "is not logged in", func(server Server, account oauth.Account) error {
		if account.ClientID == "" && account.ClientSecret != "" || account.ClientCredentials && account.ClientSecret == "" {
			return errors.New("in oauth, client_secret needs client_id, and client_credentials needs both")
		}
		var challenge atomic.Pointer[oauth.Challenge]
		server.Optional = false
		server.OAuth.Dir, server.OAuth.onChallenge = "", func(c oauth.Challenge) { challenge.Store(&c) }
		set, failure := Connect(ctx, map[string]Server{name: server})
		if failure == nil {
			_ = set.Close() // it may still want a login for calls
		}
		err := account.Login(ctx, challenge.Load(), show)
		if errors.Is(err, oauth.ErrNotOffered) && failure != nil {
			return failure
		}
		return err
	})
}

// Logout deletes a server's tokens, and revokes them if it offers that. It reports
// whether there were any. With true, an error means only that they could not be revoked.
func Logout(ctx context.Context, name string, server Server) (deleted bool, err error) {
	server.Headers = nil // one may have replaced the login
	err = withAccount(name, server, "had trouble logging out", func(_ Server, account oauth.Account) (err error) {
		deleted, err = account.Logout(ctx)
		return err
	})
	return deleted, err
}

// A LoginState is what is stored of a server's login. The server may have ended it since.
type LoginState struct {
	LoggedIn bool `json:"logged_in"`
	// Scopes are those that were granted.
	Scopes []string `json:"scopes,omitempty"`
	// MissingScopes are those for which the server has refused a request. [Login] asks for them.
	MissingScopes []string `json:"missing_scopes,omitempty"`
}

// LoginState reads the state of the server's login, and asks no server.
// It is the zero value if there is none that [Connect] could use.
func (s Server) LoginState() LoginState {
	s, _ = s.Resolve("") // Connect reports what is wrong
	account, err := s.account()
	if err != nil {
		return LoginState{}
	}
	record, err := account.Load()
	if err != nil || record.AccessToken == "" {
		return LoginState{}
	}
	granted := func(scope string) bool { return slices.Contains(record.Scopes, scope) }
	return LoginState{true, record.Scopes, slices.DeleteFunc(record.NeededScopes, granted)}
}
