package workspace

import (
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/files"
)

// Data returns the files for a loop, if the run has the tool that would show a model the same.
func (w *Workspace) Data(like string) (*files.Data, error) {
	if w.data == nil {
		return nil, tool.Errorf(tool.PermissionDenied, "the run has no workspace, and so no files")
	}
	if _, given := w.Tools.Spec(like); !given {
		return nil, tool.Errorf(tool.PermissionDenied, "the run was not given %s, so its loop cannot do the same", like)
	}
	return w.data, nil
}
