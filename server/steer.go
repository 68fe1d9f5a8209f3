package server

import (
	"context"
	"net/http"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
)

// driverTimeout is how long a request waits for a run to end, or for its driver to let go.
const driverTimeout = 10 * time.Second

// maxReasonBytes bounds the reason for a denial, which goes to the model.
const maxReasonBytes = 16 << 10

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

func errEnded(id string) error {
	return refuse(http.StatusConflict, `run %s has ended; a new run can "continue" it`, id)
}

// checkResumable also refuses a child, which only its top run can resume.
func checkResumable(info host.Info) error {
	switch {
	case info.Status.Ended():
		return errEnded(info.ID)
	case info.Parent != "":
		return refuse(http.StatusConflict, "run %s is an agent of run %s; send this to that one", info.ID, info.Parent)
	}
	return nil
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

// An answer is a person's to an approval.
type answer struct {
	Decision string `json:"decision"`
	ForRun   bool   `json:"for_run"`
	Reason   string `json:"reason"`
}

func (a *answer) decision() (host.Decision, error) {
	switch {
	case len(a.Reason) > maxReasonBytes:
		return "", invalid("a reason may be %d KiB at most", maxReasonBytes>>10)
	case a.Decision == "deny" && !a.ForRun:
		return host.RefuseBecause(a.Reason), nil
	case a.Decision != "approve" || a.Reason != "":
		return "", invalid(`decision is "approve" or "deny"; for_run goes only with "approve", and reason only with "deny"`)
	case a.ForRun:
		return host.ApproveForRun, nil
	}
	return host.ApproveOnce, nil
}

func (s *Server) decide(w http.ResponseWriter, r *http.Request, who *owner, info host.Info) error {
	if err := checkResumable(info); err != nil {
		return err
	}
	return withJSON(r, who, func(body *answer) error {
		decision, err := body.decision()
		if err != nil {
			return err
		}
		ctx, callID := context.WithoutCancel(r.Context()), r.PathValue("call_id")
		// A client can see the question before the run has finished suspending.
		err = whileHeld(func() error {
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
