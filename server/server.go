// Package server offers a host's runs over HTTP, as docs/http.md describes. A
// [Server] stores and queues them, and a [Worker] drives them. A [Queue] joins the
// two: [LocalQueue] in one process, or package fleet among many.
package server

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/tool"
)

//go:embed openapi.json
var openAPI []byte

// Options configure a [Server].
type Options struct {
	// Host stores the runs. It, Queue and Workspaces are required.
	Host *host.Host
	// Queue is told of each run that wants a worker.
	Queue Queue
	// Tokens are by owner, of whom there must be one besides any [MetricsReader].
	Tokens map[string]string
	// Workspaces, from [OpenWorkspaces], are the folders that a request may choose.
	Workspaces Workspaces
	// Settings are those of each run, but for its workspace and what its request narrows.
	Settings host.Settings
	// Models are those that a request may choose, besides the ones in Settings.
	Models []string
	// Tools describe the extra tools that the workers have. They are never called here.
	Tools []tool.Tool
	// MaxQueued is how many of one owner's runs may wait for a worker. The default is [DefaultMaxQueued].
	MaxQueued int
	// MaxArchiveSize and MaxArchiveFiles bound an uploaded workspace: the bytes of its files, and the count of its
	// files, folders and links. The defaults are [DefaultMaxArchiveSize] and [DefaultMaxArchiveFiles].
	MaxArchiveSize  int64
	MaxArchiveFiles int
	// Quotas bound what each owner uses. The workers need them too.
	Quotas Quotas
	// Retention, if above zero, is how long ended runs are kept: see [Server.Expire].
	Retention time.Duration
	// Webhooks say where runs may be reported. They need a store that is a [journal.Agenda].
	Webhooks Webhooks
	// Viewer, if set, serves the paths outside the API, with no token.
	Viewer http.Handler
	// Metrics, if set, serves /metrics: see [MetricsReader].
	Metrics http.Handler
	// Logger, if set, hears of failures that are not the client's fault.
	Logger *slog.Logger
}

// DefaultMaxQueued is the default of [Options.MaxQueued].
const DefaultMaxQueued = 1000

// A Server is the HTTP API. It drives no run itself, so runs stay queued until some
// process gives [Worker.Drive] to [Queue.Work]. It is safe for concurrent use.
type Server struct {
	options  Options
	host     *host.Host
	owners   owners
	shared   bool  // by several owners
	local    Local // nil unless it is from NewLocal
	mux      *http.ServeMux
	draining atomic.Bool
	disk     diskMeters
	pings    singleflight.Group
	agenda   journal.Agenda // nil if the store is none, or the server is local
	now      func() time.Time

	keepAlive, writeTimeout, readyTimeout, sendTimeout time.Duration
}

// New returns a server for a host that stays the caller's to close. It fails if a required option is missing, if an owner's
// name or token is malformed or a token is shared, or if several owners would have workspaces that any command can read.
func New(options Options) (*Server, error) {
	options.MaxQueued = cmp.Or(options.MaxQueued, DefaultMaxQueued)
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	if options.Host == nil || options.Queue == nil || options.Workspaces.root == "" {
		return nil, errors.New("server.Options needs a Host, a Queue and Workspaces")
	}
	owners, err := newOwners(options.Tokens)
	if err != nil {
		return nil, err
	}
	runners := len(owners)
	if _, ok := options.Tokens[MetricsReader]; ok {
		runners--
	}
	if runners == 0 {
		return nil, errors.New("the server needs the token of an owner who can start runs")
	}
	if err := options.Workspaces.checkPrivate(); err != nil && runners > 1 {
		return nil, err
	}
	if options.Retention < 0 {
		return nil, errors.New("the retention cannot be negative; 0 keeps runs for ever")
	}
	if err := options.Quotas.Apply(options.Host, options.Queue); err != nil {
		return nil, err
	}
	if err := options.Webhooks.check(); err != nil {
		return nil, err
	}
	s := newServer(options, owners)
	if s.agenda = service.Of(s.host).Agenda(); s.agenda == nil && len(options.Webhooks.Owners) > 0 {
		return nil, errors.New("webhooks need a store that is a journal.Agenda")
	}
	s.shared = runners > 1
	s.mount(s.routes())
	return s, nil
}

func newServer(options Options, owners owners) *Server {
	return &Server{
		options: options, host: options.Host, owners: owners, now: time.Now, sendTimeout: sendTimeout,
		mux: http.NewServeMux(), keepAlive: 15 * time.Second, writeTimeout: 30 * time.Second, readyTimeout: readyTimeout,
	}
}

func (s *Server) mount(routes map[string]handler) {
	methods := map[string][]string{}
	for pattern, handle := range routes {
		method, path, _ := strings.Cut(pattern, " ")
		methods[path] = append(methods[path], method)
		s.mux.Handle(pattern, s.guard(handle))
	}
	for path, allowed := range methods {
		s.mux.Handle(path, s.guard(wrongMethod(allowed)))
	}
	s.mux.HandleFunc("GET /healthz", s.health)
	s.mux.HandleFunc("GET /readyz", s.ready)
	s.mux.Handle("/v1/", s.guard(noRoute))
	s.mux.Handle("/", cmp.Or(s.options.Viewer, s.guard(noRoute)))
}

// A handler serves an owner. If it returns an error, it has written nothing.
type handler func(http.ResponseWriter, *http.Request, *owner) error

// routes are all that need a token.
func (s *Server) routes() map[string]handler {
	return map[string]handler{
		"POST /v1/runs":                             s.submit,
		"GET /v1/runs":                              s.list,
		"GET /v1/runs/{id}":                         s.onRun(s.show),
		"GET /v1/runs/{id}/events":                  s.onRun(s.events),
		"POST /v1/runs/{id}/stop":                   s.onRun(s.stop),
		"POST /v1/runs/{id}/input":                  s.onRun(s.input),
		"POST /v1/runs/{id}/signals/{name}":         s.onRun(s.signal),
		"POST /v1/runs/{id}/approvals/{call_id}":    s.onRun(s.decide),
		"POST /v1/runs/{id}/resume":                 s.onRun(s.resumeOrMove),
		"GET /v1/runs/{id}/artifacts/{artifact_id}": s.onRun(s.artifact),
		"GET /v1/runs/{id}/diff":                    s.onRun(s.diff),
		"POST /v1/runs/{id}/undo":                   s.onRun(s.undo),
		"POST /v1/runs/{id}/redo":                   s.onRun(s.redo),
		"POST /v1/runs/{id}/apply":                  s.onRun(s.applyDraft),
		"DELETE /v1/runs/{id}":                      s.deleteRun,
		"GET /v1/runs/{id}/deliveries":              s.onRun(s.listDeliveries),
		"POST /v1/schedules":                        s.withAgenda(s.createSchedule),
		"GET /v1/schedules":                         s.withAgenda(s.listSchedules),
		"GET /v1/schedules/{id}":                    s.withAgenda(s.showSchedule),
		"PATCH /v1/schedules/{id}":                  s.withAgenda(s.changeSchedule),
		"DELETE /v1/schedules/{id}":                 s.withAgenda(s.deleteSchedule),
		"GET /v1/workspaces":                        s.listWorkspaces,
		"PUT /v1/workspaces/{name}":                 s.putWorkspace,
		"GET /v1/workspaces/{name}":                 s.getWorkspace,
		"DELETE /v1/workspaces/{name}":              s.deleteWorkspace,
		"GET /v1/models":                            s.listModels,
		"POST /v1/programs":                         s.upload,
		"GET /metrics":                              s.metrics,
		"GET /openapi.json":                         describeAPI,
	}
}

// ServeHTTP answers one request, for a caller who has an [http.Server] of their own.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	s.mux.ServeHTTP(w, r)
}

func (s *Server) guard(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		if err := s.serveOwner(w, r, handle); err != nil {
			s.writeError(w, r, err)
		}
	})
}

func (s *Server) serveOwner(w http.ResponseWriter, r *http.Request, handle handler) error {
	who := s.owners[bearerDigest(r)]
	if who == nil {
		w.Header().Set("WWW-Authenticate", "Bearer")
		return refuse(http.StatusUnauthorized, "send the server's token, as the header Authorization: Bearer TOKEN")
	}
	if err := s.mayUse(who, r.URL.Path); err != nil {
		return err
	}
	if err := who.requests.tryAcquire("requests"); err != nil {
		return err
	}
	defer who.requests.release()
	return handle(w, r, who)
}

// Serve answers on a listener until ctx ends, which also ends the event streams.
// Other requests then have a second to finish. It returns early only if the listener fails.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	web := &http.Server{
		Handler:           s,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelDebug),
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       2 * time.Minute,
		WriteTimeout:      5 * time.Minute, // streams and downloads move it as they go
		IdleTimeout:       2 * time.Minute,
	}
	var background sync.WaitGroup
	defer background.Wait()
	serving, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { s.keepExpiring(serving) })
	background.Go(func() { s.Dispatch(serving) })

	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if web.Shutdown(brief) != nil {
		return web.Close()
	}
	return nil
}

// Drain refuses new runs from now on, and has /healthz and /readyz tell a load balancer so.
func (s *Server) Drain() { s.draining.Store(true) }

func errDraining() error {
	return refuse(http.StatusServiceUnavailable, "the server is shutting down")
}

func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	if s.draining.Load() {
		s.writeError(w, r, errDraining())
		return
	}
	_ = writeJSON(w, http.StatusOK, map[string]string{"status": "ok"}) // cannot fail
}

func (s *Server) metrics(w http.ResponseWriter, r *http.Request, _ *owner) error {
	if s.options.Metrics == nil {
		return refuse(http.StatusNotFound, "this server keeps no metrics")
	}
	s.options.Metrics.ServeHTTP(w, r)
	return nil
}

func describeAPI(w http.ResponseWriter, _ *http.Request, _ *owner) error {
	writeBody(w, http.StatusOK, openAPI)
	return nil
}

func noRoute(http.ResponseWriter, *http.Request, *owner) error {
	return refuse(http.StatusNotFound, "there is no such route; /openapi.json lists them")
}

func wrongMethod(allowed []string) handler {
	return func(w http.ResponseWriter, _ *http.Request, _ *owner) error {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		return refuse(http.StatusMethodNotAllowed, "this route takes %s", strings.Join(allowed, " or "))
	}
}
