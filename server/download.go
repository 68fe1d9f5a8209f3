package server

import (
	"bufio"
	"io"
	"net/http"
	"net/url"
	"strconv"
)

// download streams bytes that a model or a command chose, so no browser may render them. An early
// failure is returned. A later one cuts the connection, or else a part would pass for the whole.
func (s *Server) download(w http.ResponseWriter, r *http.Request, contentType string, write func(io.Writer) error) error {
	body := &lazyBody{to: deadlineWriter{w, s.writeTimeout}, contentType: contentType}
	buffered := bufio.NewWriterSize(body, 64<<10)
	err := write(buffered)
	if err == nil {
		body.start()
		err = buffered.Flush()
	}
	if err == nil || !body.started {
		return err
	}
	if r.Context().Err() == nil {
		s.options.Logger.Warn("a download was cut short", "route", r.Pattern, "error", err)
	}
	panic(http.ErrAbortHandler)
}

// A lazyBody sets its headers with its first bytes.
type lazyBody struct {
	to          http.ResponseWriter
	contentType string
	started     bool
}

func (b *lazyBody) start() {
	if !b.started {
		b.started = true
		b.to.Header().Set("Content-Type", b.contentType)
		b.to.Header().Set("Content-Disposition", "attachment")
		b.to.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	}
}

func (b *lazyBody) Write(data []byte) (int, error) {
	b.start()
	return b.to.Write(data)
}

// onlyFlag reads the query of a route whose one parameter is true or false.
func onlyFlag(r *http.Request, name string) (set bool, err error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if len(query[name]) == 1 && err == nil {
		set, err = strconv.ParseBool(query.Get(name))
		delete(query, name)
	}
	if err != nil || len(query) > 0 {
		return false, refuse(http.StatusBadRequest, "this route's only parameter is %s, which is true or false", name)
	}
	return set, nil
}
