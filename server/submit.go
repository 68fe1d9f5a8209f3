package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
)

const (
	maxKeyBytes = 255
	// requestLabel keeps the digest of a submission with its run.
	requestLabel = "request"
)

type submission struct {
	Prompt       string            `json:"prompt"`
	Workspace    *string           `json:"workspace,omitempty"`
	Program      string            `json:"program,omitempty"`
	Input        json.RawMessage   `json:"input,omitempty"`
	OutputSchema json.RawMessage   `json:"output_schema,omitempty"`
	Continue     string            `json:"continue,omitempty"`
	Draft        bool              `json:"draft,omitempty"`
	Labels       map[string]string `json:"labels,omitzero"`
	Attachments  []attachment      `json:"attachments,omitempty"`
	StartAt      time.Time         `json:"start_at,omitzero"`
	Webhook      string            `json:"webhook,omitempty"`
	narrowing
}

// digest is the same however the body was spaced, and its fields ordered.
func (b *submission) digest() string {
	text, _ := json.Marshal(b) // it came from JSON
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// idempotencyKey is empty if the request has none.
func idempotencyKey(r *http.Request) (string, error) {
	key := r.Header.Get("Idempotency-Key")
	if len(key) > maxKeyBytes {
		return "", refuse(http.StatusBadRequest, "an Idempotency-Key may be %d bytes at most", maxKeyBytes)
	}
	return key, nil
}

// runIDOf has the id follow from the key, so the store's refusal of a second run with one id is all the bookkeeping.
func runIDOf(who *owner, key string) string {
	sum := sha256.Sum256([]byte(who.name + "\x00" + cmp.Or(key, rand.Text())))
	return fmt.Sprintf("%x", sum[:12])
}

func (s *Server) submit(w http.ResponseWriter, r *http.Request, who *owner) error {
	if s.draining.Load() {
		return errDraining()
	}
	key, err := idempotencyKey(r)
	if err != nil {
		return err
	}
	id := runIDOf(who, key)
	return withJSON(r, who, func(body *submission) error {
		ctx := r.Context()
		err := s.checkRepeat(ctx, id, body)
		if errors.Is(err, journal.ErrNotFound) {
			if err = s.createRun(ctx, who, id, body); errors.Is(err, journal.ErrExists) {
				err = s.awaitDuplicate(ctx, id, body)
			}
		}
		if err != nil {
			return err
		}
		w.Header().Set("Location", "/v1/runs/"+id)
		return s.writeRun(ctx, w, http.StatusCreated, id)
	})
}

// checkRepeat returns nil if this body has made the run already, and [journal.ErrNotFound] if none has.
func (s *Server) checkRepeat(ctx context.Context, id string, body *submission) error {
	if _, err := s.host.Info(ctx, id); err != nil {
		return err
	}
	settings, err := s.firstSettings(ctx, id)
	if err == nil && settings.Labels[requestLabel] != body.digest() {
		return invalid("that Idempotency-Key has started run %s, from another body; use a new key", id)
	}
	return err
}

// awaitDuplicate is checkRepeat for a run that another process may still be storing.
func (s *Server) awaitDuplicate(ctx context.Context, id string, body *submission) error {
	for range 50 {
		if err := s.checkRepeat(ctx, id, body); !errors.Is(err, journal.ErrNotFound) {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
	return refuse(http.StatusConflict, "another request with that Idempotency-Key is under way; try again")
}

func (s *Server) createRun(ctx context.Context, who *owner, id string, body *submission) error {
	task, err := s.taskOf(ctx, who, id, body)
	if err != nil {
		return err
	}
	if err := who.submitting.acquire(ctx); err != nil {
		return err
	}
	defer who.submitting.release()
	// Attachments are stored before their run, so a repeat of the request on another node must not be doing the same.
	unlock, err := s.options.Workspaces.lock(ctx, who.name, len(task.Attachments) > 0)
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.checkRepeat(ctx, id, body); !errors.Is(err, journal.ErrNotFound) {
		return err
	}
	if queued, err := service.Of(s.host).Backlog(ctx, who.name); err != nil {
		return err
	} else if queued >= s.options.MaxQueued {
		return refuse(http.StatusTooManyRequests, "you have %d runs queued, which is the limit; try again when some have started", queued)
	}
	if err := s.checkQuota(ctx, who.name, &task.Settings); err != nil {
		return err
	}
	if err := s.checkStart(ctx, who, body.StartAt); err != nil {
		return err
	}
	if err := s.subscribe(ctx, who, id, body); err != nil {
		return err
	}
	fresh := task.Settings.Workspace == ""
	if fresh {
		if task.Settings.Workspace, err = s.options.Workspaces.create(who.name, "run-"+id); err != nil {
			return err
		}
	} else if err := s.options.Workspaces.recheck(who.name, task.Settings.Workspace); err != nil { // it may have been deleted before the lock
		return invalid("%v", err)
	}
	ctx = context.WithoutCancel(ctx) // a run that is stored must be queued, even if its client leaves
	_, err = service.Of(s.host).SubmitAt(ctx, task, body.StartAt)
	if _, unstored := errors.AsType[*service.StoreError](err); unstored || errors.Is(err, host.ErrClosed) {
		return err
	} else if err != nil {
		if fresh {
			_ = os.Remove(task.Settings.Workspace)
		}
		return invalid("%.500s", err.Error())
	}
	s.enqueue(ctx, id)
	return nil
}

// checkStart bounds the runs that wait for a start time, as the queue is bounded.
func (s *Server) checkStart(ctx context.Context, who *owner, start time.Time) error {
	if now := time.Now(); !start.After(now) {
		return nil
	} else if start.After(now.AddDate(1, 0, 1)) {
		return invalid("start_at may be a year away at most")
	}
	waiting, err := service.Of(s.host).Unstarted(ctx, who.name)
	if err == nil && waiting >= s.options.MaxQueued {
		return refuse(http.StatusTooManyRequests, "you have %d runs that wait for their start_at, which is the limit", waiting)
	}
	return err
}

// taskOf leaves the workspace empty if the run is to have a new one.
func (s *Server) taskOf(ctx context.Context, who *owner, id string, body *submission) (task host.Task, err error) {
	if strings.TrimSpace(body.Prompt) == "" {
		return task, invalid("the prompt is empty; say what the loop is to do")
	}
	if err := s.checkWebhook(who, body.Webhook); err != nil {
		return task, err
	}
	task = host.Task{ID: id, Owner: who.name, Prompt: body.Prompt, Input: body.Input, Continue: body.Continue, Tools: s.options.Tools}
	if string(body.OutputSchema) != "null" {
		task.OutputSchema = body.OutputSchema
	}
	name := body.Workspace
	labels := body.Labels
	if body.Continue == "" {
		task.Settings, err = body.apply(s.options.Settings, s.options.Models)
	} else {
		var earlier host.Settings
		if earlier, err = s.endedRun(ctx, who, body.Continue); err == nil {
			name = cmp.Or(name, new(filepath.Base(earlier.Workspace)))
			if labels == nil {
				labels = clientLabels(earlier.Labels)
			}
			task.Settings, err = body.applyAfter(earlier, s.options.Settings, s.options.Models)
		}
	}
	if err != nil {
		return task, err
	}
	task.Settings.Labels = map[string]string{requestLabel: body.digest()}
	maps.Copy(task.Settings.Labels, s.options.Settings.Labels)
	if err := addLabels(task.Settings.Labels, labels); err != nil {
		return task, err
	}
	if task.Attachments, err = partsOf(body.Attachments); err != nil {
		return task, err
	}
	task.Settings.Draft = task.Settings.Draft || body.Draft

	if task.Settings.Workspace = ""; name != nil {
		if task.Settings.Workspace, err = s.options.Workspaces.find(who.name, *name); err != nil {
			return task, err
		}
	}
	task.Program, err = s.program(ctx, who, cmp.Or(body.Program, "builtin:coding"))
	return task, err
}

func (s *Server) endedRun(ctx context.Context, who *owner, id string) (host.Settings, error) {
	info, err := s.own(ctx, who, id)
	if err != nil {
		return host.Settings{}, err
	}
	if !info.Status.Ended() {
		return host.Settings{}, refuse(http.StatusConflict, "run %s has not ended, so it cannot be continued; send it input, or stop it first", id)
	}
	return s.host.Settings(ctx, id)
}
