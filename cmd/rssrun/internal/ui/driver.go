// Package ui is the front end for a browser: the web page, on the command line's own runs.
package ui

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/host/service"
	"github.com/rssrun/rssrun/journal"
	"github.com/rssrun/rssrun/server"
)

// A Driver is the page's [server.Local]. It drives only the runs that the page
// starts, answers or resumes, and never looks for others.
type Driver struct {
	Host *host.Host
	// Options are as of the start. Settle reads them anew, for a run that continues last, or for a first one if that is empty.
	Options config.Options
	Settle  func(ctx context.Context, last string) (config.Options, error)
	// Restore returns a stored run's own options.
	Restore func(ctx context.Context, id string) (config.Options, error)
	Program string
	Logger  *slog.Logger

	settling sync.Mutex // options share the lists of the flags
	drives   sync.WaitGroup
}

// Start implements [server.Local].
func (d *Driver) Start(ctx context.Context, task server.LocalTask) error {
	c, err := d.open(ctx, task)
	if err != nil {
		return err
	}
	var run *host.Run
	if err = c.Prepare(ctx, d.Program); err == nil {
		run, err = c.Start(context.WithoutCancel(ctx), task.Prompt, conversation.User{}, task.Attachments...)
	}
	if err != nil {
		c.Close()
		return err
	}
	d.drives.Go(func() { d.see(c, run) })
	return nil
}

func (d *Driver) open(ctx context.Context, task server.LocalTask) (*conversation.Conversation, error) {
	d.settling.Lock()
	defer d.settling.Unlock()
	options, err := d.Settle(ctx, task.Continue)
	if err != nil {
		return nil, err
	}
	if task.Workspace != "" {
		options.Workspace = task.Workspace
	}
	if task.Model != "" && task.Model != options.Model {
		options = options.WithModel(task.Model)
	}
	options.Draft = options.Draft || task.Draft
	c, err := conversation.New(d.Host, options, task.Continue, progress{d.Logger})
	if err == nil {
		c.Task.ID, c.Task.UserRules = task.ID, filepath.Join(options.Dirs.Config, "AGENTS.md")
	}
	return c, err
}

// Enqueue implements [server.Local].
func (d *Driver) Enqueue(ctx context.Context, id string) error {
	d.drives.Go(func() { d.resume(context.WithoutCancel(ctx), id) })
	return nil
}

// Wait returns when no run is being driven. Closing the host brings that about.
func (d *Driver) Wait() { d.drives.Wait() }

func (d *Driver) resume(ctx context.Context, id string) {
	err := d.tryResume(ctx, id)
	if err == nil || errors.Is(err, journal.ErrHeld) || errors.Is(err, journal.ErrEnded) || errors.Is(err, host.ErrClosed) {
		return
	}
	// The request has been answered, so the page learns of it from the journal.
	if failure := service.Of(d.Host).Suspend(ctx, id, &host.Error{Code: server.CodeCannotResume, Message: err.Error()}); failure != nil {
		d.Logger.Warn("cannot take up a run", "run", id, "error", errors.Join(err, failure))
	}
}

func (d *Driver) tryResume(ctx context.Context, id string) error {
	options, err := d.Restore(ctx, id)
	if err != nil {
		return err
	}
	c, err := conversation.New(d.Host, options, id, progress{d.Logger})
	if err != nil {
		return err
	}
	if err := c.Connect(ctx); err != nil {
		return fmt.Errorf("cannot load its tools: %w", err)
	}
	run, err := c.Resume(ctx, conversation.User{}, "", "")
	if err != nil {
		c.Close()
		return err
	}
	d.see(c, run)
	return nil
}

// see waits for a run to come to rest, and sets an alarm if it goes on by itself.
func (d *Driver) see(c *conversation.Conversation, run *host.Run) {
	defer c.Close()
	last, err := run.Wait()
	if err != nil || last.Type != host.RunSuspended {
		return
	}
	d.wakeWhenDue(last.RunID, last.Seq, last.WakeAt)
}

// wakeWhenDue leaves the run alone if anything has happened to it since seq, for then it is someone else's.
func (d *Driver) wakeWhenDue(id string, seq int64, due time.Time) {
	ctx := context.Background()
	info, err := d.Host.Info(ctx, id)
	if err != nil || info.LastSeq != seq {
		return
	}
	if answered, _ := service.Of(d.Host).Answered(ctx, info); answered {
		_ = d.Enqueue(ctx, id) // cannot fail
	} else if !due.IsZero() {
		// A timer stands still while a laptop sleeps, so a long wait is taken in pieces.
		time.AfterFunc(min(max(time.Until(due), 10*time.Millisecond), time.Minute), func() { d.wakeWhenDue(id, seq, due) })
	}
}

// progress logs warnings. The page has its own signs of waiting.
type progress struct{ logger *slog.Logger }

func (progress) Wait(string)           {}
func (progress) Rest()                 {}
func (p progress) Warn(warning string) { p.logger.Warn(warning) }
