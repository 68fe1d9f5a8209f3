package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/realpath"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/provider"
)

// Local starts and drives the runs of a server from [NewLocal]. It must be safe for concurrent use.
type Local interface {
	// Folders returns the absolute paths to offer as workspaces, the likeliest first. A request may name any other.
	Folders(ctx context.Context) ([]string, error)
	// Models returns the models to offer. The usual one is among them, or empty.
	Models() (usual string, offered []string)
	// Start stores a run, and drives it in the background. Its error is shown to the client.
	Start(ctx context.Context, task LocalTask) error
	// Enqueue drives a stored run in the background, because a request has answered or resumed it.
	Enqueue(ctx context.Context, runID string) error
}

// A LocalTask is what a request chooses of a run. The rest is for [Local] to settle.
type LocalTask struct {
	ID, Prompt  string
	Attachments []provider.Part
	// Workspace is a folder's absolute path, and Continue a run that has ended. They and Model may be empty.
	Workspace, Continue, Model string
	Draft                      bool
}

// NewLocal returns a server for one person's own machine. It shows every run of the host, whoever started it, and its
// workspaces are folders, named by their paths. It has only the routes that the web page needs, and none that
// replaces or deletes a folder. Viewer and logger are as in [Options]. It fails if the token is malformed.
func NewLocal(h *host.Host, local Local, token string, viewer http.Handler, logger *slog.Logger) (*Server, error) {
	owners, err := newOwners(map[string]string{DefaultOwner: token})
	if err != nil {
		return nil, err
	}
	for _, who := range owners {
		who.name = "" // which selects every run
	}
	options := Options{Host: h, Queue: localQueue{local}, Viewer: viewer, Logger: cmp.Or(logger, slog.New(slog.DiscardHandler))}
	s := newServer(options, owners)
	s.local = local
	s.mount(s.localRoutes())
	return s, nil
}

type localQueue struct{ Local }

func (localQueue) Work(context.Context, func(context.Context, string) error) error {
	return errors.ErrUnsupported
}

func (s *Server) localRoutes() map[string]handler {
	routes := s.routes()
	maps.DeleteFunc(routes, func(pattern string, _ handler) bool { return !strings.Contains(pattern, " /v1/runs") })
	routes["POST /v1/runs"], routes["POST /v1/runs/{id}/resume"] = s.startLocally, s.onRun(s.resumeLocally)
	routes["GET /v1/workspaces"], routes["GET /v1/models"] = s.listFolders, s.listLocalModels
	return routes
}

// workspaceName returns what clients call the workspace at path.
func (s *Server) workspaceName(path string) string {
	if s.local != nil || path == "" {
		return path
	}
	return filepath.Base(path)
}

// workspacePath undoes workspaceName. The workspace need not exist.
func (s *Server) workspacePath(who *owner, name string) (string, error) {
	if s.local != nil {
		return name, nil
	}
	return s.options.Workspaces.path(who.name, name)
}

func (s *Server) listFolders(w http.ResponseWriter, r *http.Request, _ *owner) error {
	folders, err := s.local.Folders(r.Context())
	if err != nil {
		return err
	}
	return writeWorkspaces(w, folders)
}

func (s *Server) listLocalModels(w http.ResponseWriter, _ *http.Request, _ *owner) error {
	usual, offered := s.local.Models()
	return writeJSON(w, http.StatusOK, map[string]any{"default": usual, "models": append([]string{}, offered...)})
}

type localSubmission struct {
	Prompt      string       `json:"prompt"`
	Workspace   string       `json:"workspace"`
	Continue    string       `json:"continue"`
	Model       string       `json:"model"`
	Draft       bool         `json:"draft"`
	Attachments []attachment `json:"attachments"`
}

func (s *Server) startLocally(w http.ResponseWriter, r *http.Request, who *owner) error {
	key, err := idempotencyKey(r)
	if err != nil {
		return err
	}
	return withJSON(r, who, func(body *localSubmission) error {
		ctx, id := r.Context(), runIDOf(who, key)
		task, err := s.localTaskOf(ctx, who, id, body)
		if err != nil {
			return err
		}
		if err := who.submitting.acquire(ctx); err != nil {
			return err
		}
		defer who.submitting.release()
		if _, err := s.host.Info(ctx, id); err != nil { // or else this is a repeat
			if err := s.local.Start(ctx, task); err != nil {
				return invalid("%.500s", err.Error())
			}
		}
		return s.writeRun(ctx, w, http.StatusCreated, id)
	})
}

func (s *Server) localTaskOf(ctx context.Context, who *owner, id string, body *localSubmission) (task LocalTask, err error) {
	task = LocalTask{ID: id, Prompt: body.Prompt, Workspace: body.Workspace, Continue: body.Continue, Model: body.Model, Draft: body.Draft}
	if strings.TrimSpace(body.Prompt) == "" {
		return task, invalid("the prompt is empty; say what the loop is to do")
	}
	if body.Workspace != "" && (!filepath.IsAbs(body.Workspace) || !isPlainFolder(realpath.Of(body.Workspace))) {
		return task, invalid("workspace %.200q is not the whole path of a folder", body.Workspace)
	}
	if body.Continue != "" {
		earlier, err := s.endedRun(ctx, who, body.Continue)
		if err != nil {
			return task, err
		}
		task.Workspace = cmp.Or(task.Workspace, earlier.Workspace)
	}
	task.Attachments, err = partsOf(body.Attachments)
	return task, err
}

// resumeLocally also takes up a run whose process has died, since no sweep does that here.
func (s *Server) resumeLocally(w http.ResponseWriter, r *http.Request, who *owner, info host.Info) error {
	if isLeft(info) && checkResumable(info) == nil {
		s.enqueue(r.Context(), info.ID)
	}
	return s.resume(w, r, who, info)
}

// isLeft reports whether a run wants a driver, and has none.
func isLeft(info host.Info) bool { return info.Crashed || info.Status == journal.Queued }
