package api

import "context"

// A Credential is what the host adds to a loop's http.fetch to one host. The loop never sees it, and no journal
// holds it. It is sent only by HTTPS or to this machine's loopback, and never with a redirected request.
type Credential struct {
	// Host is HOST, HOST:PORT or *.DOMAIN. It must be among a run's allowed hosts as well.
	Host string
	// Headers returns the headers to add, which replace the loop's own of the same names. It is called for each request,
	// perhaps from several runs at once, and its error fails that request. Each value is redacted in the response.
	Headers func(ctx context.Context) (map[string]string, error)
}
