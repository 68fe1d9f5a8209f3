package workspace

import "sync"

// notices wait for the next event that can carry them to the user.
type notices struct {
	mu    sync.Mutex
	lines []string
}

func (n *notices) add(line string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.lines = append(n.lines, line)
}

func (n *notices) take() (lines []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	lines, n.lines = n.lines, nil
	return lines
}

// Notices returns, once, what the user should know of the run's tools: what was
// set aside or put back, and which tracked git hooks have changed.
func (w *Workspace) Notices() (lines []string) {
	if w == nil {
		return nil
	}
	lines = w.notices.take()
	if w.boundary != nil {
		lines = append(lines, w.boundary.git.Notes()...)
	}
	for i, line := range lines {
		lines[i] = w.redactor.Known(line)
	}
	return lines
}
