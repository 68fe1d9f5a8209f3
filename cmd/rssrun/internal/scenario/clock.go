package scenario

import (
	"sync"
	"time"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
)

// A clock stands still until it is moved on, so that a scenario's times are exact.
// Commands take real time, so from the first of them it runs too.
type clock struct {
	start time.Time

	mu      sync.Mutex
	skipped time.Duration
	running time.Time // since when, if it is
}

func (c *clock) now() time.Time {
	least, slack := c.passed()
	return c.start.Add(least + slack)
}

// passed returns the time that was skipped, and the time that the clock has run.
func (c *clock) passed() (skipped, ran time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.running.IsZero() {
		ran = time.Since(c.running)
	}
	return c.skipped, ran
}

func (c *clock) after(d time.Duration) time.Time { return c.start.Add(d) }

func (c *clock) elapsed() config.Duration {
	return config.Duration{Duration: c.now().Sub(c.start).Round(time.Millisecond)}
}

func (c *clock) skipTo(moment time.Time) {
	ahead := moment.Sub(c.now())
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skipped += max(ahead, 0)
}

func (c *clock) run() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running.IsZero() {
		c.running = time.Now()
	}
}
