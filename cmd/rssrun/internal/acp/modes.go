package acp

import (
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/rssrun/rssrun/tool"
)

// modes are in order, from the one that allows least.
func modes() []sdk.SessionMode {
	return []sdk.SessionMode{
		{Id: sdk.SessionModeId(tool.ReadOnlyMode), Name: "Read only", Description: new("Changes are refused")},
		{Id: sdk.SessionModeId(tool.AskMode), Name: "Ask", Description: new("Each change needs your permission")},
		{Id: sdk.SessionModeId(tool.WorkspaceMode), Name: "Workspace", Description: new("Changes in the workspace are allowed")},
	}
}

func rank(mode sdk.SessionModeId) int {
	return slices.IndexFunc(modes(), func(m sdk.SessionMode) bool { return m.Id == mode })
}

func (s *session) modeState() *sdk.SessionModeState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &sdk.SessionModeState{AvailableModes: modes(), CurrentModeId: s.mode}
}

// chooseMode sets the mode of later turns. A run keeps its own, so a stricter one is
// refused meanwhile: the editor would show a protection that is not in force.
func (s *session) chooseMode(mode sdk.SessionModeId) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case rank(mode) < 0:
		return invalidParams(fmt.Sprintf("there is no mode %q; choose read-only, ask or workspace", mode))
	case s.turnMode == "" || mode == s.turnMode:
	case rank(mode) < rank(s.turnMode):
		return invalidParams(fmt.Sprintf("this turn keeps the mode %s; stop it, and then choose %s", s.turnMode, mode))
	default:
		s.editor.notify(sdk.NoticeSeverityInfo, fmt.Sprintf("the mode %s starts with the next prompt", mode))
	}
	if s.mode = mode; !s.busy.TryLock() {
		return nil
	}
	defer s.busy.Unlock()
	return s.SetMode(tool.Mode(mode)) // now, to end the background processes that it does not allow
}

// enterMode gives the conversation the chosen mode, for a turn that lasts until leaveMode.
func (s *session) enterMode() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turnMode = s.mode
	return s.SetMode(tool.Mode(s.mode))
}

func (s *session) leaveMode() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turnMode = ""
}
