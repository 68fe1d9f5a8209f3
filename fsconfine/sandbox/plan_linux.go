package sandbox

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The Landlock ABI that brought each thing we use.
const (
	abiRefer       = 2
	abiTruncate    = 3
	abiDeviceIoctl = 5
	abiScopes      = 6
	abiSocketPaths = 9
)

// A kernel is what the running Linux offers.
type kernel struct{ Major, Minor, LandlockABI int }

func runningKernel() kernel {
	var k kernel
	var name unix.Utsname
	if unix.Uname(&name) == nil {
		// A release that cannot be read counts as old, which is the safe side.
		_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &k.Major, &k.Minor)
	}
	if abi, err := landlock.LandlockGetABIVersion(); err == nil {
		k.LandlockABI = abi
	}
	return k
}

func (k kernel) atLeast(major, minor int) bool {
	return k.Major > major || k.Major == major && k.Minor >= minor
}

// A plan is all that the helper needs to build a sandbox.
type plan struct {
	Tier         Tier
	Kernel       kernel
	Layout       layout
	Network      bool
	ServeCopies  bool
	MaxProcesses int
	Marks        marks
	EndFile      string
	Executor     struct{ Argv, Env []string }
}

func newPlan(config Config, tier Tier, k kernel) (plan, error) {
	p := plan{Tier: tier, Kernel: k, Network: config.Network, MaxProcesses: cmp.Or(config.MaxProcesses, DefaultMaxProcesses)}
	if p.MaxProcesses < 0 {
		return p, fmt.Errorf("the sandbox's process limit is negative: %d", p.MaxProcesses)
	}
	p.EndFile, p.Executor, p.ServeCopies = config.EndFile, config.Executor, config.ServeCopies
	var locks unix.Rlimit
	if err := unix.Getrlimit(markResource, &locks); err != nil || locks.Max < 1<<48 {
		return p, unavailable("the limit on file locks (ulimit -x) must be unlimited, and inside another sandbox it is not")
	}
	p.Marks.Lowest = rand.Uint64N(min(locks.Max, 1<<62) - marksPerSandbox)
	p.Marks.Highest = p.Marks.Lowest + marksPerSandbox
	var err error
	p.Layout, err = newLayout(config, tier)
	return p, err
}

// unixSockets reports whether commands may make named Unix sockets without the
// referee: only where the kernel keeps them from the host's.
func (p plan) unixSockets() bool {
	if p.Tier == TierNamespaces {
		return !p.Network || p.Kernel.LandlockABI >= abiScopes
	}
	return p.Network && p.Kernel.LandlockABI >= abiSocketPaths
}

// coversSockets reports whether mounts must hide the host's socket files,
// because Landlock is too old to.
func (p plan) coversSockets() bool {
	return p.Tier == TierNamespaces && p.unixSockets() && p.Kernel.LandlockABI < abiSocketPaths
}

// keptCapabilities is none, unless root is to write in another user's folder.
// Those kept override only owners and modes, never a mount or Landlock.
func (p plan) keptCapabilities() uint32 {
	for path, kind := range p.Layout.Zones {
		var stat unix.Stat_t
		if kind != writable || os.Geteuid() != 0 || unix.Stat(path, &stat) != nil || stat.Uid == 0 {
			continue
		}
		if p.Tier == TierNamespaces {
			return 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
		}
		return 1 << unix.CAP_DAC_OVERRIDE // no mount would keep chmod from other users' files
	}
	return 0
}
