package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/interruptible"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/redact"
	"github.com/rssrun/rssrun/journal"
)

// suspendTime is how long a run that was about to suspend when its signal came may take to do so.
const suspendTime = time.Second

type signalCommand struct {
	storedRunFlags
	key string
}

func newSignalCommand() *cobra.Command {
	var c signalCommand
	cmd := &cobra.Command{
		Use:   "signal RUN NAME [JSON]",
		Short: "Send a run a signal, and carry on",
		Long: `Store a signal for a run's loop, and carry on as resume does. JSON is its value: the default
is null, and - reads it from standard input. If another process drives the run, that one gets
the signal, and this command ends with status 0. RUN may be an agent of another run.` + keepsSettings,
		Example: `  rssrun signal last paid '{"cents": 1200}'
  rssrun signal last note '"a string has quotes"' --idempotency-key note-1`,
	}
	cmd.Flags().StringVar(&c.key, "idempotency-key", "", "drop the signal if the run has had one of its name with this `KEY`")
	c.declare(cmd, c.execute)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) < 3 {
			return takes("RUN", "NAME")(cmd, args)
		}
		return takes("RUN", "NAME", "JSON")(cmd, args)
	}
	return cmd
}

// keepNegativeValue keeps a signal's value, such as -5, from being read as flags. It gets a space in front, which JSON ignores.
func keepNegativeValue(args []string) []string {
	if len(args) == 0 || args[0] != "signal" {
		return args
	}
	args, flags := slices.Clone(args), newSignalCommand().Flags()
	for i := 1; i < len(args); i++ {
		arg, flag := args[i], flags.Lookup(strings.TrimPrefix(args[i], "--"))
		switch {
		case arg == "--":
			return args
		case strings.HasPrefix(arg, "--") && flag != nil && flag.NoOptDefVal == "":
			i++ // the flag's own value
		case len(arg) > 1 && arg[0] == '-' && strings.ContainsRune("0123456789.", rune(arg[1])):
			args[i] = " " + arg
		}
	}
	return args
}

func (c *signalCommand) execute(ctx context.Context, cmd *cobra.Command, w *watcher, id string) error {
	h, name := w.Host, cmd.Flags().Arg(1)
	value, err := signalValue(ctx, cmd.Flags().Args()[2:])
	if err != nil {
		return err
	}
	top, err := topOf(ctx, h, id)
	if err != nil {
		return err
	}
	options, err := optionsAfter(ctx, h, top.ID, c.options, config.Restore)
	if err != nil {
		return err
	}
	if hidden := json.RawMessage(redact.New(options.Secrets()...).Known(string(value))); json.Valid(hidden) { // the host stores it, and knows only its own secrets
		value = hidden
	}
	if err := h.Signal(ctx, id, name, value, host.WithIdempotencyKey(c.key)); errors.Is(err, journal.ErrEnded) {
		return fmt.Errorf("run %s has ended, and takes no signal", id)
	} else if err != nil {
		return err
	}

	drivenElsewhere, err := staysDriven(ctx, h, top.ID)
	if err == nil && !drivenElsewhere {
		resume := resumeCommand{storedRunFlags: c.storedRunFlags}
		err = resume.execute(ctx, cmd, w, top.ID)
	}
	if drivenElsewhere || errors.Is(err, journal.ErrHeld) {
		w.Screen.Note("sent to run %s, which another process drives", id)
		return nil
	}
	if _, reported := errors.AsType[*exitError](err); err != nil && !reported {
		return fmt.Errorf("%w; the signal was stored, so go on with `rssrun resume %s`", err, top.ID)
	}
	return err
}

func signalValue(ctx context.Context, given []string) (json.RawMessage, error) {
	if len(given) == 0 {
		return nil, nil
	}
	text := given[0]
	if text == "-" {
		var err error
		if text, err = interruptible.Do(ctx, func() (string, error) { return config.ReadPrompt(os.Stdin) }); err != nil {
			return nil, err
		}
	}
	var value json.RawMessage
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return nil, fmt.Errorf(`the signal's value is not JSON: %w; a string needs its quotes, as in '"text"'`, err)
	}
	return value, nil
}

// topOf returns the run that drives this one, which is itself unless it is an agent.
func topOf(ctx context.Context, h *host.Host, id string) (host.Info, error) {
	info, err := h.Info(ctx, id)
	for err == nil && info.Parent != "" {
		info, err = h.Info(ctx, info.Parent)
	}
	return info, err
}

// staysDriven reports whether another process has the run, or had it to its end. That one
// may have looked for signals for the last time, so it gets a moment to suspend the run.
func staysDriven(ctx context.Context, h *host.Host, id string) (bool, error) {
	for began, driven := time.Now(), false; time.Since(began) < suspendTime; driven = true {
		info, err := h.Info(ctx, id)
		if err != nil || info.Status != journal.Running || info.Crashed {
			return driven && info.Status.Ended(), err
		}
		time.Sleep(suspendTime / 20)
	}
	return true, nil
}
