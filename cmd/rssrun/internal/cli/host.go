package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/interruptible"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/telemetry"
)

// openHost opens the user's runs and compiled programs, with the process's tracer
// if it has one. The host redacts every configured secret. Adjust may be nil.
func openHost(ctx context.Context, adjust func(*host.Options)) (*host.Host, error) {
	dirs, err := config.FindDirs()
	if err != nil {
		return nil, err
	}
	options := hostOptions(dirs)
	if adjust != nil {
		adjust(&options)
	}
	tracer, _ := ctx.Value(tracerKey{}).(*telemetry.Tracer)
	return tracer.Open(ctx, options)
}

func hostOptions(dirs config.Dirs) host.Options {
	return host.Options{
		StateDir: dirs.State, CacheDir: dirs.Cache, Private: dirs.Private(),
		Secrets: config.Secrets(dirs), Credentials: config.Credentials(dirs), SettingNames: config.SettingNames(),
	}
}

// withHost calls use with a host that is open for as long.
func withHost(ctx context.Context, adjust func(*host.Options), use func(*host.Host) error) error {
	h, err := interruptible.Do(ctx, func() (*host.Host, error) { return openHost(ctx, adjust) })
	if err != nil {
		return err
	}
	if err = use(h); !errors.Is(err, interruptible.ErrCancelled) { // or closing would wait for the compiler
		_ = h.Close()
	}
	return err
}

// completeRun offers a shell the recent runs, for a command's first argument.
func completeRun(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	runs, err := listRuns(cmd.Context(), conversation.Filter{EachRun: true, Limit: recentRuns})
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	choices := []cobra.Completion{"last"}
	for _, run := range runs {
		choices = append(choices, cobra.CompletionWithDesc(run.ID, display.Line(run.Title, titleWidth)))
	}
	return choices, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
