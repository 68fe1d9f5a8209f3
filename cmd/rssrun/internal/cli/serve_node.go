package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/conversation"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/server"
	"github.com/rssrun/rssrun/server/fleet"
	"github.com/rssrun/rssrun/telemetry"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/mcp"
)

// closeTimeout bounds the suspending of runs. One that takes longer is resumed as after a crash.
const closeTimeout = 15 * time.Second

// A node is what serve and worker have in common: a host, a queue, and a worker between them.
type node struct {
	flags, serverFlags *config.Flags

	options config.Options
	screen  *display.Screen
	logger  *slog.Logger
	metrics *telemetry.Metrics

	host   *host.Host
	fleet  *fleet.Fleet // nil on the embedded store
	queue  server.Queue
	worker server.Worker
	tools  []tool.Tool // of MCP servers, as descriptions only
}

func (n *node) declare(cmd *cobra.Command, without ...string) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	n.serverFlags, n.flags = config.AddServerFlags(all), config.AddFlags(all)
	all.SortFlags, cmd.Flags().SortFlags = false, false
	all.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "workspace" && !slices.Contains(without, flag.Name) {
			cmd.Flags().AddFlag(flag)
		}
	})
}

// run settles the options, and plays a role until a signal comes.
func (n *node) run(cmd *cobra.Command, role func(context.Context) error) (err error) {
	if n.options, err = config.Load(n.flags); err != nil {
		return err
	}
	if err := n.options.Server.Resolve(n.options.Dirs, n.serverFlags); err != nil {
		return err
	}
	n.screen, n.logger = display.NewScreen(os.Stderr), slog.New(slog.NewTextHandler(os.Stderr, nil))
	return untilSignal(cmd, role)
}

// open readies the node for work, which closes it. If it fails, the process's exit does.
func (n *node) open(ctx context.Context, secrets ...string) (err error) {
	chosen := &n.options.Server
	n.worker = server.Worker{Models: chosen.Models, Quotas: quotasOf(chosen), Logger: n.logger}
	if n.worker.Workspaces, err = server.OpenWorkspaces(chosen.WorkspaceRoot); err != nil {
		return err
	}
	if n.worker.Settings, n.worker.Provider, err = n.options.ForServer(); err != nil {
		return err
	}
	loader := conversation.Loader{Options: n.options, Progress: n.screen}
	loader.Options.Workspace = chosen.WorkspaceRoot
	loader.WarnOfShutdown()
	if err := n.openStores(ctx, secrets); err != nil {
		return err
	}
	if err := n.worker.Quotas.Apply(n.host, n.queue); err != nil {
		return err
	}
	n.worker.Host, loader.Host = n.host, n.host
	return n.loadExtensions(ctx, &loader)
}

func (n *node) openStores(ctx context.Context, secrets []string) (err error) {
	chosen := &n.options.Server
	if chosen.Database != "" {
		if n.fleet, err = fleet.Open(ctx, chosen.Database, fleet.Options{Concurrency: chosen.Concurrency, Logger: n.logger}); err != nil {
			return err
		}
	}
	n.metrics = telemetry.NewMetrics()
	n.host, err = openHost(ctx, func(options *host.Options) {
		options.Secrets, options.Observe = append(n.options.Secrets(), secrets...), n.metrics.Observe
		if chosen.TLSKey != "" {
			options.Private = append(options.Private, chosen.TLSKey)
		}
		if n.fleet != nil {
			n.queue, options.Store, options.Artifacts = n.fleet, n.fleet.Store(), n.fleet.Artifacts()
			// Or a local `rssrun gc`, which does not know the fleet's runs, would free their folders as orphans.
			options.Private, options.StateDir = append(options.Private, options.StateDir), filepath.Join(options.StateDir, "fleet")
			options.SharedDir = n.sharedDir()
		} else if shared := n.worker.Workspaces.SharedDir(); shared != "" {
			options.Private = append(options.Private, shared)
		}
	})
	if err == nil && n.fleet == nil {
		n.queue = server.NewLocalQueue(n.host, chosen.Concurrency)
	}
	return err
}

// sharedDir returns where a fleet keeps checkpoints and drafts, or "" if this node cannot write there.
func (n *node) sharedDir() string {
	dir := n.worker.Workspaces.SharedDir()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		n.logger.Warn("checkpoints and drafts stay on this node, so other nodes cannot diff, undo or apply its runs", "cause", err)
		return ""
	}
	return dir
}

// loadExtensions tries the MCP servers once, so that a fault shows at the start. Each run then gets its own.
func (n *node) loadExtensions(ctx context.Context, loader *conversation.Loader) error {
	extensions, err := loader.Extensions(ctx)
	if err != nil {
		return err
	}
	defer extensions.Close()
	n.worker.Programs, n.tools = extensions.Programs, extensions.Tools
	if len(extensions.Servers) == 0 {
		return nil
	}
	n.worker.Tools = func(ctx context.Context) ([]tool.Tool, func(), error) {
		set, err := mcp.Connect(ctx, extensions.Servers)
		if err != nil {
			return nil, nil, err
		}
		return set.Tools(), func() { _ = set.Close() }, nil
	}
	return nil
}

// work drives runs until ctx ends, and gives those under way time to end. It
// then calls drained, and suspends the rest.
func (n *node) work(ctx context.Context, drained func() error) error {
	chosen := &n.options.Server
	var failure error
	idle := make(chan struct{})
	go func() {
		defer close(idle)
		if chosen.Concurrency > 0 {
			failure = n.queue.Work(ctx, n.worker.Drive)
		} else {
			<-ctx.Done()
		}
	}()
	select {
	case <-idle:
	case <-ctx.Done():
		n.logger.Info("draining", "for", chosen.Drain.Duration)
		select {
		case <-idle:
		case <-time.After(chosen.Drain.Duration):
		}
	}

	closed := make(chan error, 1)
	go func() {
		err := errors.Join(drained(), n.host.Close())
		<-idle
		if n.fleet != nil {
			err = errors.Join(err, n.fleet.Close())
		}
		closed <- errors.Join(failure, err)
	}()
	select {
	case err := <-closed:
		return failed(err)
	case <-time.After(closeTimeout):
		return failed(fmt.Errorf("gave up closing after %s; the runs that were left can be resumed", closeTimeout))
	}
}
