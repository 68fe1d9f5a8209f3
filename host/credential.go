package host

import (
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/fetch"
)

// A Credential is what the host adds to a loop's requests to one host: see [Options].
type Credential = api.Credential

// CheckCredentials reports a credential that [Open] would refuse: one with no valid host, or no headers.
func CheckCredentials(credentials []Credential) error { return fetch.CheckCredentials(credentials) }
