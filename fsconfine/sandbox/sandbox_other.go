//go:build !linux && !darwin

package sandbox

import (
	"context"
	"net"
	"runtime"
)

const reason = "the sandbox needs Linux or macOS, and this is " + runtime.GOOS

// A Sandbox cannot be started on this system.
type Sandbox struct{}

// A Process cannot be started on this system.
type Process struct{}

// Start fails with [ErrUnavailable].
func Start(context.Context, bool, func() (Config, error)) (*Sandbox, error) {
	return nil, unavailable(reason)
}

// Probe reports that there is no tier.
func Probe(context.Context) Report { return Report{Tier: TierNone, Reason: reason} }

// Tier returns [TierNone].
func (*Sandbox) Tier() Tier { return TierNone }

// Spawn fails with [ErrUnavailable].
func (*Sandbox) Spawn(Command) (*Process, error) { return nil, unavailable(reason) }

// Close has nothing to end.
func (*Sandbox) Close() error { return nil }

// Wait fails with [ErrUnavailable].
func (*Process) Wait() (Exit, error) { return Exit{}, unavailable(reason) }

// Kill has nothing to end.
func (*Process) Kill() error { return nil }

// RestoredAtClose returns nothing.
func (*Sandbox) RestoredAtClose() []Restoration { return nil }

// Protect fails with [ErrUnavailable].
func (*Sandbox) Protect(Protection) error { return unavailable(reason) }

// Testify knows of nothing that is held.
func (*Sandbox) Testify() Testimony { return Testimony{} }

// Busy reports that no process is alive.
func (*Sandbox) Busy() bool { return false }

// Listen fails with [ErrUnavailable].
func (*Sandbox) Listen() (net.Listener, error) { return nil, unavailable(reason) }

// Dial fails with [ErrUnavailable].
func (*Sandbox) Dial(context.Context, int) (net.Conn, error) { return nil, unavailable(reason) }

// RefusesMoves reports false, since only Landlock does.
func (*Sandbox) RefusesMoves() bool { return false }
