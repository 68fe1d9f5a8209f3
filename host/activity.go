package host

import (
	"time"

	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/files"
)

// noteActivity tells the file tools when a call that may change files behind their
// back was at work, so that they can tell its changes from the user's.
func (s *state) noteActivity(c *call, ended time.Time) {
	if spec, known := s.spec(c.name); !known || spec.ReadOnly || c.name == "write_file" || c.name == "patch" {
		return
	}
	if failure := c.result.Error; failure != nil && (failure.Code == tool.Interrupted || failure.Code == tool.NotExecuted) {
		return // its result may come long after a crash
	}
	process, _ := c.result.Data["process_id"].(string)
	s.notes.Store(files.ActivityKey, files.AddActivity(s.recall(files.ActivityKey), c.startedAt, ended, process))
}
