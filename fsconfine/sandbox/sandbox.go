// Package sandbox runs commands under the kernel's confinement, on Linux and macOS.
//
// [Start] re-executes the running binary as a helper, which confines itself
// once and then starts every command of a run. This package's init function
// becomes that helper, so a program that imports it need do nothing more.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// DefaultMaxProcesses leaves room for a parallel build on a large machine.
const DefaultMaxProcesses = 4096

var (
	// ErrUnavailable means that no tier can hold a Config on this machine.
	ErrUnavailable = errors.New("commands cannot be sandboxed")
	// ErrClosed means that the sandbox was closed or that its helper died.
	ErrClosed = errors.New("the sandbox has ended")
)

// Config says what commands may reach. Paths are absolute. They name files or
// folders, and may be symbolic links or missing. The most specific path wins.
// The sandbox itself adds /proc, harmless parts of /dev and /sys and, in the
// first tier, a private /tmp.
type Config struct {
	// Read and Write are all that is reachable. Read adds to Write and never
	// takes from it.
	Read, Write []string
	// ReadOnly paths lie inside Write, yet cannot be changed, removed or
	// replaced, nor can the folders above them be renamed.
	ReadOnly []string
	// Hidden paths lie inside Read or Write, yet cannot be read, listed,
	// changed or moved.
	Hidden []string
	// Listable are the Hidden folders in which the second tier may show names. It cannot
	// otherwise let commands list the folders above them.
	Listable []string
	// ServeCopies has the second tier show [Protection.Copies] too, which slows every open and rename.
	ServeCopies bool
	// Unreadable are files that are to have Copies, and that the second tier's Landlock denies as well.
	// A program that appears later in a folder above one cannot be run, unless another Write path holds it.
	Unreadable []string
	// Backing maps the first tier's private /tmp, and folders in it, to the host's
	// folders that hold their contents. Without it, /tmp ends with the sandbox.
	Backing map[string]string
	// Home, if set, names one more folder of Backing, perhaps through symbolic links.
	Home string
	// Overlays maps Read folders to the host's folders in which the first tier keeps what
	// commands write to them. See [Overlaid].
	Overlays map[string]string
	// Network grants the host's TCP and UDP, its loopback included.
	Network bool
	// MaxProcesses bounds processes and threads together. Zero means
	// [DefaultMaxProcesses].
	MaxProcesses int
	// Limits bound memory and temporary space.
	Limits Limits
	// EndFile, if set, gets the last [Testimony] as JSON once every process has
	// ended, even if this one has died. Its time of change is the sandbox's end.
	EndFile string
	// Executor, if set, is what the second tier does after that if this process has
	// died: it runs the same binary, unconfined, with this Argv and Env.
	Executor struct{ Argv, Env []string }
	// OnIdle, if set, is called when the last process ends and is not itself a command.
	OnIdle func()
}

// A Protection takes more out of a running sandbox's grants.
type Protection struct {
	// ReadOnly and Hidden add to those of the [Config].
	ReadOnly, Hidden []string
	// Guarded paths are read-only in the first tier, while they exist. Nothing is
	// put back: the caller judges what has changed, with the help of a [Testimony].
	Guarded []string
	// StandInSuffix, if set, names stand-ins. Where a Guarded file has a neighbour whose name ends
	// so, commands see a symlink to that neighbour in its place, if the kernel can mount one.
	StandInSuffix string
	// Copies maps files to readable ones, which commands see in their place, read-only. A stand-in comes first.
	// The second tier needs [Config.ServeCopies], and has stand-ins only for these files.
	// Seatbelt cannot show a copy, and hides the file.
	Copies map[string]string
}

// A Testimony says what commands could have done to the Guarded paths since the last one.
type Testimony struct {
	// Held are the paths that no command could change, except in Lapses.
	Held []string
	// Lapses are the moments in which one could, because the user had replaced a file.
	Lapses []Lapse
}

// A Lapse is a change to a file that may have been a command's.
type Lapse struct {
	Path string
	// Before and After are its content. If After is empty, all of the file or folder is in doubt.
	Before, After []byte
}

// A Restoration is a ReadOnly path that was found changed, and was put back.
type Restoration struct {
	Path string
	// Aside is where what was found there is kept, or "" if nothing was.
	Aside string
}

// A Tier is a set of kernel mechanisms. docs/sandbox.md says what each stops.
type Tier string

// The tiers, from best to worst.
const (
	TierNamespaces Tier = "namespaces" // namespaces and mounts, with Landlock and seccomp on top
	TierLandlock   Tier = "landlock"   // Landlock and seccomp alone
	TierSeatbelt   Tier = "seatbelt"   // the only one on macOS
	TierNone       Tier = "none"
)

// A Command is a program to start, in a session of its own.
type Command struct {
	Path                  string // not looked up in PATH
	Argv, Env             []string
	Dir                   string
	Stdin, Stdout, Stderr *os.File // nil means the null device
	// EndLock, if set, is a file that is held open until the sandbox's last process has ended, and is then
	// written to. So if this process dies, its lock and its time tell when they did. It replaces an earlier one.
	EndLock *os.File
}

// An Exit is how a command ended: by Signal, or if that is zero with Code.
type Exit struct {
	Code   int
	Signal syscall.Signal
	// Restored lists the ReadOnly paths that were found changed and were put
	// back. In the first tier, that is only those that did not exist.
	Restored []Restoration
}

// A Report says what this machine offers.
type Report struct {
	Tier        Tier
	LandlockABI int    // 0 without Landlock
	Reason      string // why no better tier is available; empty for the first
	// Cgroup says that a delegated cgroup holds commands to their limits on memory and processes.
	Cgroup bool
	// Shortfalls each name something that the machine lacks, and how to get it.
	Shortfalls []string
}

func unavailable(reason string) error {
	return fmt.Errorf("%w: %s", ErrUnavailable, reason)
}
