package sandbox

// DefaultMaxTempSize is 16 GiB.
const DefaultMaxTempSize = 16 << 30

// Limits bound what all of a sandbox's commands use together. They are checked by looking, so a command can
// pass one for a moment, unless it is Memory and a cgroup is delegated to this process. Only Linux's tiers enforce them.
type Limits struct {
	// Memory is in bytes, and counts what is in use: not address space, nor cached files.
	// Zero means three quarters of the machine's memory, or of this process's cgroup's if that is less.
	Memory int64
	// TempSize bounds the bytes on disk in TempDir. Zero means [DefaultMaxTempSize],
	// or half of the disk's free space if that is less.
	TempSize int64
	// TempDir is a folder of the host. If it is empty, nothing is measured.
	TempDir string
	// OnBreach, if set, is called when a limit is passed, before [Process.Wait] returns for a command that is killed for it.
	OnBreach func(Breach)
}

// A Resource is what one of the [Limits] bounds.
type Resource int

// The resources.
const (
	Memory Resource = iota
	TempSpace
)

// A Breach is a limit that was passed.
type Breach struct {
	Resource Resource
	// Limit is in bytes.
	Limit int64
	// Killed is false if the command had already ended.
	Killed bool
}
