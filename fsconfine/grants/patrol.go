package grants

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

const (
	// patrolInterval lets most commands end before the first patrol, and is less than an editor waits to run git.
	patrolInterval = 250 * time.Millisecond
	// maxFindings is how many patrols may find something before the processes are taken to be racing the guard.
	maxFindings = 20
	// findingsPerChange is one patrol that finds it, and one that sets it aside.
	findingsPerChange = 2
)

var errContested = errors.New("a process keeps changing git's hooks or config, which the user's git would obey")

// A patrol does, while processes are alive, what is otherwise done between commands.
type patrol struct {
	scheduled   bool
	findings    int // since no process was alive
	hooksShared bool
}

// allowOneChange is for each new command. Otherwise ordinary ones, such as
// installs that set up hooks, would add up and end a server that runs beside them.
func (p *patrol) allowOneChange() { p.findings = max(p.findings-findingsPerChange, 0) }

// startPatrol needs the lock.
func (c *Confinement) startPatrol() {
	if c.patrol.scheduled {
		return
	}
	c.patrol.scheduled = true
	time.AfterFunc(patrolInterval, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.patrol.scheduled = false; c.closed || !c.sandbox.Busy() {
			c.patrol.findings = 0
			return
		}
		if err := errors.Join(c.patrolGit(), c.patrolSecrets()); err != nil {
			_ = c.sandbox.Close() // Confinement.Close reports a failure
			why := c.notify([]string{fmt.Sprintf("%v, so the run's processes were ended", err)})
			c.untold = slices.Concat(why, c.untold, c.notify(c.git.Sweep(c.sandbox))) // first, as a result may have no room for all
			return
		}
		c.startPatrol()
	})
}

func (c *Confinement) patrolGit() error {
	found, notes := c.git.Patrol()
	if c.untold = append(c.untold, c.notify(notes)...); !found {
		return nil
	}
	if c.patrol.findings++; c.patrol.findings > maxFindings {
		return errContested
	}
	settings, err := c.hookSettings() // or a running command's next commit would pass over the hook that it has installed
	if err != nil {
		return err
	}
	return c.shareHooks(settings)
}

func (c *Confinement) patrolSecrets() (err error) {
	was := c.protection.Load()
	now := *was
	if err := c.hideLateSecrets(&now); err != nil {
		return err
	}
	if now.Copies, err = c.copyConfigs(now, true); err != nil {
		return err
	}
	if !maps.Equal(now.Copies, was.Copies) {
		c.lendConfigs(&now)
	}
	return c.protect(now)
}
