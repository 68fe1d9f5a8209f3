package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rssrun/rssrun/cmd/rssrun/internal/config"
	"github.com/rssrun/rssrun/cmd/rssrun/internal/display"
	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/server"
	"github.com/rssrun/rssrun/server/fleet"
	"github.com/rssrun/rssrun/telemetry"
	"github.com/rssrun/rssrun/tool"
	"github.com/rssrun/rssrun/tool/mcp"
)

// closePatience bounds the suspending of runs. One that takes longer is resumed as after a crash.
const closePatience = 15 * time.Second

// A node is what serve and worker have in common: a host, a queue, and a worker between them.
type node struct {
	flags   *config.Flags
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
	all := config.ServerFlags()
	n.flags = config.AddFlags(all)
	cmd.Flags().SortFlags = false
	all.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "workspace" && !slices.Contains(without, flag.Name) {
			cmd.Flags().AddFlag(flag)
		}
	})
}

// run settles the options, and plays a role until a signal comes.
func (n *node) run(cmd *cobra.Command, role func(context.Context) error) error {
	ctx, release := trapSignals(cmd.Context())
	defer release()
	dirs, err := config.FindDirs()
	if err != nil {
		return err
	}
	if n.options, err = config.Resolve(dirs, n.flags); err != nil {
		return err
	}
	if err := n.options.Server.Resolve(dirs, cmd.Flags()); err != nil {
		return err
	}
	n.screen, n.logger = display.NewScreen(os.Stderr), slog.New(slog.NewTextHandler(os.Stderr, nil))
	return role(ctx)
}

// open readies the node for work, which closes it. If it fails, the process's exit does.
func (n *node) open(ctx context.Context, secrets ...string) (err error) {
	chosen := &n.options.Server
	n.worker = server.Worker{Models: chosen.Models, Logger: n.logger}
	if chosen.WorkspaceRoot != "" {
		if n.worker.Workspaces, err = server.OpenWorkspaces(chosen.WorkspaceRoot); err != nil {
			return err
		}
	}
	if n.worker.Settings, n.worker.Provider, err = n.options.ForServer(); err != nil {
		return err
	}
	if warning := n.options.ShutdownWarning(time.Now()); warning != "" {
		n.screen.Warn(warning)
	}
	if err := n.openStores(ctx, secrets); err != nil {
		return err
	}
	n.worker.Host = n.host
	return n.equip(ctx)
}

func (n *node) openStores(ctx context.Context, secrets []string) error {
	chosen := &n.options.Server
	options, err := hostOptions()
	if err != nil {
		return err
	}
	options.Secrets = append(options.Secrets, secrets...)
	n.metrics = telemetry.NewMetrics()
	options.Observe = n.metrics.Observe
	if chosen.TLSKey != "" {
		options.Private = append(options.Private, chosen.TLSKey)
	}
	if chosen.Database != "" {
		if n.fleet, err = fleet.Open(ctx, chosen.Database, fleet.Options{Concurrency: chosen.Concurrency, Logger: n.logger}); err != nil {
			return err
		}
		n.queue, options.Store, options.Artifacts = n.fleet, n.fleet.Store(), n.fleet.Artifacts()
	}
	if n.host, err = openTraced(ctx, options); err == nil && n.fleet == nil {
		n.queue = server.NewLocalQueue(n.host, chosen.Concurrency)
	}
	return err
}

// equip tries the MCP servers once, so that a fault shows at the start. Each run then gets its own.
func (n *node) equip(ctx context.Context) error {
	options := n.options
	options.Workspace = options.Server.WorkspaceRoot
	gear, err := equip(ctx, n.host, &options, n.screen)
	if err != nil {
		return err
	}
	defer gear.close()
	n.worker.Programs, n.tools = gear.programs, gear.tools
	if gear.servers == nil {
		return nil
	}
	n.worker.Tools = func(ctx context.Context) ([]tool.Tool, func(), error) {
		set, err := mcp.Connect(ctx, gear.configured)
		if err != nil {
			return nil, nil, err
		}
		return set.Tools(), (&equipment{servers: set}).close, nil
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
	case <-time.After(closePatience):
		return failed(fmt.Errorf("gave up closing after %s; the runs that were left can be resumed", closePatience))
	}
}
