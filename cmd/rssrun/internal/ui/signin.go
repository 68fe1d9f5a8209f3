package ui

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"sync"

	"github.com/rssrun/rssrun/host"
)

// redirect has the browser read the link from a file, since other users can see a command's arguments.
const redirect = `<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url=%[1]s">
<title>rssrun</title>
<a href="%[1]s">Open rssrun</a>
`

// A SignIn gives the token to a browser in exchange for a link's code. A link works once, so what
// is left of it in a terminal or in the browser's history opens nothing, and the token is shown nowhere.
type SignIn struct {
	// Address is the page's. File always leads to an unused link, so its folder must be the user's alone.
	Address, File string
	Token         string

	mu   sync.Mutex
	code string
}

// Open writes the file, and returns the first link. It is called before any request comes.
func (s *SignIn) Open() (link string, err error) {
	s.code = rand.Text()
	link = s.Address + "#code=" + s.code
	return link, os.WriteFile(s.File, fmt.Appendf(nil, redirect, link), 0o600)
}

func (s *SignIn) redeem(code string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if code == "" || subtle.ConstantTimeCompare([]byte(code), []byte(s.code)) != 1 {
		return false
	}
	_, _ = s.Open() // this code is spent, even if the next cannot be written down
	return true
}

// Before returns a handler that exchanges codes at /sign-in, and leaves the rest to page.
func (s *SignIn) Before(page http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", page)
	mux.HandleFunc("POST /sign-in", func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Code string }
		var answer any = map[string]string{"token": s.Token}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		if json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<10)).Decode(&body) != nil || !s.redeem(body.Code) {
			w.WriteHeader(http.StatusForbidden)
			answer = map[string]host.Error{"error": {Code: "forbidden", Message: "That link has been used. The file that rssrun ui names has a new one."}}
		}
		_ = json.NewEncoder(w).Encode(answer) // a client that has left cannot be told
	})
	return mux
}
