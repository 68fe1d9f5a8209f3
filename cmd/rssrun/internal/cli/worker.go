package cli

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/rssrun/rssrun/server"
)

func newWorkerCommand() *cobra.Command {
	var n node
	var metricsAddress string
	cmd := &cobra.Command{
		Use:   "worker --database URL --workspace-root DIR",
		Short: "Drive the runs that servers queue in PostgreSQL",
		Long: `Drive the runs that servers queue in PostgreSQL. Give it the provider, MCP servers and agents
of the servers, and the workspaces at the same path. Each run keeps the policy and limits that it came with.`,
		Example: `  rssrun worker --database postgres://db/rssrun --workspace-root /srv/workspaces --model MODEL`,
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return n.run(cmd, func(ctx context.Context) error { return n.runWorker(ctx, metricsAddress) })
		},
	}
	n.declare(cmd, "listen", "tls-cert", "tls-key", "max-queued", "retention", "webhook-hosts", "max-archive-size", "max-archive-files")
	cmd.Flags().StringVar(&metricsAddress, "metrics-listen", "", "serve /metrics at this `HOST:PORT`")
	return cmd
}

func (n *node) runWorker(ctx context.Context, metricsAddress string) error {
	switch chosen := &n.options.Server; {
	case chosen.Database == "":
		return errors.New("no database; pass --database postgres://..., or use `rssrun serve` alone on one machine")
	case chosen.WorkspaceRoot == "":
		return errors.New("no workspaces; pass the servers' --workspace-root DIR, where a fleet also keeps its checkpoints and drafts")
	case chosen.Concurrency == 0:
		return errors.New("a worker's concurrency must be at least 1")
	}
	if err := n.open(ctx); err != nil {
		return err
	}
	if metricsAddress != "" {
		stop, err := n.serveMetrics(metricsAddress)
		if err != nil {
			return err
		}
		defer func() { _ = stop() }()
	}
	n.logger.Info("waiting for runs", "concurrency", n.options.Server.Concurrency)
	return n.work(ctx, func() error { return nil })
}

// serveMetrics gives a worker, which has no API, a /metrics. It takes no owner's
// token, since a worker drives the runs of owners that it has never been told of.
func (n *node) serveMetrics(address string) (stop func() error, err error) {
	tokens, err := n.options.Server.Tokens(server.DefaultOwner)
	if err != nil {
		return nil, err
	}
	token := tokens[server.MetricsReader]
	if token == "" {
		return nil, errors.New("--metrics-listen needs a token; set one under [server.owner.metrics] in config.toml")
	}
	n.options.Server.Listen = address
	listener, err := n.listen(map[string]string{server.MetricsReader: token})
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", server.RequireToken(token, n.metrics))
	web := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute}
	go func() { _ = web.Serve(listener) }() // ends with stop
	n.logger.Info("serving metrics", "address", listener.Addr())
	return web.Close, nil
}
