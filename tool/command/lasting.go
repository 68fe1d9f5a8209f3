package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rssrun/rssrun/internal/proctree"
)

// Processes are those of one run, or of runs that follow one another with the same
// sandbox options. The zero value has none. It is safe for concurrent use.
type Processes struct {
	mu         sync.Mutex
	launcher   proctree.Launcher // for commands that are not confined
	confined   *confined         // nil until one that is
	running    []*process
	background []*process // oldest first, running or not
}

// alive needs the lock.
func (ps *Processes) alive() bool {
	return slices.ContainsFunc(ps.running, func(p *process) bool { return !p.ended() }) || ps.launcher.Busy() || ps.confined != nil && ps.confined.Busy()
}

// Tend is for when no run uses the processes. It has the git guard look at what they have
// written, or closes the sandbox if none is left, and reports whether the sandbox is still open.
func (ps *Processes) Tend() (sandboxed bool, err error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.confined == nil {
		return false, nil
	}
	if ps.alive() {
		ps.confined.SweepNow()
		return true, nil
	}
	err = ps.confined.Close()
	ps.confined = nil
	return false, err
}

// End ends every process, and all that they started, within a few seconds, and names
// those that were alive. A model that asks about one later is told why.
func (ps *Processes) End(why string) (ended []string, err error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, p := range ps.running {
		if !p.ended() {
			p.endedFor.Store(&why)
			ended = append(ended, fmt.Sprintf("%s (%q)", p.id, clip(p.summary, 100)))
		}
	}
	if len(ended) == 0 && ps.alive() {
		ended = []string{"what commands had left running"}
	}
	err = ps.launcher.Close()
	if ps.confined != nil {
		err = errors.Join(err, ps.confined.Close())
	}
	running := ps.running
	ps.launcher, ps.confined, ps.running = proctree.Launcher{}, nil, nil
	giveUp := time.After(endPatience)
	for _, p := range running {
		select {
		case <-p.done:
		case <-giveUp:
			return ended, cmp.Or(err, fmt.Errorf("%s did not end when killed", p.summary))
		}
	}
	return ended, err
}

// takeOver readies the processes of earlier runs for this one.
func (r *Runner) takeOver() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.inherited = r.alive(); r.confined != nil {
		r.confined.setEnv(r.options.Env) // more hosts may be allowed now
	}
}

// adopt counts what a process does from now on as this run's work. It needs the lock.
func (r *Runner) adopt(p *process) {
	if r.inherited && !slices.Contains(r.own, p) {
		r.own = append(slices.DeleteFunc(r.own, func(p *process) bool { return !p.mayBeAtWork() }), p)
	}
}

func (p *process) mayBeAtWork() bool { return !p.ended() || p.leftStrays }

// StartedInBackground reports whether this run has started a background process, whose output goes to its artifacts.
func (r *Runner) StartedInBackground() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.startedInBackground
}

// endOfProcesses tells the model when the processes end.
func (r *Runner) endOfProcesses() string {
	if r.options.Processes != nil {
		return "the conversation"
	}
	return "the run"
}
