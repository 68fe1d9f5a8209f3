// Package host runs agent loops. A loop is a Wasm guest that can only ask: the
// host checks each request, does it, writes it to the journal, and answers.
//
// [Open] a [Host], give a [Task] to [Host.Start], and range over the events of the
// [Run]. After a crash or a suspension, [Host.Resume] goes on from the journal. The
// fields of events and settings are described in package [api].
package host

import (
	"context"
	"log/slog"
	"time"

	"github.com/rssrun/rssrun/artifacts"
	"github.com/rssrun/rssrun/host/internal/engine"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/programcache"
)

// ErrClosed is returned by a Host that has been closed.
var ErrClosed = engine.ErrClosed

// Options configure a [Host].
type Options struct {
	// StateDir holds the journal and the artifacts. Processes can share it.
	StateDir string
	// SharedDir, if set, holds checkpoints and drafts in place of StateDir. Hosts that share a Store give it
	// one path on a volume that they all mount, with hard links and working file locks, so that each can diff,
	// undo and apply what another drove. Checkpoints.MaxSize then bounds each workspace's. No run can reach it.
	SharedDir string
	// CacheDir holds compiled programs, and can be emptied at any time. The
	// default is a folder in StateDir.
	CacheDir string
	// Private lists more files and folders, such as the caller's configuration,
	// that no run can reach even if its workspace contains them.
	Private []string
	// Secrets are the caller's own keys. They are redacted wherever they turn up,
	// as are those in well-known formats.
	Secrets []string
	// Credentials are added to the http.fetch of any run's loop, by host. The first that covers the host is used.
	// Their values are redacted in responses; list them in Secrets too if they may turn up elsewhere.
	Credentials []Credential
	// SettingNames says what messages and hints call a field of [Settings], for a program
	// whose users change it another way: {"Sandbox.Network": "--network"}.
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
	// Clock, if set, replaces [time.Now] for events, loops, timers and deadlines, so that a test can skip time:
	// give tasks a SuspendAfter below zero, move the clock on to each suspension's WakeAt, and resume.
	// It is called from many runs at once, and must never go back.
	Clock func() time.Time
	// Store replaces the SQLite journal in StateDir. The Host closes it.
	Store journal.Store
	// Artifacts replaces the artifact store in StateDir.
	Artifacts *artifacts.Store
}

// A Host runs any number of loops at once. It is safe for concurrent use, has no
// global state and prints nothing. Get one from [Open].
type Host engine.Handle

func (h *Host) engine() *engine.Engine { return (*engine.Handle)(h).Engine() }

// Open opens the host's stores, creating them if need be. It fails if they were
// written by a newer release. The caller must call [Host.Close].
func Open(ctx context.Context, options Options) (*Host, error) {
	if err := CheckCredentials(options.Credentials); err != nil {
		return nil, err
	}
	e, err := engine.Open(ctx, engine.Options(options))
	if err != nil {
		return nil, err
	}
	return (*Host)(e.Handle()), nil
}

// Close suspends the runs that are still going, so that they can be resumed,
// waits for their clean-up, and closes the stores. A second call does nothing.
func (h *Host) Close() error { return h.engine().Close() }

// Load checks and compiles a program: "builtin:NAME", or the path of a .wasm file. The
// first time takes about a second, and after that the compiled code is cached. It fails if
// the module imports what the guest interface lacks, or is past its limits.
func (h *Host) Load(ctx context.Context, ref string) (*programcache.Program, error) {
	e := h.engine()
	return engine.WhileOpen(e, func() (*programcache.Program, error) { return e.Programs.Load(ctx, ref) })
}

// Add is [Host.Load] for a module in memory, such as one that package
// programcache/source has built. The caller must not change wasm afterwards.
func (h *Host) Add(ctx context.Context, name string, wasm []byte) (*programcache.Program, error) {
	e := h.engine()
	return engine.WhileOpen(e, func() (*programcache.Program, error) { return e.Programs.Add(ctx, name, wasm) })
}

// AddBuilt is [Host.Add] for the result of source.Open. It reads the module only to compile
// it or to store it, which spares a warm start the megabytes of an interpreter.
func (h *Host) AddBuilt(ctx context.Context, name string, built *programcache.Built) (*programcache.Program, error) {
	e := h.engine()
	return engine.WhileOpen(e, func() (*programcache.Program, error) { return e.Programs.AddBuilt(ctx, name, built) })
}
