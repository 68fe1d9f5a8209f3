package chat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
)

const listedFiles = 20

// diff shows a patch for each prompt that changed files, oldest first.
func (c *chat) diff(ctx context.Context, which string) error {
	if which != "" && which != "last" {
		return errors.New("/diff takes nothing, or last")
	}
	runs, err := c.Changed(ctx)
	if err != nil {
		return err
	}
	if which == "last" || c.draft != "" { // each run of a draft gives all of its changes
		runs = runs[:min(len(runs), 1)]
	}
	shown := false
	for _, run := range slices.Backward(runs) {
		var patch strings.Builder
		changes, err := c.Host.Diff(ctx, run.ID, &patch)
		if err != nil {
			return err
		}
		if len(changes.Files) > 0 || changes.Git || len(changes.LeftOut) > 0 {
			shown = true
			c.showChanges(run, changes, patch.String())
		}
	}
	if !shown {
		c.screen.Note("this conversation has no changes to show%s", c.unlessCheckpointsAreOff())
	}
	return nil
}

func (c *chat) unlessCheckpointsAreOff() string {
	if c.Task.Settings.Checkpoints.Off {
		return ", since checkpoints are off"
	}
	return ""
}

func (c *chat) showChanges(run host.Summary, changes host.Changes, patch string) {
	var added, removed int
	for _, file := range changes.Files {
		added, removed = added+file.Added, removed+file.Removed
	}
	what := "after " + quoted(run)
	if changes.Draft != "" {
		what = "in the draft"
	}
	if changed := display.Changed(len(changes.Files), changes.Git); changed != "" {
		c.screen.Note("%s changed %s: +%d -%d", changed, what, added, removed)
	}
	if left := c.screen.Patch(patch); left > 0 {
		c.screen.Suggest("For "+display.Count(left, "more line")+":", "rssrun diff "+run.ID)
	}
	for _, name := range changes.LeftOut {
		c.screen.Warn(display.Path(name) + " changed too, but is too large to keep, or outside the workspace")
	}
}

func quoted(run host.Summary) string { return "“" + display.Line(run.Title, titleWidth) + "”" }

func (c *chat) askForEdits() host.UndoOption {
	return host.WithEditsQuestion(c.screen.AskForEdits(c.console.Ask))
}

func (c *chat) undo(ctx context.Context, _ string) error {
	run, restored, err := c.Undo(ctx, c.askForEdits())
	if errors.Is(err, conversation.ErrNothingToUndo) {
		c.screen.Note("%v%s", err, c.unlessCheckpointsAreOff())
		return nil
	}
	if changed := c.showRestored(restored); changed != "" {
		c.screen.Note("restored %s to before %s; /redo takes that back", changed, quoted(run))
	}
	return err
}

func (c *chat) redo(ctx context.Context, _ string) error {
	before := c.Last()
	restored, err := c.Redo(ctx)
	if errors.Is(err, host.ErrNothingUndone) {
		c.screen.Note("nothing has been undone in this chat")
		return nil
	}
	if changed := c.showRestored(restored); changed != "" {
		c.screen.Note("brought back the changes to %s", changed)
	} else if err == nil && c.Last() == before {
		c.screen.Note("no file was brought back")
	}
	if c.Last() != before {
		err = errors.Join(err, c.showPlace(ctx))
	}
	return err
}

// showRestored lists the files of an undo or a redo, and returns what it changed in words.
func (c *chat) showRestored(restored host.Restored) string {
	for _, name := range restored.Files[:min(len(restored.Files), listedFiles)] {
		c.screen.Note("    %s", display.Path(name))
	}
	if more := len(restored.Files) - listedFiles; more > 0 {
		c.screen.Note("    … %d more", more)
	}
	c.screen.WarnUnrestored(restored)
	c.screen.NoteUncertain(restored.Uncertain, "/redo brings it back")
	return display.Changed(len(restored.Files), restored.Git)
}

func (c *chat) rewind(ctx context.Context, _ string) error {
	runs, err := c.Runs(ctx)
	if err != nil {
		return err
	}
	changed, err := c.Changed(ctx)
	if err != nil {
		return err
	}
	var choices []Choice
	for _, run := range runs {
		label, detail := display.Line(run.Title, 200), humanize.Time(run.Created)
		if end := run.Outcome; end != nil && end.FilesChanged > 0 && end.Draft == "" {
			detail += " · " + display.Count(end.FilesChanged, "file") + " changed"
		}
		if label == "" {
			label = "(no prompt, as for /compact)"
		}
		choices = append(choices, newChoice(run.ID, label, detail))
	}
	if len(choices) == 0 {
		c.screen.Note("there is no earlier prompt to go back to")
		return nil
	}
	id, err := c.choose(ctx, "Go back to before which prompt?", choices)
	if id == "" {
		return err
	}
	i := slices.IndexFunc(runs, func(run host.Summary) bool { return run.ID == id })
	scope := conversation.Scope{Messages: true}
	if len(changed) > 0 && !changed[0].Created.Before(runs[i].Created) {
		what, err := c.choose(ctx, "Take back what?", []Choice{
			newChoice("both", "The conversation and the files", "your own changes stay"),
			newChoice("messages", "Only the conversation", ""), newChoice("files", "Only the files", ""),
		})
		if what == "" {
			return err
		}
		scope = conversation.Scope{Messages: what != "files", Files: what != "messages"}
	}
	return c.rewindTo(ctx, runs[i], scope)
}

func (c *chat) rewindTo(ctx context.Context, run host.Summary, scope conversation.Scope) error {
	draft := c.draft
	restored, err := c.Rewind(ctx, run.ID, scope, c.askForEdits())
	if changed := c.showRestored(restored); changed != "" {
		c.screen.Note("restored %s to before %s", changed, quoted(run))
	}
	if err != nil || !scope.Messages {
		return err
	}
	c.screen.Note("the conversation is back to before %s; /redo takes that back", quoted(run))
	if _, err := c.findPlace(ctx); err != nil {
		return err
	}
	if draft != "" && c.draft == "" {
		c.screen.Note("the next prompt makes a new draft; `rssrun diff %s` shows the old one", run.ID)
	}
	for first, err := range c.Host.Events(ctx, run.ID, 0) {
		if err != nil {
			return fmt.Errorf("the prompt of run %s: %w", run.ID, err)
		}
		c.console.Offer(first.Prompt)
		break
	}
	return nil
}

// choose returns "" if the person picks nothing.
func (c *chat) choose(ctx context.Context, question string, choices []Choice) (string, error) {
	value, err := c.console.Choose(ctx, question, choices)
	if errors.Is(err, io.EOF) || ctx.Err() != nil {
		return "", nil
	}
	return value, err
}
