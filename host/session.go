package host

import "github.com/rssrun/rssrun/host/internal/engine"

// A Session keeps background processes, the commands' home and temporary folders, published ports
// and [ApproveForRun] decisions from one run to the next. Give it to each [Task] and [Resumption] of
// a conversation, one run at a time, and close it at the end. Child runs keep nothing in it.
//
// A process never gets to keep more than the newest settings allow. A change of workspace, draft, Sandbox,
// Env or rules that deny, or to or from read-only mode, ends the processes, with a warning on the
// run's first event. Allowing more hosts does not.
//
// Its methods are Apply and Close. It lives in this process only, and its processes die with that.
type Session = engine.Session

// NewSession returns a [Session], which starts nothing until a run uses it.
func (h *Host) NewSession() *Session { return h.engine().NewSession() }
