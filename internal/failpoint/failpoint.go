// Package failpoint names the moments at which a crash matters. In a build with
// the tag "failpoints", the process kills itself at the one that [Variable]
// names. In any other build, [Before] and [After] compile to nothing.
package failpoint

// Variable is the environment variable that chooses the crash. "after append:3"
// is the third time that an append has been done, and "any:7" is the seventh
// moment of any kind.
const Variable = "RSSRUN_CRASH_AT"

// A Point is a durable write or an effect. It has a moment on either side.
type Point string

// The points.
const (
	StoreCreate    Point = "store-create" // the rename of a new database into place
	StoreUpgrade   Point = "store-upgrade"
	Blob           Point = "blob"
	RunCreate      Point = "run-create"
	Claim          Point = "claim"
	Append         Point = "append"
	Signal         Point = "signal"
	Pace           Point = "pace"
	RunRemove      Point = "run-remove"
	ArtifactSync   Point = "artifact-sync"
	ArtifactRemove Point = "artifact-remove"
	FileStage      Point = "file-stage" // filling the file that will replace the target
	FileRename     Point = "file-rename"
	FileRemove     Point = "file-remove" // by an undo
	Checkpoint     Point = "checkpoint"  // a commit in the store of checkpoints
	ModelCall      Point = "model-call"
	ToolCall       Point = "tool-call"
	Hook           Point = "hook"
)

// Points lists every point, so that a test can insist on crashing at each.
func Points() []Point {
	return []Point{
		StoreCreate, StoreUpgrade, Blob, RunCreate, Claim, Append, Signal, Pace, RunRemove,
		ArtifactSync, ArtifactRemove, FileStage, FileRename, FileRemove, Checkpoint, ModelCall, ToolCall, Hook,
	}
}

// Before marks the last moment at which p has not happened.
func Before(p Point) { reach("before ", p) }

// After marks the first moment at which p has happened.
func After(p Point) { reach("after ", p) }
