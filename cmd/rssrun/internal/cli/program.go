package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/programcache/source"
)

// addSandboxFlag declares --sandbox, for a command that takes none of a run's other options.
func addSandboxFlag(cmd *cobra.Command, usage string) *config.Flags {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := config.AddFlags(all)
	flag := all.Lookup("sandbox")
	flag.Usage = usage
	cmd.Flags().AddFlag(flag)
	return flags
}

const confinesBuilds = "confine a build from source; off gives it all of your authority"

// loaderFor reads no configuration for a program that needs no build.
func loaderFor(ref string, h *host.Host, flags *config.Flags, screen *display.Screen) (loader conversation.Loader, err error) {
	if source.Is(ref) {
		loader.Options, err = config.Load(flags)
	}
	loader.Host, loader.Progress = h, screen
	return loader, err
}

func addTraceFlag(cmd *cobra.Command, trace *bool) {
	cmd.Flags().BoolVar(trace, "trace", false, "show the loop's requests and the host's replies on standard error")
}

// traceTo shows each request and reply on a line, after the start of its run's id. It is nil unless wanted.
func traceTo(screen *display.Screen, wanted bool) func(runID string, request, reply []byte) {
	if !wanted {
		return nil
	}
	oneLine := strings.NewReplacer("\n", " ", "\r", " ")
	return func(runID string, request, reply []byte) {
		if reply == nil {
			screen.Note("%.8s > %s", runID, oneLine.Replace(string(request)))
			return
		}
		screen.Note("%.8s > %s\n%.8s < %s", runID, oneLine.Replace(string(request)), runID, oneLine.Replace(string(reply)))
	}
}
