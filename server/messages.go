package server

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
)

// The bounds on what a run has been sent and has not taken yet.
const (
	maxUnreadInputs      = 100
	maxUnreadSignals     = 1000
	maxUnreadSignalBytes = 16 << 20
)

func (s *Server) input(w http.ResponseWriter, r *http.Request, who *owner, info host.Info) error {
	type message struct {
		Text string `json:"text"`
	}
	return withJSON(r, who, func(body *message) error {
		if strings.TrimSpace(body.Text) == "" {
			return invalid("the text is empty")
		}
		return s.deliver(w, r, info, func(ctx context.Context, unread service.Mail, once host.SendOption) error {
			if unread.Inputs >= maxUnreadInputs {
				return refuse(http.StatusTooManyRequests, "the run has %d inputs that it has not read yet", unread.Inputs)
			}
			return s.host.Send(ctx, info.ID, body.Text, once)
		})
	})
}

func (s *Server) signal(w http.ResponseWriter, r *http.Request, who *owner, info host.Info) error {
	type message struct {
		Value json.RawMessage `json:"value"`
	}
	send := func(body *message) error {
		return s.deliver(w, r, info, func(ctx context.Context, unread service.Mail, once host.SendOption) error {
			if unread.Signals >= maxUnreadSignals || unread.SignalBytes >= maxUnreadSignalBytes {
				return refuse(http.StatusTooManyRequests, "the run has %d signals, of %d bytes in all, that it has not taken yet", unread.Signals, unread.SignalBytes)
			}
			return s.host.Signal(ctx, info.ID, r.PathValue("name"), body.Value, once)
		})
	}
	if r.ContentLength == 0 {
		return send(&message{})
	}
	return withJSON(r, who, send)
}

// deliver has send store a message, and wakes the run if it waits for that.
// It does not ask first whether the run has ended, since a repeat succeeds even then.
func (s *Server) deliver(w http.ResponseWriter, r *http.Request, info host.Info, send func(context.Context, service.Mail, host.SendOption) error) error {
	key, err := idempotencyKey(r)
	if err != nil {
		return err
	}
	ctx := context.WithoutCancel(r.Context())
	unread, err := service.Of(s.host).Mail(ctx, info.ID)
	if err == nil {
		err = send(ctx, unread, host.WithIdempotencyKey(key))
	}
	switch {
	case errors.Is(err, host.ErrBadMessage):
		return invalid("%.500s", err.Error())
	case errors.Is(err, journal.ErrEnded):
		return errEnded(info.ID)
	case err != nil:
		return err
	}
	s.wakeTop(ctx, info)
	return s.writeRun(ctx, w, http.StatusAccepted, info.ID)
}
