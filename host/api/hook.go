package api

import "time"

// A Hook is a command of the user's that the host runs round tool calls, or when a run is
// about to complete, whatever the loop does. It runs as a terminal command does, in the
// sandbox and in the workspace, with JSON on its standard input. It passes if it exits with 0.
//
// Hooks run one at a time, in the order given, and each outcome is journaled.
// A child has its parent's hooks, but for those at the finish.
type Hook struct {
	// On is required.
	On HookPoint `json:"on"`
	// Tool is a name, or a pattern with *, as in a rule. If it is empty, the hook is
	// for every tool. A hook at the finish has none.
	Tool string `json:"tool,omitempty"`
	// Argv is the program and its arguments, which no shell reads. A relative path starts at the
	// workspace. The run's commands can read the program, or the script that it interprets, and
	// cannot change it. Argv is stored with the run, so pass secrets through [Settings.Env].
	Argv []string `json:"argv"`
	// Timeout is when the hook is killed, and fails. The default is one minute, or ten at the finish.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// A HookPoint says when a [Hook] runs.
type HookPoint string

// The points.
const (
	// BeforeTool comes after the policy has admitted a call, and before anyone is asked to
	// approve it. A failure refuses the call, and the model reads the output.
	BeforeTool HookPoint = "before"
	// AfterTool follows each call that has started. The output joins the call's result.
	AfterTool HookPoint = "after"
	// AtFinish comes before a run completes. A failure refuses the loop's run.finish with [CodeHookFailed],
	// and the built-in loops send the model back to work. The fifth failure ends the run.
	AtFinish HookPoint = "finish"
)
