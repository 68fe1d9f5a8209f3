package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
)

// A refusal is an error that the client may read.
type refusal struct {
	status  int
	message string
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refuse(http.StatusUnprocessableEntity, format, args...)
}

func conflict(format string, args ...any) error { return refuse(http.StatusConflict, format, args...) }

func (r *refusal) Error() string { return r.message }

func (r *refusal) code() string {
	return map[int]string{
		400: "bad_request", 401: "unauthorized", 402: CodeQuota, 403: "forbidden", 404: "not_found", 405: "wrong_method", 409: "conflict",
		413: "too_large", 422: "invalid", 429: "busy", 500: "damaged", 503: "unavailable",
	}[r.status]
}

// refusalFor keeps to the log whatever could describe the server's insides.
func (s *Server) refusalFor(r *http.Request, err error) *refusal {
	if known, ok := errors.AsType[*refusal](err); ok {
		return known
	}
	switch {
	case errors.Is(err, journal.ErrNotFound):
		return refuse(http.StatusNotFound, "there is no such run")
	case errors.Is(err, journal.ErrEnded), errors.Is(err, journal.ErrHeld), errors.Is(err, host.ErrNotWaiting):
		return refuse(http.StatusConflict, "%v", err)
	case errors.Is(err, journal.ErrDamaged):
		return refuse(http.StatusInternalServerError, "the run's journal is damaged")
	case r.Context().Err() == nil:
		s.options.Logger.Error("cannot serve a request", "route", r.Pattern, "error", err)
	}
	return refuse(http.StatusServiceUnavailable, "the server cannot do that just now; try again")
}

func (s *Server) writeError(w http.ResponseWriter, r *http.Request, err error) {
	refused := s.refusalFor(r, err)
	if refused.status == http.StatusTooManyRequests || refused.status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "2")
	}
	control := http.NewResponseController(w)
	stillSending := refused.status != http.StatusUnauthorized && r.ContentLength != 0 && control.EnableFullDuplex() == nil
	_ = writeJSON(w, refused.status, map[string]host.Error{"error": {Code: refused.code(), Message: refused.message}}) // cannot fail
	if stillSending {
		// Many clients read no answer until they have sent all, and would see only a broken pipe.
		_ = errors.Join(control.Flush(), control.SetReadDeadline(time.Now().Add(5*time.Second)))
		_, _ = io.Copy(io.Discard, r.Body)
	}
}

func writeJSON(w http.ResponseWriter, status int, value any) error {
	body, err := json.Marshal(value)
	if err == nil {
		writeBody(w, status, append(body, '\n'))
	}
	return err
}

func writeBody(w http.ResponseWriter, status int, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has left cannot be told
}

// A deadlineWriter gives each piece its own deadline, so that a response can
// last as long as its reader keeps reading, and no longer.
type deadlineWriter struct {
	http.ResponseWriter
	timeout time.Duration
}

func (w deadlineWriter) Write(data []byte) (written int, err error) {
	control := http.NewResponseController(w.ResponseWriter)
	for err == nil && written < len(data) {
		_ = control.SetWriteDeadline(time.Now().Add(w.timeout)) // an embedder's writer may have none
		var n int
		n, err = w.ResponseWriter.Write(data[written:min(written+32<<10, len(data))])
		written += n
	}
	return written, err
}
