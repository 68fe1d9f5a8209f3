package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/fsconfine/sandbox"
)

const toolchains = "git go cargo python3 node npm java make cc"

func newDoctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the sandbox, config, keys and toolchains on this machine",
		Long: `Check the sandbox, config, keys and toolchains on this machine.

The exit status is 1 if a fault would keep every run from starting.`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var findings table
			row := func(topic, finding string) { findings.add(topic, display.Line(finding, 1000)) }
			row("version", cmd.Root().Version)
			reportSandbox(cmd.Context(), row)
			options, fault := reportFiles(row)
			reportKeys(&options, row)
			if options.Model != "" {
				row("model", options.DescribeModel())
			}
			reportToolchains(row)
			return failed(errors.Join(fault, findings.print()))
		},
	}
}

func reportSandbox(ctx context.Context, row func(topic, finding string)) {
	report := sandbox.Probe(ctx)
	switch report.Tier {
	case sandbox.TierNamespaces:
		row("sandbox", fmt.Sprintf("first tier: namespaces (Landlock ABI %d)", report.LandlockABI))
	case sandbox.TierSeatbelt:
		row("sandbox", "seatbelt, which passed its probe; commands have no loopback without --network")
	case sandbox.TierLandlock:
		row("sandbox", fmt.Sprintf("second tier: landlock (ABI %d)", report.LandlockABI))
	default:
		row("sandbox", "no tier: commands are refused unless you pass --sandbox off")
	}
	if report.Reason != "" {
		row("", "no better, because "+report.Reason)
	}
	for _, shortfall := range report.Shortfalls {
		row("", shortfall)
	}
	if report.Cgroup {
		row("limits", "a delegated cgroup bounds commands' memory and processes")
	} else if report.Tier == sandbox.TierNamespaces || report.Tier == sandbox.TierLandlock {
		row("limits", "commands' memory is polled, since no cgroup v2 is delegated to rssrun alone; "+
			"for a hard bound, start it with: systemd-run --user --scope -p Delegate=yes")
	}
}

// reportFiles returns the configured options, and what would keep a run from starting.
func reportFiles(row func(topic, finding string)) (options config.Options, fault error) {
	dirs, err := config.FindDirs()
	if err != nil {
		return options, err
	}
	options, invalid := config.Load(nil)
	switch _, err := os.Stat(dirs.File()); {
	case invalid != nil:
		row("config", dirs.File()+" (invalid)")
	case errors.Is(err, fs.ErrNotExist):
		row("config", dirs.File()+" (none, so the defaults apply)")
	default:
		row("config", dirs.File()+" (valid)")
	}
	fault = invalid
	for _, folder := range [][2]string{{"state", dirs.State}, {"cache", dirs.Cache}} {
		topic, dir := folder[0], folder[1]
		switch tried, err := tryWriting(dir); {
		case err != nil:
			row(topic, dir+" (not writable)")
			fault = errors.Join(fault, fmt.Errorf("cannot write in %s: %w; mend it, or set RSSRUN_HOME", tried, errors.Unwrap(err)))
		case tried != dir:
			row(topic, dir+" (not made yet)")
		default:
			row(topic, dir)
		}
	}
	return options, fault
}

// tryWriting tries dir or, if there is none yet, the folder in which it would be made.
func tryWriting(dir string) (tried string, err error) {
	probe, err := os.MkdirTemp(dir, ".doctor-")
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return tryWriting(parent)
	}
	if err == nil {
		err = os.Remove(probe)
	}
	return dir, err
}

// reportKeys mentions a preset's key only if it is there.
func reportKeys(options *config.Options, row func(topic, finding string)) {
	protocols, presets := config.Keys()
	for _, name := range slices.Concat(protocols, presets) {
		if strings.TrimSpace(os.Getenv(name)) != "" {
			row(name, "present")
		} else if slices.Contains(protocols, name) {
			row(name, "not set")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(options.Profiles)) {
		row("profile "+display.Line(name, 100), options.DescribeProfile(name))
	}
}

func reportToolchains(row func(topic, finding string)) {
	for name := range strings.FieldsSeq(toolchains) {
		path, err := exec.LookPath(name)
		if err != nil {
			path = "not on PATH"
		}
		row(name, path)
	}
}
