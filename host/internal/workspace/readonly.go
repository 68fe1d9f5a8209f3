package workspace

import (
	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/tool"
)

// sandboxIn returns the settings that hold in a mode. The stored ones stay whole, for a resume in another.
// Read-only mode keeps only what it names, so that no setting for the network can reach it.
func sandboxIn(mode tool.Mode, box *api.Sandbox) *api.Sandbox {
	if mode != tool.ReadOnlyMode {
		return box
	}
	return &api.Sandbox{
		Off: box.Off, AllowRead: box.AllowRead, AllowWrite: box.AllowWrite,
		MaxMemory: box.MaxMemory, MaxTempSize: box.MaxTempSize, MaxProcesses: box.MaxProcesses,
	}
}

// commandTools returns terminal and process. Read-only mode admits them only where the sandbox can enforce it.
func (w *Workspace) commandTools(given *api.Settings) []tool.Tool {
	tools := w.commands.Tools()
	w.onlyRead = given.Policy.Mode == tool.ReadOnlyMode && !given.Sandbox.Off && w.host.SandboxTier() != sandbox.TierNone
	for i := range tools {
		tools[i].ReadOnlySandbox = w.onlyRead
	}
	return tools
}

// CommandsOnlyRead reports whether the sandbox keeps commands from changing the workspace.
func (w *Workspace) CommandsOnlyRead() bool { return w.onlyRead }
