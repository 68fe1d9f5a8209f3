package display

import (
	"strconv"

	"github.com/rssrun/rssrun/host"
)

// Path quotes a name that is not one plain line of text.
func Path(name string) string {
	if quoted := strconv.Quote(name); quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}

// WarnUnrestored names the files that an undo or a redo left as they were.
func (s *Screen) WarnUnrestored(restored host.Restored) {
	for _, name := range restored.Spared {
		s.Note("your changes to %s stay", Path(name))
	}
	for _, name := range restored.LeftOut {
		s.Warn(Path(name) + " is left as it is: it is too large to keep, or outside the workspace")
	}
	for _, name := range restored.Conflicts {
		s.Warn(Path(name) + " is left as it is: it has been changed since, and the changes do not merge")
	}
}
