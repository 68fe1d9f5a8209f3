package server

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
)

const (
	// driverTimeout is how long a request waits for a run to end, or for its driver to let go.
	driverTimeout = 10 * time.Second
	maxUnread     = 100
)

func (s *Server) stop(w http.ResponseWriter, r *http.Request, _ *owner, info host.Info) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), driverTimeout)
	defer cancel()
	if _, err := s.host.Stop(ctx, info.ID); err != nil {
		if mail, _ := service.Of(s.host).Mail(r.Context(), info.ID); !mail.Stop {
			return err
		}
		return s.writeRun(r.Context(), w, http.StatusAccepted, info.ID)
	}
	if info.Parent != "" {
		s.wakeTop(ctx, info)
	}
	return s.writeRun(r.Context(), w, http.StatusOK, info.ID)
}

func checkUnended(info host.Info) error {
	if info.Status.Ended() {
		return refuse(http.StatusConflict, `run %s has ended; a new run can "continue" it`, info.ID)
	}
	return nil
}

// checkResumable also refuses a child, which only its top run can resume.
func checkResumable(info host.Info) error {
	if !info.Status.Ended() && info.Parent != "" {
		return refuse(http.StatusConflict, "run %s is an agent of run %s; send this to that one", info.ID, info.Parent)
	}
	return checkUnended(info)
}

func (s *Server) input(w http.ResponseWriter, r *http.Request, who *owner, info host.Info) error {
	if err := checkUnended(info); err != nil {
		return err
	}
	type message struct {
		Text string `json:"text"`
	}
	return withJSON(r, who, func(body *message) error {
		if strings.TrimSpace(body.Text) == "" {
			return invalid("the text is empty")
		}
		ctx := context.WithoutCancel(r.Context())
		if mail, err := service.Of(s.host).Mail(ctx, info.ID); err != nil {
			return err
		} else if mail.Inputs >= maxUnread {
			return refuse(http.StatusTooManyRequests, "the run has %d inputs that it has not read yet", mail.Inputs)
		}
		if err := s.host.Send(ctx, info.ID, body.Text); err != nil {
			return err
		}
		s.wakeTop(ctx, info)
		return s.writeRun(ctx, w, http.StatusAccepted, info.ID)
	})
}

func (s *Server) resume(w http.ResponseWriter, r *http.Request, _ *owner, info host.Info) error {
	if err := checkResumable(info); err != nil {
		return err
	}
	if suspension(info) == host.CodeApproval {
		return refuse(http.StatusConflict, "run %s waits for an approval; approve or deny the call", info.ID)
	}
	ctx := context.WithoutCancel(r.Context())
	suspended := func(_ context.Context, now host.Info) (bool, error) { return now.Status == journal.Suspended, nil }
	if err := s.wake(ctx, info.ID, suspended); err != nil {
		return err
	}
	return s.writeRun(ctx, w, http.StatusAccepted, info.ID)
}

func (s *Server) decide(w http.ResponseWriter, r *http.Request, who *owner, info host.Info) error {
	if err := checkResumable(info); err != nil {
		return err
	}
	type answer struct {
		Decision string `json:"decision"`
		ForRun   bool   `json:"for_run"`
	}
	return withJSON(r, who, func(body *answer) error {
		decision := map[answer]host.Decision{{"approve", false}: host.ApproveOnce, {"approve", true}: host.ApproveForRun, {"deny", false}: host.Refuse}[*body]
		if decision == "" {
			return invalid(`decision is "approve" or "deny", and for_run goes only with "approve"`)
		}
		ctx, callID := context.WithoutCancel(r.Context()), r.PathValue("call_id")
		// A client can see the question before the run has finished suspending.
		err := whileHeld(func() error {
			question, err := s.host.Question(ctx, info.ID)
			if err != nil {
				return err
			}
			if question == nil || question.CallID != callID {
				return refuse(http.StatusConflict, "run %s is not waiting for an approval of call %.80q", info.ID, callID)
			}
			return service.Of(s.host).Requeue(ctx, info.ID, decision, callID)
		})
		if err != nil {
			return err
		}
		s.enqueue(ctx, info.ID)
		return s.writeRun(ctx, w, http.StatusAccepted, info.ID)
	})
}
