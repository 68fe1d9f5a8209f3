package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/journal"
)

// openHost opens the user's runs and compiled programs. The host redacts every
// configured secret, and any others that are given.
func openHost(ctx context.Context, secrets ...string) (*host.Host, error) {
	options, err := hostOptions()
	if err != nil {
		return nil, err
	}
	options.Secrets = append(options.Secrets, secrets...)
	return openTraced(ctx, options)
}

func hostOptions() (host.Options, error) {
	dirs, err := config.FindDirs()
	if err != nil {
		return host.Options{}, err
	}
	return host.Options{StateDir: dirs.State, CacheDir: dirs.Cache, Private: dirs.Private(), Secrets: config.Secrets(dirs, os.Args)}, nil
}

// withRun calls use with the id of the run that ref names.
func withRun(ctx context.Context, ref string, use func(h *host.Host, id string) error) error {
	h, id, err := openRun(ctx, ref)
	if err != nil {
		return err
	}
	defer h.Close()
	return use(h, id)
}

// openRun opens a host that also knows the secrets of the run's own MCP servers.
func openRun(ctx context.Context, ref string) (*host.Host, string, error) {
	h, err := openHost(ctx)
	if err != nil {
		return nil, "", err
	}
	id, err := findRun(ctx, h, ref)
	if err != nil {
		return nil, "", errors.Join(err, h.Close())
	}
	stored, _ := h.Settings(ctx, id) // a damaged run cannot go on, but can still be shown or removed
	if secrets := config.RunSecrets(stored); len(secrets) > 0 {
		if err = h.Close(); err == nil {
			h, err = openHost(ctx, secrets...)
		}
	}
	return h, id, err
}

func findRun(ctx context.Context, h *host.Host, ref string) (string, error) {
	id, err := h.Find(ctx, ref)
	if errors.Is(err, journal.ErrNotFound) {
		err = fmt.Errorf("%w; `rssrun runs` lists them", err)
	}
	return id, err
}

// completeRun offers a shell the recent runs, for a command's first argument.
func completeRun(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	h, err := openHost(cmd.Context())
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	defer h.Close()
	runs, err := h.Runs(cmd.Context(), recentRuns)
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	choices := []cobra.Completion{"last"}
	for _, run := range runs {
		choices = append(choices, cobra.CompletionWithDesc(run.ID, display.Line(run.Title, titleWidth)))
	}
	return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
