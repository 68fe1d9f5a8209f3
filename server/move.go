package server

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/rssrun/rssrun/host"
)

// resumeOrMove reads the body only if there is one, since a plain resume needs none.
func (s *Server) resumeOrMove(w http.ResponseWriter, r *http.Request, who *owner, info host.Info) error {
	sent := bufio.NewReader(r.Body)
	if _, err := sent.Peek(1); errors.Is(err, io.EOF) {
		return s.resume(w, r, who, info)
	}
	r.Body = io.NopCloser(sent)
	type resumption struct {
		Program *string `json:"program"`
	}
	return withJSON(r, who, func(body *resumption) error {
		if body.Program == nil {
			return s.resume(w, r, who, info)
		}
		return s.move(w, r, who, info, *body.Program)
	})
}

func (s *Server) move(w http.ResponseWriter, r *http.Request, who *owner, info host.Info, ref string) error {
	if err := checkResumable(info); err != nil {
		return err
	}
	// The check runs a guest outside the workers' slots, so it is bounded as a compile is.
	if err := who.uploads.tryAcquire("uploads and moves"); err != nil {
		return err
	}
	defer who.uploads.release()
	ctx := context.WithoutCancel(r.Context())
	program, err := s.program(ctx, who, ref)
	if err != nil {
		return err
	}
	if program.Digest == info.Program && suspension(info) != host.CodeApproval {
		return s.resume(w, r, who, info)
	}
	err = whileHeld(func() error { return s.host.Move(r.Context(), info.ID, program) })
	if divergence, ok := errors.AsType[*host.Divergence](err); ok {
		return writeDivergence(w, divergence)
	} else if errors.Is(err, errors.ErrUnsupported) {
		return refuse(http.StatusConflict, "this server's store cannot move a run to another program")
	} else if err != nil {
		return err
	}
	s.enqueue(ctx, info.ID)
	return s.writeRun(ctx, w, http.StatusAccepted, info.ID)
}

func writeDivergence(w http.ResponseWriter, d *host.Divergence) error {
	return writeJSON(w, http.StatusConflict, map[string]any{
		"error":      host.Error{Code: host.CodeDiverged, Message: d.Error() + ", so the run was not moved"},
		"divergence": map[string]any{"step": d.Step, "recorded": d.Want, "replayed": d.Got},
	})
}
