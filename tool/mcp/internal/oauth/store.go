// Package oauth logs in to an MCP server, keeps the tokens, and adds them to requests.
//
// The MCP SDK and x/oauth2 speak the protocol. This package adds what they leave
// to a client: the callback, the files, and refreshing among several processes.
package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"github.com/rssrun/rssrun/internal/redact"
)

// An Account is the user's login at one server, whether or not there is one yet.
type Account struct {
	// Dir holds a file for each URL, so tokens never follow a server's name to another address.
	Dir, URL string

	ClientID, ClientSecret string // of a client that the user has registered
	ClientMetadataURL      string
	RedirectURL            string
	Scopes                 []string // if set, the only ones to ask for
	ClientCredentials      bool     // the client logs in as itself, with no user
}

// A Record is what is stored of an Account.
type Record struct {
	AccessToken  string    `json:"access_token,omitempty"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	RefreshAt    time.Time `json:"refresh_at,omitzero"`
	Scopes       []string  `json:"scopes,omitempty"`
	// NeededScopes are those for which the server has refused a request. The next login asks for them.
	NeededScopes []string `json:"needed_scopes,omitempty"`

	// The rest is fixed at login, so that a server cannot later have the refresh token sent elsewhere.
	ClientCredentials bool             `json:"client_credentials,omitempty"`
	ClientID          string           `json:"client_id,omitempty"`
	ClientSecret      string           `json:"client_secret,omitempty"`
	AuthStyle         oauth2.AuthStyle `json:"auth_style,omitempty"`
	Resource          string           `json:"resource,omitempty"`
	TokenURL          string           `json:"token_url,omitempty"`
	RevocationURL     string           `json:"revocation_url,omitempty"`
}

func (a Account) path(extension string) string {
	return filepath.Join(a.Dir, fmt.Sprintf("%x.%s", sha256.Sum256([]byte(a.URL)), extension))
}

// Load returns the stored record, which is empty if there is none.
// A damaged one counts as none, since a login repairs both.
func (a Account) Load() (Record, error) {
	text, err := os.ReadFile(a.path("json"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Record{}, fmt.Errorf("read its login: %w", err)
	}
	var record Record
	if json.Unmarshal(text, &record) != nil {
		record = Record{}
	}
	record.hideSecrets()
	return record, nil
}

func (r *Record) hideSecrets() { redact.Learn(r.AccessToken, r.RefreshToken, r.ClientSecret) }

// update changes the record while no other process can, and returns it as it then is.
func (a Account) update(ctx context.Context, change func(*Record) error) (Record, error) {
	unlock, err := a.lock(ctx)
	if err != nil {
		return Record{}, err
	}
	defer unlock()
	record, err := a.Load()
	if err != nil {
		return Record{}, err
	}
	if err := change(&record); err != nil {
		return record, err
	}
	record.hideSecrets()
	if err := a.save(record); err != nil {
		return record, fmt.Errorf("save its login: %w", err)
	}
	return record, nil
}

func (a Account) lock(ctx context.Context) (unlock func(), err error) {
	const retryDelay = 10 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	lock := flock.New(a.path("lock"))
	if err = os.MkdirAll(a.Dir, 0o700); err == nil {
		_, err = lock.TryLockContext(ctx, retryDelay)
	}
	if err != nil {
		return nil, fmt.Errorf("lock its login in %s: %w", a.Dir, err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// save replaces the file whole, so that readers need no lock. The caller holds it.
func (a Account) save(record Record) error {
	file, err := os.OpenFile(a.path("new"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(record), file.Sync(), file.Close()); err != nil { //nolint:gosec // this file is the secrets' place
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), a.path("json"))
}
