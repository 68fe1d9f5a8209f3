// Package host runs agent loops. A loop is a Wasm guest that can only ask: the
// host checks each request, does it, writes it to the journal, and answers.
//
// Open a [Host], load a program, start a [Run], and range over its events.
package host

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host/internal/sandboxtier"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/journal/sqlite"
	"github.com/rssrun/rssrun/programcache"
)

// ErrClosed is returned by a Host that has been closed.
var ErrClosed = errors.New("the host is closed")

// Options configure a [Host].
type Options struct {
	// StateDir holds the journal and the artifacts. Processes can share it.
	StateDir string
	// CacheDir holds compiled programs, and can be emptied at any time. The
	// default is a folder in StateDir.
	CacheDir string
	// Private lists more files and folders, such as the caller's configuration,
	// that no run can reach even if its workspace contains them.
	Private []string
	// Secrets are the caller's own keys. They are redacted wherever they turn up,
	// as are those in well-known formats.
	Secrets []string
	// SettingNames says what messages call a setting.
	SettingNames map[string]string
	// Budget, if set, has the last word on every model call.
	Budget Budget
	// Logger, if set, gets a record of each event, without its content.
	Logger *slog.Logger
	// Observe, if set, gets each new event of every run, in order, once it is
	// durable, with the values of the context that started the run. It holds that
	// run up, so it must be quick. A resume does not repeat past events.
	Observe func(ctx context.Context, event Event)
	// Trace, if set, gets each bridge request with its reply, which is nil if the run stopped there.
	Trace func(runID string, request, reply []byte)
	// Store replaces the SQLite journal in StateDir. The Host closes it.
	Store journal.Store
	// Artifacts replaces the artifact store in StateDir.
	Artifacts *artifacts.Store
}

// A Host runs any number of loops at once. It is safe for concurrent use.
type Host struct {
	options   Options
	store     journal.Store
	artifacts *artifacts.Store
	programs  *programcache.Cache
	// sandboxTier is what this machine offers, found when first needed.
	sandboxTier func() sandbox.Tier

	// closing ends when Close is called, which suspends the live runs.
	closing context.Context
	close   context.CancelFunc
	mu      sync.Mutex
	busy    sync.WaitGroup
	live    map[string]*Run
	polling bool
}

// Open opens the host's stores, creating them if need be.
func Open(ctx context.Context, options Options) (_ *Host, err error) {
	if options.StateDir == "" {
		return nil, errors.New("host.Options needs a StateDir")
	}
	if options.CacheDir == "" {
		options.CacheDir = filepath.Join(options.StateDir, "cache")
	}
	h := &Host{options: options, store: options.Store, artifacts: options.Artifacts, live: map[string]*Run{}}
	if h.store == nil {
		if h.store, err = sqlite.Open(ctx, options.StateDir); err != nil {
			return nil, err
		}
	}
	if h.artifacts == nil {
		if h.artifacts, err = artifacts.Open(filepath.Join(options.StateDir, "artifacts"), artifacts.Quotas{}); err != nil {
			return nil, errors.Join(err, h.store.Close())
		}
	}
	if h.programs, err = programcache.Open(filepath.Join(options.CacheDir, "programs")); err != nil {
		return nil, errors.Join(err, h.store.Close())
	}
	h.closing, h.close = context.WithCancel(context.Background())
	h.sandboxTier = sync.OnceValue(func() sandbox.Tier { return sandboxtier.Expect(context.Background()) })
	return h, nil
}

// Close suspends the runs that are still going, so that they can be resumed,
// waits for their clean-up, and closes the stores.
func (h *Host) Close() error {
	h.mu.Lock()
	closed := h.closing.Err() != nil
	h.close()
	h.mu.Unlock()
	if closed {
		return nil
	}
	h.busy.Wait()
	return errors.Join(h.programs.Close(), h.store.Close())
}

// enter keeps Close waiting until h.busy.Done is called.
func (h *Host) enter() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closing.Err() != nil {
		return ErrClosed
	}
	h.busy.Add(1)
	return nil
}

// Load admits and compiles a program: "builtin:NAME", or the path of a .wasm file.
func (h *Host) Load(ctx context.Context, ref string) (*programcache.Program, error) {
	if err := h.enter(); err != nil {
		return nil, err
	}
	defer h.busy.Done()
	return h.programs.Load(ctx, ref)
}

// Add is [Host.Load] for a module in memory, such as one that package
// programcache/source has built. The caller must not change wasm afterwards.
func (h *Host) Add(ctx context.Context, name string, wasm []byte) (*programcache.Program, error) {
	if err := h.enter(); err != nil {
		return nil, err
	}
	defer h.busy.Done()
	return h.programs.Add(ctx, name, wasm)
}
