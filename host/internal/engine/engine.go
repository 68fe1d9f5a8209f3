// Package engine is a run's life: it starts, resumes, forks, stops and ends runs, and
// gives each its parts. It is the only package that knows them all.
package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/host/internal/checkpoint"
	"github.com/rssrun/rssrun/host/internal/draft"
	"github.com/rssrun/rssrun/host/internal/gc"
	"github.com/rssrun/rssrun/host/internal/runlog"
	"github.com/rssrun/rssrun/host/internal/sandboxtier"
	"github.com/rssrun/rssrun/host/internal/state"
	"github.com/rssrun/rssrun/host/internal/vault"
	"github.com/rssrun/rssrun/host/internal/watch"
	"github.com/rssrun/rssrun/host/internal/workspace"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/programcache"
)

// ErrClosed is host.ErrClosed.
var ErrClosed = errors.New("the host is closed")

// Options is host.Options, which documents it.
type Options struct {
	StateDir     string
	SharedDir    string
	CacheDir     string
	Private      []string
	Secrets      []string
	Credentials  []api.Credential
	SettingNames map[string]string
	Budget       api.Budget
	Logger       *slog.Logger
	Observe      func(ctx context.Context, event api.Event)
	Trace        func(runID string, request, reply []byte)
	Clock        func() time.Time
	Store        journal.Store
	Artifacts    *artifacts.Store
}

// An Engine holds the stores that runs share, and the runs that this process drives.
type Engine struct {
	Store     journal.Store
	Runs      runlog.Reader
	Artifacts *artifacts.Store
	Programs  *programcache.Cache
	Hub       *watch.Hub

	checkpoints *checkpoint.Stores
	vault       *vault.Vault
	drafts      draft.Store
	options     Options
	workspaces  *workspace.Host
	sessions    sync.Map // those that have had a run, and are open
	idLocks     sync.Map // by run id, a channel that closes when its StartOrResume returns

	kept   keptRuns
	guests sync.WaitGroup

	// closing ends when Close is called, which suspends the live runs.
	closing context.Context
	close   context.CancelFunc
	mu      sync.Mutex
	busy    sync.WaitGroup
	live    map[string]*Run
}

// A Handle is what host.Host is made of. It shows an embedder nothing, and
// package service can convert it back.
type Handle struct{ engine *Engine }

// Handle wraps the engine.
func (e *Engine) Handle() *Handle { return &Handle{e} }

// Engine unwraps it.
func (h *Handle) Engine() *Engine { return h.engine }

// Open opens the stores, creating them if need be.
func Open(ctx context.Context, options Options) (_ *Engine, err error) {
	if options.StateDir == "" {
		return nil, errors.New("host.Options needs a StateDir")
	}
	options.CacheDir = cmp.Or(options.CacheDir, filepath.Join(options.StateDir, "cache"))
	e := &Engine{options: options, Store: options.Store, Artifacts: options.Artifacts, live: map[string]*Run{}}
	if e.Store == nil {
		if e.Store, err = sqlite.Open(ctx, options.StateDir); err != nil {
			return nil, err
		}
	}
	if e.Artifacts == nil {
		if e.Artifacts, err = artifacts.Open(filepath.Join(options.StateDir, "artifacts"), artifacts.Quotas{}); err != nil {
			return nil, errors.Join(err, e.Store.Close())
		}
	}
	if e.Programs, err = programcache.Open(filepath.Join(options.CacheDir, "programs")); err != nil {
		return nil, errors.Join(err, e.Store.Close())
	}
	e.Runs, e.checkpoints = runlog.Reader{Store: e.Store}, &checkpoint.Stores{Dir: filepath.Join(options.StateDir, "checkpoints"), MayRestore: e.mayRestoreGit}
	e.vault = vault.New(filepath.Join(options.StateDir, "secrets.key"))
	e.drafts = draft.Store{Dir: filepath.Join(options.StateDir, "drafts")}
	if shared := options.SharedDir; shared != "" {
		e.checkpoints, e.drafts.Dir = &checkpoint.Stores{Dir: filepath.Join(shared, "checkpoints"), Shared: true}, filepath.Join(shared, "drafts")
		options.Private = append(slices.Clip(options.Private), shared)
	}
	e.workspaces = &workspace.Host{
		StateDir: options.StateDir, CacheDir: options.CacheDir, Private: options.Private, Names: options.SettingNames,
		SandboxTier: sync.OnceValue(func() sandbox.Tier { return sandboxtier.AtLeast(context.Background()) }),
	}
	e.Hub = watch.New(e.Store)
	e.closing, e.close = context.WithCancel(context.Background())
	return e, nil
}

// Close suspends the live runs, waits for their clean-up, and closes the stores.
func (e *Engine) Close() error {
	e.mu.Lock()
	closed := e.closing.Err() != nil
	e.close()
	e.mu.Unlock()
	if closed {
		return nil
	}
	e.busy.Wait()
	e.kept.discardAll()
	e.guests.Wait()
	e.Hub.Close()
	e.closeSessions()
	return errors.Join(e.Programs.Close(), e.checkpoints.Close(), e.Store.Close())
}

// Now is the time by the host's clock, as precisely as an entry keeps it.
func (e *Engine) Now() time.Time {
	if clock := e.options.Clock; clock != nil {
		return clock().UTC().Truncate(time.Microsecond)
	}
	return state.Now()
}

// enter keeps Close waiting until e.busy.Done is called.
func (e *Engine) enter() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closing.Err() != nil {
		return ErrClosed
	}
	e.busy.Add(1)
	return nil
}

// WhileOpen does some work that Close must wait for, or fails with [ErrClosed].
func WhileOpen[T any](e *Engine, work func() (T, error)) (nothing T, err error) {
	if err := e.enter(); err != nil {
		return nothing, err
	}
	defer e.busy.Done()
	return work()
}

// Stores are what package gc works on.
func (e *Engine) Stores() *gc.Stores {
	return &gc.Stores{
		Store: e.Store, Artifacts: e.Artifacts, Checkpoints: e.checkpoints, Drafts: e.drafts, ChangesOf: e.changesOf,
		StateDir: e.options.StateDir, CacheDir: e.options.CacheDir,
	}
}

// newRedactor knows the host's secrets, a run's, its repository's, and those in the variables that its
// commands get: a command can print one without the name that gives it away.
func (e *Engine) newRedactor(given *api.Settings, secrets []string) *redact.Redactor {
	return redact.New(slices.Concat(e.options.Secrets, secrets, redact.InVariables(given.Env), workspace.Logins(given.Workspace))...)
}
