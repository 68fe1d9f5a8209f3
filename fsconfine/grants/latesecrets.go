package grants

import (
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/rssrun/rssrun/fsconfine/sandbox"
	"github.com/rssrun/rssrun/internal/dirwatch"
	"github.com/rssrun/rssrun/internal/realpath"
)

// lateSecrets are what a plan would have withheld, had they been there when it was made.
type lateSecrets struct {
	began    time.Time
	settings []string // files that were missing, or held no login
	surveyed time.Time
	folders  []string // round the workspace, as last surveyed

	rest    time.Time // no look is due before this
	login   string    // one of the settings that has gained a login
	private []string  // new in those folders
}

func (l *lateSecrets) watch(settings ...string) { l.settings = append(l.settings, settings...) }

// changedSince allows for file times, which lag behind the clock.
func changedSince(path string, moment time.Time) bool {
	info, err := os.Stat(path)
	return err == nil && dirwatch.ChangeTime(info).After(moment.Add(-20*time.Millisecond))
}

// lookForSecrets rests between looks, so that they cost quick commands nothing, and a huge checkout little.
func (p *plan) lookForSecrets() {
	const restPerFolder = 200 * time.Microsecond
	l, began := &p.late, time.Now()
	if began.Before(l.rest) || began.Sub(l.began) < patrolInterval/2 {
		return
	}
	isExposed := func(path string) bool { return p.access(path) == readable && !realpath.Within(path, p.chosen...) }
	for _, path := range l.settings {
		if changedSince(path, l.began) && isExposed(realpath.Of(path)) && (holdsSecrets(path) || holdsLogin(readSettings(path))) {
			l.login = path
		}
	}
	if slices.ContainsFunc(l.folders, func(dir string) bool { return changedSince(dir, l.surveyed) }) {
		for _, top := range p.git.Readable() {
			l.private = slices.DeleteFunc(p.survey(top).private, func(path string) bool { return !isExposed(path) })
		}
	}
	l.rest = began.Add(max(patrolInterval/2, restPerFolder*time.Duration(len(l.folders))))
}

// hideLateSecrets adds them to a Protection, or fails with [ErrOutdated] if only a new sandbox can hide one.
func (c *Confinement) hideLateSecrets(now *sandbox.Protection) error {
	c.lookForSecrets()
	if c.late.login != "" { // its tool would stop at a file that is merely hidden
		return fmt.Errorf("%s has gained a login, %w", c.late.login, ErrOutdated)
	}
	if len(c.late.private) > 0 && c.sandbox.Tier() == sandbox.TierNamespaces {
		now.Hidden = union(now.Hidden, c.late.private)
	} else if at := slices.IndexFunc(c.late.private, holdsSecrets); at >= 0 { // a new log is not worth the running processes
		return fmt.Errorf("%s may hold a secret, %w", c.late.private[at], ErrOutdated)
	}
	return nil
}

// Outdated reports whether a new sandbox would withhold more than this one was started with.
// If no process is alive, start another before the next command.
func (c *Confinement) Outdated() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lookForSecrets()
	return c.late.login != "" || len(c.late.private) > 0
}
