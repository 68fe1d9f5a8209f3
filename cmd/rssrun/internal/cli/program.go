package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/programcache"
	"github.com/rssrun/rssrun/programcache/source"
)

// load returns the program that ref names, first building it if it is source.
func load(ctx context.Context, h *host.Host, ref string, sandbox config.Switch, screen *display.Screen) (*programcache.Program, error) {
	compile := func() (*programcache.Program, error) { return h.Load(ctx, ref) }
	if source.Is(ref) {
		wasm, err := buildSource(ctx, ref, sandbox, screen)
		if err != nil {
			return nil, err
		}
		compile = func() (*programcache.Program, error) { return h.Add(ctx, ref, wasm) }
	}
	screen.Wait("compiling " + ref + " (only the first time)")
	return interruptible(ctx, compile)
}

func buildSource(ctx context.Context, ref string, sandbox config.Switch, screen *display.Screen) ([]byte, error) {
	options := source.Options{Unconfined: !sandbox.On, Building: func() { screen.Wait("building " + ref) }}
	if dirs, err := config.FindDirs(); err == nil { // with no home folder, nothing is kept
		options.CacheDir, options.Private = dirs.Cache, append(dirs.Private(), dirs.State, dirs.Cache)
	}
	defer screen.Rest()
	wasm, err := source.Build(ctx, ref, options)
	return wasm, unlessInterrupted(ctx, err)
}

// A sandboxFlag is --sandbox, for a command that takes none of a run's other options.
type sandboxFlag struct{ options *config.Flags }

func addSandboxFlag(cmd *cobra.Command, usage string) sandboxFlag {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	f := sandboxFlag{config.AddFlags(all)}
	flag := all.Lookup("sandbox")
	flag.Usage = usage
	cmd.Flags().AddFlag(flag)
	return f
}

const confinesBuilds = "confine a build from source; off gives it all of your authority"

// setting is the flag's value, or else that of config.toml.
func (f sandboxFlag) setting() (config.Switch, error) {
	dirs, err := config.FindDirs()
	if err != nil {
		return config.Switch{}, err
	}
	options, err := config.Resolve(dirs, f.options)
	return options.Sandbox, err
}

// settingFor reads no configuration for a program that needs no build.
func (f sandboxFlag) settingFor(ref string) (config.Switch, error) {
	if !source.Is(ref) {
		return config.Switch{On: true}, nil
	}
	return f.setting()
}

func addTraceFlag(cmd *cobra.Command, trace *bool) {
	cmd.Flags().BoolVar(trace, "trace", false, "show the loop's requests and the host's replies on standard error")
}

// traceTo shows each request and reply on a line, after the start of its run's id.
func traceTo(screen *display.Screen) func(runID string, request, reply []byte) {
	oneLine := strings.NewReplacer("\n", " ", "\r", " ")
	return func(runID string, request, reply []byte) {
		if reply == nil {
			screen.Note("%.8s > %s", runID, oneLine.Replace(string(request)))
			return
		}
		screen.Note("%.8s > %s\n%.8s < %s", runID, oneLine.Replace(string(request)), runID, oneLine.Replace(string(reply)))
	}
}
