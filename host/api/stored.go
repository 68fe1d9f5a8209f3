package api

import (
	"time"

	"github.com/rssrun/rssrun/journal"
)

// Info is where a stored run stands.
type Info struct {
	journal.Run
	// Crashed means that the run is marked as running, but nothing drives it.
	Crashed bool
	// Damaged means that its last event cannot be read, so there is no Outcome.
	// Host.Info fails instead of setting it.
	Damaged bool
	// Outcome is the last event of a run that has ended or is suspended.
	Outcome *Event
}

// An Overview says where a run works, where it comes from and what it has cost.
type Overview struct {
	// Workspace and Model are those of its latest settings. Draft is the folder of its draft, if any.
	Workspace string `json:"workspace,omitempty"`
	Model     string `json:"model,omitempty"`
	Draft     string `json:"draft,omitempty"`
	// Continues is the run whose conversation it began with, and ForkOf the one whose
	// journal it shares. Either may have been removed since.
	Continues string `json:"continues,omitempty"`
	ForkOf    string `json:"fork_of,omitempty"`
	// Cost includes that of the children that have ended, and for a fork that of the events that it shares.
	Cost float64 `json:"cost,omitempty"`
	// Question is the tool and the summary of the call that waits for approval, if one does.
	Question string `json:"question,omitempty"`
	// Wait is what its loop waits for, in a process or suspended, if anything.
	Wait *Wait `json:"wait,omitempty"`
}

// A Summary is all that a list of runs needs. Of a damaged run, it has what can be read.
type Summary struct {
	Info
	Overview
}

// GCOptions say what Host.GC frees. The zero value frees only the artifacts and programs that no run can use.
type GCOptions struct {
	// Before frees the runs that ended, and the caches that were last used, before this time.
	Before time.Time
	// MaxSize, if above zero, frees more until what is left takes at most this
	// many bytes: caches first, since they can be made again, and then runs, oldest first.
	MaxSize int64
	// DryRun reports what would be freed, and changes nothing.
	DryRun bool
}

// GarbageKind is a kind of thing that Host.GC frees.
type GarbageKind string

// The kinds of garbage.
const (
	EndedRun          GarbageKind = "run"
	OrphanedArtifacts GarbageKind = "artifact folder"
	OrphanedProgram   GarbageKind = "stored program"
	OrphanedScratch   GarbageKind = "temporary folder"
	OrphanedDraft     GarbageKind = "unfinished draft"
	BuildCache        GarbageKind = "build cache"
	SourceBuild       GarbageKind = "source build"
	CompiledProgram   GarbageKind = "compiled program"
)

// Garbage is one thing that was freed.
type Garbage struct {
	Kind GarbageKind
	Name string // a run's id, a program's digest, or a cache's folder
	// Bytes of a run include the program, the draft and the artifacts that it was the last to need.
	Bytes int64
}

// A GCReport says what Host.GC did.
type GCReport struct {
	Freed     []Garbage
	KeptBytes int64
}
