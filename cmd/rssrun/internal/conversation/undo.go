package conversation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
)

// ErrNothingToUndo is returned by [Conversation.Undo] when no run has changes left to take back.
var ErrNothingToUndo = errors.New("this conversation has no changes to take back")

// An undoStep is what one Undo or Rewind took back, for Redo.
type undoStep struct {
	runs       []string // whose files were restored, newest first
	unfinished bool     // some files were in conflict, or it failed
	from, to   string   // the last run before and after, if the conversation was rewound
}

// Runs returns the conversation's runs that are still stored, newest first.
func (c *Conversation) Runs(ctx context.Context) (runs []host.Summary, err error) {
	for id := c.Last(); id != ""; {
		run, err := c.Host.Summary(ctx, id)
		if errors.Is(err, journal.ErrNotFound) || err == nil && len(runs) > 0 && run.Created.After(runs[len(runs)-1].Created) { // or its id was used again
			break
		} else if err != nil {
			return nil, err
		}
		runs, id = append(runs, run), run.Continues
	}
	return runs, nil
}

// Changed returns those of [Conversation.Runs] that may have changed files, less those that were undone here.
func (c *Conversation) Changed(ctx context.Context) ([]host.Summary, error) {
	runs, err := c.Runs(ctx)
	return slices.DeleteFunc(runs, c.hasNothingToUndo), err
}

func (c *Conversation) hasNothingToUndo(run host.Summary) bool {
	if end := run.Outcome; end != nil && end.FilesChanged == 0 && !end.GitChanged && end.Draft == "" { // a draft's count is not the run's
		return true
	}
	return slices.ContainsFunc(c.undone, func(step undoStep) bool {
		return !step.unfinished && run.Status.Ended() && slices.Contains(step.runs, run.ID)
	})
}

// Undo takes back the files of the newest run that still has changes, and returns that run. So each call
// goes further back, though never past a conflict. The conversation stays, and the model is told.
func (c *Conversation) Undo(ctx context.Context, options ...host.UndoOption) (host.Summary, host.Restored, error) {
	runs, err := c.Changed(ctx)
	if err != nil {
		return host.Summary{}, host.Restored{}, err
	}
	for _, run := range runs {
		step, restored, err := c.undoRuns(ctx, options, run)
		if len(step.runs) > 0 {
			c.undone = append(c.undone, step)
		}
		if len(step.runs) > 0 || step.unfinished {
			return run, restored, err
		}
	}
	return host.Summary{}, host.Restored{}, ErrNothingToUndo
}

// undoRuns stops at the first error.
func (c *Conversation) undoRuns(ctx context.Context, options []host.UndoOption, runs ...host.Summary) (step undoStep, all host.Restored, err error) {
	for _, run := range runs {
		var restored host.Restored
		restored, err = c.Host.Undo(ctx, run.ID, 0, options...)
		if all = combine(all, restored); len(restored.Files)+len(restored.Spared) > 0 || restored.Git {
			step.runs = append(step.runs, run.ID)
		}
		if err = ExplainHeld(run.ID, err); err != nil {
			break
		}
	}
	step.unfinished = err != nil || len(all.Conflicts) > 0
	return step, all, err
}

// A Scope says what [Conversation.Rewind] takes back.
type Scope struct{ Messages, Files bool }

// Rewind goes back to just before one of the conversation's runs. No run is deleted. If the files
// cannot be restored, the messages stay as they were; a conflict is no such failure.
func (c *Conversation) Rewind(ctx context.Context, id string, scope Scope, options ...host.UndoOption) (restored host.Restored, err error) {
	runs, err := c.Runs(ctx)
	if err != nil {
		return restored, err
	}
	i := slices.IndexFunc(runs, func(run host.Summary) bool { return run.ID == id })
	if i < 0 {
		return restored, fmt.Errorf("run %s is no part of this conversation", id)
	}
	earlier := runs[i].Continues
	if scope.Messages && earlier != "" && i == len(runs)-1 {
		return restored, fmt.Errorf("run %s, which came before that one, has been removed", earlier)
	}
	var step undoStep
	if scope.Files {
		step, restored, err = c.undoRuns(ctx, options, slices.DeleteFunc(runs[:i+1], c.hasNothingToUndo)...)
	}
	if scope.Messages && err == nil {
		step.from, step.to, c.Task.Continue = c.Last(), earlier, earlier
	}
	if len(step.runs) > 0 || step.from != "" {
		c.undone = append(c.undone, step)
	}
	return restored, err
}

// Redo takes back the latest Undo or Rewind, or fails with [host.ErrNothingUndone]. The
// messages that a rewind dropped come back only if no run has started since.
func (c *Conversation) Redo(ctx context.Context) (all host.Restored, err error) {
	if len(c.undone) == 0 {
		return all, host.ErrNothingUndone
	}
	step := &c.undone[len(c.undone)-1]
	for i, id := range slices.Backward(step.runs) {
		restored, err := c.Host.Redo(ctx, id)
		if all = combine(all, restored); err != nil && !errors.Is(err, host.ErrNothingUndone) { // as after `rssrun redo`
			return all, ExplainHeld(id, err)
		}
		step.runs = step.runs[:i]
	}
	if step.from != "" && c.Last() == step.to {
		c.Task.Continue = step.from
	}
	c.undone = c.undone[:len(c.undone)-1]
	return all, nil
}

func combine(a, b host.Restored) host.Restored {
	union := func(a, b []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
	}
	return host.Restored{
		Files: union(a.Files, b.Files), Git: a.Git || b.Git, Conflicts: union(a.Conflicts, b.Conflicts), LeftOut: union(a.LeftOut, b.LeftOut),
		Uncertain: union(a.Uncertain, b.Uncertain), Spared: union(a.Spared, b.Spared),
	}
}
