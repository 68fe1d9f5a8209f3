package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/interruptible"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
)

const keepsSettings = `

The run keeps its settings, whatever the current folder, the environment and
config.toml now say, unless a flag changes one. Keys come from the environment again.`

// storedRunFlags are the flags of the commands that take up a stored run.
type storedRunFlags struct {
	asJSON  bool
	options *config.Flags
}

func (f *storedRunFlags) declare(cmd *cobra.Command, execute func(context.Context, *cobra.Command, *watcher, string) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = takes("RUN"), completeRun
	cmd.Flags().SortFlags = false
	addJSONFlag(cmd, &f.asJSON)
	f.options = config.AddOverrides(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return untilSignal(cmd, func(ctx context.Context) error {
			return withRun(ctx, args[0], f.lastRule(cmd), func(h *host.Host, id string) error {
				w := newWatcher(f.asJSON)
				w.Host = h
				defer w.Screen.Rest()
				return execute(ctx, cmd, w, id)
			})
		})
	}
	return cmd
}

// lastRule takes another project's run only if that leaves its files as they are, and it works where it did.
func (f *storedRunFlags) lastRule(cmd *cobra.Command) lastRule {
	if named := f.options.Workspace(); named != "" {
		return lastRule{workspaces: append([]string{named}, conversation.WorkspacesAround(".")...)}
	}
	if rewind, _ := cmd.Flags().GetBool("rewind"); rewind {
		return orRefuse
	}
	return orNewest
}

// restore returns the conversation of a stored run, connected. The caller closes it.
func (f *storedRunFlags) restore(ctx context.Context, w *watcher, id string) (*conversation.Conversation, error) {
	options, err := optionsAfter(ctx, w.Host, id, f.options, config.Restore)
	if err != nil {
		return nil, err
	}
	c, err := conversation.New(w.Host, options, id, w.Screen)
	if err != nil {
		return nil, err
	}
	return c, c.Connect(ctx)
}

// A resumeCommand is resume, approve or deny.
type resumeCommand struct {
	storedRunFlags
	input    string
	program  string
	decision host.Decision
	callID   string
	reason   string
	forRun   bool
}

func newResumeCommand() *cobra.Command {
	var c resumeCommand
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "Carry on a run that crashed or is suspended",
		Long: `Carry on a run that crashed or is suspended. Nothing that it has done is done again.
For a run that has ended, print the outcome and exit as the run did.

With --program, the run first moves to that code, which must repeat its journal so far.
If it does not, the first difference is shown, nothing changes, and the status is 1.` + keepsSettings,
		Example: `  rssrun resume last
  rssrun resume last -p "use the second option"
  rssrun resume last --program ./myloop`,
	}
	cmd.Flags().StringVarP(&c.input, "prompt", "p", "", "first send `TEXT` to the loop as input; - reads it from standard input")
	cmd.Flags().StringVar(&c.program, "program", "", "move the run to this `PROGRAM`, such as a mended loop")
	return c.declare(cmd, c.execute)
}

func newApproveCommand() *cobra.Command {
	c := resumeCommand{decision: host.ApproveOnce}
	cmd := &cobra.Command{
		Use:   "approve RUN",
		Short: "Allow the call that a run waits on, and carry on",
		Long:  "Allow the call that a run waits on, and carry on. If its effect has changed since it\nwas shown, the run asks again." + keepsSettings,
	}
	cmd.Flags().BoolVar(&c.forRun, "for-run", false, "also allow the same command, or edits to the same file, for the rest of the run")
	c.addCallFlag(cmd)
	return c.declare(cmd, c.execute)
}

func newDenyCommand() *cobra.Command {
	c := resumeCommand{decision: host.Refuse}
	cmd := &cobra.Command{
		Use:     "deny RUN",
		Short:   "Refuse the call that a run waits on, and carry on",
		Long:    "Refuse the call that a run waits on, and carry on. The model is told that you said no." + keepsSettings,
		Example: `  rssrun deny last --reason "use pnpm, not npm"`,
	}
	cmd.Flags().StringVar(&c.reason, "reason", "", "tell the model why, or what to do instead, in `TEXT`")
	c.addCallFlag(cmd)
	return c.declare(cmd, c.execute)
}

func (c *resumeCommand) addCallFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.callID, "call", "", "answer only if the waiting call has this `ID`")
}

func (c *resumeCommand) execute(ctx context.Context, cmd *cobra.Command, w *watcher, id string) error {
	h, hasInput := w.Host, cmd.Flags().Changed("prompt")
	if cmd.Flags().Changed("program") && c.program == "" {
		return usageError(cmd, "--program is empty")
	}
	info, err := h.Info(ctx, id)
	switch {
	case errors.Is(err, journal.ErrDamaged):
		return fmt.Errorf("%w; `rssrun show %s` prints what is intact, `rssrun fork %[2]s --at SEQ` goes on from there, and `rssrun rm %[2]s` deletes it", err, id)
	case err != nil:
		return err
	case info.Status == journal.Running && !info.Crashed:
		return conversation.ExplainHeld(id, journal.ErrHeld)
	case info.Status.Ended() && c.decision != "":
		return fmt.Errorf("run %s is not waiting for an approval: it has ended (%s)", id, info.Status)
	case info.Status.Ended() && c.program != "":
		return fmt.Errorf("run %s has ended (%s), so it cannot move to another program; `rssrun replay %[1]s --program %[3]s` compares them", id, info.Status, shellWord(c.program))
	case info.Status.Ended() && hasInput:
		return fmt.Errorf("run %s has ended and takes no input; go on from it with `rssrun run --continue %[1]s -p TEXT`", id)
	case info.Status.Ended():
		w.Screen.Note("run %s has already ended", id)
		defer suggestFork(w, *info.Outcome)
		return w.recap(*info.Outcome)
	}

	request, err := c.requestToAnswer(ctx, cmd, h, id)
	if err != nil {
		return err
	}
	restored, err := c.restore(ctx, w, id)
	if err != nil {
		return err
	}
	defer restored.Close()
	if c.forRun {
		c.decision = host.ApproveForRun
	}
	if cmd.Flags().Changed("timeout") {
		w.Screen.Warn("--timeout cannot move the deadline of a run that has started; `rssrun fork` can set a new one")
	}
	var text string
	if hasInput {
		if text, err = interruptible.Do(ctx, func() (string, error) { return readPrompt(c.input) }); err != nil {
			return err
		}
	}
	if c.program != "" { // before the input, so that a refusal leaves nothing behind
		if err := c.move(ctx, w, restored, info); err != nil {
			return err
		}
	}
	if hasInput {
		if err := restored.Send(ctx, text); err != nil {
			return err
		}
	}

	w.Screen.Wait("reading the journal")
	decision := c.decision
	if c.reason != "" {
		decision = host.RefuseBecause(c.reason)
	}
	run, err := restored.Resume(ctx, w.user(), decision, request.CallID)
	switch {
	case err != nil && hasInput:
		return fmt.Errorf("%w; the input was sent, so leave out -p next time", err)
	case err != nil:
		return err
	case c.decision != "":
		w.ShowAnswer(request, c.decision)
	}
	return w.watch(ctx, run)
}

// move gives the run the program of --program, or shows why it cannot have it.
func (c *resumeCommand) move(ctx context.Context, w *watcher, restored *conversation.Conversation, run host.Info) error {
	program, err := restored.Load(ctx, c.program)
	if err != nil {
		return err
	}
	w.Screen.Wait("trying " + c.program + " on the journal")
	err = w.Host.Move(ctx, run.ID, program)
	w.Screen.Rest()
	divergence, diverged := errors.AsType[*host.Divergence](err)
	switch {
	case err != nil && ctx.Err() != nil:
		return &exitError{status: exitCancelled}
	case diverged:
		w.Screen.ShowDivergence(divergence)
		return failed(fmt.Errorf("%s does not repeat the journal, so run %s is as it was", c.program, run.ID))
	case err != nil:
		return conversation.ExplainHeld(run.ID, err)
	case program.Digest == run.Program:
		w.Screen.Note("run %s has that program already", run.ID)
	default:
		w.Screen.ShowMoved(program.Name, program.Digest)
	}
	return nil
}

// suggestFork names the way on from a run that a limit ended, which no flag of resume reopens.
func suggestFork(w *watcher, outcome host.Event) {
	if cause := outcome.Error; cause != nil && (cause.IsLimit() || cause.Code == host.CodeDeadline) {
		w.Screen.Suggest("To go on, add a higher limit to:", fmt.Sprintf("rssrun fork %s --at %d", outcome.RunID, outcome.Seq))
	}
}

// requestToAnswer finds the call in question, so that the decision is bound to the one that is shown.
func (c *resumeCommand) requestToAnswer(ctx context.Context, cmd *cobra.Command, h *host.Host, id string) (host.Event, error) {
	if c.decision == "" {
		return host.Event{}, nil
	}
	request, err := h.Question(ctx, id)
	switch {
	case err != nil:
		return host.Event{}, err
	case request == nil:
		return host.Event{}, fmt.Errorf("run %s is not waiting for an approval; `rssrun resume %[1]s` carries it on", id)
	case cmd.Flags().Changed("call") && c.callID != request.CallID:
		return host.Event{}, fmt.Errorf("run %s is waiting for approval of call %q, not %q; `rssrun show %[1]s` shows it", id, request.CallID, c.callID)
	}
	return *request, nil
}
